package flight_test

import (
	"fmt"
	"log"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight"
)

func ExampleShip() {
	pad := flight.Box{Center: components.Vec3{Y: -1}, HalfSize: components.Vec3{X: 10, Y: 1, Z: 10}}
	world, err := flight.NewSet(pad)
	if err != nil {
		log.Fatal(err)
	}
	hangar := flight.Directional{Gravity: components.Vec3{Y: -9.8}, AirDensity: 1.2}

	model, aux := flight.Ship{}, flight.DefaultShip()
	ship := flight.ShipSync{Position: components.Vec3{Y: 40}}
	for range 10 * 60 {
		input := model.Sample(flight.ShipInput{GearDown: true, Up: -1}, ship, hangar)
		ship = model.Step(input, ship, aux, world, 1.0/60)
	}
	fmt.Printf("landed: %v, %.2f m above the pad, at %.1f g\n", ship.Landed(), ship.Position.Y, ship.GForce)
	// Output: landed: true, 2.70 m above the pad, at 1.0 g
}

func ExampleRegister() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	app.AddPlugin(net)
	defer app.Close()
	level := flight.Level{
		Scenery: flight.Plane{Normal: components.Vec3{Y: 1}},
		Field:   flight.Directional{Gravity: components.Vec3{Y: -9.8}},
	}

	ships := flight.Register(net, flight.Ship{}, level)
	net.OnJoin(func(player *aether.Client) {
		start := flight.ShipSync{Position: components.Vec3{Y: 40}}
		if err := ships.Place(player.Spawn(), start, flight.DefaultShip()); err != nil {
			app.Stop(err)
		}
	})
	ships.Input.Sample(func(input *flight.ShipInput) { input.GearDown, input.Up = true, -1 })

	for range 10 * 60 {
		if err := app.Update(app.Step()); err != nil {
			log.Fatal(err)
		}
	}
	ships.Sync.Each(func(e ecs.Entity, _ *flight.ShipSync) {
		camera, _ := ships.Visual(e)
		fmt.Printf("%.2f m up\n", camera.Position.Y)
	})
	// Output: 2.70 m up
}

func ExampleNewSet() {
	planet := flight.Sphere{Radius: 500}
	pad := flight.Box{Center: components.Vec3{Y: 600}, HalfSize: components.Vec3{X: 10, Y: 1, Z: 10}}
	muzzle, aim := components.Vec3{Y: 701}, components.Vec3{Y: -1}

	scenery, err := flight.NewSet(planet, pad)
	if err != nil {
		log.Fatal(err)
	}
	hit, ok := scenery.Trace(flight.Sweep{From: muzzle, Move: aim.Scale(500)}) // hit.Index says which
	fmt.Printf("%v: collider %d, after %.0f m\n", ok, hit.Index, 500*hit.Fraction)
	// Output: true: collider 1, after 100 m
}

func ExampleNewVolumes() {
	hangar := flight.Sphere{Center: components.Vec3{X: 900}, Radius: 50}
	volumes, err := flight.NewVolumes(
		flight.Volume{Field: flight.Spherical{Radius: 500, Gravity: 9.8, AirDensity: 1.2, AirHeight: 300}},
		flight.Volume{Priority: 1, Region: hangar, Field: flight.Directional{Gravity: components.Vec3{Y: -5}}},
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(volumes.At(hangar.Center).Gravity.Y, volumes.At(components.Vec3{Y: 1000}).Gravity.Y)
	// Output: -5 -2.45
}
