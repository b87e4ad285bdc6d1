package snapshot_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/transport/sim"
)

type sample struct {
	Smooth float64 `net:"step=0.001"`
	Count  int32
	Flag   bool
	Text   string
}

func TestEveryStateThatArrivesIsTheOneThatWasWritten(t *testing.T) {
	link := sim.Link{Latency: 60 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.2, Duplicate: 0.2, Reorder: 0.2, Seed: 1}
	m := aethertest.New(t, aethertest.Options{Clients: 2, Link: link}, func(_ *aether.App, net *aether.Plugin) *aether.Component[sample] {
		return aether.Replicate[sample](net)
	})
	e, random := m.Spawn(m.Server.Game.ID()), rand.New(rand.NewPCG(1, 1))
	written, compared := map[aether.Tick]sample{}, 0
	for step := range 400 {
		// It glides, jumps and rests, so that each form of update is used.
		if value := m.Server.Game.Get(e); step%50 < 30 {
			value.Smooth += 0.125
			value.Count += int32(step)
		} else if random.IntN(8) == 0 {
			*value = sample{float64(random.IntN(9999)), random.Int32(), !value.Flag, value.Text + "x"}
		}
		m.Step(1)
		written[m.Server.App.Tick()] = *m.Server.Game.Get(e)
		for _, client := range m.Clients {
			if got, tick := client.Game.ConfirmedByID(m.Server.Net.ID(e)); tick != 0 {
				assert.Equal(t, written[tick], got, "tick %d", tick)
				compared++
			}
		}
	}
	assert.Greater(t, compared, 700)
	m.Converge()
}
