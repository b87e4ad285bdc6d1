package tests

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
	"github.com/aethernet-go/aether/transport/sim"
)

func TestOnlyMarkedEntitiesAndRegisteredComponentsReplicate(t *testing.T) {
	type Unregistered struct{ N int }
	m, server, client := duo(t, sim.Link{})
	e := spawnAt(m, Position{1, 2, 3})
	put(server, e, Unregistered{7})
	server.World.NewEntity(server.Game.position.ID())
	m.Converge()

	require.Len(t, client.Entities(), 1)
	assert.Equal(t, Position{1, 2, 3}, *client.Game.position.Get(m.On(client, e)))
	assert.False(t, has[Unregistered](client, m.On(client, e)))

	server.World.Remove(e, ecs.ComponentID[components.NetworkEntity](server.World))
	m.Converge()
	assert.Empty(t, client.Entities())
}

// recording notes every callback of an entity's life.
func recording(log map[*aether.Plugin][]string) extra {
	return func(_ *aether.App, net *aether.Plugin, g *game) {
		note := func(what string) func(ecs.Entity) {
			return func(ecs.Entity) { log[net] = append(log[net], what) }
		}
		net.OnSpawn(func(e ecs.Entity) { log[net] = append(log[net], fmt.Sprint("spawn at ", g.position.Get(e).X)) })
		net.OnDespawn(note("despawn"))
		g.burning.OnAdd(note("add"))
		g.burning.OnRemove(note("remove"))
		g.chat.OnClient(func(c Chat) { log[net] = append(log[net], "chat "+c.Text) })
		net.OnLevel(func(name string) { log[net] = append(log[net], "level "+name) })
		net.OnSynced(func() { log[net] = append(log[net], "synced") })
		net.OnPause(func(paused bool) { log[net] = append(log[net], fmt.Sprint("paused ", paused)) })
		net.OnOwnership(func(_ ecs.Entity, owned bool) { log[net] = append(log[net], fmt.Sprint("owned ", owned)) })
	}
}

func TestHostGetsTheSameCallbacksAndMessagesAsARemoteClient(t *testing.T) {
	log := map[*aether.Plugin][]string{}
	m := aethertest.New(t, aethertest.Options{Clients: 1, Host: true, Link: badLink}, setup(recording(log)))
	host, guest := m.Server, m.Clients[0]
	var e ecs.Entity
	for _, act := range []func(){
		func() { e = spawnAt(m, Position{X: 4}) },
		func() { put(host, e, Burning{}) },
		func() { put(host, e, components.NetworkOwner{Client: aethertest.HostID}) },
		func() { put(host, e, components.NetworkOwner{Client: guest.Net.ClientID()}) },
		func() { put(host, e, components.NetworkOwner{}) },
		func() { host.World.Remove(e, host.Game.burning.ID()) },
		func() { require.NoError(t, host.Game.chat.Broadcast(Chat{Text: "hello"})) },
		func() { require.NoError(t, host.Net.SetPaused(true)) },
		func() { host.World.RemoveEntity(e) },
		func() { require.NoError(t, host.Net.ChangeLevel("cave")) },
	} {
		act()
		m.Run(2 * time.Second)
	}
	want := []string{"level ", "synced", "spawn at 4", "add", "owned true", "owned false", "remove", "chat hello", "paused true", "despawn", "level cave", "synced"}
	assert.Equal(t, want, log[guest.Net])
	assert.Equal(t, want, log[host.Net])
	assert.Equal(t, guest.Game.states, host.Game.states)

	require.NoError(t, host.Game.chat.Send(Chat{Text: "from the host"}))
	m.Step(1)
	assert.Equal(t, []Chat{{Text: "from the host"}}, host.Game.told)
}

func TestShortLivedEntitiesAreNeverLeftBehindOrBroughtBack(t *testing.T) {
	for _, strategy := range []components.Strategy{components.Interpolate, components.Direct} {
		overLinks(t, func(t *testing.T, link sim.Link) {
			seen := map[aether.NetworkID]int{}
			m, server, client := duo(t, link, func(_ *aether.App, net *aether.Plugin, _ *game) {
				net.OnSpawn(func(e ecs.Entity) { seen[net.ID(e)]++ })
			})
			deaths := map[int][]ecs.Entity{}
			for tick := range 303 {
				if tick < 300 {
					e := spawnAt(m, Position{X: float64(tick)})
					put(server, e, components.Strategies{Others: strategy})
					deaths[tick+1+tick%3] = append(deaths[tick+1+tick%3], e)
				}
				for _, e := range deaths[tick] {
					server.World.RemoveEntity(e)
				}
				m.Step(1)
			}
			m.Run(3 * time.Second)
			assert.Empty(t, client.Entities())
			assert.Greater(t, len(seen), 100)
			for id, times := range seen {
				require.Equal(t, 1, times, "entity %s", id)
			}
		})
	}
}

func TestReusedSlotGivesTwoIdentities(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, client := duo(t, link)
		first := spawnAt(m, Position{X: 1})
		put(server, first, Label{"first"})
		m.Converge()
		firstID, firstTwin := server.Net.ID(first), m.On(client, first)

		server.World.RemoveEntity(first)
		second := spawnAt(m, Position{X: 2})
		require.Equal(t, first.ID(), second.ID(), "arche reuses the slot")
		m.Converge()

		assert.NotEqual(t, firstID, server.Net.ID(second))
		assert.False(t, client.World.Alive(firstTwin))
		assert.Nil(t, client.Game.label.Get(m.On(client, second)))
		assert.True(t, client.Net.Entity(firstID).IsZero())
	})
}

