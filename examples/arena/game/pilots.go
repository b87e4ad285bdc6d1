package game

import (
	"bytes"
	"math/rand/v2"
	"unicode/utf8"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/flight"
)

const (
	// FullHealth is that of a new ship.
	FullHealth   = 100
	respawnDelay = 3 * second
	// An impact above crashG costs one point of health for each gPerDamage.
	crashG, gPerDamage = 80.0, 18.0
)

// Pilot is who flies a ship, and how it is going.
type Pilot struct {
	// Callsign is an array because arche hides a component's strings from the garbage collector.
	Callsign [MaxName * utf8.UTFMax]byte
	// Hue is in degrees.
	Hue, Score, Deaths uint16
	Health             uint8
	// Hostile is set by the first shot of a life. Bots leave a pilot alone until then.
	Bot, Hostile, Towing, Away bool
	RespawnAt                  aether.Tick
}

// Name returns the callsign as text.
func (p *Pilot) Name() string { return string(bytes.TrimRight(p.Callsign[:], "\x00")) }

func (g *Game) servePilots() {
	dice := rand.New(rand.NewPCG(6, 2))
	g.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		g.Pilots.Each(func(e ecs.Entity, pilot *Pilot) {
			ship, owner := g.Ships.Sync.Get(e), g.Net.Owner(e)
			pilot.Away = owner != nil && owner.State() == aether.Reconnecting
			switch {
			case pilot.Health == 0 && g.App.Tick() >= pilot.RespawnAt:
				pilot.Health, pilot.Hostile, *g.Power.Get(e) = FullHealth, false, Power{}
				g.report(g.Ships.Place(e, g.Level.launchPoint(dice, pilot.Bot), flight.DefaultShip()))
			case pilot.Health == 0:
			case ship.GForce > crashG:
				g.report(g.Blasts.Play(ecs.Entity{}, Blast{At: ship.Position, Victim: e}))
				g.hurt(e, ecs.Entity{}, uint8(min(ship.GForce/gPerDamage, FullHealth)))
			case g.Level.OnPad(ship):
				pilot.Health = min(pilot.Health+1, FullHealth)
			}
		})
	}, aether.Named("pilots"))
}

// enlist gives an entity a pilot and a ship. It has no health, so the next tick launches it.
func (g *Game) enlist(e ecs.Entity, name string) {
	g.report(g.Ships.Place(e, flight.ShipSync{Position: g.Level.Centre}, flight.DefaultShip()))
	pilot := g.Pilots.Get(e)
	copy(pilot.Callsign[:], name)
	// The golden angle keeps hues apart.
	pilot.Hue, g.enlisted = uint16((20+137*g.enlisted)%360), g.enlisted+1
}

func (g *Game) hurt(victim, by ecs.Entity, damage uint8) {
	pilot := g.Pilots.Get(victim)
	if pilot.Health -= min(damage, pilot.Health); pilot.Health > 0 {
		return
	}
	pilot.Deaths, pilot.RespawnAt = pilot.Deaths+1, g.App.Tick()+respawnDelay
	g.report(g.Blasts.Play(victim, Blast{At: g.Ships.Sync.Get(victim).Position, Shooter: by, Victim: victim, Fatal: true}))
	if killer := g.Pilots.Get(by); killer != nil {
		killer.Score++
		g.announce(killer.Name() + " shot down " + pilot.Name())
	} else {
		g.announce(pilot.Name() + " crashed")
	}
}
