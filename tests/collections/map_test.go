package collections

import (
	"bytes"
	"log/slog"
	"runtime"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestEverySortOfCollectionFollowsRandomChangesOverABadLink(t *testing.T) {
	for seed := range slow.Pick[uint64](2, 8) {
		link := sim.Link{Latency: 50 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.2, Duplicate: 0.2, Reorder: 0.2,
			Outage: 1500 * time.Millisecond, OutageEvery: 4 * time.Second, Seed: seed}
		w := rules{link: link, crowded: seed&1 != 0, predicted: seed&2 != 0, host: seed&4 != 0}.start(t)
		other := w.Join()
		for _, s := range sorts {
			w.change(s, insertion, 60)
		}
		for tick := range 400 {
			w.stir(sorts[w.random.IntN(len(sorts))])
			if maker := w.makers[w.random.IntN(4)]; tick%10 == 0 {
				w.Player(w.client).Hide(maker)
			} else {
				w.Player(w.client).ResetVisibility(maker)
			}
			w.Step(1)
		}
		w.SetLink(good)
		w.await()
		w.Run(3 * time.Second)
		runtime.GC()
		theirs := other.Game.bag.Get(w.On(other, w.hero))
		assert.True(t, w.equal(other, theirs, w.bag()))
		assert.Empty(t, theirs.Stash)
	}
}

func TestACollectionThatIsRemovedAndAddedAgainArrivesAtOnce(t *testing.T) {
	for _, away := range []int{1, 4, 30} {
		w := rules{link: good}.start(t)
		w.hero = w.Spawn(w.Server.Game.bag.ID())
		w.change(sorts[3], insertion, 40)
		w.await()
		bag := *w.bag()
		w.Server.World.Remove(w.hero, w.Server.Game.bag.ID())
		w.Step(away)
		aether.Set(w.Server.Net, w.hero, bag)
		w.stir(sorts[3])
		w.Step(20)
		require.NoError(t, w.Diff())
	}
}

func TestOnChangeGivesAMapAsItWasAndAsItIs(t *testing.T) {
	w := rules{link: good, host: true}.start(t)
	w.change(sorts[1], insertion, 1)
	w.await()
	var sizes [][2]int
	for _, n := range []*aethertest.Node[*game]{w.Server, w.client} {
		n.Game.bag.OnChange(func(_ ecs.Entity, was, now Bag) { sizes = append(sizes, [2]int{len(was.Counts), len(now.Counts)}) })
	}
	w.Step(5)
	w.bag().Counts[50_000] = 1
	w.Run(time.Second)
	assert.Equal(t, [][2]int{{1, 2}, {1, 2}}, sizes)
}

func TestMapsTravelInMessagesAndResourcesAndAreNeverNil(t *testing.T) {
	w := rules{link: good, host: true}.start(t)
	var heard []Bag
	for _, n := range []*aethertest.Node[*game]{w.Server, w.client} {
		n.Game.orders.OnClient(func(b Bag) { heard = append(heard, b) })
	}
	w.Server.Game.orders.OnServer(func(_ *aether.Client, b Bag) { require.NoError(t, w.Server.Game.orders.Broadcast(b)) })
	w.Server.Game.stock.Set(Stock{map[string]uint16{"": 1, "rope": 3, "rope, but longer": 4, "rope, but shorter": 5}})
	w.Converge()
	require.NoError(t, w.client.Game.orders.Send(Bag{Stands: map[int64]Relic{-1 << 63: {"low", w.On(w.client, w.hero)}, 1<<63 - 1: {}}}))
	w.Until(func() bool { return len(heard) == 2 })
	for i, hero := range []ecs.Entity{w.hero, w.On(w.client, w.hero)} {
		assert.Equal(t, map[int64]Relic{-1 << 63: {"low", hero}, 1<<63 - 1: {}}, heard[i].Stands)
		assert.NotNil(t, heard[i].Counts)
	}
	assert.Equal(t, w.Server.Game.stock.Get(), w.client.Game.stock.Get())
	assert.NotNil(t, w.client.Game.bag.Get(w.On(w.client, w.hero)).Counts)
}

func TestAPredictedMapIsRightAtOnceAndIsRolledBackWhenItIsNot(t *testing.T) {
	w := rules{link: sim.Link{Latency: 100 * time.Millisecond}, predicted: true}.start(t)
	w.change(sorts[1], insertion, 50)
	w.Run(2 * time.Second)
	g, id := w.client.Game, uint32(50_000)
	counts := func() map[uint32]uint16 { return g.bag.Get(w.On(w.client, w.hero)).Counts }
	g.pad.Take, g.wrong = id, nil
	w.Step(2)
	assert.EqualValues(t, 1, counts()[id])
	assert.Zero(t, w.bag().Counts[id])
	w.Run(time.Second)
	assert.Empty(t, g.wrong)

	// The replay takes the item again, from the map as it was before.
	g.pad.Take, w.bag().Counts[id+1] = id, 9
	for range 60 {
		w.Step(2)
		require.EqualValues(t, 2, counts()[id])
	}
	require.Len(t, g.wrong, 1)
	assert.Equal(t, "Bag.Counts", g.wrong[0].Field)
	assert.Equal(t, w.bag().Counts, counts())
}

func TestLagCompensationFindsACollectionAsThePlayerSawIt(t *testing.T) {
	w := rules{link: sim.Link{Latency: 100 * time.Millisecond}, predicted: true, budget: aether.Unlimited}.start(t)
	hero, chest := w.hero, w.Spawn(w.Server.Game.bag.ID())
	w.hero = chest
	w.change(sorts[3], insertion, 300)
	w.Run(2 * time.Second)
	seen, compared := map[aether.Tick]Bag{}, 0
	w.client.Game.step = func() {
		seen[w.client.App.Tick()], _ = w.client.Game.bag.SeenBy(w.On(w.client, hero), w.On(w.client, chest))
	}
	w.Server.Game.step = func() {
		if want, ok := seen[w.Server.App.Tick()]; ok {
			got, _ := w.Server.Game.bag.SeenBy(hero, chest)
			require.NotEqual(t, w.bag().Relics, got.Relics)
			require.True(t, w.equal(w.client, &want, &got))
			compared++
		}
	}
	for range 90 {
		w.stir(sorts[3])
		w.Step(1)
	}
	assert.Greater(t, compared, 60)
}

func TestAnOwnerTagInsideACollectionIsPointedOut(t *testing.T) {
	type Hand struct {
		Cards map[uint8]struct {
			Face uint8 `net:"owner"`
		}
	}
	var log bytes.Buffer
	aethertest.New(t, aethertest.Options{Config: aether.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}},
		func(_ *aether.App, net *aether.Plugin) *aether.Component[Hand] { return aether.Replicate[Hand](net) })
	assert.Regexp(t, `tag the collection itself.*Hand.Cards\[\].Face`, log.String())
}

