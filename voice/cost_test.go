package voice_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/internal/wire"
)

// crowd is 100 players on a square grid, of whom the ten on the diagonal may speak. A tick is one frame of voice.
type crowd struct {
	*aethertest.Match[*voice.Chat]
	frame wire.Frame
	data  []byte
}

func newCrowd(t testing.TB, spacing float64) *crowd {
	options := aethertest.Options{Clients: 100, Config: aether.Config{TickRate: 50}}
	c := &crowd{frame: wire.Frame{Audio: make([]byte, 50)}}
	c.Match = aethertest.New(t, options, func(app *aether.App, net *aether.Plugin) *voice.Chat {
		chat, transform := voice.New(net, voice.Config{}), aether.Replicate[components.Transform](net)
		app.AddPlugin(chat)
		net.OnJoin(func(player *aether.Client) {
			n := player.ID() - 1
			transform.Get(player.Spawn(transform.ID())).Position = components.Vec3{X: spacing * float64(n%10), Z: spacing * float64(n/10)}
		})
		return chat
	})
	for range 50 {
		c.tick(t, true, func(serve func()) { serve() })
	}
	return c
}

// tick hands the server's whole frame to measure.
func (c *crowd) tick(t testing.TB, speaking bool, measure func(serve func())) {
	c.frame.Sequence++
	c.data = c.frame.Append(c.data[:0])
	step := c.Server.App.Step()
	for i, n := range c.Clients {
		if speaking && i%11 == 0 {
			require.NoError(t, n.Game.Frames().Send(c.data))
		}
		require.NoError(t, n.App.Update(step))
	}
	var err error
	measure(func() { err = c.Server.App.Update(step) })
	require.NoError(t, err)
}

// allocations returns the fewest in any of some ticks, since the runtime's own count too.
func (c *crowd) allocations(t testing.TB, speaking bool) uint64 {
	fewest := ^uint64(0)
	for range 10 {
		c.tick(t, speaking, func(serve func()) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			serve()
			runtime.ReadMemStats(&after)
			fewest = min(fewest, after.Mallocs-before.Mallocs)
		})
	}
	return fewest
}

func TestForwardingAllocatesNothing(t *testing.T) {
	c := newCrowd(t, 1)
	before := c.Server.Game.RelayStats().Forwarded
	assert.Zero(t, c.allocations(t, true))
	assert.EqualValues(t, 10*100*6, c.Server.Game.RelayStats().Forwarded-before)
}

// BenchmarkServer times the server's whole frame, and not the clients', over the in-process transport.
func BenchmarkServer(b *testing.B) {
	for _, scene := range []struct {
		name     string
		spacing  float64
		speaking bool
	}{{"silent", 1, false}, {"10 speaking, spread out", 10, true}, {"10 speaking, all in range", 1, true}} {
		b.Run(scene.name, func(b *testing.B) {
			c := newCrowd(b, scene.spacing)
			allocations, before := c.allocations(b, scene.speaking), c.Server.Game.RelayStats()
			var spent time.Duration
			for b.Loop() {
				c.tick(b, scene.speaking, func(serve func()) {
					start := time.Now()
					serve()
					spent += time.Since(start)
				})
			}
			after, ticks := c.Server.Game.RelayStats(), float64(b.N)
			b.ReportMetric(float64(spent)/ticks, "ns/op")
			b.ReportMetric(float64(allocations), "allocs/tick")
			b.ReportMetric(float64(after.Forwarded-before.Forwarded)/ticks, "frames/tick")
			b.ReportMetric(float64(after.Bytes-before.Bytes)/ticks*50/100, "B/s/listener")
		})
	}
}
