package game

import (
	"errors"
	"math/rand/v2"

	"github.com/aethernet-go/aether/flight"
)

const asteroidCount = 4000

// Level is the scenery. It is never sent: each side builds it from the same seed.
type Level struct {
	flight.Level `json:"-"`

	Planet    flight.Spherical
	Asteroids []flight.Sphere
	Walls     []flight.Box
	// Hangar is the space inside the walls.
	Hangar, Pad flight.Box
	// Centre is where the fight is.
	Centre vec
}

// NewLevel builds a planetoid, its belt, and a hangar in the belt.
func NewLevel() (*Level, error) {
	hangar := vec{X: 170, Y: 0, Z: 1080}
	box := func(at, half vec) flight.Box { return flight.Box{Center: hangar.Add(at), HalfSize: half} }
	l := &Level{
		Planet: flight.Spherical{Radius: 500, Gravity: 9.8, AirDensity: 1.2, AirHeight: 160},
		Centre: vec{Y: 40, Z: 1100},
		Hangar: box(vec{}, vec{X: 44, Y: 24, Z: 60}),
		Pad:    box(vec{Y: -23.5}, vec{X: 20, Y: 0.5, Z: 20}),
		Walls: []flight.Box{
			box(vec{Y: -27}, vec{X: 50, Y: 3, Z: 76}), box(vec{Y: 27}, vec{X: 50, Y: 3, Z: 60}),
			box(vec{X: -47}, vec{X: 3, Y: 24, Z: 60}), box(vec{X: 47}, vec{X: 3, Y: 24, Z: 60}),
			box(vec{X: 22, Y: 42, Z: -15}, vec{X: 9, Y: 12, Z: 14}), box(vec{X: 22, Y: 57, Z: -12}, vec{X: 17, Y: 3, Z: 21}),
			box(vec{X: -58, Y: -4}, vec{X: 8, Y: 12, Z: 38}), box(vec{X: 58, Y: -4}, vec{X: 8, Y: 12, Z: 38}),
			box(vec{Y: -39}, vec{X: 26, Y: 9, Z: 46}),
		},
	}
	l.scatterAsteroids()

	shapes := []flight.Collider{flight.Sphere{Radius: l.Planet.Radius}, l.Pad}
	for _, wall := range l.Walls {
		shapes = append(shapes, wall)
	}
	for _, asteroid := range l.Asteroids {
		shapes = append(shapes, asteroid)
	}
	var badShape, badVolume error
	l.Scenery, badShape = flight.NewSet(shapes...)
	l.Field, badVolume = flight.NewVolumes(
		flight.Volume{Region: flight.Sphere{Radius: 800}, Field: l.Planet},
		flight.Volume{Region: l.Hangar, Field: flight.Directional{Gravity: vec{Y: -9.8}, AirDensity: 1}, Priority: 1},
	)
	return l, errors.Join(badShape, badVolume)
}

// scatterAsteroids draws whole numbers, which come out the same on every platform.
func (l *Level) scatterAsteroids() {
	r := rand.New(rand.NewPCG(6, 1))
	within := func(n int) float64 { return float64(r.IntN(2*n+1) - n) }
	for len(l.Asteroids) < asteroidCount {
		at := vec{X: within(1600), Y: within(90) + within(90), Z: within(1600)}
		radius := float64(2 + r.IntN(7))
		if r.IntN(14) == 0 {
			radius += float64(r.IntN(26))
		}
		inBelt := at.Length() > 850 && at.Length() < 1600
		roomToFight := at.Sub(l.Centre).Length() < 420 && r.IntN(3) > 0
		onApproach := at.Sub(l.Hangar.Center.Add(vec{X: -40, Z: 50})).Length() < 220+radius
		if inBelt && !roomToFight && !onApproach {
			l.Asteroids = append(l.Asteroids, flight.Sphere{Center: at, Radius: radius})
		}
	}
}

// OnPad reports whether a ship has landed on the pad.
func (l *Level) OnPad(ship *flight.ShipSync) bool {
	above := l.Pad
	above.HalfSize.Y += 5
	return ship.Landed() && above.Contains(ship.Position)
}

// launchPoint returns a place with room ahead, facing the planetoid. A bot starts in the fight, and a player with a view of it.
func (l *Level) launchPoint(r *rand.Rand, bot bool) flight.ShipSync {
	for {
		at := l.Centre.Add(vec{X: 200*r.Float64() - 100, Y: 80*r.Float64() - 20, Z: 280 + 80*r.Float64()})
		if bot {
			at = l.Centre.Add(vec{X: 400*r.Float64() - 250, Y: 200*r.Float64() - 100, Z: 400*r.Float64() - 250})
		}
		ahead := l.Centre.Sub(vec{Z: 500}).Sub(at).Normalize()
		if _, blocked := l.Scenery.Trace(flight.Sweep{From: at.Sub(ahead.Scale(20)), Move: ahead.Scale(180), Radius: 12}); !blocked {
			return flight.ShipSync{Position: at, Rotation: flight.Facing(ahead, vec{Y: 1})}
		}
	}
}
