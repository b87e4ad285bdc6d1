//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

const (
	maxBots, maxPlayers = 32, 32
	loopback            = "127.0.0.1"
)

type options struct {
	port, bots int
	lan        bool
}

// server is a match and its page, on one port number: TCP for the page and
// WebSocket, UDP for QUIC and WebTransport.
type server struct {
	game   *game.Game
	routes *http.ServeMux
	page   net.Listener
	url    string
}

func serve(ctx context.Context, o options, out io.Writer) error {
	s, err := listen(o)
	if err != nil {
		return err
	}
	defer s.close()
	_, _ = fmt.Fprintln(out, "Building the browser's client…")
	if err := s.addPage(ctx); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "\n  Play at %s\n\nAdd a headless client: go run ./examples/arena -join '%s'\n", s.url, s.game.Net.Addr())
	if !o.lan {
		_, _ = fmt.Fprintln(out, "Only this machine can join. Add -lan to invite others.")
	} else if lanAddress() == loopback {
		_, _ = fmt.Fprintln(out, "This machine has no private IPv4 address. Others must put its own address in place of "+loopback+".")
	}
	return s.run(ctx)
}

func listen(o options) (*server, error) {
	if o.bots < 0 || o.bots > maxBots {
		return nil, fmt.Errorf("-bots %d is out of range; use 0 to %d", o.bots, maxBots)
	}
	if o.port < 0 || o.port > 65535 {
		return nil, fmt.Errorf("-port %d is out of range; use 0 to 65535", o.port)
	}
	bind, public := loopback, loopback
	if o.lan {
		bind, public = "0.0.0.0", lanAddress()
	}
	busy := func(err error) error {
		if _, ofSocket := errors.AsType[*net.OpError](err); !ofSocket {
			return err
		}
		return fmt.Errorf("cannot serve on port %d: %w\nStop what is using it, or choose another with -port (0 picks a free one)", o.port, err)
	}
	page, err := net.Listen("tcp4", net.JoinHostPort(bind, strconv.Itoa(o.port)))
	if err != nil {
		return nil, busy(err)
	}
	_, port, _ := net.SplitHostPort(page.Addr().String())
	host := net.JoinHostPort(public, port)

	native, fallback := quic.New(quic.Config{PublicHost: public}), websocket.New(websocket.Config{MountedAt: "ws://" + host + "/play"})
	world := ecs.NewWorld()
	s := &server{routes: http.NewServeMux(), page: page, url: "http://" + host}
	s.routes.Handle("/play", fallback)
	app, plugin := aether.NewApp(&world), aether.NewServer(aether.Config{
		BindAddr:   net.JoinHostPort(bind, port),
		Transports: []transport.Transport{native, webtransport.New(webtransport.Config{QUIC: native}), fallback},
		SendRate:   30,
		MaxClients: maxPlayers,
	})
	app.AddPlugin(plugin)
	if s.game, err = game.Setup(app, plugin); err != nil {
		_ = page.Close()
		return nil, err
	}
	if err := app.Start(); err != nil {
		s.close()
		return nil, busy(err)
	}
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

func (s *server) run(ctx context.Context) error {
	web := &http.Server{Handler: s.routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	go func() { _ = web.Serve(s.page) }() // It ends when closed.
	defer func() { _ = web.Close() }()
	return s.game.App.Run(ctx)
}

func (s *server) close() {
	s.game.App.Close()
	_ = s.page.Close()
}

// lanAddress returns this machine's first private address, or else loopback.
func lanAddress() string {
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if ip, ok := address.(*net.IPNet); ok && ip.IP.To4() != nil && ip.IP.IsPrivate() {
			return ip.IP.String()
		}
	}
	return loopback
}
