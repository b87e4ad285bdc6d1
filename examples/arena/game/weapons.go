package game

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/flight"
)

const (
	boltSpeed, boltDamage, boltLife, boltReload = 520.0, 12, 80, 8
	beamRange, beamDamage                       = 700.0, 35
	// BeamRecharge is the ticks between beams.
	BeamRecharge = 2 * second
	// targetRadius is well above the hull's, because hitting is the fun part.
	targetRadius = 6.5
	// gimbal is the cosine of how far the guns swing from the nose.
	gimbal = 0.9
)

// Bolt is a projectile. Its shooter's client spawns it at once, and the server's takes its place.
type Bolt struct {
	Position vec `net:"step=0.05,tolerance=2"`
	Velocity vec `net:"step=0.5,tolerance=10"`
	Expires  aether.Tick
	Shooter  ecs.Entity
}

// Beam is the flash of the weapon that hits at once.
type Beam struct {
	From, To vec `net:"step=0.1"`
	Shooter  ecs.Entity
}

// Blast is a spark or an explosion. Victim is zero for a spark off the scenery.
type Blast struct {
	At              vec `net:"step=0.1"`
	Shooter, Victim ecs.Entity
	Fatal           bool
}

func (g *Game) fire(e ecs.Entity, power *Power) {
	power.Reload, power.Recharge = max(power.Reload, 1)-1, max(power.Recharge, 1)-1
	buttons, ship, pilot := g.Buttons.For(e), *g.Ships.Sync.Get(e), g.Pilots.Get(e)
	if pilot.Health == 0 || !buttons.Fire && !buttons.Beam {
		return
	}
	if g.Net.IsServer() {
		pilot.Hostile = true
	}
	aim := Nose(&ship)
	if wanted := g.Ships.Input.For(e).Aim.Normalize(); wanted.Dot(aim) > gimbal {
		aim = wanted
	}
	muzzle := ship.Position.Add(aim.Scale(3))
	if buttons.Fire && power.Reload == 0 {
		power.Reload = boltReload
		bolt := Bolt{Position: muzzle, Velocity: aim.Scale(boltSpeed), Expires: g.App.Tick() + boltLife, Shooter: e}
		g.Net.SpawnPredicted(e, 0, func(spawned ecs.Entity) { *g.Bolts.Get(spawned) = bolt }, g.Bolts.ID())
	}
	if buttons.Beam && power.Recharge == 0 {
		power.Recharge = BeamRecharge
		end, _ := g.strike(e, e, flight.Sweep{From: muzzle, Move: aim.Scale(beamRange)}, beamDamage)
		g.report(g.Beams.Play(e, Beam{From: muzzle, To: end, Shooter: e}))
	}
}

func (g *Game) moveBolt(e ecs.Entity, bolt *Bolt) {
	path := flight.Sweep{From: bolt.Position, Move: bolt.Velocity.Scale(g.App.Step().Seconds())}
	end, struck := g.strike(e, bolt.Shooter, path, boltDamage)
	if bolt.Position = end; struck || g.App.Tick() >= bolt.Expires {
		g.Net.Despawn(e)
	}
}

// strike follows a shot to the first thing in its way. SeenBy puts each ship
// where it was on the shooter's screen, so nobody has to aim ahead for lag.
func (g *Game) strike(shot, shooter ecs.Entity, path flight.Sweep, damage uint8) (end vec, struck bool) {
	first, struck := g.Level.Scenery.Trace(path)
	var victim ecs.Entity
	All(g, g.Pilots, func(e ecs.Entity, pilot *Pilot) {
		if e == shooter || pilot.Health == 0 {
			return
		}
		seen, visible := g.Ships.Sync.SeenBy(shot, e)
		hit, ok := flight.Sphere{Center: seen.Position, Radius: targetRadius}.Trace(path)
		if visible && ok && (!struck || hit.Fraction < first.Fraction) {
			first, struck, victim = hit, true, e
		}
	})
	if !struck {
		return path.At(1), false
	}
	end = path.At(first.Fraction)
	g.report(g.Blasts.Play(shot, Blast{At: end, Shooter: shooter, Victim: victim}))
	if g.Net.IsServer() && !victim.IsZero() {
		g.hurt(victim, shooter, damage)
	}
	return end, true
}

// Nose returns the direction that a ship faces.
func Nose(ship *flight.ShipSync) vec { return ship.Rotation.Rotate(vec{Z: -1}) }

// Lead returns where to aim from a point, for a bolt to meet a ship.
func Lead(from vec, target *flight.ShipSync) vec {
	at := target.Position
	for range 3 {
		at = target.Position.Add(target.Velocity.Scale(at.Sub(from).Length() / boltSpeed))
	}
	return at
}
