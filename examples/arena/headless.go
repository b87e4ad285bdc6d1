//go:build !js

package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/flight"
)

// flyHeadless joins over QUIC, fights as a bot would, and prints how it goes.
func flyHeadless(ctx context.Context, address, name string, out io.Writer) error {
	if err := game.CheckName(name); err != nil {
		return fmt.Errorf("%w; give another with -name", err)
	}
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{ServerAddr: address})
	app.AddPlugin(net)
	g, err := game.Setup(app, net, nil)
	if err != nil {
		return err
	}
	g.Hello.Set(game.Hello{Name: name})
	g.Ships.Input.Sample(func(input *flight.ShipInput) { *input, _ = g.Dogfight(g.MyShip()) })
	g.Buttons.Sample(func(buttons *game.Buttons) { _, *buttons = g.Dogfight(g.MyShip()) })

	g.Chat.OnClient(func(line game.Line) {
		if line.From != "" {
			line.Text = line.From + ": " + line.Text
		}
		_, _ = fmt.Fprintf(out, "%q\n", line.Text)
	})
	net.OnState(func(state aether.State, reason aether.Reason) {
		if state == aether.Disconnected && ctx.Err() == nil {
			app.Stop(fmt.Errorf("not in the match at %s: %w", address, reason))
		}
	})
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		if pilot, stats := g.Pilots.Get(g.MyShip()), net.Stats(); pilot != nil && app.Tick()%120 == 0 {
			_, _ = fmt.Fprintf(out, "over %s: RTT %v, %d corrections, health %d, score %d\n",
				stats.Transport, stats.RTT.Round(time.Millisecond), stats.Corrected, pilot.Health, pilot.Score)
		}
	})
	return app.Run(ctx)
}
