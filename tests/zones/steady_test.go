package zones

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice"
)

func TestVoiceAndInputsCrossWithNoAllocationInAUsualTick(t *testing.T) {
	b := newBench(t)
	var zones, clients [2]everything
	for number, x := range [...]float64{-14, 14} {
		z := b.add(twoZones(), number)
		zones[number] = playEverything(z.app, z.net, Position{x, -30})
		app, net := b.join(number)
		clients[number] = playEverything(app, net, Position{})
	}
	require.NoError(t, b.step(20))
	aether.Set(zones[0].net, zones[0].net.Entity(clients[0].net.ID(clients[0].avatar)), components.Strategies{Others: components.Predict})
	clients[0].chat.Talk(true)
	sound, free := slices.Repeat([]float32{0.5}, voice.SampleRate/60), 0
	for tick := range 350 {
		clients[0].wheel.Set(Wheel{X: int8(tick % 3)})
		require.NoError(t, clients[0].chat.Capture(sound))
		packets, first := 0, true
		b.tap = func(int, int, []byte) { packets++ }
		// AllocsPerRun calls it twice, and counts the second. The host copies each packet.
		allocations := testing.AllocsPerRun(1, func() {
			if first = !first; first {
				b.now += time.Second / 60
				_, _ = b.zones[0].Update(b.now), b.zones[1].Update(b.now)
			}
		})
		for _, app := range b.clients {
			require.NoError(t, app.Update(time.Second/60))
		}
		if tick >= 260 && int(allocations) == packets {
			free++
		}
	}
	assert.True(t, clients[1].chat.Speaking(1))
	assert.Greater(t, free, 75, "of 90 ticks; what the other zone knows of a speaker goes twice a second")
}
