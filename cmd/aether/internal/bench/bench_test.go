package bench

import (
	"cmp"
	"hash/crc32"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

func scene(t testing.TB, name string) workload.Scene {
	s, err := workload.New(name)
	require.NoError(t, err)
	return s
}

func rig(t testing.TB, name string, options Options) *Rig {
	r, err := New(scene(t, name), options)
	require.NoError(t, err)
	t.Cleanup(r.Close)
	return r
}

func (r *Rig) run(t testing.TB, steps int) {
	for range steps {
		r.Server.Scene.Step()
		r.Server.Sync()
		require.NoError(t, r.Idle())
	}
}

// The simulated link repeats exactly, so the margin is only room for small changes to the format.
// A gain fails too: write the new figure here and in docs/performance.md, so that it is kept.
func TestWorkloadsTakeTheirKnownBytes(t *testing.T) {
	for _, c := range []struct {
		name         string
		rtt          time.Duration
		bytes, maxKB float64
		entities     int
	}{
		{name: "room", bytes: 1881, entities: 1000},
		{name: "room", rtt: 100, bytes: 2126, entities: 1000},
		{name: "siege", bytes: 1703, entities: 318},
		{name: "bob", bytes: 226, maxKB: 8, entities: 500},
		{name: "wander", rtt: 100, bytes: 1266, maxKB: 36, entities: 500},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.name != "room" {
				slow.Test(t)
			}
			t.Parallel()
			result, err := Run(scene(t, c.name), Options{RTT: c.rtt * time.Millisecond}, func() {})
			require.NoError(t, err)
			assert.InEpsilon(t, c.bytes, result.BytesPerClientStep, 0.03, "it takes %.0f bytes for each client and step", result.BytesPerClientStep)
			assert.LessOrEqual(t, result.WireKBPerSecond, cmp.Or(c.maxKB, math.Inf(1)))
			assert.Equal(t, c.entities, result.Entities)
			assert.InDelta(t, 0.00045, result.MaxError, 0.0000501)
			assert.Less(t, result.MaxRotationError, 0.35)
		})
	}
}

func TestStepWithNoSpawnsOrDespawnsAllocatesNothing(t *testing.T) {
	// One processor keeps other goroutines' allocations out of the count.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// And one worker, since another's buffers grow whenever the scheduler first gives it work.
	r := rig(t, "room", Options{Workers: 1})
	var allocs uint64
	for step := range 200 {
		for slot, e := range r.Server.Entities {
			t := r.Server.Transform.Get(e)
			t.Position.X += math.Sin(float64(step+slot) / 9)
			t.Rotation = components.AxisAngle(components.Vec3{Y: 1}, float64(step+slot)/30)
		}
		cost, err := r.frame(true)
		if require.NoError(t, err); step >= 150 {
			allocs += cost.Allocs
		}
	}
	assert.Greater(t, r.traffic().payload, uint64(200*32*500))
	assert.Zero(t, allocs)
}

func TestRestingEntitiesOutOfViewCostNoBytes(t *testing.T) {
	bytes := func(resting int) uint64 {
		r := rig(t, "siege", Options{Clients: 10})
		r.run(t, 5)
		for i := range resting {
			r.Server.Transform.Get(r.Server.World.NewEntity(r.Server.ids...)).Position = components.Vec3{X: 5000, Z: float64(i)}
		}
		r.run(t, 10)
		return r.traffic().payload
	}
	// The network IDs of later spawns are a few bits longer.
	assert.InEpsilon(t, bytes(0), bytes(100000), 0.001)
}

// demand returns the bytes a second that client 0 takes with the default buckets and no budget.
func demand(t *testing.T, rtt time.Duration) int {
	r := rig(t, "siege", Options{Clients: 1, Buckets: true, RTT: rtt})
	r.run(t, 30)
	before := r.Server.Net.Client(1).Stats().BytesSent
	r.run(t, 30)
	return int(r.Server.Net.Client(1).Stats().BytesSent - before)
}

