//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/inspect"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

const maxBots, maxPlayers = 32, 32

type options struct {
	port, inspectorPort, bots int
	lan                       bool
	record                    string
}

// server is a match and its page, on one port number: TCP for the page and
// WebSocket, UDP for QUIC and WebTransport.
type server struct {
	*site
	game      *game.Game
	inspector *inspect.Inspector
	// fingerprint is of the certificate that WebTransport uses now, which is replaced every twelve days.
	fingerprint atomic.Pointer[string]
}

func serve(ctx context.Context, o options, out io.Writer) (err error) {
	s, err := listen(o)
	if err != nil {
		return err
	}
	defer s.close()
	if o.record != "" {
		finish, failed := s.record(o.record, out)
		if failed != nil {
			return failed
		}
		defer func() { err = errors.Join(err, finish()) }()
	}
	_, _ = fmt.Fprintln(out, "Building the browser's client…")
	if err := s.addPage(ctx, s.session); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "\n  Play at %s\n\n", s.url)
	if o.lan {
		_, _ = fmt.Fprintf(out, "For voice, open %s and accept the browser's warning: the certificate is this server's own.\n", strings.Replace(s.url, "http", "https", 1))
	}
	_, _ = fmt.Fprintf(out, "The inspector is at %s\nAdd a headless client: go run ./examples/arena -join '%s'\n", s.inspector.URL(), s.game.Net.Addr())
	if !o.lan {
		_, _ = fmt.Fprintln(out, "Only this machine can join. Add -lan to invite others.")
	} else if s.public == loopback {
		_, _ = fmt.Fprintln(out, "This machine has no private IPv4 address. Others must put its own address in place of "+loopback+".")
	}
	return s.run(ctx)
}

func matchConfig() aether.Config { return aether.Config{SendRate: 30, MaxClients: maxPlayers} }

func listen(o options) (*server, error) {
	if o.bots < 0 || o.bots > maxBots {
		return nil, fmt.Errorf("-bots %d is out of range; use 0 to %d", o.bots, maxBots)
	}
	site, err := openSite(o)
	if err != nil {
		return nil, err
	}
	native := quic.New(quic.Config{PublicHost: site.public})
	fallback := websocket.New(websocket.Config{MountedAt: strings.Replace(site.url, "http", "ws", 1) + "/play"})
	site.routes.Handle("/play", fallback)
	config := matchConfig()
	// serve prints the addresses itself, the game's first.
	config.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	config.BindAddr = site.listener.Addr().String()
	config.Transports = []transport.Transport{native, webtransport.New(webtransport.Config{QUIC: native}), fallback}

	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewServer(config)
	app.AddPlugin(net)
	s := &server{site: site}
	if s.game, err = game.Setup(app, net, nil); err != nil {
		site.close()
		return nil, err
	}
	if err := s.addInspector(o.inspectorPort); err != nil {
		s.close()
		return nil, err
	}
	if err := app.Start(); err != nil {
		s.close()
		return nil, explainPort("-port", o.port, err)
	}
	s.readFingerprint()
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		if app.Tick()%aether.Tick(app.TickRate()) == 0 {
			s.readFingerprint()
		}
	}, aether.Named("fingerprint"))
	names := []string{"Kestrel", "Vega", "Rook", "Nova", "Talon", "Wisp", "Onyx", "Juno"}
	for i := range o.bots {
		name := names[i%len(names)]
		if i >= len(names) {
			name += " " + strconv.Itoa(1+i/len(names))
		}
		s.game.AddBot(name)
	}
	return s, nil
}

func (s *server) readFingerprint() {
	_, fingerprint, _ := strings.Cut(s.game.Net.Addrs()[1], "#")
	s.fingerprint.Store(&fingerprint)
}

func (s *server) session(r *http.Request) session {
	return session{Fingerprint: *s.fingerprint.Load(), Inspector: s.inspectorFor(r), HTTPS: s.https}
}

func (s *server) run(ctx context.Context) error {
	s.start()
	defer s.close()
	return s.game.App.Run(ctx)
}

func (s *server) close() {
	s.game.App.Close()
	s.site.close()
}
