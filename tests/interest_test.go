package tests

import (
	"math/rand/v2"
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

// updates moves entities for some ticks, and counts the states of each that the client gets.
func updates(m *match, client *node, ticks int, entities ...ecs.Entity) []int {
	counts, last := make([]int, len(entities)), make([]aether.Tick, len(entities))
	noise := rand.New(rand.NewPCG(1, 1))
	for tick := -16; tick < ticks; tick++ {
		for _, e := range entities {
			m.Server.Game.position.Get(e).Y = noise.Float64() + float64(tick&1)
		}
		m.Step(1)
		for i, e := range entities {
			if _, confirmed := client.Game.position.ConfirmedByID(m.Server.Net.ID(e)); confirmed != last[i] {
				if last[i] = confirmed; tick >= 0 {
					counts[i]++
				}
			}
		}
	}
	return counts
}

func TestBucketsSetTheRate(t *testing.T) {
	m, server, client := duo(t, sim.Link{}, located(aether.Interest{Critical: 10, High: 20, Medium: 30, Low: 40}))
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	var entities []ecs.Entity
	for _, x := range []float64{5, 15, 25, 35, 45, 35, 45} {
		entities = append(entities, spawnAt(m, Position{X: x}))
	}
	put(server, entities[5], components.Relevance{Critical: true})
	put(server, entities[6], components.NetworkOwner{Client: client.Net.ClientID()})
	assert.Equal(t, []int{80, 40, 20, 10, 0, 80, 80}, updates(m, client, 80, entities...))
}

func TestSlowUpdatesAreSpreadOverTicks(t *testing.T) {
	m, _, client := duo(t, sim.Link{}, located(aether.Interest{}))
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	var entities []ecs.Entity
	for range 80 {
		entities = append(entities, spawnAt(m, Position{X: 90}))
	}
	updates(m, client, 30, entities...)
	byTick := map[aether.Tick]int{}
	for _, e := range entities {
		_, tick := client.Game.position.Confirmed(m.On(client, e))
		byTick[tick]++
	}
	assert.Len(t, byTick, 8)
}

func TestEdgesHaveHysteresis(t *testing.T) {
	m, server, client := duo(t, sim.Link{}, located(aether.Interest{}))
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	e := spawnAt(m, Position{})
	for i := range 10 {
		server.Game.position.Get(e).X = 99 + 6*float64(i%2)
		m.Step(30)
	}
	assert.Len(t, client.Game.spawns, 1)
	assert.Empty(t, client.Game.despawns)
	server.Game.position.Get(e).X = 111
	m.Converge()
	assert.Empty(t, client.Entities())
}

func TestDormantEntityCanBeKeptFrozen(t *testing.T) {
	m, server, client := duo(t, badLink, located(aether.Interest{KeepDormant: true}))
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	e := spawnAt(m, Position{X: 50})
	m.Converge()
	server.Game.position.Get(e).X = 200
	m.Run(2 * time.Second)
	assert.True(t, has[components.Dormant](client, m.On(client, e)))
	assert.False(t, m.Player(client).Sees(e))
	assert.Equal(t, []int{0}, updates(m, client, 60, e))

	server.Game.position.Get(e).X = 10
	m.Converge()
	assert.False(t, has[components.Dormant](client, m.On(client, e)))
	assert.Len(t, client.Game.spawns, 1)
}

func TestClientLooksFromItsEntitiesOrFromWhereItIsTold(t *testing.T) {
	m, server, client := duo(t, sim.Link{}, located(aether.Interest{}))
	player := m.Player(client)
	east, up, scout := spawnAt(m, Position{X: 1000}), spawnAt(m, Position{Y: 1000}), spawnAt(m, Position{Y: 1050})
	m.Converge()
	assert.Empty(t, client.Entities())

	put(server, player.Spawn(), Position{X: 950})
	m.Converge()
	assert.True(t, player.Sees(east))
	assert.False(t, player.Sees(up))

	require.NoError(t, player.Follow(scout))
	m.Converge()
	assert.False(t, player.Sees(east))
	assert.True(t, player.Sees(up))

	require.NoError(t, player.LookFrom(components.Vec3{X: 1000}))
	m.Converge()
	assert.Len(t, client.Entities(), 4)
	assert.ErrorContains(t, player.LookFrom(make([]components.Vec3, 16)...), "limit is 16")
}

func TestSendRateCanBeBelowTheTickRate(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{SendRate: 20}}, setup())
	assert.Equal(t, []int{20}, updates(m, m.Clients[0], 60, spawnAt(m, Position{})))
}

