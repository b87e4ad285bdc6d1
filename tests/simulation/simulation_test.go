package simulation

import (
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport/sim"
)

var (
	seeds     = flag.Int("seeds", slow.Pick(10, 100), "how many seeds to run")
	firstSeed = flag.Int("seed", 0, "the first seed")
)

const stormTicks = 240

// rules are what a seed draws once.
type rules struct {
	interest, keepDormant, predicts bool
	// hides says that entities are hidden and levels changed, so a message may find its entity gone.
	hides bool
}

type node = aethertest.Node[*game]

type simulation struct {
	*aethertest.Match[*game]
	t      *testing.T
	random *rand.Rand
	rules  rules

	entities []ecs.Entity
	moving   map[ecs.Entity]bool
	// kept holds what components point to, which arche hides from the collector.
	kept     []Cargo
	sessions []*session
	byPlayer map[*aether.Client]*session
	// named are the entities that messages may keep on a client after their death.
	named   map[aether.NetworkID]bool
	digest  uint64
	checked int
}

func TestRandomPlayOverBadLinksKeepsEveryPromise(t *testing.T) {
	eachSeed(t, *seeds, func(t *testing.T, seed uint64) { run(t, seed) })
}

// eachSeed runs seeds on all cores. With t.Parallel each finished match would stay in memory until the last.
func eachSeed(t *testing.T, count int, run func(*testing.T, uint64)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := next.Add(1); n <= int64(count); n = next.Add(1) {
				seed := uint64(*firstSeed) + uint64(n) - 1
				t.Run(fmt.Sprint(seed), func(t *testing.T) { run(t, seed) })
			}
		})
	}
	workers.Wait()
}

// Each of these once found a fault that the first few hundred seeds miss.
func TestRareSeedsKeepEveryPromise(t *testing.T) {
	for _, seed := range []uint64{2182, 2733, 3579, 4032, 4131, 6039} {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { run(t, seed) })
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(3) {
		first, second := run(t, seed), run(t, seed)
		require.Positive(t, first.checked)
		require.Equal(t, first.digest, second.digest)
	}
}

func run(t *testing.T, seed uint64) *simulation {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("replay it with: go test ./tests/simulation -run RandomPlay -seed %d -seeds 1", seed)
		}
	})
	s := &simulation{t: t, random: rand.New(rand.NewPCG(seed, 1)), moving: map[ecs.Entity]bool{},
		byPlayer: map[*aether.Client]*session{}, named: map[aether.NetworkID]bool{}}
	s.rules = rules{interest: s.chance(0.5), keepDormant: s.chance(0.3), predicts: s.chance(0.6), hides: s.chance(0.7)}
	s.Match = aethertest.New(t, aethertest.Options{
		Host: s.chance(0.2), Link: s.badLink(),
		Config: aether.Config{
			TickRate: pick(s, 30, 60, 60, 128), SendRate: pick(s, 0, 0, 20), Budget: pick(s, 0, 0, 4000, aether.Unlimited),
			AdaptiveDelay: s.chance(0.3), ManualConnect: true, Logger: slog.New(slog.DiscardHandler),
		},
	}, s.setup)
	s.Server.Net.OnError(func(err error) { t.Error(err) })
	s.join()
	s.join()
	for range stormTicks {
		s.disturb()
		s.step()
	}
	s.heal()
	return s
}

func (s *simulation) chance(p float64) bool { return s.random.Float64() < p }

func pick[T any](s *simulation, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *simulation) badLink() sim.Link {
	return sim.Link{
		Latency: time.Duration(s.random.IntN(120)) * time.Millisecond, Jitter: pick[time.Duration](s, 0, 20, 80) * time.Millisecond,
		Loss: pick(s, 0, 0.05, 0.25, 0.5), Duplicate: pick(s, 0, 0.2), Reorder: pick(s, 0, 0.2), Seed: s.random.Uint64() >> 16,
	}
}

func (s *simulation) step() {
	s.Step(1)
	s.recordTruth()
	s.checkConfirmed()
}

// heal ends the storm, after which all must agree and all mail must have arrived.
func (s *simulation) heal() {
	s.SetLink(sim.Link{Latency: 10 * time.Millisecond})
	require.NoError(s.t, s.Server.Net.SetPaused(false))
	for _, client := range s.Clients {
		client.Suspended = false
		client.Game.stick.Set(Stick{})
	}
	for range 20 {
		s.step()
	}
	s.Converge()
	s.Until(s.mailDelivered)
	// It must hold, and not only pass by.
	s.Run(1500 * time.Millisecond)
	s.Converge()
	s.checkConfirmed()
	for _, client := range s.Clients {
		stats := client.Net.Stats()
		require.Zero(s.t, stats.Malformed)
		s.digest = s.digest*31 + stats.BytesReceived<<20 + stats.BytesSent
	}
	for player := range s.Server.Net.Clients() {
		require.Zero(s.t, player.Stats().Malformed)
	}
}
