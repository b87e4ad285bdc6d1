package box2d_test

import (
	"testing"
	"time"

	b2 "github.com/ByteArena/box2d"
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/physics"
	"github.com/aethernet-go/aether/physics/box2d"
	"github.com/aethernet-go/aether/transport/sim"
)

type kind uint8

const (
	crate kind = iota
	puck
	pellet
	floor
	wall
	platform
	sensor
	broken
)

type (
	shape struct{ Kind kind }
	pad   struct{ Push int8 }
	vec   = box2d.Vec
)

var (
	cleanLink = sim.Link{Latency: 50 * time.Millisecond, Seed: 1}
	badLink   = sim.Link{Latency: 45 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05, Seed: 1}
	earth     = box2d.Config{Gravity: vec{Y: -10}}
)

func build(s shape, body *b2.B2Body) {
	fixture, box, circle, edge := b2.MakeB2FixtureDef(), b2.MakeB2PolygonShape(), b2.MakeB2CircleShape(), b2.MakeB2EdgeShape()
	box.SetAsBox(0.5, 0.5)
	fixture.Shape, fixture.Density, fixture.Friction = &box, 1, 0.6
	body.SetLinearDamping(1)
	body.SetAngularDamping(1)
	switch s.Kind {
	case puck:
		circle.M_radius, fixture.Shape = 0.5, &circle
	case pellet:
		circle.M_radius, fixture.Shape = 0.05, &circle
	case floor:
		box.SetAsBox(50, 0.5)
		body.SetType(b2.B2BodyType.B2_staticBody)
	case wall:
		edge.Set(b2.B2Vec2{Y: -50}, b2.B2Vec2{Y: 50})
		fixture.Shape = &edge
		body.SetType(b2.B2BodyType.B2_staticBody)
	case platform:
		box.SetAsBox(3, 0.5)
		body.SetType(b2.B2BodyType.B2_kinematicBody)
	case sensor:
		fixture.IsSensor = true
		body.SetType(b2.B2BodyType.B2_staticBody)
	case broken:
		box.Set([]b2.B2Vec2{{}, {}}, 2)
	}
	body.CreateFixtureFromDef(&fixture)
}

// game pushes what a player owns along X.
type game struct {
	*physics.World[box2d.Body, shape]
	app  *aether.App
	net  *aether.Plugin
	pads *aether.Inputs[pad]
	// after is predicted code that follows the step.
	after    func()
	replayed map[ecs.Entity]int
}

type rig struct {
	*aethertest.Match[*game]
	server *game
}

func newRig(t testing.TB, options aethertest.Options, config box2d.Config) *rig {
	options.Config.Workers = 1
	m := aethertest.New(t, options, func(app *aether.App, net *aether.Plugin) *game {
		g := &game{World: box2d.New(net, config, build), app: app, net: net, pads: aether.Input[pad](net), after: func() {}, replayed: map[ecs.Entity]int{}}
		app.AddPlugin(g.World)
		net.AddPredictedFunc(func(*ecs.World) {
			g.Bodies.Each(func(e ecs.Entity, body *box2d.Body) {
				if body.Velocity.X += float64(g.pads.For(e).Push) * 10 * app.Step().Seconds(); app.Replaying() {
					g.replayed[e]++
				}
			})
		}, aether.Before("physics.step"))
		net.AddPredictedFunc(func(*ecs.World) { g.after() })
		return g
	})
	return &rig{m, m.Server.Game}
}

func (r *rig) add(k kind, x, y float64) ecs.Entity {
	e := r.Spawn()
	r.server.Add(e, shape{k}, box2d.Body{Position: vec{X: x, Y: y}})
	return e
}

// own gives the first client a body.
func (r *rig) own(k kind, x, y float64) ecs.Entity {
	e := r.add(k, x, y)
	r.server.net.SetOwner(e, r.Player(r.Clients[0]))
	return e
}

// stack stands crates on the floor, which is at zero.
func (r *rig) stack(x float64, height int) (crates []ecs.Entity) {
	for i := range height {
		crates = append(crates, r.add(crate, x, 1.02*float64(i+1)))
	}
	return crates
}

func (r *rig) body(e ecs.Entity) *box2d.Body { return r.server.Bodies.Get(e) }

// mine returns the first client's entity for one of the server's.
func (r *rig) mine(e ecs.Entity) ecs.Entity { return r.On(r.Clients[0], e) }

func (r *rig) predicted(e ecs.Entity) bool {
	world := r.Clients[0].World
	return world.Has(r.mine(e), ecs.ComponentID[components.Predicted](world))
}

func (r *rig) asleep(all ...ecs.Entity) bool {
	for _, e := range all {
		if !r.body(e).Asleep() {
			return false
		}
	}
	return true
}
