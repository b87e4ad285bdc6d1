package collections

import (
	"bytes"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport/sim"
)

var (
	good = sim.Link{Latency: 25 * time.Millisecond, Seed: 1}
	// On poor, a whole collection takes longer to arrive than the server's history lasts.
	poor = sim.Link{Latency: 150 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.1, Seed: 1}
)

const poorBudget = 8000

// eachSort tries a slice, and in a full run the others too.
func eachSort(t *testing.T, r rules, story func(*testing.T, *world, sort)) {
	for _, s := range sorts[:slow.Pick(1, 4)] {
		t.Run(s.name, func(t *testing.T) { story(t, r.start(t), s) })
	}
}

func TestOneChangeAmong10000ElementsSendsUnder100Bytes(t *testing.T) {
	for _, s := range sorts[:slow.Pick(4, len(sorts))] {
		t.Run(s.name, func(t *testing.T) {
			w := rules{link: good, budget: aether.Unlimited}.start(t)
			w.fill(s)
			for c := range changes {
				cost := w.extra(18, func() { w.change(s, c, 1) })
				t.Log(c, cost)
				assert.Less(t, cost, 100, c)
			}
			cost := w.extra(18, func() {
				for range 30 {
					w.stir(s)
				}
			})
			t.Log("30 changes", cost)
			assert.Less(t, cost, 30*60)
			w.await()
		})
	}
}

func TestAChangeOnEveryTickKeepsUpOverASlowAndLossyLink(t *testing.T) {
	for name, r := range map[string]rules{"alone": {}, "streamed": {crowded: true}, "predicted": {predicted: true}} {
		t.Run(name, func(t *testing.T) {
			if r.predicted {
				slow.Test(t)
			}
			r.link, r.budget = poor, 2*poorBudget
			w, s := r.start(t), sorts[0]
			w.change(s, insertion, slow.Pick(2500, 5000))
			play := func(ticks int) {
				for range ticks {
					w.stir(s)
					w.Step(1)
				}
			}
			// The client joins in the middle of this, so its first state is long out of date when it comes.
			play(slow.Pick(300, 420))
			lag := aether.Tick(0)
			cost := w.sent(func() {
				for range 120 {
					play(1)
					_, tick := w.client.Net.ConfirmedValues(w.On(w.client, w.hero))
					lag = max(lag, w.Server.App.Tick()-tick)
				}
			})
			w.await()
			cost -= w.sent(func() { w.Step(120) })
			t.Log(cost/120, "bytes a tick; the longest lag", lag)
			assert.Less(t, cost/120, 250)
			assert.Less(t, lag, aether.Tick(45))
		})
	}
}

func TestALateJoinerCatchesUpWithACollectionThatKeepsChanging(t *testing.T) {
	eachSort(t, rules{link: poor, budget: poorBudget}, func(t *testing.T, w *world, s sort) {
		w.change(s, insertion, 3000)
		w.await()
		late := w.Join()
		for tick := 0; ; tick++ {
			if tick%3 == 0 {
				w.stir(s)
			}
			w.Step(1)
			if _, confirmed := late.Net.ConfirmedValues(w.On(late, w.hero)); !w.On(late, w.hero).IsZero() && confirmed+30 > w.Server.App.Tick() {
				break
			}
			require.Less(t, tick, 1500)
		}
		w.await()
		w.Converge()
		assert.True(t, w.equal(late, late.Game.bag.Get(w.On(late, w.hero)), w.bag()))
	})
}

func TestAChangeAfterALongRestIsStillSmall(t *testing.T) {
	w, s := rules{link: good}.start(t), sorts[0]
	w.change(s, insertion, 1000)
	w.Run(slow.Pick(10*time.Second, 20*time.Minute)) // longer than 65,536 ticks
	assert.Less(t, w.extra(18, func() { w.change(s, insertion, 1) }), 100)
	w.await()
}

// interrupt takes the link down for five seconds, in the middle of some changes.
func (w *world) interrupt(cut bool) {
	for tick := range 300 {
		if tick == 10 && cut {
			w.client.Link.Cut()
			w.client.Suspended = true
		} else if tick == 10 {
			w.client.Link.SetLink(sim.Link{Loss: 1})
		}
		if tick < 15 || tick%20 == 0 {
			w.stir(sorts[0])
		}
		w.Step(1)
	}
	require.Equal(w.t, cut, w.Player(w.client).State() != aether.Connected)
	w.client.Suspended = false
	w.client.Link.SetLink(sim.Link{Latency: 150 * time.Millisecond})
	w.Run(3 * time.Second)
	w.await()
}

func TestAResumeOrAnOutageCostsOnlyWhatChangedMeanwhile(t *testing.T) {
	for name, r := range map[string]rules{"at rest": {}, "streamed": {crowded: true}, "predicted": {predicted: true}} {
		for _, cut := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				r.link, r.budget = sim.Link{Latency: 150 * time.Millisecond}, aether.Unlimited
				cost := func(elements int) int {
					w := r.start(t)
					w.change(sorts[0], insertion, elements)
					if r.crowded {
						aether.Set(w.Server.Net, w.Spawn(w.Server.Game.place.ID()), Cart{slices.Clone(w.bag().Items)})
					}
					w.Run(3 * time.Second)
					return w.sent(func() { w.interrupt(cut) })
				}
				more := cost(6000) - cost(10)
				t.Log(more)
				assert.Less(t, more, 12_000, "the collection takes 20,000, and a predicted entity repeats its patch")
			})
		}
	}
}