func TestHalfTheDemandIsKeptToAndStarvesNothing(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	r := rig(t, "siege", Options{Buckets: true})
	r.run(t, 30)
	clients, budgets, sent := slices.Collect(r.Server.Net.Clients()), map[*aether.Client]uint64{}, map[*aether.Client][]uint64{}
	for _, client := range clients {
		budgets[client] = client.Stats().BytesSent
	}
	r.run(t, 30)
	for _, client := range clients {
		// Half of what the same updates take when they are ranked, with a header each.
		budgets[client] = (client.Stats().BytesSent - budgets[client]) * 8 / 15
		require.NoError(t, client.SetBudget(int(budgets[client])))
	}
	entered, longest := map[[2]int]aether.Tick{}, aether.Tick(0)
	for step := range 180 {
		r.run(t, 1)
		for i, client := range clients {
			if sent[client] = append(sent[client], client.Stats().BytesSent); step >= 30 {
				require.LessOrEqual(t, sent[client][step]-sent[client][step-30], budgets[client])
			}
			for slot := 0; i%10 == 0 && step%5 == 0 && slot < len(r.Server.Entities); slot++ {
				key, now := [2]int{i, int(r.Server.Net.ID(r.Server.Entities[slot]))}, r.Server.App.Tick()
				if !client.Sees(r.Server.Entities[slot]) {
					delete(entered, key)
					continue
				}
				entered[key] = cmp.Or(entered[key], now)
				longest = max(longest, now-max(entered[key], client.Explain(r.Server.Entities[slot]).Acknowledged))
			}
		}
	}
	t.Logf("the longest wait was %d steps", longest)
	assert.Positive(t, clients[0].Stats().Deferred)
	assert.LessOrEqual(t, longest+5, aether.Tick(60))
}

func TestRateFollowsALinkThatDropsToAQuarterAndRecovers(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	const rtt = 60 * time.Millisecond
	full := demand(t, rtt)
	r := rig(t, "siege", Options{Clients: 1, Buckets: true, RTT: rtt, Budget: 64000})
	player, ship := r.Server.Net.Client(1), r.Server.Entities[0]
	r.Server.Net.SetOwner(ship, player)
	r.run(t, 60)
	r.Link.SetLink(sim.Link{Latency: rtt / 2, Bandwidth: full / 4})
	r.run(t, 60)
	var oldest, queueing time.Duration
	for range 450 {
		r.run(t, 1)
		_, tick := r.Client.Transform.ConfirmedByID(r.Server.Net.ID(ship))
		oldest, queueing = max(oldest, time.Duration(r.Server.App.Tick()-tick+1)*r.Server.App.Step()), max(queueing, player.Stats().Queueing)
	}
	t.Logf("of a demand of %d B/s: the ship was up to %v old, queueing up to %v, and the rate %d B/s", full, oldest, queueing, player.Stats().Rate)
	assert.Less(t, oldest, 250*time.Millisecond)
	assert.Less(t, queueing, 100*time.Millisecond)
	assert.Less(t, player.Stats().Rate, full/3)

	r.Link.SetLink(sim.Link{Latency: rtt / 2})
	r.run(t, 300)
	assert.Greater(t, player.Stats().Rate, full)
}

