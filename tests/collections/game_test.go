package collections

import (
	"fmt"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

type (
	Item struct {
		ID    uint32
		Count uint16
	}
	Relic struct {
		Name  string
		Maker ecs.Entity
	}
	// Bag has a field for each sort of collection. A test fills one.
	Bag struct {
		Items  []Item
		Counts map[uint32]uint16
		Prices map[string]int32
		Relics []Relic
		Stands map[int64]Relic
		Pages  map[uint8][]Item
		Flags  []bool
		Cells  []byte
		Stash  map[uint32]Item `net:"owner"`
	}
	Place struct {
		X, Y float64 `net:"step=0.001"`
	}
	// Cart names no entities, so clients share its updates.
	Cart  struct{ Items []Item }
	Mark  struct{ On bool }
	Pad   struct{ Take uint32 }
	Stock struct{ Counts map[string]uint16 }
)

type game struct {
	bag    *aether.Component[Bag]
	place  *aether.Component[Place]
	mark   *aether.Component[Mark]
	cart   *aether.Component[Cart]
	stock  *aether.Resource[Stock]
	orders *aether.Messages[Bag]
	pads   *aether.Inputs[Pad]
	// pad is what the local player holds, and marksShown whether anyone is sent a Mark.
	pad        Pad
	marksShown bool
	wrong      []aether.Correction
	// step, if set, is called in each predicted tick.
	step func()
}

// rules choose how a world is played.
type rules struct {
	link sim.Link
	// predicted has the owner predict, and crowded adds enough that moves for snapshots to be streamed.
	predicted, crowded, far, host bool
	budget                        int
}

func (r rules) setup(app *aether.App, net *aether.Plugin) *game {
	var far []aether.Option
	if r.far {
		far = append(far, aether.CoarseWhenFar())
	}
	g := &game{bag: aether.Replicate[Bag](net), place: aether.Replicate[Place](net, far...), mark: aether.Replicate[Mark](net),
		cart: aether.Replicate[Cart](net), stock: aether.ReplicateResource[Stock](net), orders: aether.Message[Bag](net, aether.ReliableOrdered, aether.Tag("Stash", ""))}
	g.mark.VisibleTo(func(*aether.Client, ecs.Entity) bool { return g.marksShown })
	if r.far {
		g.place.Locate(aether.Interest{Low: 100}, func(p *Place) components.Vec3 { return components.Vec3{X: p.X, Y: p.Y} })
	}
	if r.predicted {
		g.pads = aether.Input[Pad](net)
		g.pads.Sample(func(pad *Pad) { *pad, g.pad = g.pad, Pad{} })
		net.OnReconcile(func(r aether.Reconciliation) { g.wrong = append(g.wrong, r.Corrections...) })
		net.AddPredictedFunc(func(*ecs.World) {
			if g.step != nil {
				g.step()
			}
			g.bag.Each(func(e ecs.Entity, b *Bag) {
				if id := g.pads.For(e).Take; id != 0 {
					b.Counts[id]++
				}
			})
		})
	}
	if r.crowded && net.IsServer() {
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			g.place.Each(func(e ecs.Entity, p *Place) { p.X = 5 * math.Sin(float64(app.Tick())/20+float64(e.ID())) })
		})
	}
	return g
}

// world is a match with one client, who owns a hero with a bag.
type world struct {
	*aethertest.Match[*game]
	t      testing.TB
	client *aethertest.Node[*game]
	hero   ecs.Entity
	makers []ecs.Entity
	random *rand.Rand
}

func (r rules) start(t testing.TB) *world {
	config := aether.Config{Workers: 1, Budget: r.budget, Logger: slog.New(slog.DiscardHandler)}
	m := aethertest.New(t, aethertest.Options{Clients: 1, Host: r.host, Link: r.link, Config: config}, r.setup)
	w := &world{Match: m, t: t, client: m.Clients[0], random: rand.New(rand.NewPCG(1, 1))}
	w.hero = m.Player(w.client).Spawn(m.Server.Game.bag.ID())
	for range 20 {
		w.makers = append(w.makers, m.Spawn())
	}
	for i := 0; r.crowded && i < 100; i++ {
		m.Spawn(m.Server.Game.place.ID())
	}
	return w
}

func (w *world) bag() *Bag { return w.Server.Game.bag.Get(w.hero) }

func (w *world) item() Item { return Item{w.random.Uint32N(4096), uint16(w.random.IntN(20))} }

func (w *world) relic() Relic {
	return Relic{fmt.Sprint("relic ", w.random.IntN(1000)), w.makers[w.random.IntN(len(w.makers))]}
}

// change is an insertion, a removal or an edit.
type change int

const (
	insertion change = iota
	removal
	edit
	changes
)

func (c change) String() string { return [...]string{"insertion", "removal", "edit"}[c] }

