package tests

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
)

func TestShortBudgetIsSpentEvenly(t *testing.T) {
	const quarter = 15 // ticks
	for _, c := range []struct{ budget, sendRate int }{{2000, 60}, {2000, 20}, {8000, 60}, {8000, 20}} {
		m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Budget: c.budget, SendRate: c.sendRate}}, setup())
		m.Sync()
		m.Run(2 * time.Second) // An idle link saves up for a burst.
		for range 300 {
			spawnAt(m, Position{})
		}
		noise, totals := rand.New(rand.NewPCG(1, 1)), []uint64{}
		for range 8 * 60 {
			m.Server.Game.position.Each(func(_ ecs.Entity, p *Position) { p.Y = noise.Float64() })
			m.Step(1)
			totals = append(totals, m.Player(m.Clients[0]).Stats().StateBytes)
		}
		require.Positive(t, m.Player(m.Clients[0]).Stats().Deferred)
		for i, total := range totals[60:] {
			require.LessOrEqual(t, total-totals[i], uint64(c.budget), "no second is over the budget")
		}
		var shares []float64
		for i := 60 + quarter; i < len(totals); i++ {
			shares = append(shares, float64(totals[i]-totals[i-quarter])/float64(c.budget/4))
		}
		// The paces take some seconds to settle after so many spawns.
		assert.Greater(t, slices.Min(shares[3*60:]), 0.75, "%+v", c)
		assert.Less(t, slices.Max(shares), 1.2, "%+v", c)
	}
}
