//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

type options struct {
	port, inspectorPort, bots int
	lan                       bool
	record, cluster           string
	// lease is the node's, or zero for the default.
	lease time.Duration
	// client holds the browser's client if that is built already.
	client map[string][]byte
}

func (o options) check() error {
	switch {
	case o.bots < 0 || o.bots > maxBots:
		return fmt.Errorf("-bots %d is out of range; use 0 to %d", o.bots, maxBots)
	case strings.HasPrefix(o.cluster, "http"):
		return fmt.Errorf("-cluster %s is a page; give the nats:// URL that the first server printed", o.cluster)
	case o.cluster != "" && o.record != "":
		return errors.New("-record records the main room, which a server with -cluster does not run; give it to the first server")
	}
	return checkPort("-inspector-port", o.inspectorPort)
}

// server is a node, a hub and their page, on one port number: TCP for the page,
// the hub and WebSocket, UDP for QUIC and WebTransport.
type server struct {
	*site
	node *cluster.Node
	// main is nil on a server that has joined another's cluster.
	main *mainRoom
	// scratch is the folder of the embedded NATS. The arena keeps nothing from run to run.
	scratch string
}

func serve(ctx context.Context, o options, out io.Writer) (err error) {
	s, err := listen(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	var tape *recording
	if o.record != "" {
		if tape, err = createRecording(o.record); err != nil {
			return err
		}
		// The room must have ended first. The error of that is reported above.
		defer func() { _ = s.node.Close(); err = errors.Join(err, tape.finish(out)) }()
	}
	_, _ = fmt.Fprintln(out, "Building the browser's client…")
	if err := s.addPage(ctx, o.client, s.session); err != nil {
		return err
	}
	if tape != nil {
		if err := s.main.do(func() error { return tape.start(s.main.game.Net) }); err != nil {
			return err
		}
	}
	s.start()
	s.greet(out)
	return s.run(ctx)
}

func (s *server) greet(out io.Writer) {
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) }
	status := s.node.Status()
	say("\n  Play at %s\n", s.url)
	if s.https {
		say("For voice, open https://%s and accept the browser's warning: the certificate is this server's own.", s.address)
	}
	if s.main != nil {
		invite, _, _ := strings.Cut(status.Addr, ",")
		say("The inspector is at %s\nAdd a headless client: go run ./examples/arena -join '%s'", s.main.inspector.URL(), invite)
		say("Add a node: go run ./examples/arena%s -cluster %s", map[bool]string{true: " -lan"}[s.https], status.NATSURL)
	} else {
		say("This node has joined the cluster at %s", status.NATSURL)
	}
	say("The nodes and rooms are listed at %s", status.AdminURL)
	if !s.https {
		say("Only this machine can join. Add -lan to invite others.")
	} else if s.public == loopback {
		say("This machine has no private IPv4 address. Others must put its own address in place of %s.", loopback)
	}
}

func listen(ctx context.Context, o options) (*server, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	site, err := openSite(o)
	if err != nil {
		return nil, err
	}
	s := &server{site: site}
	if err := s.startNode(ctx, o); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *server) startNode(ctx context.Context, o options) (err error) {
	config := cluster.Config{
		MaxRooms: maxRooms, Lease: o.lease, NATSURL: o.cluster, BindAddr: s.listener.Addr().String(), AdminAddr: loopback + ":0",
		// greet prints the addresses itself, the game's first.
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if o.cluster == "" {
		s.main, config.NATSAddr = newMainRoom(o.inspectorPort), loopback+":0"
		if s.scratch, err = os.MkdirTemp("", "arena"); err != nil {
			return err
		}
		config.Dir, config.Transports = s.scratch, s.main.walkIns.accept(s.transports(nil))
	} else {
		// The page may have come from any node. Only a ticket gets in here.
		config.AdminAddr, config.Transports = net.JoinHostPort(loopback, strconv.Itoa(o.inspectorPort)), s.transports([]string{"*"})
	}
	config.Kinds = map[string]cluster.Kind{game.Kind: kindOfRoom(o.bots, s.main)}
	if s.node, err = cluster.Start(config); err != nil {
		if failed, _ := errors.AsType[*net.OpError](err); failed != nil && failed.Net == "tcp" {
			return explainPort("-inspector-port", o.inspectorPort, err)
		}
		return explainPort("-port", o.port, err)
	}
	s.routes.Handle("/hub/", s.node.Hub())
	if s.main == nil {
		return nil
	}
	return s.main.open(ctx, s.node)
}

func (s *server) transports(origins []string) []transport.Transport {
	native := quic.New(quic.Config{PublicHost: s.public})
	fallback := websocket.New(websocket.Config{MountedAt: "ws://" + s.address + "/play", Origins: origins})
	s.routes.Handle("/play", fallback)
	return []transport.Transport{native, webtransport.New(webtransport.Config{QUIC: native, Origins: origins}), fallback}
}

func (s *server) session(r *http.Request) session {
	status, offer := s.node.Status(), session{Site: s.address, HTTPS: s.https}
	for address := range strings.SplitSeq(status.Addr, ",") {
		if strings.HasPrefix(address, "https:") {
			_, offer.Fingerprint, _ = strings.Cut(address, "#")
		}
	}
	if isLocal(r) {
		offer.Operator = status.AdminURL
		if s.main != nil {
			offer.Inspector = s.main.inspector.URL()
		}
	}
	return offer
}

// run waits until ctx ends, or the main room does.
func (s *server) run(ctx context.Context) error {
	var ended chan struct{}
	if s.main != nil {
		ended = s.main.ended
	}
	select {
	case <-ctx.Done():
		return nil
	case <-ended:
		return errMainEnded
	}
}

func (s *server) close() (err error) {
	if s.node != nil {
		err = s.node.Close()
	}
	s.site.close()
	return errors.Join(err, os.RemoveAll(s.scratch))
}
