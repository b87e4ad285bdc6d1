// Realm is one world on many servers: four zones, thousands of creatures, and a map in the browser.
//
//	go run ./examples/realm
//	go run ./examples/realm -cluster nats://127.0.0.1:4422    # takes some zones over
package main

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// The world runs from -half to half on both axes, and a zone is a quarter of it.
const half, view, speed = 200, 70, 20

type (
	// Body is where something is.
	Body struct {
		X, Y float64 `net:"step=0.01"`
	}
	// Colour is the zone that owns it.
	Colour struct{ Zone uint8 }
	// Walk is a player's keys.
	Walk struct{ X, Y int8 }
	// Kill asks for a zone to crash.
	Kill struct{ Zone uint8 }
)

// game is what a zone and a client share. None of it knows of zones.
type game struct {
	bodies  *aether.Component[Body]
	colours *aether.Component[Colour]
	walks   *aether.Inputs[Walk]
	kills   *aether.Messages[Kill]
}

func newGame(app *aether.App, net *aether.Plugin) game {
	g := game{aether.Replicate[Body](net), aether.Replicate[Colour](net, aether.NoPredict()), aether.Input[Walk](net), aether.Message[Kill](net, aether.ReliableOrdered)}
	g.bodies.Locate(aether.Interest{Low: view, Medium: view}, func(b *Body) components.Vec3 { return components.Vec3{X: b.X, Y: b.Y} })
	net.AddPredictedFunc(func(*ecs.World) {
		g.bodies.Each(func(e ecs.Entity, b *Body) {
			walk, step := g.walks.For(e), speed*app.Step().Seconds()
			b.move(float64(min(max(walk.X, -1), 1))*step, float64(min(max(walk.Y, -1), 1))*step)
		})
	})
	return g
}

func (b *Body) move(x, y float64) {
	b.X, b.Y = min(max(b.X+x, -half), half), min(max(b.Y+y, -half), half)
}
