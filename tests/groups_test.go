package tests

import (
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

// chain spawns entities of which each goes with the one before.
func chain(m *match, length int) []ecs.Entity {
	links := []ecs.Entity{spawnAt(m, Position{})}
	for i := 1; i < length; i++ {
		links = append(links, spawnAt(m, Position{}))
		put(m.Server, links[i], components.Relevance{With: links[i-1]})
	}
	return links
}

func TestChainOfAnyLengthIsHiddenWithItsFirstEntity(t *testing.T) {
	m, server, client := duo(t, sim.Link{})
	rope := chain(m, 200)
	put(server, rope[0], components.Relevance{Room: 7})
	m.Step(30)
	assert.Empty(t, client.Entities())
	assert.ErrorIs(t, server.Game.chat.Broadcast(Chat{About: rope[199]}), aether.ErrHidden)

	m.Player(client).JoinRoom(7)
	m.Converge()
	assert.Len(t, client.Entities(), 200)
}

func TestRingOfAnyLengthIsOneGroup(t *testing.T) {
	for _, length := range []int{1, 2, 3, 100} {
		m, server, client := duo(t, sim.Link{})
		ring := chain(m, length+5)
		put(server, ring[0], components.Relevance{With: ring[length-1]})
		m.Converge()
		require.Len(t, client.Entities(), length+5)
		require.NoError(t, server.Game.chat.Broadcast(Chat{About: ring[length+4]}))
		m.Run(slowLink.Latency)

		m.Player(client).Hide(ring[0])
		m.Step(30)
		assert.Empty(t, client.Entities())
	}
}

func TestEntityIsHiddenWithATargetInTheMiddleOfItsGroup(t *testing.T) {
	m, server, client := duo(t, sim.Link{})
	group := chain(m, 3)
	truck, rider, rifle := group[0], group[1], group[2]
	m.Converge()
	m.Player(client).Hide(rider)
	m.Step(30)
	assert.Equal(t, []ecs.Entity{m.On(client, truck)}, client.Entities())
	assert.Equal(t, "it goes with a hidden entity", m.Player(client).Explain(rifle).Why)
	assert.ErrorIs(t, server.Game.chat.Broadcast(Chat{About: rifle}), aether.ErrHidden)

	m.Player(client).ResetVisibility(rider)
	m.Converge()
	assert.Len(t, client.Entities(), 3)
}

func TestShownEntityIsSeenThoughItsTargetIsHidden(t *testing.T) {
	m, server, client := duo(t, sim.Link{})
	group := chain(m, 2)
	put(server, group[0], components.Relevance{Room: 7})
	m.Player(client).Show(group[1])
	m.Step(30)
	assert.Equal(t, []ecs.Entity{m.On(client, group[1])}, client.Entities())
	assert.NoError(t, server.Game.chat.Broadcast(Chat{About: group[1]}))
}
