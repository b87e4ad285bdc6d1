//go:build linux || darwin

package together

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

// mostGrowth is how many times the cost may grow when the size grows ten times.
const mostGrowth = 15

// operation is something that names n entities or players.
type operation struct {
	name string
	n    int
	// prepare builds a world, and returns the operation and the test of its end.
	prepare func(w *workshop, n int) (do func(), done func() bool)
}

// The sizes are small, so that the larger world does not pay for falling out of the processor's caches.
var operations = []operation{
	{"join", 500, joining(loose)},
	{"join a fan", 500, joining(fan)},
	{"join a chain", 200, joining(chain)},
	{"join under a budget", 3000, func(w *workshop, n int) (func(), func() bool) {
		w.budget = 64000
		return joining(loose)(w, n)
	}},
	{"spawn a fan", 500, spawning(fan)},
	{"spawn a chain", 200, spawning(chain)},
	{"despawn", 500, despawning(loose)},
	{"despawn a fan", 500, despawning(fan)},
	{"despawn a chain", 200, despawning(chain)},
	{"despawn what is referred to", 500, despawning(referring)},
	{"move a fan", 500, moving(fan)},
	{"move a chain", 200, moving(chain)},
	{"enter a room", 500, func(w *workshop, n int) (func(), func() bool) {
		client := w.seat(1)
		w.furnish(1, n)
		return func() { w.Player(client).JoinRoom(1) }, holds(client, n)
	}},
	{"everyone changes room", 15, func(w *workshop, n int) (func(), func() bool) {
		w.seat(n)
		for i, client := range w.Clients {
			w.Player(client).JoinRoom(uint32(1 + i))
			w.furnish(uint32(1+i), 100)
		}
		return func() {
			for i, client := range w.Clients {
				w.Player(client).LeaveRoom(uint32(1 + i))
				w.Player(client).JoinRoom(uint32(1 + (i+1)%n))
			}
		}, after(12)
	}},
	{"named spawns", 200, func(w *workshop, n int) (func(), func() bool) {
		client := w.seat(1)
		w.build(5*n, referring)
		return func() {
			for range n {
				require.NoError(w.b, w.notes.Broadcast(Note{w.Spawn()}))
			}
		}, holds(client, 6*n)
	}},
	{"effects for n viewers", 40, func(w *workshop, n int) (func(), func() bool) {
		client, e := w.seat(n), w.Spawn(w.body.ID())
		return func() {
			for range 50 {
				require.NoError(w.b, w.sounds.Play(e, Sound{}))
			}
		}, func() bool { return len(client.Game.heard) == 50 }
	}},
}

// A shape ties a new entity to those before it.
type shape func(w *workshop, e ecs.Entity, earlier []ecs.Entity)

func loose(*workshop, ecs.Entity, []ecs.Entity) {}

func fan(w *workshop, e ecs.Entity, earlier []ecs.Entity) {
	w.world.Relations().Exchange(e, []ecs.ID{w.childOf.ID()}, nil, w.childOf.ID(), earlier[0])
}

func chain(w *workshop, e ecs.Entity, earlier []ecs.Entity) { fan(w, e, earlier[len(earlier)-1:]) }

func referring(w *workshop, e ecs.Entity, earlier []ecs.Entity) {
	aether.Set(w.net, e, Target{earlier[len(earlier)/2]})
}

func joining(s shape) func(*workshop, int) (func(), func() bool) {
	return func(w *workshop, n int) (func(), func() bool) {
		w.build(n, s)
		return func() { w.Join() }, func() bool { return holds(w.Clients[0], n)() }
	}
}

func spawning(s shape) func(*workshop, int) (func(), func() bool) {
	return func(w *workshop, n int) (func(), func() bool) {
		return func() { w.build(n, s) }, holds(w.seat(1), n)
	}
}

func despawning(s shape) func(*workshop, int) (func(), func() bool) {
	return func(w *workshop, n int) (func(), func() bool) {
		client, all := w.seat(1), w.build(n, s)
		return func() {
			for _, e := range all {
				w.net.Despawn(e)
			}
		}, holds(client, 0)
	}
}