func TestASavedMapLoadsAfterAPatch(t *testing.T) {
	w := rules{}.start(t)
	*w.bag() = Bag{Counts: map[uint32]uint16{7: 1, 300: 2}, Prices: map[string]int32{"rope": 3}, Stands: map[int64]Relic{-5: {"ring", w.hero}},
		Stash: map[uint32]Item{200: {1, 2}, 300: {3, 4}}}
	data, err := record.SaveEntity(w.Server.Net, w.hero)
	require.NoError(t, err)

	type Gem struct {
		Maker ecs.Entity
		Cut   int
	}
	type Patched struct {
		Counts map[int64]float32
		Prices map[int]int32
		Stands map[int8]Gem
		Runes  map[string]bool
	}
	m := aethertest.New(t, aethertest.Options{}, func(_ *aether.App, net *aether.Plugin) *aether.Component[Patched] {
		return aether.Replicate[Patched](net, aether.Name("Bag"))
	})
	hero, err := record.LoadEntity(m.Server.Net, data, 0)
	require.NoError(t, err)
	assert.Equal(t, Patched{map[int64]float32{7: 1, 300: 2}, map[int]int32{}, map[int8]Gem{-5: {Maker: hero}}, map[string]bool{}}, *m.Server.Game.Get(hero))

	type Narrow struct{ Stash map[int8]Item }
	narrow := aethertest.New(t, aethertest.Options{}, func(_ *aether.App, net *aether.Plugin) *aether.Component[Narrow] {
		return aether.Replicate[Narrow](net, aether.Name("Bag"))
	})
	_, err = record.LoadEntity(narrow.Server.Net, data, 0)
	assert.ErrorContains(t, err, "Bag.Stash: two of its keys are the same")
}