// sort is one of a bag's fields. Insertions fill it.
type sort struct {
	name   string
	change func(*world, *Bag, change)
}

func changeSlice[T any](w *world, list *[]T, c change, fresh T) {
	switch at := w.random.IntN(max(len(*list), 1)); c {
	case insertion:
		*list = slices.Insert(*list, at, fresh)
	case removal:
		*list = slices.Delete(*list, at, at+1)
	default:
		(*list)[at] = fresh
	}
}

// changeMap draws keys until one suits the change.
func changeMap[K comparable, V any](m *map[K]V, c change, key func() K, fresh V) {
	if *m == nil {
		*m = map[K]V{}
	}
	k := key()
	for _, has := (*m)[k]; has == (c == insertion); _, has = (*m)[k] {
		k = key()
	}
	if (*m)[k] = fresh; c == removal {
		delete(*m, k)
	}
}

func (w *world) key() uint32 { return w.random.Uint32N(40_000) }

var sorts = []sort{
	{"slice", func(w *world, b *Bag, c change) { changeSlice(w, &b.Items, c, w.item()) }},
	{"map", func(w *world, b *Bag, c change) { changeMap(&b.Counts, c, w.key, uint16(w.random.IntN(999))) }},
	{"map by name", func(w *world, b *Bag, c change) {
		changeMap(&b.Prices, c, func() string { return fmt.Sprint("ware-", w.key()) }, w.random.Int32N(999))
	}},
	{"slice with strings and references", func(w *world, b *Bag, c change) { changeSlice(w, &b.Relics, c, w.relic()) }},
	{"map with strings and references", func(w *world, b *Bag, c change) {
		changeMap(&b.Stands, c, func() int64 { return int64(w.key()) - 20_000 }, w.relic())
	}},
	{"slice in a map", func(w *world, b *Bag, c change) {
		page := b.Pages[3]
		changeSlice(w, &page, c, w.item())
		b.Pages = map[uint8][]Item{1: {{1, 1}}, 3: page}
	}},
	{"bools", func(w *world, b *Bag, c change) { changeSlice(w, &b.Flags, c, w.random.IntN(2) == 0) }},
	{"bytes", func(w *world, b *Bag, c change) { changeSlice(w, &b.Cells, c, byte(w.random.IntN(256))) }},
	{"map for the owner", func(w *world, b *Bag, c change) { changeMap(&b.Stash, c, w.key, w.item()) }},
}

func (w *world) change(s sort, c change, times int) {
	bag := *w.bag()
	for range times {
		s.change(w, &bag, c)
	}
	aether.Set(w.Server.Net, w.hero, bag)
}

// stir makes a change of any kind.
func (w *world) stir(s sort) { w.change(s, change(w.random.IntN(int(changes))), 1) }

// fill gives the bag 10,000 elements, and waits for the client to have them.
func (w *world) fill(s sort) {
	w.change(s, insertion, 10_000)
	w.await()
	w.Run(time.Second)
}

// await waits for the client to have the server's bag, and compares the two worlds' own values.
func (w *world) await() {
	w.t.Helper()
	for waited := 0; ; waited++ {
		w.Step(20)
		if got := w.client.Game.bag.Get(w.On(w.client, w.hero)); got != nil && w.equal(w.client, got, w.bag()) {
			return
		}
		require.Less(w.t, waited, 200, "the client never gets the server's bag")
	}
}

func (w *world) equal(on *aethertest.Node[*game], got, want *Bag) bool {
	relic := func(got, want Relic) bool { return got == Relic{want.Name, w.On(on, want.Maker)} }
	return slices.Equal(got.Items, want.Items) && maps.Equal(got.Counts, want.Counts) && maps.Equal(got.Prices, want.Prices) &&
		slices.EqualFunc(got.Relics, want.Relics, relic) && maps.EqualFunc(got.Stands, want.Stands, relic) &&
		maps.EqualFunc(got.Pages, want.Pages, slices.Equal) && slices.Equal(got.Flags, want.Flags) && slices.Equal(got.Cells, want.Cells) &&
		(maps.Equal(got.Stash, want.Stash) || on != w.client && len(got.Stash) == 0)
}

// sent returns the bytes of state that the client is sent while something is done.
func (w *world) sent(do func()) int {
	before := w.Player(w.client).Stats().StateBytes
	do()
	return int(w.Player(w.client).Stats().StateBytes - before)
}

// extra returns what so many ticks cost if they start with something, beyond as many without it.
func (w *world) extra(ticks int, do func()) int {
	idle := w.sent(func() { w.Step(ticks) })
	return w.sent(func() {
		end := w.Server.App.Tick() + aether.Tick(ticks)
		do()
		w.Step(int(end - w.Server.App.Tick()))
	}) - idle
}
