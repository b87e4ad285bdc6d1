// Command digest flies and walks a seeded course, and prints a hash of every
// state on the way. Platforms that agree print the same text.
package main

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math/rand/v2"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight"
)

type vec = components.Vec3

const ticks = 18_000

func main() {
	for _, centre := range []vec{{}, {X: 1e9, Y: -1e9, Z: 1e9}} {
		r := rand.New(rand.NewPCG(1, 2))
		// Quotients of integers leave nothing for the compiler to fuse.
		draw := func() float64 { return float64(r.IntN(255)-127) / 127 }
		drawVec := func() vec { return vec{X: draw(), Y: draw(), Z: draw()} }

		shapes := []flight.Collider{
			flight.Sphere{Center: centre, Radius: 300},
			flight.Plane{Point: centre.Add(vec{Y: 400}), Normal: vec{X: 0.1, Y: -1}},
		}
		for range 200 {
			shapes = append(shapes, flight.Box{
				Center:   centre.Add(drawVec().Normalize().Scale(300)),
				HalfSize: vec{X: 15, Y: 5, Z: 20}, Rotation: flight.Facing(drawVec(), drawVec()),
			})
		}
		world, err := flight.NewSet(shapes...)
		must(err)
		field := flight.Spherical{Center: centre, Radius: 300, Gravity: 9, AirDensity: 1.2, AirHeight: 200}

		start := centre.Add(vec{Y: 340})
		ship, walker := flight.ShipSync{Position: start}, flight.WalkerSync{Position: start}
		var pilot flight.ShipInput
		hash := fnv.New64a()
		onGear, impacts, onFoot := 0, 0, 0
		for tick := range ticks {
			if tick%30 == 0 {
				pilot = flight.ShipInput{
					Forward: draw(), Right: draw(), Up: draw(), Pitch: draw(), Yaw: draw(), Roll: draw(),
					Aim: drawVec(), Decoupled: r.IntN(4) == 0,
				}
				if tick%3000 > 1200 {
					pilot = flight.ShipInput{Up: -1, GearDown: true, Aim: drawVec()}
				}
			}
			ship = step(flight.Ship{}, pilot, ship, flight.DefaultShip(), world, field)
			walk := flight.WalkerInput{Forward: 1, Right: pilot.Right, Aim: pilot.Aim, Jump: tick%200 == 0}
			walker = step(flight.Walker{}, walk, walker, flight.DefaultWalker(), world, field)
			must(binary.Write(hash, binary.LittleEndian, ship))
			must(binary.Write(hash, binary.LittleEndian, walker))
			onGear += count(ship.Gear.Feet > 0)
			impacts += count(ship.GForce > 20)
			onFoot += count(walker.Grounded)
		}
		if min(onGear, impacts, onFoot) == 0 {
			panic("the course no longer covers the gear, impacts and walking")
		}
		fmt.Printf("%016x: %d ticks on gear, %d impacts, %d on foot\n", hash.Sum64(), onGear, impacts, onFoot)
	}
}

func step[I, S, A any](model flight.Model[I, S, A], input I, sync S, aux A, world flight.Collider, field flight.Field) S {
	return model.Step(model.Sample(input, sync, field), sync, aux, world, 1.0/60)
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
