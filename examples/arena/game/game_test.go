package game

import (
	"fmt"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight"
	"github.com/aethernet-go/aether/transport/sim"
	"github.com/aethernet-go/aether/voice/opus"
)

// openSpace is above the belt, with nothing near.
var openSpace = vec{Y: 2000}

type match struct {
	*aethertest.Match[*Game]
	t      *testing.T
	server *Game
}

// newMatch has a player for each name, at 200 ms RTT and 5% loss.
func newMatch(t *testing.T, names ...string) match {
	options := aethertest.Options{
		Clients: len(names), Config: aether.Config{SendRate: 30},
		Link: sim.Link{Latency: 100 * time.Millisecond, Loss: 0.05, Seed: 1},
	}
	m := aethertest.New(t, options, func(app *aether.App, net *aether.Plugin) *Game {
		g, err := Setup(app, net, opus.Codec{})
		require.NoError(t, err)
		if net.HasPlayer() && int(net.ClientID()) <= len(names) {
			g.Hello.Set(Hello{Name: names[net.ClientID()-1]})
		}
		return g
	})
	m.Run(time.Second)
	return match{m, t, m.Server.Game}
}

// place moves a player's ship, and returns that player's game and the server's entity.
func (m match) place(player int, at vec) (*Game, ecs.Entity) {
	g := m.Clients[player].Game
	ship := m.server.Net.Entity(g.Net.ID(g.MyShip()))
	require.NoError(m.t, m.server.Ships.Place(ship, flight.ShipSync{Position: at}, flight.DefaultShip()))
	m.Run(time.Second)
	return g, ship
}

func entities[T any](g *Game, component *aether.Component[T]) (all []ecs.Entity) {
	All(g, component, func(e ecs.Entity, _ *T) { all = append(all, e) })
	return all
}

func has[T any](g *Game, e ecs.Entity) bool {
	return g.App.World().Has(e, ecs.ComponentID[T](g.App.World()))
}

func TestBoltLeavesAtOnceAndIsNotDoubled(t *testing.T) {
	m := newMatch(t, "Ada")
	ada, _ := m.place(0, openSpace)
	ada.Buttons.Set(Buttons{Fire: true})
	m.Step(2)
	ada.Buttons.Set(Buttons{})
	bolts := entities(ada, ada.Bolts)
	require.Len(t, bolts, 1)
	assert.Empty(t, entities(m.server, m.server.Bolts))

	m.Step(40)
	assert.Equal(t, bolts, entities(ada, ada.Bolts))
	assert.NotZero(t, ada.Net.ID(bolts[0]), "the server has confirmed it")
}

func TestKillScoresAndTheVictimRespawns(t *testing.T) {
	m := newMatch(t, "Ada", "Bob")
	ada, _ := m.place(0, openSpace)
	bob, _ := m.place(1, openSpace.Add(vec{Z: -200}))
	ada.Buttons.Set(Buttons{Fire: true})
	m.Until(func() bool {
		return ada.Pilots.Get(ada.MyShip()).Score == 1 && bob.Pilots.Get(bob.MyShip()).Health == 0
	})

	bob.Ships.Input.Set(flight.ShipInput{Forward: 1})
	m.Run(time.Second)
	assert.Zero(t, bob.Ships.Sync.Get(bob.MyShip()).Velocity, "a wreck has no engines")

	m.Until(func() bool { return bob.Pilots.Get(bob.MyShip()).Health == FullHealth })
	assert.EqualValues(t, 1, bob.Pilots.Get(bob.MyShip()).Deaths)
	assert.Less(t, bob.Ships.Sync.Get(bob.MyShip()).Position.Sub(bob.Level.Centre).Length(), 500.0)
}

func TestBeamHitsWhatTheShooterSaw(t *testing.T) {
	for _, asSeen := range []bool{true, false} {
		m := newMatch(t, "Ada", "Bob")
		ada, _ := m.place(0, openSpace)
		bob, target := m.place(1, openSpace.Add(vec{X: -150, Z: -400}))
		bob.Ships.Input.Set(flight.ShipInput{Forward: 1, Aim: vec{X: 1}})
		m.Run(2 * time.Second)

		seen, actual := ada.Ships.Sync.Get(m.On(m.Clients[0], target)).Position, m.server.Ships.Sync.Get(target).Position
		require.Greater(t, actual.Sub(seen).Length(), 2*targetRadius)
		at, health := actual, FullHealth
		if asSeen {
			at, health = seen, FullHealth-beamDamage
		}
		ada.Ships.Input.Set(flight.ShipInput{Aim: at.Sub(openSpace).Normalize()})
		ada.Buttons.Set(Buttons{Beam: true})
		m.Run(time.Second)
		assert.EqualValues(t, health, m.server.Pilots.Get(target).Health)
	}
}

func TestBoostingAndShootingWithTheCrateIsSeldomCorrected(t *testing.T) {
	m := newMatch(t, "Ada")
	m.place(0, m.server.Crates.Get(entities(m.server, m.server.Crates)[0]).Position)
	ada, ship := m.place(0, openSpace)
	before, fastest := ada.Net.Stats().Corrected, 0.0
	for tick := range 20 * second {
		ada.Ships.Input.Set(flight.ShipInput{Forward: 1, Aim: vec{X: float64(tick%200 - 100), Z: 80}.Normalize()})
		ada.Buttons.Set(Buttons{Fire: true, Beam: true, Boost: tick%300 < 200})
		m.Step(1)
		fastest = max(fastest, m.server.Ships.Sync.Get(ship).Velocity.Length())
	}
	assert.Greater(t, fastest, 150.0)
	assert.Less(t, ada.Net.Stats().Corrected-before, uint64(20*second/100))
}

func TestSwitchesTurnPredictionAndInterpolationOffAndOn(t *testing.T) {
	m := newMatch(t, "Ada", "Bob")
	_, other := m.place(1, openSpace)
	ada := m.Clients[0].Game
	for _, switches := range []Switches{{NoPrediction: true}, {true, true}, {NoInterpolation: true}, {}} {
		require.NoError(t, ada.Switches.Send(switches))
		m.Run(time.Second)
		assert.Equal(t, !switches.NoPrediction, has[components.Predicted](ada, ada.MyShip()), "%+v", switches)
		assert.Equal(t, !switches.NoInterpolation, has[components.Interpolated](ada, m.On(m.Clients[0], other)), "%+v", switches)
	}
}

func TestBotsFightEachOtherAndSpareAPeacefulPilot(t *testing.T) {
	m := newMatch(t, "Ada")
	for i := range 6 {
		m.server.AddBot(fmt.Sprint("Bot ", i))
	}
	ada, ship := m.place(0, m.server.Level.Centre.Add(vec{Y: 250}))
	m.Run(time.Minute)
	var kills, deaths uint16
	All(ada, ada.Pilots, func(_ ecs.Entity, pilot *Pilot) { kills, deaths = kills+pilot.Score, deaths+pilot.Deaths })
	t.Logf("%d kills and %d deaths in a minute", kills, deaths)
	assert.Greater(t, kills, uint16(5))
	assert.Less(t, deaths-kills, kills/2, "most deaths are not crashes")
	assert.Zero(t, m.server.Pilots.Get(ship).Deaths)

	m.server.Pilots.Get(ship).Hostile = true
	m.Until(func() bool { return m.server.Pilots.Get(ship).Deaths > 0 })
}
