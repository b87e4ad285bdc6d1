package tests

import (
	"runtime"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
)

// herd is 1,000 independent predicted entities, with a meter around the client's replay.
type herd struct {
	*match
	entities []ecs.Entity
	spent    time.Duration
	allocs   uint64
}

func newHerd(t testing.TB) *herd {
	h := &herd{match: aethertest.New(t, aethertest.Options{Clients: 1, Link: slowLink, Config: aether.Config{Budget: aether.Unlimited}},
		setup(func(app *aether.App, net *aether.Plugin, g *game) {
			net.AddPredictedFunc(func(*ecs.World) {
				g.position.Each(func(_ ecs.Entity, p *Position) { p.X += speed * app.Step().Seconds() })
			})
		}))}
	for range 1000 {
		h.entities = append(h.entities, h.Player(h.Clients[0]).Spawn(h.Server.Game.position.ID()))
	}
	h.Run(time.Second)
	var start time.Time
	var before, after runtime.MemStats
	h.Clients[0].App.AddHook(aether.Hook{
		Before: func(system aether.SystemInfo) {
			if system.Name == "aether.reconcile" {
				runtime.ReadMemStats(&before)
				start = time.Now()
			}
		},
		After: func(system aether.SystemInfo) {
			if system.Name == "aether.reconcile" {
				h.spent += time.Since(start)
				runtime.ReadMemStats(&after)
				h.allocs += after.Mallocs - before.Mallocs
			}
		},
	})
	return h
}

// miss has some entities miss on every tick, and returns the time and the allocations of the replays.
func (h *herd) miss(count, ticks int) (time.Duration, uint64) {
	for tick := -15; tick < ticks; tick++ {
		if tick == 0 {
			h.spent, h.allocs = 0, 0
		}
		for _, e := range h.entities[:count] {
			h.Server.Game.position.Get(e).Y++
		}
		h.Step(1)
	}
	return h.spent, h.allocs
}

func TestReplayAllocatesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	h := newHerd(t)
	before := h.Clients[0].Net.Stats().Replayed
	_, allocs := h.miss(1, 30)
	require.Greater(t, h.Clients[0].Net.Stats().Replayed-before, uint64(30*12))
	require.Zero(t, allocs)
}

func BenchmarkReplayOfOneMissAgainstAll(b *testing.B) {
	h := newHerd(b)
	one, allocs := h.miss(1, b.N)
	all, _ := h.miss(1000, b.N)
	b.ReportMetric(float64(one.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(allocs)/float64(b.N), "allocs/replay")
	b.ReportMetric(float64(all)/float64(one), "times-cheaper")
}
