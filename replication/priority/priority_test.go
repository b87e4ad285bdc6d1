package priority_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

type noise struct{ N uint32 }

func TestShortBudgetFavoursHighPriorityAndStarvesNothing(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1}, func(_ *aether.App, net *aether.Plugin) *aether.Component[noise] {
		return aether.Replicate[noise](net)
	})
	entities := make([]ecs.Entity, 200)
	for i := range entities {
		entities[i] = m.Spawn(m.Server.Game.ID())
	}
	aether.Set(m.Server.Net, entities[100], components.Relevance{Priority: 10})
	m.Converge()
	assert.NoError(t, m.Player(m.Clients[0]).SetBudget(6000))

	random, updates, last := rand.New(rand.NewPCG(1, 1)), make([]int, len(entities)), make([]aether.Tick, len(entities))
	for range 300 {
		for _, e := range entities {
			m.Server.Game.Get(e).N = random.Uint32()
		}
		m.Step(1)
		for i, e := range entities {
			if _, tick := m.Clients[0].Game.ConfirmedByID(m.Server.Net.ID(e)); tick != last[i] {
				updates[i], last[i] = updates[i]+1, tick
			}
		}
	}
	favoured := updates[100]
	updates = slices.Delete(updates, 100, 101)
	assert.Greater(t, favoured, 3*slices.Max(updates))
	assert.Greater(t, slices.Min(updates), 5)
}