func TestWhatElseHappensToAnEntityDoesNotSendItsCollectionAgain(t *testing.T) {
	w, s := rules{link: good, far: true, budget: aether.Unlimited}.start(t), sorts[3]
	net, g := w.Server.Net, w.Server.Game
	w.Player(w.client).Spawn(g.place.ID())
	w.hero = w.Spawn(g.bag.ID(), g.place.ID(), g.mark.ID())
	g.place.Get(w.hero).X = 90
	w.bag().Relics = []Relic{{"the only one of its maker", w.Spawn()}}
	rare := w.bag().Relics[0].Maker
	w.fill(s)
	for _, event := range []struct {
		name string
		do   func()
	}{
		{"a component is shown", func() { g.marksShown = true }},
		{"a component is removed", func() { w.Server.World.Remove(w.hero, g.mark.ID()) }},
		{"its strategy changes", func() { aether.Set(net, w.hero, components.Strategies{Others: components.Direct}) }},
		{"an entity that it names is hidden", func() { w.Player(w.client).Hide(rare) }},
		{"and shown again", func() { w.Player(w.client).Show(rare) }},
		{"and despawned", func() { net.Despawn(rare) }},
		{"it moves far away, and stops", func() {
			for range 30 {
				g.place.Get(w.hero).Y += 0.1
				w.Step(1)
			}
		}},
	} {
		assert.Less(t, w.extra(72, func() { w.stir(s); event.do() }), 500, event.name)
		w.await()
	}
}

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestTheServersHistoryGrowsWithWhatChanged(t *testing.T) {
	eachSort(t, rules{}, func(t *testing.T, w *world, s sort) {
		w.Player(w.client).Hide(w.hero)
		w.hero = w.Spawn(w.Server.Game.bag.ID())
		w.Player(w.client).Hide(w.hero)
		w.change(s, insertion, 10_000)
		for range 5 {
			w.stir(s)
			w.Step(1)
		}
		before := heap()
		for range 80 {
			w.stir(s)
			w.Step(1)
		}
		grown := heap() - before
		t.Log(grown/80, "bytes a change")
		assert.Less(t, grown/80, 2000, "the whole collection takes over 30,000")
		runtime.KeepAlive(w)
	})
}

func TestARecordingGrowsWithWhatChangedAndPlaysEveryTick(t *testing.T) {
	for _, s := range sorts {
		t.Run(s.name, func(t *testing.T) {
			w := rules{budget: aether.Unlimited}.start(t)
			w.change(s, insertion, slow.Pick(300, 2000))
			var whole, file bytes.Buffer
			require.NoError(t, record.Save(w.Server.Net, &whole))
			recorder, err := record.Start(w.Server.Net, &file, record.Config{})
			require.NoError(t, err)
			values := map[aether.Tick][]aether.Value{}
			for range 60 {
				w.stir(s)
				w.Step(1)
				values[w.Server.App.Tick()] = w.Server.Net.Values(w.hero)
			}
			require.NoError(t, recorder.Close())
			t.Log((file.Len()-whole.Len())/60, "bytes a change")
			assert.Less(t, file.Len()-whole.Len(), 60*50)

			watcher := w.Join(func(c *aether.Config) { c.ManualConnect = true })
			player, err := record.Play(watcher.Net, bytes.NewReader(file.Bytes()))
			require.NoError(t, err)
			player.SetPaused(true)
			for _, tick := range []aether.Tick{40, 41, 42, 7, 59} {
				player.SeekTick(player.Info().First + tick)
				w.Step(1)
				assert.Equal(t, values[player.Info().First+tick], watcher.Net.Values(watcher.Net.Entity(w.Server.Net.ID(w.hero))))
			}
		})
	}
}

func TestACollectionAtRestAllocatesNothing(t *testing.T) {
	w := rules{link: good, predicted: true, budget: aether.Unlimited}.start(t)
	for _, s := range sorts {
		w.change(s, insertion, 50)
	}
	w.Server.Game.stock.Set(Stock{map[string]uint16{"rope": 3}})
	w.Run(5 * time.Second)
	assert.Zero(t, testing.AllocsPerRun(50, func() { w.Step(1) }))
}

func BenchmarkTick(b *testing.B) {
	for _, s := range sorts[:4] {
		for name, changed := range map[string]int{"at rest": 0, "one change": 1} {
			b.Run(s.name+"/"+name, func(b *testing.B) {
				w := rules{budget: aether.Unlimited}.start(b)
				w.fill(s)
				var server time.Duration
				for b.Loop() {
					for range changed {
						s.change(w, w.bag(), edit)
					}
					start := time.Now()
					require.NoError(b, w.Server.App.Update(w.Server.App.Step()))
					server += time.Since(start)
					require.NoError(b, w.client.App.Update(w.client.App.Step()))
				}
				b.ReportMetric(float64(server.Microseconds())/float64(b.N), "server-µs")
			})
		}
	}
}
