package tests

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

// bustle keeps some entities moving, so that a client never has the newest of everything.
func bustle(m *match, count int) {
	crowd := make([]ecs.Entity, count)
	for i := range crowd {
		crowd[i] = spawnAt(m, Position{})
	}
	m.Server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		for i, e := range crowd {
			m.Server.Game.position.Get(e).X = 30 * math.Sin(float64(i)+float64(m.Server.App.Tick())/7)
		}
	})
}

func TestMessageAfterStateFindsEveryEarlierChangeShown(t *testing.T) {
	for name, c := range map[string]struct {
		aethertest.Options
		crowd int
		cut   bool
	}{
		"clean":           {},
		"host":            {Options: aethertest.Options{Host: true, Config: aether.Config{SendRate: 10}}},
		"awful":           {Options: aethertest.Options{Link: awfulLink}, crowd: 5},
		"streamed":        {Options: aethertest.Options{Link: badLink}, crowd: 150},
		"rare snapshots":  {Options: aethertest.Options{Link: badLink, Config: aether.Config{SendRate: 10}}},
		"drawn long ago":  {Options: aethertest.Options{Config: aether.Config{InterpolationDelay: time.Second}}},
		"binding budget":  {Options: aethertest.Options{Link: badLink, Config: aether.Config{Budget: 2000}}, crowd: 150},
		"across a resume": {Options: aethertest.Options{Link: badLink}, crowd: 5, cut: true},
	} {
		t.Run(name, func(t *testing.T) {
			var logged bytes.Buffer
			c.Clients, c.Config.Logger = 1, logTo(&logged)
			m := aethertest.New(t, c.Options, setup(walking, located(aether.Interest{Low: 200})))
			server, player := m.Server, m.Clients[0]
			if c.Host {
				player = server
			}
			bustle(m, c.crowd)
			hero, _ := avatar(m, player)
			near, far, direct, hidden := spawnAt(m, Position{}), spawnAt(m, Position{Z: 190}), spawnAt(m, Position{}), spawnAt(m, Position{})
			put(server, far, components.Relevance{Priority: 0.001})
			put(server, direct, components.Strategies{Others: components.Direct})
			m.Player(player).Hide(hidden)

			const rounds = 30
			var born, dead [rounds + 1]aether.NetworkID
			handled := 0
			player.Game.chat.OnClient(func(chat Chat) {
				handled++
				require.Equal(t, handled, chat.Number)
				for i, e := range []ecs.Entity{hero, near, far, direct} {
					require.NotZero(t, m.On(player, e))
					assert.GreaterOrEqual(t, player.Game.position.Get(m.On(player, e)).Y, float64(chat.Number), i)
					assert.GreaterOrEqual(t, len(player.Game.label.Get(m.On(player, e)).Text), chat.Number, i)
				}
				assert.GreaterOrEqual(t, player.Game.score.Get().Red, chat.Number)
				assert.NotZero(t, player.Net.Entity(born[chat.Number]))
				assert.Zero(t, player.Net.Entity(dead[chat.Number]))
			})
			doomed := spawnAt(m, Position{})
			for round := 1; round <= rounds; round++ {
				for _, e := range []ecs.Entity{hero, near, far, direct, hidden} {
					server.Game.position.Get(e).Y = float64(round)
					aether.Set(server.Net, e, Label{strings.Repeat("x", round)})
				}
				server.Game.score.Set(Score{Red: round})
				born[round], dead[round] = server.Net.ID(spawnAt(m, Position{})), server.Net.ID(doomed)
				server.World.RemoveEntity(doomed)
				doomed = spawnAt(m, Position{})
				require.NoError(t, server.Game.chat.AfterState().SendTo(m.Player(player), Chat{Number: round}))
				m.Step(round * 7 % 23)
				if c.cut && round%8 == 0 {
					player.Link.Cut()
				}
			}
			m.Until(func() bool { return handled == rounds })
			assert.NotContains(t, logged.String(), "has waited")
		})
	}
}

func TestMessagesKeepTheirModesOrderAroundOneThatFollowsState(t *testing.T) {
	for _, mode := range []aether.Mode{aether.Unreliable, aether.UnreliableSequenced, aether.ReliableUnordered, aether.ReliableOrdered} {
		var notes *aether.Messages[[]byte]
		var heard []byte
		m, server, client := duo(t, sim.Link{}, func(_ *aether.App, net *aether.Plugin, _ *game) {
			messages := aether.Bytes(net, "note", mode)
			if messages.OnClient(func(b []byte) { heard = append(heard, b...) }); net.IsServer() {
				notes = messages
			}
		})
		e := spawnAt(m, Position{})
		for i := range byte(4) {
			server.Game.position.Get(e).X++
			require.NoError(t, notes.AfterState().Broadcast([]byte{2 * i}))
			require.NoError(t, notes.SendTo(m.Player(client), []byte{2*i + 1}))
			m.Step(1)
		}
		m.Run(time.Second)
		if mode == aether.ReliableOrdered || mode == aether.UnreliableSequenced {
			assert.Equal(t, []byte{0, 1, 2, 3, 4, 5, 6, 7}, heard, mode)
		} else {
			assert.Equal(t, []byte{1, 3, 5, 7, 0, 2, 4, 6}, heard, mode)
		}
	}
}

