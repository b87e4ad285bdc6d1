package border

import (
	"bytes"
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/tests/slow"
)

var seeds = flag.Int("seeds", 0, "how many random runs to play")

type pack struct {
	Gold int32
	Name string
}

func typesOf[T any](t testing.TB) *Types {
	compiled, err := schema.Compile(reflect.TypeFor[T](), schema.Options{Name: "pack"})
	require.NoError(t, err)
	types := new(Types)
	types.Add("component pack", compiled)
	return types
}

func newZone(self, count int, types *Types) *Zone {
	return New(self, NewMap(Grid{Cell: 10, Columns: count, Rows: 1, Zones: count, Reach: 4}, self, func(column, _ int) int { return column }), types)
}

// run is zones that pass entities about at random, and crash.
type run struct {
	t           *testing.T
	random      *rand.Rand
	types       *Types
	tick        netid.Tick
	zones       []*simulated
	checkpoints [][]byte
	events      map[netid.Tick][]func()
	cut         map[[2]int]netid.Tick
	loss        float64
}

type simulated struct {
	*Zone
	owned    map[netid.ID]uint64
	restored *Letter
	saving   bool
}

func (r *run) after(ticks int, do func()) {
	at := r.tick + 1 + netid.Tick(ticks)
	r.events[at] = append(r.events[at], do)
}

func (r *run) start(number int, owned map[netid.ID]uint64) {
	z := &simulated{Zone: newZone(number, len(r.zones), r.types), owned: owned}
	if r.checkpoints[number] != nil {
		var err error
		z.restored, err = z.Restore(r.checkpoints[number])
		require.NoError(r.t, err)
	}
	r.zones[number] = z
	z.Advance(r.tick)
	r.save(z)
}

func (r *run) save(z *simulated) {
	world := z.restored
	if world == nil {
		world = new(Letter)
		for _, id := range slices.Sorted(maps.Keys(z.owned)) {
			world.Bodies = append(world.Bodies, Body{ID: id, Epoch: z.owned[id], Layout: r.types.Layout()})
		}
	}
	data, stored := z.Checkpoint(world)
	z.saving = true
	r.after(r.random.IntN(8), func() {
		if r.zones[z.Self] == z {
			// It may be stored, and the zone die before it hears so.
			r.checkpoints[z.Self] = data
			r.after(r.random.IntN(4), func() { stored(); z.saving = false })
		}
	})
}

func (z *simulated) take(t *testing.T, l *Letter) {
	for _, b := range l.Bodies {
		if _, twin := z.owned[b.ID]; !z.Stale(Key{ID: uint64(b.ID)}, b.Epoch) {
			require.False(t, twin)
			z.owned[b.ID] = b.Epoch
		}
	}
}

func (r *run) send(from, to int, packet []byte) {
	if r.tick < r.cut[[2]int{from, to}] || r.random.Float64() < r.loss {
		return
	}
	// A few take longer than a zone does to start again.
	packet, delay := bytes.Clone(packet), r.random.IntN([]int{1, 1, 4, 4, 4, 60}[r.random.IntN(6)])
	r.after(delay, func() {
		if z := r.zones[to]; z != nil {
			news, err := z.Receive(packet)
			require.NoError(r.t, err)
			for i := range news.Letters {
				z.take(r.t, &news.Letters[i])
			}
		}
	})
}

func (r *run) step(moves bool) (owned int) {
	r.tick++
	for _, do := range r.events[r.tick] {
		do()
	}
	delete(r.events, r.tick)
	var seen uint64
	for number, z := range r.zones {
		if z == nil {
			continue
		}
		if z.Advance(r.tick); z.Running() && z.restored != nil {
			z.take(r.t, z.restored)
			z.restored = nil
		}
		for id := range z.owned {
			if owned++; seen&(1<<id) != 0 {
				r.t.Fatalf("at tick %d two zones own %v", r.tick, id)
			}
			seen |= 1 << id
		}
		id, to := netid.ID(r.random.IntN(4*len(r.zones))+1), r.random.IntN(len(r.zones))
		if epoch, has := z.owned[id]; moves && has && z.Running() && z.Up(to) {
			delete(z.owned, id)
			z.Post(to, &Letter{Bodies: []Body{{ID: id, Epoch: max(epoch+1, uint64(r.tick)), Layout: r.types.Layout()}}})
		}
		z.Flush(func(to int, packet []byte) { r.send(number, to, packet) })
		if z.Running() && !z.saving && (z.WantsCheckpoint() || r.random.IntN(100) == 0) {
			r.save(z)
		}
	}
	return owned
}

func TestNoEntityIsLostOrDoubledThroughCrashesAndPartitions(t *testing.T) {
	types := typesOf[pack](t)
	for seed := range uint64(max(*seeds, slow.Pick(20, 500))) {
		random := rand.New(rand.NewPCG(seed, 1))
		count := 2 + random.IntN(4)
		r := &run{t: t, random: random, types: types, tick: 1000, zones: make([]*simulated, count), checkpoints: make([][]byte, count),
			events: map[netid.Tick][]func(){}, cut: map[[2]int]netid.Tick{}, loss: random.Float64() / 4}
		for number := range count {
			id := netid.ID(4 * number)
			r.start(number, map[netid.ID]uint64{id + 1: 0, id + 2: 0, id + 3: 0, id + 4: 0})
		}
		for tick := range 900 {
			a, b := random.IntN(count), random.IntN(count)
			if roll := random.IntN(150); tick > 10 && roll < 2 {
				for _, number := range []int{a, b}[:roll+1] {
					if r.zones[number] != nil {
						r.zones[number] = nil
						r.after(random.IntN(20), func() { r.start(number, map[netid.ID]uint64{}) })
					}
				}
			} else if roll < 4 {
				r.cut[[2]int{a, b}] = r.tick + netid.Tick(random.IntN(80))
			}
			r.step(true)
		}
		for ticks := 0; r.step(false) < 4*count || ticks < 100; ticks++ {
			require.Less(t, ticks, 3000, "seed %d has lost an entity", seed)
		}
	}
}