func TestEntitiesInEveryBucketInterpolateSmoothly(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	const rtt = 60 * time.Millisecond
	for name, budget := range map[string]int{"no budget": 0, "a short budget": 6400} {
		r := rig(t, "siege", Options{Clients: 1, Buckets: true, RTT: rtt, Budget: budget})
		r.run(t, 180)
		type motion struct{ at, step components.Vec3 }
		last, frames, smooth := map[ecs.Entity]motion{}, map[string]float64{}, map[string]float64{}
		moved := map[ecs.Entity]bool{}
		for range 150 {
			r.run(t, 1)
			for query := r.Client.World.Query(ecs.All(r.Client.Transform.ID())); query.Next(); {
				e := query.Entity()
				before, now := last[e], motion{at: r.Client.Transform.Get(e).Position}
				if before.at != (components.Vec3{}) {
					now.step = now.at.Sub(before.at)
				}
				if last[e] = now; !moved[e] {
					moved[e] = now.step != (components.Vec3{})
					continue
				}
				bucket := r.Server.Net.Client(1).Explain(r.Server.Net.Entity(r.Client.Net.ID(e))).Bucket
				// Every entity moves at 2 m/s or more, at a speed that does not change.
				if frames[bucket]++; now.step.Length() > 0.05 && math.Abs(now.step.Length()/before.step.Length()-1) < 0.15 {
					smooth[bucket]++
				}
			}
		}
		for _, bucket := range []string{"critical", "high", "medium", "low"} {
			t.Logf("%s, %s: %.1f%% of %.0f frames", name, bucket, 100*smooth[bucket]/frames[bucket], frames[bucket])
			assert.Greater(t, smooth[bucket]/frames[bucket], 0.95, "%s, %s", name, bucket)
		}
	}
}

// tap keeps a checksum of each payload that a client receives.
type tap struct {
	transport.Conn
	sums []uint32
}

func (c *tap) Receive() ([]byte, transport.Mode, bool) {
	payload, mode, ok := c.Conn.Receive()
	if ok {
		c.sums = append(c.sums, crc32.ChecksumIEEE(payload))
	}
	return payload, mode, ok
}

func TestBytesDoNotDependOnTheWorkers(t *testing.T) {
	// A worker with no thread of its own would find all the work done.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	received := func(name string, options Options, workers int) (taps []*tap) {
		options.Workers = workers
		r := rig(t, name, options)
		for _, b := range r.bots {
			taps = append(taps, &tap{Conn: b.Conn})
			b.Conn = taps[len(taps)-1]
		}
		r.run(t, 30)
		return taps
	}
	// In room the clients see the same entities, and in siege each sees its own.
	for _, name := range slow.Pick([]string{"room"}, []string{"room", "siege"}) {
		for _, options := range []Options{{Clients: 32}, {Clients: 16, RTT: 100 * time.Millisecond, Loss: 0.05}} {
			alone, shared := received(name, options, 1), received(name, options, 4)
			for i := range alone {
				require.Greater(t, len(alone[i].sums), 20)
				require.Equal(t, alone[i].sums, shared[i].sums, "%s at %v, client %d", name, options.RTT, i+1)
			}
		}
	}
}

func BenchmarkStep(b *testing.B) {
	for _, name := range []string{"room", "siege", "world", "world-resting"} {
		b.Run(name, func(b *testing.B) {
			r := rig(b, name, Options{})
			r.run(b, 30)
			spent, start := map[string]time.Duration{}, time.Now()
			r.Server.App.AddHook(aether.Hook{
				Before: func(aether.SystemInfo) { start = time.Now() },
				After:  func(system aether.SystemInfo) { spent[system.Name] += time.Since(start) },
			})
			for b.Loop() {
				r.run(b, 1)
			}
			b.ReportMetric(0, "ns/op")
			for _, system := range []string{"receive", "capture", "send"} {
				b.ReportMetric(spent["aether."+system].Seconds()*1000/float64(b.N), system+"-ms")
			}
		})
	}
}

func TestMatchPlaysOnTheInternetsLinks(t *testing.T) {
	result, err := Run(scene(t, "match"), Options{Links: "internet", Clients: slow.Pick(12, 100)}, func() {})
	require.NoError(t, err)
	assert.Greater(t, result.Entities, 20)
	assert.Less(t, result.AgeMillis, 500.0)
	assert.InDelta(t, 0.00045, result.MaxError, 0.0000501)
}
