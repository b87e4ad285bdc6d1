package tests

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

type Bang struct {
	Number int
	Victim ecs.Entity
}

// Two matches differ only in what a hidden entity does. The client must get the same bytes from both.
func TestHiddenEntityIsNeverMentioned(t *testing.T) {
	play := func(withSpy bool) [][]byte {
		var bangs *aether.Effects[Bang]
		m := aethertest.New(t, aethertest.Options{Link: awfulLink}, setup(func(_ *aether.App, net *aether.Plugin, _ *game) {
			if effect := aether.Effect[Bang](net); net.IsServer() {
				bangs = effect
			}
		}))
		server, wire := m.Server, new(splice)
		client := m.Join(func(c *aether.Config) { wire.Transport, c.Transports = c.Transports[0], []transport.Transport{wire} })
		guard := m.Spawn(server.Game.target.ID())
		m.Run(3 * time.Second)
		wire.received = nil

		var spy ecs.Entity
		if withSpy {
			spy = spawnAt(m, Position{})
			put(server, spy, components.Relevance{Room: 7})
			put(server, guard, Target{spy})
			require.ErrorIs(t, server.Game.chat.SendTo(m.Player(client), Chat{About: spy}), aether.ErrHidden)
			require.NoError(t, bangs.Play(spy, Bang{Number: 1}))
		}
		require.NoError(t, bangs.Play(guard, Bang{2, spy}))
		for tick := range 120 {
			if withSpy && tick < 60 {
				server.Game.position.Get(spy).X++
			} else if withSpy && tick == 60 {
				server.World.RemoveEntity(spy)
			}
			m.Step(1)
		}
		return wire.received
	}
	without := play(false)
	require.NotEmpty(t, without)
	assert.Equal(t, without, play(true))
}

func TestEntityHiddenAndShownWithinARoundTripIsOneEntity(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, client := duo(t, link)
		e := spawnAt(m, Position{})
		m.Converge()
		for i := range 10 {
			m.Player(client).Hide(e)
			m.Step(1 + i%3)
			server.Game.position.Get(e).X++
			m.Player(client).ResetVisibility(e)
			m.Step(2)
			require.LessOrEqual(t, len(client.Entities()), 1)
		}
		m.Run(2 * time.Second)
		require.Len(t, client.Entities(), 1)
		assert.Equal(t, 10.0, client.Game.position.Get(m.On(client, e)).X)
	})
}

func TestReferenceFollowsItsTargetsVisibility(t *testing.T) {
	m, server, client := duo(t, badLink)
	hunter, prey := m.Spawn(), m.Spawn()
	put(server, hunter, Target{prey})
	for _, visible := range []bool{false, true, false} {
		if m.Player(client).Hide(prey); visible {
			m.Player(client).ResetVisibility(prey)
		}
		m.Converge()
		assert.Equal(t, visible, !client.Game.target.Get(m.On(client, hunter)).Entity.IsZero())
	}
}

func TestRulesDecideOnTopOfDistance(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 2, Link: badLink}, setup(located(aether.Interest{})))
	server, red, blue := m.Server, m.Clients[0], m.Clients[1]
	for _, client := range m.Clients {
		require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	}
	m.Player(red).JoinRoom(1)
	with := func(at Position, relevance components.Relevance) ecs.Entity {
		e := spawnAt(m, at)
		put(server, e, relevance)
		return e
	}
	far := Position{X: 500}
	diary, shown := with(Position{}, components.Relevance{OwnerOnly: true}), with(far, components.Relevance{Room: 2})
	put(server, diary, components.NetworkOwner{Client: blue.Net.ClientID()})
	m.Player(blue).Show(shown)
	cases := []struct {
		entity    ecs.Entity
		red, blue string
	}{
		{spawnAt(m, Position{X: 99}), "in range", "in range"},
		{spawnAt(m, far), "!out of range", "!out of range"},
		{m.Spawn(), "distance does not matter", "distance does not matter"},
		{with(far, components.Relevance{Always: true}), "always", "always"},
		{with(Position{}, components.Relevance{Room: 1}), "in range", "!another room"},
		{diary, "!only its owner", "owns"},
		{shown, "!another room", "shows"},
	}
	m.Converge()
	for _, c := range cases {
		for client, why := range map[*node]string{red: c.red, blue: c.blue} {
			sight := m.Player(client).Explain(c.entity)
			assert.Equal(t, why[0] != '!', !m.On(client, c.entity).IsZero(), why)
			assert.Equal(t, why[0] != '!', sight.Visible, why)
			assert.Contains(t, sight.Why, why[1:])
		}
	}
}

func TestComponentCanBeHiddenPerClient(t *testing.T) {
	allowed := aether.ClientID(1)
	m := aethertest.New(t, aethertest.Options{Clients: 2, Link: badLink}, setup(func(_ *aether.App, _ *aether.Plugin, g *game) {
		g.label.VisibleTo(func(c *aether.Client, _ ecs.Entity) bool { return c.ID() == allowed })
	}))
	e := spawnAt(m, Position{})
	put(m.Server, e, Label{"plans"})
	for _, allowed = range []aether.ClientID{1, 2} {
		m.Converge()
		for _, client := range m.Clients {
			assert.Equal(t, client.Net.ClientID() == allowed, has[Label](client, m.On(client, e)))
		}
	}
}

func TestRelatedEntitiesAppearAndUpdateTogether(t *testing.T) {
	m, server, client := duo(t, awfulLink, located(aether.Interest{}))
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	ship, turret, escort := spawnAt(m, Position{X: 130}), spawnAt(m, Position{X: 1000}), spawnAt(m, Position{X: 2000})
	put(server, turret, ChildOf{})
	server.World.Relations().Set(turret, server.Game.childOf.ID(), ship)
	put(server, escort, components.Relevance{With: ship})
	for range 300 {
		for _, e := range []ecs.Entity{ship, turret, escort} {
			server.Game.position.Get(e).X -= 0.25
		}
		m.Step(1)
		_, tick := client.Game.position.ConfirmedByID(server.Net.ID(ship))
		for _, e := range []ecs.Entity{turret, escort} {
			_, own := client.Game.position.ConfirmedByID(server.Net.ID(e))
			require.Equal(t, tick, own)
		}
	}
	assert.Len(t, client.Entities(), 3)
}

func TestHiddenComponentStaysHiddenWhenAMessageBringsItsDeadEntity(t *testing.T) {
	var labels []string
	m, server, client := duo(t, slowLink, func(_ *aether.App, _ *aether.Plugin, g *game) {
		g.label.VisibleTo(func(*aether.Client, ecs.Entity) bool { return false })
		g.health.VisibleTo(func(*aether.Client, ecs.Entity) bool { return true })
		g.label.OnAdd(func(e ecs.Entity) { labels = append(labels, g.label.Get(e).Text) })
	})
	known := m.Spawn(server.Game.health.ID())
	m.Converge()
	for _, e := range []ecs.Entity{known, m.Spawn()} {
		put(server, e, Label{"plans"})
		require.NoError(t, server.Game.chat.Broadcast(Chat{About: e}))
		server.World.RemoveEntity(e)
	}
	m.Step(1)
	m.Until(func() bool { return len(client.Game.heard) == 1 })
	assert.True(t, has[Health](client, client.Game.heard[0].About), "what it could see stays")
	m.Run(2 * time.Second)
	assert.Len(t, client.Game.heard, 2)
	assert.Empty(t, labels)
}
