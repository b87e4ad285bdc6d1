package game

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

const (
	crateReach, crateScore = 22.0, 3
	// crateGrace is how long a new owner is safe from theft.
	crateGrace = 2 * second
)

// Crate is the prize. Whoever touches it owns it, and so their client predicts it.
type Crate struct {
	Position vec `net:"step=0.01,tolerance=0.5"`
	Carrier  ecs.Entity
}

func (g *Game) towCrate(_ ecs.Entity, crate *Crate) {
	if ship, ok := g.Ships.Sync.At(crate.Carrier); ok {
		hook := ship.Position.Add(ship.Rotation.Rotate(vec{X: 8, Y: 1, Z: -2}))
		crate.Position = crate.Position.Lerp(hook, 0.3)
	}
}

func (g *Game) serveCrate() {
	ownerID := ecs.ComponentID[components.NetworkOwner](g.App.World())
	e, home := g.spawn(g.Crates.ID(), ownerID), g.Level.Hangar.Center.Add(vec{X: -140, Y: 50, Z: 20})
	g.Crates.Get(e).Position = home
	var safeUntil aether.Tick

	handTo := func(ship ecs.Entity) {
		owner := components.NetworkOwner{Persistent: true}
		if player := g.Net.Owner(ship); player != nil {
			owner.Client = player.ID()
		}
		*(*components.NetworkOwner)(g.App.World().Get(e, ownerID)) = owner
		g.Crates.Get(e).Carrier, safeUntil = ship, g.App.Tick()+crateGrace
		g.Pilots.Each(func(other ecs.Entity, pilot *Pilot) { pilot.Towing = other == ship })
	}
	g.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		crate := g.Crates.Get(e)
		switch carrier := g.Pilots.Get(crate.Carrier); {
		case crate.Carrier.IsZero():
		case carrier == nil || carrier.Health == 0:
			handTo(ecs.Entity{})
		case g.Level.OnPad(g.Ships.Sync.Get(crate.Carrier)):
			carrier.Score += crateScore
			g.announce(carrier.Name() + " delivered the crate")
			handTo(ecs.Entity{})
			crate.Position = home
			g.Net.Teleport(e)
		}
		g.Pilots.Each(func(ship ecs.Entity, pilot *Pilot) {
			near := g.Ships.Sync.Get(ship).Position.Sub(crate.Position).Length() < crateReach
			if near && !pilot.Bot && !pilot.Towing && pilot.Health > 0 && g.App.Tick() >= safeUntil {
				handTo(ship)
				g.announce(pilot.Name() + " has the crate")
			}
		})
	}, aether.Named("crate owner"))
}