func TestShortBudgetGoesToTheNearTheOwnedAndTheImportantAndStarvesNothing(t *testing.T) {
	m, server, client := duo(t, sim.Link{}, located(aether.Interest{Critical: 100}))
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	require.NoError(t, m.Player(client).SetBudget(6000))
	entities := []ecs.Entity{spawnAt(m, Position{X: 90}), spawnAt(m, Position{X: 90}), spawnAt(m, Position{X: 1})}
	put(server, entities[0], components.NetworkOwner{Client: client.Net.ClientID()})
	put(server, entities[1], components.Relevance{Priority: 30})
	for range 500 {
		entities = append(entities, spawnAt(m, Position{X: 90}))
	}
	m.Converge()
	counts := updates(m, client, 600, entities...)
	assert.Positive(t, m.Player(client).Stats().Deferred)
	for _, count := range counts[3:] {
		require.GreaterOrEqual(t, count, 5)
		require.Greater(t, min(counts[0], counts[1], counts[2]), 2*count)
	}
	assert.ErrorContains(t, m.Player(client).SetBudget(10), "at least 2000")
}

func TestLongerRouteIsNotTakenForCongestion(t *testing.T) {
	for _, link := range []sim.Link{{Latency: 50 * time.Millisecond, Jitter: 50 * time.Millisecond}, badLink, {Latency: 250 * time.Millisecond}} {
		m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{SendRate: 30}}, setup())
		var entities []ecs.Entity
		for range 120 {
			entities = append(entities, spawnAt(m, Position{}))
		}
		client, noise, slowed := m.Clients[0], rand.New(rand.NewPCG(1, 1)), 0
		for tick := range 1800 {
			if tick == 180 {
				m.SetLink(link)
			}
			for _, e := range entities {
				m.Server.Game.position.Get(e).Y = noise.Float64()
			}
			if m.Step(1); m.Player(client).Stats().Deferred > 0 {
				slowed++
			}
		}
		t.Logf("%+v: slowed for %d ticks", link, slowed)
		assert.Less(t, slowed, 120)
	}
}

func TestRateFallsWithHeavyLossAndRecovers(t *testing.T) {
	m, _, client := duo(t, slowLink)
	e := spawnAt(m, Position{})
	cruise(m, e, new(1.0))
	m.SetLink(sim.Link{Latency: slowLink.Latency, Loss: 0.5})
	m.Run(10 * time.Second)
	assert.Less(t, m.Player(client).Stats().Rate, 16000)
	m.SetLink(slowLink)
	m.Run(12 * time.Second)
	assert.Equal(t, 64000, m.Player(client).Stats().Rate)
}

func TestFrozenEntityStaysFrozenWhenItsReferencesChange(t *testing.T) {
	m, server, client := duo(t, slowLink, located(aether.Interest{KeepDormant: true}))
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	hunter, prey := spawnAt(m, Position{X: 50}), spawnAt(m, Position{})
	put(server, hunter, Target{})
	m.Converge()
	server.Game.position.Get(hunter).X = 200
	m.Run(2 * time.Second)

	server.Game.position.Get(hunter).X = 300
	put(server, hunter, Target{prey})
	m.Run(2 * time.Second)
	assert.Equal(t, Position{X: 200}, *client.Game.position.Get(m.On(client, hunter)))
}

func TestLocatedEntityReturnsToTheDefaultStrategy(t *testing.T) {
	m, server, client := duo(t, slowLink, located(aether.Interest{}))
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	e := spawnAt(m, Position{X: 1})
	put(server, e, components.Strategies{Others: components.Direct})
	m.Converge()
	put(server, e, components.Strategies{})
	m.Run(time.Second)
	assert.True(t, has[components.Interpolated](client, m.On(client, e)))
}

func TestSlowServerFramesAreNotTakenForCongestion(t *testing.T) {
	m, server, client := duo(t, sim.Link{Latency: 20 * time.Millisecond})
	cruise(m, spawnAt(m, Position{}), new(1.0))
	m.Run(2 * time.Second)
	for range 30 {
		server.Suspended = true
		m.Step(7)
		server.Suspended = false
		m.Step(1)
		require.Equal(t, 64000, m.Player(client).Stats().Rate)
	}
}
