package game

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/flight"
)

// FullBoost is the afterburner's fuel. It burns three a tick, and gains one.
const FullBoost = 9 * second

// Buttons is the input that the flight model does not have.
type Buttons struct{ Fire, Beam, Boost bool }

// Power is the part of a ship that its pilot's buttons change, and so is predicted.
type Power struct {
	// Reload and Recharge are the ticks until the gun and the beam are ready.
	Reload, Recharge uint8  `net:"owner"`
	Burnt            uint16 `net:"owner"`
	Boosting         bool
}

// runEngines sets the flight model's Aux, which is sent only when it changes.
func (g *Game) runEngines(e ecs.Entity, power *Power) {
	pilot, aux := g.Pilots.Get(e), flight.DefaultShip()
	wanted := g.Buttons.For(e).Boost && pilot.Health > 0
	switch power.Boosting = wanted && power.Burnt < FullBoost; {
	case power.Boosting:
		power.Burnt += 3
		aux.Thrust.Main *= 2.5
		aux.Thrust.CruiseSpeed *= 2
	case !wanted && power.Burnt > 0:
		power.Burnt--
	}
	if pilot.Towing {
		aux.Mass *= 1.5
	}
	if pilot.Health == 0 {
		aux.Thrust, aux.Turn = flight.Thrust{}, flight.Turn{}
	}
	*g.Ships.Aux.Get(e) = aux
}
