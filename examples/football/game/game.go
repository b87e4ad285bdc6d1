// Package game is car football on Box2D, for every role. This file is all of its netcode.
package game

import (
	"math"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/physics"
	"github.com/aethernet-go/aether/physics/box2d"
)

type (
	// Controls are a driver's keys.
	Controls struct {
		Throttle, Steer int8 `net:"min=-1,max=1"`
	}
	// Thump is the effect of a car that hits the ball. Quiet counts the ticks until the ball can make another.
	Thump struct{}
	Quiet struct{ Ticks uint8 }
	// Score has the goals of each team.
	Score struct{ Goals [2]uint16 }
)

// QuietTicks is how long the ball is quiet after a thump.
const QuietTicks = 30

// Rules are what a server can choose.
type Rules struct {
	Crates int
	// Practice has no goals, so the ball is never put back.
	Practice bool
}

// Game is one side of a match.
type Game struct {
	App      *aether.App
	Net      *aether.Plugin
	Physics  *physics.World[box2d.Body, Shape]
	Controls *aether.Inputs[Controls]
	Thumps   *aether.Effects[Thump]
	Score    *aether.Resource[Score]
	Quiet    *aether.Component[Quiet]
	// Ball and Me, the local player's car, are zero until they arrive.
	Ball, Me ecs.Entity

	joined int
}

// Setup adds the game to an app that has the network's plugin.
func Setup(app *aether.App, net *aether.Plugin, rules Rules) *Game {
	config := box2d.Config{Physics: physics.Config{Options: []aether.Option{aether.CoarseWhenFar()}}}
	g := &Game{
		App: app, Net: net, Physics: box2d.New(net, config, build),
		// Everyone predicts every car, with its driver's keys. Three ticks of delay let most of those arrive in time.
		Controls: aether.Input[Controls](net, aether.Shared()),
		Thumps:   aether.Effect[Thump](net), Score: aether.ReplicateResource[Score](net), Quiet: aether.Replicate[Quiet](net),
	}
	if err := net.SetInputDelay(3, 3); err != nil {
		app.Stop(err)
	}
	// A crate is sent less often, and less finely, the further it is from the player's car.
	g.Physics.Bodies.Locate(aether.Interest{Critical: 1, High: 2, Medium: 4, Low: 100}, func(b *box2d.Body) components.Vec3 {
		return components.Vec3{X: b.Position.X, Y: b.Position.Y}
	})
	app.AddPlugin(g.Physics)
	net.AddPredictedFunc(g.drive, aether.Before("physics.step"))
	net.AddPredictedFunc(g.thump, aether.After("physics.step"))

	net.OnJoin(g.join)
	net.OnOwnership(func(e ecs.Entity, _ bool) { g.Me = e })
	g.Quiet.OnAdd(func(e ecs.Entity) { g.Ball = e })
	if net.IsServer() {
		g.layOut(rules.Crates)
		if !rules.Practice {
			app.AddFunc(aether.FixedUpdate, g.referee)
		}
	}
	return g
}

// predictedByAll is for the ball and the cars. The kit predicts a crate while it is near one of those.
var predictedByAll = components.Strategies{Owner: components.Predict, Others: components.Predict}

func (g *Game) layOut(crates int) {
	g.Score.Set(Score{})
	g.Physics.Add(g.Net.Spawn(), Shape{Kind: Walls}, box2d.Body{})
	g.Ball = g.Net.Spawn(g.Quiet.ID())
	g.Physics.Add(g.Ball, Shape{Kind: Ball}, box2d.Body{})
	aether.Set(g.Net, g.Ball, predictedByAll)
	for i := range crates {
		at := box2d.Vec{X: float64(i%20)*1.4 - 13, Y: float64(i/20)*1.2 - 3}
		g.Physics.Add(g.Net.Spawn(), Shape{Kind: Crate}, box2d.Body{Position: at})
	}
}

// Inherit finds its place in a world that came from another host.
func (g *Game) Inherit() {
	g.Quiet.Each(func(e ecs.Entity, _ *Quiet) { g.Ball = e })
}

func (g *Game) join(player *aether.Client) {
	car, at := player.Spawn(), box2d.Vec{X: float64(player.ID()%8)*4 - 14, Y: -6}
	g.Physics.Add(car, Shape{Kind: Car, Team: uint8(g.joined % 2)}, box2d.Body{Position: at})
	aether.Set(g.Net, car, predictedByAll)
	g.joined++
}

// drive is the server's rule, the client's prediction and the replay.
func (g *Game) drive(*ecs.World) {
	g.Physics.Bodies.Each(func(e ecs.Entity, body *box2d.Body) {
		if g.Physics.Shapes.Get(e).Kind == Car {
			accelerate(body, g.Controls.For(e), g.App.Step().Seconds())
		}
	})
}

func (g *Game) thump(*ecs.World) {
	g.Quiet.Each(func(ball ecs.Entity, quiet *Quiet) {
		if quiet.Ticks > 0 {
			quiet.Ticks--
		} else if !g.Striker().IsZero() {
			quiet.Ticks = QuietTicks
			_ = g.Thumps.Play(ball, Thump{}) // an empty value always fits
		}
	})
}

// Striker returns the car that touched the ball in the last step, or the zero entity.
func (g *Game) Striker() (car ecs.Entity) {
	for contact := range g.Physics.Contacts(g.Ball) {
		if g.Physics.Shapes.Get(contact.Other).Kind == Car {
			car = contact.Other
		}
	}
	return car
}

// referee runs on the server alone, so that no goal is ever taken back.
func (g *Game) referee(*ecs.World) {
	for contact := range g.Physics.Contacts(g.Ball) {
		if at := contact.Point; g.Physics.Shapes.Get(contact.Other).Kind == Walls && math.Abs(at.Y) < HalfGoal {
			team := 0
			if at.X < 0 {
				team = 1
			}
			g.Score.Get().Goals[team]++
			*g.Physics.Bodies.Get(g.Ball) = box2d.Body{}
			g.Net.Teleport(g.Ball)
			return
		}
	}
}