func TestComponentRemovedAndAddedWithinARoundTripEndsWithTheNewValue(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, client := duo(t, link)
		e := m.Spawn()
		put(server, e, Label{"old"})
		m.Converge()
		server.World.Remove(e, server.Game.label.ID())
		m.Step(2)
		put(server, e, Label{"new"})
		m.Converge()
		assert.Equal(t, "new", client.Game.label.Get(m.On(client, e)).Text)
	})
}

func TestReferenceReadsAsZeroUntilItsTargetExistsAndAfter(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, client := duo(t, link)
		hunter, prey := m.Spawn(), spawnAt(m, Position{})
		// The hunter is applied at once, and the prey only at render time.
		put(server, hunter, components.Strategies{Others: components.Direct})
		put(server, hunter, Target{prey})
		preyID := server.Net.ID(prey)
		linked := false
		watch := func(ticks int) {
			for range ticks {
				m.Step(1)
				if target := client.Game.target.Get(m.On(client, hunter)); target != nil && !target.Entity.IsZero() {
					linked = true
					require.True(t, client.World.Alive(target.Entity))
					require.Equal(t, preyID, client.Net.ID(target.Entity))
				}
			}
		}
		watch(120)
		require.True(t, linked)
		server.World.RemoveEntity(prey)
		for range 20 {
			spawnAt(m, Position{})
			watch(6)
		}
		m.Converge()
		assert.True(t, client.Game.target.Get(m.On(client, hunter)).Entity.IsZero())
	})
}

func TestRelationsTagsAndResourcesReplicate(t *testing.T) {
	m, server, client := duo(t, awfulLink)
	parent, child := m.Spawn(server.Game.burning.ID()), m.Spawn(server.Game.childOf.ID())
	server.World.Relations().Set(child, server.Game.childOf.ID(), parent)
	server.Game.score.Set(Score{Red: 3})
	m.Converge()
	assert.True(t, has[Burning](client, m.On(client, parent)))
	assert.Equal(t, m.On(client, parent), client.World.Relations().Get(m.On(client, child), client.Game.childOf.ID()))
	assert.Equal(t, Score{Red: 3}, *ecs.GetResource[Score](client.World))

	server.World.RemoveEntity(parent)
	server.World.Resources().Remove(ecs.ResourceID[Score](server.World))
	m.Converge()
	assert.True(t, client.World.Relations().Get(m.On(client, child), client.Game.childOf.ID()).IsZero())
	assert.Nil(t, client.Game.score.Get())
}

func TestResetWorldsAreNoticed(t *testing.T) {
	m, server, client := duo(t, slowLink)
	old := spawnAt(m, Position{X: 1})
	m.Converge()
	oldID := server.Net.ID(old)

	server.World.Reset()
	fresh := spawnAt(m, Position{X: 2})
	require.Equal(t, old, fresh, "a reset restarts arche's generations")
	m.Converge()
	assert.NotEqual(t, oldID, server.Net.ID(fresh))
	assert.Len(t, client.Game.despawns, 1)

	client.World.Reset()
	own := client.World.NewEntity(client.Game.position.ID())
	m.Converge()
	assert.Equal(t, 2.0, client.Game.position.Get(m.On(client, fresh)).X)
	assert.Zero(t, *client.Game.position.Get(own))
}

func TestLateJoinerGetsTheFullStatePacedAndIsTold(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Link: badLink}, setup())
	for i := range 10000 {
		spawnAt(m, Position{float64(i), float64(i % 7), 1000})
	}
	m.Run(time.Second)
	client, atSync := m.Join(), 0
	client.Net.OnSynced(func() { atSync = len(client.Entities()) })
	m.Until(func() bool { return m.Player(client) != nil })
	for !client.Net.Synced() {
		require.LessOrEqual(t, stateBytes(m, client, func() { m.Run(time.Second) }), uint64(64000))
	}
	assert.Equal(t, 10000, atSync)
	assert.NoError(t, m.Diff())
}

func TestEntityThatLeavesItsArchetypeAndReturnsBetweenCapturesAgrees(t *testing.T) {
	m, server, _ := duo(t, slowLink)
	e := m.Spawn(server.Game.position.ID(), server.Game.burning.ID())
	m.Converge()
	server.World.Remove(e, server.Game.position.ID())
	require.NoError(t, server.Game.chat.Broadcast(Chat{About: e}), "naming it captures it as it is now")
	put(server, e, Position{X: 5})
	m.Converge()
}

func TestThousandsOfDespawnsInOneTickAllArrive(t *testing.T) {
	m, server, client := duo(t, awfulLink)
	for range 3000 {
		m.Spawn()
	}
	m.Converge()
	for _, e := range server.Entities() {
		server.World.RemoveEntity(e)
	}
	m.Converge()
	assert.Len(t, client.Game.despawns, 3000)
	assert.Zero(t, client.Net.Stats().Malformed)
}
