package metrics_test

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/inspect/metrics"
	"github.com/aethernet-go/aether/transport/sim"
)

type Fuel struct {
	Litres int `net:"min=0,max=100"`
}

type Cargo struct{ Load [2000]byte }

func play(t *testing.T, clients int) *aethertest.Match[*metrics.Collector] {
	options := aethertest.Options{Clients: clients, Link: sim.Link{Latency: 30 * time.Millisecond}, Config: aether.Config{Logger: slog.New(slog.DiscardHandler)}}
	m := aethertest.New(t, options, func(app *aether.App, net *aether.Plugin) *metrics.Collector {
		collector, fuel := metrics.New(net), aether.Replicate[Fuel](net)
		app.AddPlugin(collector)
		net.OnJoin(func(player *aether.Client) { player.Spawn(fuel.ID()) })
		if net.IsServer() {
			app.AddFunc(aether.FixedUpdate, func(*ecs.World) { fuel.Each(func(_ ecs.Entity, f *Fuel) { f.Litres++ }) })
		}
		return collector
	})
	m.Run(4 * time.Second)
	return m
}

// scrape sums each family over its labels. A histogram gives its mean.
func scrape(t *testing.T, collector prometheus.Collector) map[string]float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collector)
	families, err := registry.Gather()
	assert.NoError(t, err)
	sums := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			h := m.GetHistogram()
			sums[family.GetName()] += m.GetCounter().GetValue() + m.GetGauge().GetValue() + h.GetSampleSum()/float64(max(1, h.GetSampleCount()))
		}
	}
	return sums
}

func TestNamesAreConventionalAndBothSidesShareARegistry(t *testing.T) {
	m, registry := play(t, 1), prometheus.NewPedanticRegistry()
	for side, collector := range map[string]*metrics.Collector{"server": m.Server.Game, "client": m.Clients[0].Game} {
		require.NoError(t, prometheus.WrapRegistererWith(prometheus.Labels{"side": side}, registry).Register(collector))
	}
	problems, err := testutil.GatherAndLint(registry)
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestFiguresFollowTheMatch(t *testing.T) {
	m := play(t, 2)
	server, client := scrape(t, m.Server.Game), scrape(t, m.Clients[0].Game)
	assert.Equal(t, 2.0, server["aether_players"])
	assert.Equal(t, 2.0, server["aether_entities"])
	assert.Equal(t, 4.0, server["aether_visible_entities"])
	assert.Equal(t, float64(m.Server.App.Tick()), server["aether_ticks_total"])
	assert.InDelta(t, 0.07, server["aether_rtt_seconds"], 0.03)
	assert.Positive(t, server["aether_clamps_total"])
	assert.Equal(t, 1.0, client["aether_connected"])
	assert.Positive(t, client["aether_snapshots_total"])
}

func TestFreshServerHasEverySeriesThatAnAlertNeeds(t *testing.T) {
	fresh, used := scrape(t, play(t, 0).Server.Game), scrape(t, play(t, 1).Server.Game)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(used)), slices.Collect(maps.Keys(fresh)))
	for _, name := range []string{"aether_players", "aether_leaves_total"} {
		require.Contains(t, fresh, name)
		assert.Zero(t, fresh[name])
	}
}

func TestStateIsNeverMoreThanAllThatWasSent(t *testing.T) {
	var cargo *aether.Component[Cargo]
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Budget: aether.Unlimited}}, func(app *aether.App, net *aether.Plugin) *metrics.Collector {
		collector := metrics.New(net)
		app.AddPlugin(collector)
		if replicated := aether.Replicate[Cargo](net); net.IsServer() {
			cargo = replicated
		}
		return collector
	})
	m.Sync()
	// Large values are written faster than this link takes them.
	m.SetLink(sim.Link{Bandwidth: 20_000})
	random := rand.NewChaCha8([32]byte{})
	for range 10 {
		for range 10 {
			_, _ = random.Read(cargo.Get(m.Spawn(cargo.ID())).Load[:])
		}
		m.Run(time.Second)
		got := scrape(t, m.Server.Game)
		assert.Positive(t, got["aether_state_bytes_total"])
		assert.LessOrEqual(t, got["aether_state_bytes_total"], got["aether_sent_bytes_total"])
	}
}

func TestCountersKeepEveryByteOfAPlayerWhoLeft(t *testing.T) {
	m := play(t, 1)
	var sent uint64
	m.Server.Net.OnLeave(func(player *aether.Client, _ aether.Reason) { sent = player.Stats().BytesSent })
	m.Step(20)
	m.Player(m.Clients[0]).Kick("")
	m.Run(2 * time.Second)
	got := scrape(t, m.Server.Game)
	assert.Positive(t, sent)
	assert.Equal(t, float64(sent), got["aether_sent_bytes_total"])
	assert.Equal(t, []float64{0, 1, 1}, []float64{got["aether_players"], got["aether_joins_total"], got["aether_leaves_total"]})
	assert.Zero(t, scrape(t, m.Clients[0].Game)["aether_connected"])
}

func TestSeriesDoNotGrowWithPlayersOrSystems(t *testing.T) {
	m := play(t, 1)
	assert.Equal(t, testutil.CollectAndCount(m.Server.Game), testutil.CollectAndCount(play(t, 10).Server.Game))
	for i := range 300 {
		m.Server.App.AddFunc(aether.Update, func(*ecs.World) {}, aether.Named(fmt.Sprint("not UTF-8 \xff", i)))
	}
	m.Step(2)
	assert.InDelta(t, 100, testutil.CollectAndCount(m.Server.Game, "aether_system_seconds_total"), 8)
}

func TestScrapeIsSafeWhileTheGameRuns(t *testing.T) {
	m := play(t, 2)
	var scraper sync.WaitGroup
	scraper.Go(func() {
		last := 0.0
		for range 30 {
			sent := scrape(t, m.Server.Game)["aether_sent_bytes_total"]
			assert.GreaterOrEqual(t, sent, last)
			last = sent
		}
	})
	m.Run(10 * time.Second)
	scraper.Wait()
}

func TestCollectorWithoutItsPluginIsRefused(t *testing.T) {
	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	app.AddPlugin(metrics.New(aether.NewServer(aether.Config{})))
	assert.ErrorContains(t, app.Start(), "not in this app")
}
