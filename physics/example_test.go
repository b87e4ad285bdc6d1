package physics_test

import (
	"fmt"
	"math"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/physics"
)

// Marble and Radius are the components of an engine that bounces spheres of one mass off each other, in three dimensions.
type (
	Marble struct{ At, Velocity components.Vec3 }
	Radius struct{ Metres float64 }
)

type marbles struct{}

func (marbles) Err() error { return nil }

func (marbles) Create(r Radius) (physics.Collider[Marble], error) { return sphere(r.Metres), nil }

func (marbles) Step(step *physics.Step[Marble]) {
	for _, pair := range step.Pairs {
		a, b := step.Members[pair[0]], step.Members[pair[1]]
		apart := b.Body.At.Sub(a.Body.At)
		normal := apart.Normalize()
		if speed := a.Body.Velocity.Sub(b.Body.Velocity).Dot(normal); speed > 0 && sphere(apart.Length()) < a.Collider.(sphere)+b.Collider.(sphere) {
			a.Body.Velocity, b.Body.Velocity = a.Body.Velocity.Sub(normal.Scale(speed)), b.Body.Velocity.Add(normal.Scale(speed))
			step.Contacts = append(step.Contacts, physics.Contact{Entity: a.Entity, Other: b.Entity, Normal: normal, Speed: speed})
		}
	}
	for _, m := range step.Members {
		m.Body.At = m.Body.At.Add(m.Body.Velocity.Scale(step.Seconds))
	}
}

type sphere float64

func (s sphere) Bounds(m *Marble, seconds float64) physics.Box {
	reach := float64(s) + m.Velocity.Length()*math.Abs(seconds)
	corner := components.Vec3{X: reach, Y: reach, Z: reach}
	return physics.Box{Min: m.At.Sub(corner), Max: m.At.Add(corner)}
}

func (sphere) Activity(m *Marble) physics.Activity {
	if m.Velocity == (components.Vec3{}) {
		return physics.Asleep
	}
	return physics.Awake
}

func (sphere) Wake(*Marble) {}
func (sphere) Destroy()     {}

func ExampleNew() {
	w := ecs.NewWorld()
	app, net := aether.NewApp(&w), aether.NewSinglePlayer(aether.Config{})
	app.AddPlugin(net)
	world := physics.New(net, marbles{}, physics.Config{})
	app.AddPlugin(world)
	defer app.Close()

	cue, other := net.Spawn(), net.Spawn()
	world.Add(cue, Radius{0.5}, Marble{Velocity: components.Vec3{Z: 3}})
	world.Add(other, Radius{0.5}, Marble{At: components.Vec3{Z: 2}})
	net.AddPredictedFunc(func(*ecs.World) {
		for contact := range world.Contacts(other) {
			fmt.Println("hit at", contact.Speed, "from below:", contact.Normal.Z < 0)
		}
	})
	for range 60 {
		_ = app.Update(time.Second / 60)
	}
	fmt.Println(world.Bodies.Get(cue).Velocity.Z, world.Bodies.Get(other).Velocity.Z)
	// Output:
	// hit at 3 from below: true
	// 0 3
}
