// Minimal runs a server and a client over loopback QUIC, shows the client
// following, and exits. With -server or -client it runs one side until interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

func main() {
	server := flag.Bool("server", false, "run only the server, on AETHER_NET_BIND_ADDR")
	client := flag.Bool("client", false, "run only a client, of AETHER_NET_SERVER_ADDR")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var err error
	switch {
	case *server && *client:
		err = errors.New("give -server or -client, or neither to run both")
	case *server:
		err = serve(ctx, aether.Config{}, func(addr string) { fmt.Println("listening on", addr) })
	case *client:
		err = play(ctx, aether.Config{}, os.Stdout)
	default:
		err = both(ctx, 3*time.Second, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(ctx context.Context, config aether.Config, listening func(addr string)) error {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewServer(config)
	app.AddPlugin(net)
	setup(app, net, io.Discard)
	if err := app.Start(); err != nil {
		return err
	}
	listening(net.Addr())
	return app.Run(ctx)
}

func play(ctx context.Context, config aether.Config, out io.Writer) error {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(config)
	app.AddPlugin(net)
	setup(app, net, out)
	net.OnState(func(state aether.State, reason aether.Reason) {
		_, _ = fmt.Fprintln(out, state)
		if state == aether.Disconnected && ctx.Err() == nil {
			app.Stop(reason)
		}
	})
	return app.Run(ctx)
}

func both(ctx context.Context, length time.Duration, out io.Writer) error {
	serving, stopServing := context.WithCancel(context.Background())
	defer stopServing()
	var played error
	err := serve(serving, aether.Config{BindAddr: "127.0.0.1:0"}, func(addr string) {
		go func() {
			defer stopServing()
			playing, stop := context.WithTimeout(ctx, length)
			defer stop()
			played = play(playing, aether.Config{ServerAddr: addr}, out)
		}()
	})
	if err != nil {
		return err
	}
	return played
}
