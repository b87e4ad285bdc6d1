package inspect

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/inspect/metrics"
	"github.com/aethernet-go/aether/internal/bench"
	"github.com/aethernet-go/aether/internal/workload"
)

// BenchmarkSiege steps five equal servers in turns, and reports each one's
// median time against the first's. The second is bare too, and so shows the noise.
func BenchmarkSiege(b *testing.B) {
	var open *Inspector
	servers := []struct {
		name  string
		add   func(*bench.Side)
		rig   *bench.Rig
		times []time.Duration
	}{
		{name: "bare", add: func(*bench.Side) {}},
		{name: "control", add: func(*bench.Side) {}},
		{name: "closed", add: func(s *bench.Side) { s.App.AddPlugin(New(s.Net, unlisted)) }},
		{name: "open", add: func(s *bench.Side) {
			open = New(s.Net, unlisted)
			s.App.AddPlugin(open)
		}},
		{name: "metrics", add: func(s *bench.Side) { s.App.AddPlugin(metrics.New(s.Net)) }},
	}
	for i := range servers {
		scene, err := workload.New("siege")
		require.NoError(b, err)
		servers[i].rig, err = bench.New(scene, bench.Options{Workers: 1, Setup: func(s *bench.Side) {
			if s.Net.IsServer() {
				servers[i].add(s)
			}
		}})
		require.NoError(b, err)
		defer servers[i].rig.Close()
	}
	for step := 0; b.Loop(); step++ {
		if step%(open.app.TickRate()/2) == 0 {
			enqueue(open, stateRequest(""))
		}
		for turn := range servers {
			server := &servers[(step+turn)%len(servers)]
			cost, err := server.rig.Step()
			require.NoError(b, err)
			server.times = append(server.times, cost.Time)
		}
	}
	for _, server := range servers[1:] {
		ratios := make([]float64, len(server.times))
		for i, took := range server.times {
			ratios[i] = float64(took) / float64(servers[0].times[i])
		}
		slices.Sort(ratios)
		b.ReportMetric(ratios[len(ratios)/2], server.name+"/bare")
	}
}