func TestMessageThatWaitsOnAClientStillFindsTheDeadEntityThatItNames(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{InterpolationDelay: 500 * time.Millisecond}}, setup())
	server, client := m.Server, m.Clients[0]
	bustle(m, 1)
	e := spawnAt(m, Position{})
	put(server, e, components.Strategies{Others: components.Direct})
	m.Run(time.Second)
	twin := m.On(client, e)
	require.NoError(t, server.Game.chat.AfterState().Broadcast(Chat{About: e}))
	server.World.RemoveEntity(e)
	m.Run(time.Second)
	assert.Equal(t, []Chat{{About: twin}}, client.Game.heard)
	assert.False(t, client.World.Alive(twin))
}

func TestMessageAfterStateIsNotLostToALevelChangeOrAKick(t *testing.T) {
	for wait := range 12 {
		m, server, client := duo(t, sim.Link{Latency: 20 * time.Millisecond})
		bustle(m, 1)
		client.Game.chat.OnClient(func(c Chat) {
			assert.True(t, c.Number == 2 || client.Game.score.Get() != nil && len(client.Entities()) == 1)
		})
		server.Game.score.Set(Score{Red: 1})
		require.NoError(t, server.Game.chat.AfterState().Broadcast(Chat{Number: 1}))
		m.Step(wait)
		require.NoError(t, server.Net.ChangeLevel("next"))
		m.Run(time.Second)
		require.NoError(t, server.Game.chat.AfterState().Broadcast(Chat{Number: 2}))
		m.Step(wait)
		m.Player(client).Kick("bye")
		m.Run(time.Second)
		assert.Equal(t, []Chat{{Number: 1}, {Number: 2}}, client.Game.heard, wait)
	}
}

func TestMessageAfterStateWaitsForALoadingClientButNotForEver(t *testing.T) {
	var logged bytes.Buffer
	m := aethertest.New(t, aethertest.Options{Clients: 2, Config: aether.Config{ManualReady: true, TickRate: 10, Logger: logTo(&logged)}}, setup())
	quick, stuck := m.Clients[0], m.Clients[1]
	m.Run(time.Second)
	m.Server.Game.score.Set(Score{Red: 1})
	require.NoError(t, m.Server.Game.chat.AfterState().Broadcast(Chat{}))
	m.Run(5 * time.Second)
	assert.Empty(t, quick.Game.heard)
	quick.Net.MarkReady()
	m.Until(func() bool { return len(quick.Game.heard) == 1 })
	assert.Equal(t, &Score{Red: 1}, quick.Game.score.Get())
	m.Run(20 * time.Second)
	assert.Empty(t, stuck.Game.heard)
	m.Run(6 * time.Second)
	assert.Len(t, stuck.Game.heard, 1)
	assert.Contains(t, logged.String(), "has waited 30 s for the state before it")
}

func TestMessageAfterStateDoesNotWaitForWhatNeverSettles(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: slowLink, Config: aether.Config{Logger: quiet}}, setup(func(app *aether.App, _ *aether.Plugin, g *game) {
		g.label.VisibleTo(func(*aether.Client, ecs.Entity) bool { return app.Tick()%2 == 0 })
	}))
	server, client := m.Server, m.Clients[0]
	put(server, spawnAt(m, Position{}), Label{"flickers"})
	blinking, brief := spawnAt(m, Position{}), spawnAt(m, Position{})
	server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		server.World.RemoveEntity(brief)
		brief = spawnAt(m, Position{})
		if m.Player(client).Show(blinking); server.App.Tick()%4 < 2 {
			m.Player(client).Hide(blinking)
		}
	})
	root := spawnAt(m, Position{})
	for range 9 {
		tooLarge := spawnAt(m, Position{})
		put(server, tooLarge, Terrain{bytes.Repeat([]byte{1, 2, 3, 4, 5}, 100_000)})
		put(server, tooLarge, components.Relevance{With: root})
	}
	m.Until(func() bool { return m.Player(client).Stats().Oversized > 0 })
	require.NoError(t, server.Game.chat.AfterState().Broadcast(Chat{}))
	assert.Less(t, m.Until(func() bool { return len(client.Game.heard) == 1 }), 60)
}
