package tests

import (
	"math"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

// A co-op scene, written as a game would write it.
type (
	Hero struct {
		Riding ecs.Entity
	}
	Pad struct {
		Walk   float64 `net:"min=-1,max=1,bits=8"`
		Shoot  bool    `net:"press"`
		AimX   float64 `net:"step=0.001"`
		Victim ecs.Entity
	}
	Crate struct{ Carrier ecs.Entity }
	// Request asks the server to board a platform, or to hand the crate to a hero.
	Request struct{ Board, HandTo ecs.Entity }
	Spark   struct{}
)

type coop struct {
	position *aether.Component[Position]
	health   *aether.Component[Health]
	hero     *aether.Component[Hero]
	crate    *aether.Component[Crate]
	pad      *aether.Inputs[Pad]
	request  *aether.Messages[Request]

	platform, box, enemy ecs.Entity
	heroes               map[aether.ClientID]ecs.Entity
	sparks               int
}

func setUpCoop(app *aether.App, net *aether.Plugin) *coop {
	g := &coop{
		position: aether.Replicate[Position](net), health: aether.Replicate[Health](net, aether.NoPredict()),
		hero: aether.Replicate[Hero](net), crate: aether.Replicate[Crate](net),
		pad: aether.Input[Pad](net), request: aether.Message[Request](net, aether.ReliableOrdered),
	}
	spark := aether.Effect[Spark](net)
	spark.OnPlay(func(Spark) { g.sparks++ })
	if net.IsServer() {
		g.runWorld(app, net)
	}
	net.AddPredictedFunc(func(*ecs.World) {
		g.hero.Each(func(e ecs.Entity, hero *Hero) {
			at, pad := g.position.Get(e), g.pad.For(e)
			at.X += pad.Walk * speed * app.Step().Seconds()
			if platform, ok := g.position.At(hero.Riding); ok {
				at.Y = platform.Y
			}
			if seen, ok := g.position.SeenBy(e, pad.Victim); ok && pad.Shoot && math.Abs(seen.X-pad.AimX) < 0.1 {
				if _ = spark.Play(e, Spark{}); net.IsServer() {
					g.health.Get(pad.Victim).Points -= 10
				}
			}
		})
		g.crate.Each(func(e ecs.Entity, crate *Crate) {
			if carrier, ok := g.position.At(crate.Carrier); ok {
				*g.position.Get(e) = carrier
			}
		})
	})
	return g
}

func (g *coop) runWorld(app *aether.App, net *aether.Plugin) {
	world := app.World()
	marker, owner := ecs.ComponentID[components.NetworkEntity](world), ecs.ComponentID[components.NetworkOwner](world)
	g.platform, g.enemy = world.NewEntity(marker, g.position.ID()), world.NewEntity(marker, g.position.ID(), g.health.ID())
	g.box, g.heroes = world.NewEntity(marker, owner, g.position.ID(), g.crate.ID()), map[aether.ClientID]ecs.Entity{}
	g.health.Get(g.enemy).Points = 100
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		g.position.Get(g.platform).Y += 0.02
		g.position.Get(g.enemy).X = 20 * math.Sin(float64(app.Tick())/100)
	})
	net.OnJoin(func(player *aether.Client) { g.heroes[player.ID()] = player.Spawn(g.position.ID(), g.hero.ID()) })
	g.request.OnServer(func(from *aether.Client, r Request) {
		g.hero.Get(g.heroes[from.ID()]).Riding = r.Board
		if holder, taker := net.Owner(g.box), net.Owner(r.HandTo); taker != nil && (holder == nil || holder == from) {
			g.crate.Get(g.box).Carrier = r.HandTo
			net.SetOwner(g.box, taker)
		}
	})
}

func TestHostAndTwoGuestsWalkRidePassACrateAndShoot(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Host: true, Clients: 2, Link: badLink}, setUpCoop)
	world, players := m.Server.Game, append([]*aethertest.Node[*coop]{m.Server}, m.Clients...)
	heroOf := func(n *aethertest.Node[*coop]) ecs.Entity { return world.heroes[n.Net.ClientID()] }
	m.Run(time.Second)
	for i, player := range players {
		next := players[(i+1)%len(players)]
		require.NoError(t, player.Game.request.Send(Request{Board: m.On(player, world.platform), HandTo: m.On(player, heroOf(player))}))
		m.Run(time.Second)
		require.True(t, player.Net.Owns(m.On(player, world.box)))

		corrected := player.Net.Stats().Corrected
		for tick := range 180 {
			enemy := m.On(player, world.enemy)
			player.Game.pad.Set(Pad{Walk: 1, Shoot: tick%60 == 0, AimX: player.Game.position.Get(enemy).X, Victim: enemy})
			m.Step(1)
			hero := *player.Game.position.Get(m.On(player, heroOf(player)))
			require.Equal(t, hero, *player.Game.position.Get(m.On(player, world.box)), "the crate does not lag its carrier")
		}
		player.Game.pad.Set(Pad{})
		assert.Equal(t, corrected, player.Net.Stats().Corrected)
		require.NoError(t, player.Game.request.Send(Request{Board: m.On(player, world.platform), HandTo: m.On(player, heroOf(next))}))
		m.Run(time.Second)
		assert.InDelta(t, 3*speed, world.position.Get(heroOf(player)).X, 0.2)
		assert.InDelta(t, world.position.Get(world.platform).Y, world.position.Get(heroOf(player)).Y, 1e-5)
	}
	require.NoError(t, m.Server.Net.SetPaused(true))
	m.Converge()
	assert.EqualValues(t, 10, world.health.Get(world.enemy).Points, "all nine shots hit")
	for _, player := range players {
		assert.Equal(t, 9, player.Game.sparks)
	}
}