func TestTheMapFindsEveryZoneWithinReach(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		grid := Grid{X: -20, Y: -10, Cell: 10, Columns: 6, Rows: 5, Zones: 3, Reach: 25 * random.Float64()}
		m := NewMap(grid, 0, func(int, int) int { return max(random.IntN(12)-9, 0) })
		for range 50 {
			x, y := random.Float64()*90-35, random.Float64()*80-25
			want := []float64{math.Inf(1), math.Inf(1), math.Inf(1)}
			for cell, zone := range m.owners {
				r := grid.rect(cell%6, cell/6)
				if d := r.distance(x, y); d <= grid.Reach {
					want[zone] = min(want[zone], d)
				}
			}
			near, outside := m.Around(nil, x, y)
			got := []float64{outside, math.Inf(1), math.Inf(1)}
			for _, n := range near {
				got[n.Zone] = n.Distance
			}
			require.Equal(t, want, got)
			require.True(t, len(near) == 0 || !m.Inner(x, y))
		}
	}
}

func packed(t testing.TB, types *Types, id netid.ID, value pack) Body {
	b := Body{ID: id, Epoch: 7, Layout: types.Layout(0), Lanes: make([]int64, types.List[0].Lanes)}
	types.List[0].Pack(b.Lanes, unsafe.Pointer(&value), schema.FineBits, schema.NoEntities())
	name, err := (&schema.Encoder{Env: schema.NoEntities()}).Blob(&types.List[0].Fields[1], unsafe.Pointer(&value))
	require.NoError(t, err)
	b.Blobs = append(b.Blobs, name.Clone())
	return b
}

// sample returns two zones that know each other, of which the first has a letter and a ghost for the second.
func sample(t testing.TB) (a, b *Zone) {
	types := typesOf[pack](t)
	a, b = newZone(0, 2, types), newZone(1, 2, types)
	for tick := netid.Tick(100); tick < 104; tick++ {
		for _, pair := range [][2]*Zone{{a, b}, {b, a}} {
			pair[0].Advance(tick)
			_, stored := pair[0].Checkpoint(new(Letter))
			stored()
			pair[0].Flush(func(_ int, packet []byte) { _, _ = pair[1].Receive(packet) })
		}
	}
	a.Post(1, &Letter{Bodies: []Body{packed(t, types, 2, pack{5, "sent"})}, Players: []Player{{ID: 9, Rooms: []uint32{3}, Session: []byte{1}}}})
	s := new(Subject)
	_, up := a.Show(s, []int{1})
	require.True(t, up)
	a.Update(s, new(packed(t, types, 3, pack{6, "shown"})), Step{Tick: 103, Before: 102})
	return a, b
}

// The file is from the first release with zones. Here it is opened by a build whose type has changed.
func TestAStoredCheckpointOpensInALaterBuild(t *testing.T) {
	type later struct {
		Title, Name string
		Gold        int64
	}
	data, err := os.ReadFile("testdata/zone-1.checkpoint")
	require.NoError(t, err)
	z := newZone(0, 2, typesOf[later](t))
	world, err := z.Restore(data)
	require.NoError(t, err)
	var letter Letter
	require.True(t, letter.parse(z.peers[1].post.kept.At(0).data, z.Types))

	open := func(b Body) (value later) {
		compiled := z.Types.List[0]
		compiled.Unpack(unsafe.Pointer(&value), b.Lanes, schema.FineBits, schema.NoEntities())
		name, err := (&schema.Decoder{Env: schema.NoEntities()}).Blob(&compiled.Fields[1], b.Blobs[1])
		require.NoError(t, err)
		compiled.Fields[1].Assign(unsafe.Pointer(&value), name)
		return value
	}
	assert.Equal(t, later{Name: "kept", Gold: 40}, open(world.Bodies[0]))
	assert.Equal(t, later{Name: "sent", Gold: 5}, open(letter.Bodies[0]))
	assert.Equal(t, []Rule{{ID: 1, Visibility: 2}}, world.Players[0].Rules)
	assert.Equal(t, []int{0, 1}, z.Map.Cells(1))
	assert.EqualValues(t, 2, z.Incarnation(0))

	data[20]++
	_, err = newZone(0, 2, z.Types).Restore(data)
	require.ErrorIs(t, err, errDamaged)
	data[20]--
	_, err = newZone(0, 3, z.Types).Restore(data)
	assert.ErrorContains(t, err, "keep a world's map")
}

func TestAnotherBuildIsAWall(t *testing.T) {
	a, _ := sample(t)
	other := newZone(1, 2, typesOf[struct{ Gold int8 }](t))
	a.Flush(func(_ int, packet []byte) {
		_, err := other.Receive(packet)
		assert.ErrorIs(t, err, ErrForeign)
	})
	assert.False(t, other.Up(0))
}

func TestAZoneThatStoresNothingBecomesAWall(t *testing.T) {
	a, _ := sample(t)
	large := &Letter{Purpose: Relay, Players: []Player{{Session: make([]byte, 1<<20)}}}
	for range MaxKept >> 20 {
		require.True(t, a.Post(1, large))
	}
	assert.False(t, a.Post(1, large))
	assert.False(t, a.Up(1))
}
