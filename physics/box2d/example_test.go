package box2d_test

import (
	"fmt"
	"time"

	b2 "github.com/ByteArena/box2d"
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/physics/box2d"
)

// Block is what the game's bodies are built from.
type Block struct {
	HalfWidth float64
	Static    bool
}

func ExampleNew() {
	w := ecs.NewWorld()
	app, net := aether.NewApp(&w), aether.NewSinglePlayer(aether.Config{})
	app.AddPlugin(net)
	defer app.Close()

	world := box2d.New(net, box2d.Config{Gravity: box2d.Vec{Y: -10}}, func(block Block, body *b2.B2Body) {
		if block.Static {
			body.SetType(b2.B2BodyType.B2_staticBody)
		}
		box := b2.MakeB2PolygonShape()
		box.SetAsBox(block.HalfWidth, 0.5)
		body.CreateFixture(&box, 1)
	})
	app.AddPlugin(world)

	floor, crate := net.Spawn(), net.Spawn()
	world.Add(floor, Block{HalfWidth: 10, Static: true}, box2d.Body{})
	world.Add(crate, Block{HalfWidth: 0.5}, box2d.Body{Position: box2d.Vec{Y: 6}})

	net.AddPredictedFunc(func(*ecs.World) {
		for contact := range world.Contacts(crate) {
			if contact.Speed > 5 {
				fmt.Printf("it lands at %.0f m/s\n", contact.Speed)
			}
		}
	}, aether.After("physics.step"))

	for range 180 {
		_ = app.Update(time.Second / 60)
	}
	fmt.Println("asleep:", world.Bodies.Get(crate).Asleep())
	// Output:
	// it lands at 10 m/s
	// asleep: true
}
