package bench

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/inspect"
	"github.com/aethernet-go/aether/inspect/metrics"
)

// BenchmarkInspector steps five equal servers of siege in turns, and reports each one's
// median time against the first's. The second is bare too, and so shows the noise.
func BenchmarkInspector(b *testing.B) {
	unlisted := inspect.Config{NoListen: true}
	var open *inspect.Inspector
	servers := []struct {
		name  string
		add   func(*Side)
		rig   *Rig
		times []time.Duration
	}{
		{name: "bare", add: func(*Side) {}},
		{name: "control", add: func(*Side) {}},
		{name: "closed", add: func(s *Side) { s.App.AddPlugin(inspect.New(s.Net, unlisted)) }},
		{name: "open", add: func(s *Side) {
			open = inspect.New(s.Net, unlisted)
			s.App.AddPlugin(open)
		}},
		{name: "metrics", add: func(s *Side) { s.App.AddPlugin(metrics.New(s.Net)) }},
	}
	for i := range servers {
		servers[i].rig = rig(b, "siege", Options{Workers: 1, Setup: func(s *Side) {
			if s.Net.IsServer() {
				servers[i].add(s)
			}
		}})
	}
	var waiting atomic.Int32
	poll := func() {
		defer waiting.Add(-1)
		response := httptest.NewRecorder()
		open.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://localhost/state", nil))
		assert.Equal(b, http.StatusOK, response.Code)
	}
	for step := 0; b.Loop(); step++ {
		if step%(servers[0].rig.Server.App.TickRate()/2) == 0 {
			waiting.Add(1)
			go poll() // as a page does, twice a second
		}
		for turn := range servers {
			server := &servers[(step+turn)%len(servers)]
			cost, err := server.rig.Step()
			require.NoError(b, err)
			server.times = append(server.times, cost.Time)
		}
	}
	for waiting.Load() > 0 {
		for _, server := range servers {
			require.NoError(b, server.rig.Idle())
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
