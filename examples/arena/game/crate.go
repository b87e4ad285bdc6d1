package game

import (
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

const (
	crateReach, crateScore = 22.0, 3
	// crateGrace is how long a new owner is safe from theft.
	crateGrace = 2 * second
	// crateRetreat is how far a ship that was near the crate as it was taken must go, before it can take it in turn.
	crateRetreat = 3 * crateReach
	// crateAdrift is how long a dropped crate waits before it returns home.
	crateAdrift = 20 * second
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

// crateRules decide on the server who has the crate.
type crateRules struct {
	*Game
	crate ecs.Entity
	home  vec
	// safeUntil ends a new owner's grace, and homeAt is when a dropped crate returns.
	safeUntil, homeAt aether.Tick
	// beaten are the ships that have yet to retreat.
	beaten []ecs.Entity
}

func (g *Game) serveCrate() {
	r := &crateRules{Game: g, home: g.Level.Hangar.Center.Add(vec{X: -140, Y: 50, Z: 20})}
	r.crate = g.spawn(g.Crates.ID(), ecs.ComponentID[components.NetworkOwner](g.App.World()))
	g.Crates.Get(r.crate).Position = r.home
	g.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		r.release()
		r.pickUp()
	}, aether.Named("crate owner"))
}

func (r *crateRules) release() {
	crate := r.Crates.Get(r.crate)
	switch carrier := r.Pilots.Get(crate.Carrier); {
	case crate.Carrier.IsZero():
		if crate.Position != r.home && r.App.Tick() >= r.homeAt {
			r.announce("The crate is back by the hangar")
			r.sendHome()
		}
	case carrier == nil || carrier.Health == 0 || carrier.Away:
		r.handTo(ecs.Entity{})
	case r.Level.OnPad(r.Ships.Sync.Get(crate.Carrier)):
		carrier.Score += crateScore
		r.announce(carrier.Name() + " delivered the crate")
		r.handTo(ecs.Entity{})
		r.sendHome()
	}
}

func (r *crateRules) pickUp() {
	r.beaten = slices.DeleteFunc(r.beaten, func(ship ecs.Entity) bool { return !r.within(crateRetreat, ship) })
	r.Pilots.Each(func(ship ecs.Entity, pilot *Pilot) {
		able := !pilot.Bot && !pilot.Away && !pilot.Towing && pilot.Health > 0 && !slices.Contains(r.beaten, ship)
		if able && r.within(crateReach, ship) && r.App.Tick() >= r.safeUntil {
			r.handTo(ship)
			r.announce(pilot.Name() + " has the crate")
		}
	})
}

func (r *crateRules) within(distance float64, ship ecs.Entity) bool {
	body := r.Ships.Sync.Get(ship)
	return body != nil && body.Position.Sub(r.Crates.Get(r.crate).Position).Length() < distance
}

func (r *crateRules) handTo(ship ecs.Entity) {
	owner, world := components.NetworkOwner{Persistent: true}, r.App.World()
	if player := r.Net.Owner(ship); player != nil {
		owner.Client = player.ID()
	}
	*(*components.NetworkOwner)(world.Get(r.crate, ecs.ComponentID[components.NetworkOwner](world))) = owner
	r.Crates.Get(r.crate).Carrier, r.beaten = ship, nil
	r.safeUntil, r.homeAt = r.App.Tick()+crateGrace, r.App.Tick()+crateAdrift
	r.Pilots.Each(func(other ecs.Entity, pilot *Pilot) {
		pilot.Towing = other == ship
		if !ship.IsZero() && r.within(crateRetreat, other) {
			r.beaten = append(r.beaten, other)
		}
	})
}

func (r *crateRules) sendHome() {
	r.Crates.Get(r.crate).Position = r.home
	r.Net.Teleport(r.crate)
}