func moving(s shape) func(*workshop, int) (func(), func() bool) {
	return func(w *workshop, n int) (func(), func() bool) {
		w.seat(1)
		all := w.build(n, s)
		return func() {
			for _, e := range all {
				w.body.Get(e).X++
			}
		}, after(12)
	}
}

func holds(client *node, n int) func() bool {
	return func() bool {
		query := client.World.Query(ecs.All(ecs.ComponentID[components.NetworkEntity](client.World)))
		defer query.Close()
		return query.Count() == n
	}
}

func after(ticks int) func() bool {
	return func() bool {
		ticks--
		return ticks < 0
	}
}

// workshop is a match whose frames are timed, with its server's game.
type workshop struct {
	*aethertest.Match[*game]
	*game
	b      *testing.B
	budget int
}

// seat adds players, and returns the first.
func (w *workshop) seat(players int) *node {
	for range players {
		w.Join()
	}
	w.Sync()
	return w.Clients[0]
}

func (w *workshop) build(n int, s shape) []ecs.Entity {
	all := make([]ecs.Entity, n)
	for i := range all {
		all[i] = w.Spawn(w.body.ID())
		*w.body.Get(all[i]) = Body{float64(i % 100), float64(i / 100)}
		if i > 0 {
			s(w, all[i], all[:i])
		}
	}
	return all
}

func (w *workshop) furnish(room uint32, n int) {
	for _, e := range w.build(n, loose) {
		aether.Set(w.net, e, components.Relevance{Room: room})
	}
}

// cost is processor time, on the server and on all clients.
type cost [2]time.Duration

// timed returns the processor time that f takes on this thread, which other programs disturb less than the time of day.
func timed(f func()) time.Duration {
	var from, to unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &from)
	f()
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &to)
	return time.Duration(to.Nano() - from.Nano())
}

func (w *workshop) step() (c cost) {
	for side, nodes := range [][]*node{{w.Server}, w.Clients} {
		c[side] = timed(func() {
			for _, n := range nodes {
				require.NoError(w.b, n.App.Update(w.app.Step()))
			}
		})
	}
	return c
}

func (op operation) measure(b *testing.B, n int) (total cost) {
	w := &workshop{b: b, budget: aether.Unlimited}
	w.Match = aethertest.New(b, aethertest.Options{Config: aether.Config{Workers: 1, Logger: quiet}}, newGame)
	w.game = w.Server.Game
	w.net.OnJoin(func(c *aether.Client) { require.NoError(b, c.SetBudget(w.budget)) })
	defer w.app.Close()
	do, done := op.prepare(w, n)
	w.Step(settle / 2)
	// Otherwise the small run would reuse warm pages, and only the large one pay for new ones.
	debug.FreeOSMemory()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	total[0] = timed(do)
	var worst cost
	ticks := 0
	for ; !done(); ticks++ {
		require.Less(b, ticks, 3600, "it does not end")
		for side, spent := range w.step() {
			total[side], worst[side] = total[side]+spent, max(worst[side], spent)
		}
	}
	// A budget spreads the work over more ticks, each of which looks at the whole world even when nothing happens.
	if w.budget != aether.Unlimited {
		w.Step(settle)
		for range ticks {
			for side, idle := range w.step() {
				total[side] = max(total[side]-idle, worst[side])
			}
		}
	}
	return total
}

// BenchmarkGrowth reports how many times the cost of an operation grows from n to 10 n, by the best of seven runs of each.
func BenchmarkGrowth(b *testing.B) {
	for _, op := range operations {
		b.Run(op.name, func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			small, large := cost{time.Hour, time.Hour}, cost{time.Hour, time.Hour}
			for b.Loop() {
				// One that takes seconds needs no second try.
				for try := 0; try == 0 || try < 7 && large[0]+large[1] < time.Second; try++ {
					one, ten := op.measure(b, op.n), op.measure(b, 10*op.n)
					for side := range small {
						small[side], large[side] = min(small[side], one[side]), min(large[side], ten[side])
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			for side, name := range []string{"server", "clients"} {
				growth := float64(large[side]) / float64(small[side])
				b.ReportMetric(growth, name+"-growth")
				if growth > mostGrowth {
					b.Errorf("%s: %v at %d and %v at %d, which is %.0f times", name, small[side], op.n, large[side], 10*op.n, growth)
				}
			}
		})
	}
}
