// Package course is a scripted flight around a planetoid: through asteroids and
// air, down to a pad under its own gravity, and up again. Native tests and the
// wasm pilot share it.
package course

import (
	"math/rand/v2"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight"
)

type vec = components.Vec3

// Length is how long the flight lasts.
const Length = 5 * time.Minute

// Log is what one side saw of the flight.
type Log struct {
	// Ticks and Corrections are the client's.
	Ticks, Corrections int
	// The rest is the server's.
	Metres            float64
	Landings, Impacts int
}

// Setup prepares either side, with the planetoid at centre.
func Setup(app *aether.App, net *aether.Plugin, centre vec) *Log {
	log, pad := new(Log), centre.Add(vec{Y: 600})
	ships := flight.Register(net, flight.Ship{}, level(centre, pad))
	net.OnJoin(func(player *aether.Client) {
		must(ships.Place(player.Spawn(), flight.ShipSync{Position: pad.Add(vec{Y: 60})}, flight.DefaultShip()))
	})
	net.OnReconcile(func(r aether.Reconciliation) { log.Corrections += len(r.Corrections) })

	var last flight.ShipSync
	airborne := true
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		ships.Sync.Each(func(_ ecs.Entity, ship *flight.ShipSync) {
			log.Metres += ship.Velocity.Length() * app.Step().Seconds()
			if ship.GForce > 20 && last.GForce <= 20 {
				log.Impacts++
			}
			if ship.Landed() && airborne {
				log.Landings++
			}
			airborne, last = !ship.Gear.Down || airborne && !ship.Landed(), *ship
		})
	})
	hands := rand.New(rand.NewPCG(3, 4))
	var stick vec
	ships.Input.Sample(func(input *flight.ShipInput) {
		if log.Ticks++; log.Ticks%20 == 0 {
			stick = draw(hands)
		}
		*input = script(log.Ticks/60%100, last.Position, centre, pad, stick)
	})
	return log
}

// script flies a lap of 100 seconds. The aim changes on every tick, as a mouse's does.
func script(second int, at, centre, pad, stick vec) flight.ShipInput {
	out := at.Sub(centre)
	up := out.Normalize()
	around := func(radius float64) vec {
		return vec{X: 1}.Cross(up).Add(up.Scale((radius - out.Length()) / 100)).Add(stick.Scale(0.2)).Normalize()
	}
	switch {
	case second < 3:
		return flight.ShipInput{Up: 1}
	case second < 20:
		return flight.ShipInput{Forward: 1, Right: stick.X, Roll: stick.Y, Aim: around(640)}
	case second < 24:
		return flight.ShipInput{Decoupled: true, Forward: stick.X, Pitch: stick.Y, Yaw: stick.Z}
	case second < 42:
		return flight.ShipInput{Forward: 1, Up: stick.Z, Aim: around(380)}
	}
	way := pad.Add(vec{Y: 40}).Sub(at)
	switch {
	case way.Length() > 400:
		return flight.ShipInput{Forward: 1, Aim: around(700)}
	case way.X*way.X+way.Z*way.Z > 100 || way.Y > 45:
		return flight.ShipInput{Forward: min(way.Length()/150, 1), Aim: way.Normalize()}
	}
	return flight.ShipInput{GearDown: true, Up: -1}
}

func level(centre, pad vec) flight.Level {
	shapes := []flight.Collider{
		flight.Sphere{Center: centre, Radius: 300},
		flight.Box{Center: pad.Sub(vec{Y: 1}), HalfSize: vec{X: 30, Y: 1, Z: 30}},
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		if at := centre.Add(draw(r).Normalize().Scale(float64(500 + r.IntN(200)))); at.Sub(pad).Length() > 420 {
			shapes = append(shapes, flight.Sphere{Center: at, Radius: float64(3 + r.IntN(12))})
		}
	}
	scenery, err := flight.NewSet(shapes...)
	must(err)
	field, err := flight.NewVolumes(
		flight.Volume{Field: flight.Spherical{Center: centre, Radius: 300, Gravity: 9.8, AirDensity: 1.2, AirHeight: 200}},
		flight.Volume{Priority: 1, Region: flight.Sphere{Center: pad, Radius: 80}, Field: flight.Directional{Gravity: vec{Y: -6}}},
	)
	must(err)
	return flight.Level{Scenery: scenery, Field: field}
}

func draw(r *rand.Rand) vec {
	axis := func() float64 { return float64(r.IntN(255)-127) / 127 }
	return vec{X: axis(), Y: axis(), Z: axis()}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
