package game

import (
	"math"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/flight"
)

// leash is how far from the centre a bot will chase.
const leash = 380

// AddBot adds a ship that the server flies.
func (g *Game) AddBot(name string) {
	e := g.spawn(g.Pilots.ID(), g.Power.ID())
	g.enlist(e, name)
	g.Pilots.Get(e).Bot = true
}

// serveBots gives bots inputs, so that they obey the same rules as players.
func (g *Game) serveBots() {
	g.Ships.Autopilot(func(e ecs.Entity, input *flight.ShipInput) { *input, _ = g.Dogfight(e) })
	g.Buttons.Prepare(func(e ecs.Entity, buttons *Buttons) {
		if g.Pilots.Get(e).Bot {
			_, *buttons = g.Dogfight(e)
		}
	})
}

// Dogfight returns what a bot would do in a ship now. No client predicts these
// choices, so they need not give the same bits everywhere.
func (g *Game) Dogfight(e ecs.Entity) (flight.ShipInput, Buttons) {
	ship := g.Ships.Sync.Get(e)
	if ship == nil {
		return flight.ShipInput{}, Buttons{}
	}
	// Each bot has a rhythm of its own, for weaving, missing and holding fire.
	t := float64(g.App.Tick())/second + float64(g.Pilots.Get(e).Hue)
	wobble := vec{X: math.Sin(1.3 * t), Y: math.Sin(1.7*t + 1), Z: math.Sin(0.9*t + 2)}
	input := flight.ShipInput{Forward: 0.7, Right: 0.4 * wobble.Z, Aim: g.Level.Centre.Add(wobble.Scale(150)).Sub(ship.Position).Normalize()}
	var buttons Buttons

	if target := g.nearestFoe(e, ship.Position); target != nil && ship.Position.Sub(g.Level.Centre).Length() < leash {
		way := Lead(ship.Position, target).Sub(ship.Position)
		input.Aim = way.Normalize().Add(wobble.Scale(0.07)).Normalize()
		onTarget := Nose(ship).Dot(input.Aim) > 0.97
		buttons = Buttons{Fire: onTarget && way.Length() < 380 && wobble.X > -0.4, Beam: onTarget && wobble.Z > 0.97, Boost: way.Length() > 450}
		if way.Length() < 70 || wobble.Z < -0.75 {
			// Break off, and come round for another pass.
			input.Forward, input.Aim, buttons = 1, Nose(ship).Add(wobble.Scale(0.2)).Normalize(), Buttons{}
		}
	}
	if hit, ok := g.Level.Scenery.Trace(flight.Sweep{From: ship.Position, Move: ship.Velocity.Scale(1.3), Radius: 7}); ok {
		input.Forward, input.Aim, buttons = 0.4, Nose(ship).Add(hit.Normal.Scale(1.3)).Normalize(), Buttons{}
	}
	return input, buttons
}

func (g *Game) nearestFoe(self ecs.Entity, from vec) (foe *flight.ShipSync) {
	nearest := math.Inf(1)
	All(g, g.Pilots, func(e ecs.Entity, pilot *Pilot) {
		ship := g.Ships.Sync.Get(e)
		fair := pilot.Health > 0 && (pilot.Bot || pilot.Hostile) && !pilot.Away && !g.Level.Hangar.Contains(ship.Position)
		if distance := ship.Position.Sub(from).Length(); e != self && fair && distance < nearest {
			foe, nearest = ship, distance
		}
	})
	return foe
}
