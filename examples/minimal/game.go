package main

import (
	"fmt"
	"io"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// Position replicates to the millimetre.
type Position struct {
	X, Y float64 `net:"step=0.001"`
}

// Controls is a player's input for one tick.
type Controls struct {
	Right, Up float64 `net:"min=-1,max=1,bits=8"`
}

// setup is the whole game, for a server, a client, a host and single player.
func setup(app *aether.App, net *aether.Plugin, out io.Writer) {
	position := aether.Replicate[Position](net)
	controls := aether.Input[Controls](net)

	// The server's rule, the client's prediction and the replay.
	net.AddPredictedFunc(func(*ecs.World) {
		position.Each(func(e ecs.Entity, p *Position) {
			input, distance := controls.For(e), 3*app.Step().Seconds()
			p.X += input.Right * distance
			p.Y += input.Up * distance
		})
	})
	net.OnJoin(func(player *aether.Client) { player.Spawn(position.ID()) })

	if net.IsServer() {
		drone := net.Spawn(position.ID())
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) { position.Get(drone).Y += app.Step().Seconds() })
	}
	if net.HasPlayer() {
		controls.Sample(func(input *Controls) { input.Right = 1 })
		app.AddFunc(aether.FixedUpdate, func(world *ecs.World) {
			if app.Tick()%30 != 0 {
				return
			}
			for query := world.Query(ecs.All(position.ID())); query.Next(); {
				who, at := "a remote entity", position.Get(query.Entity())
				if net.Owns(query.Entity()) {
					who = "my player"
				}
				_, _ = fmt.Fprintf(out, "tick %d: %s is at %.3f, %.3f\n", app.Tick(), who, at.X, at.Y)
			}
		})
	}
}
