package store

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// newStore returns a store, and the shape of its one component.
func newStore[T any](t *testing.T, horizon netid.Tick, historyBytes int) (*Store, *Shape) {
	compiled, err := schema.Compile(reflect.TypeFor[T](), schema.Options{Name: "Value"})
	require.NoError(t, err)
	s := New(Config{Schema: NewSchema([]*Component{{Type: compiled}}), Horizon: horizon, HistoryBytes: historyBytes})
	return s, s.Schema.Shape(ShapeKey{Mask: Mask{1}})
}

type number struct{ N int32 }

func (s *Store) step(capture func()) {
	s.Begin(s.Tick() + 1)
	capture()
	s.Commit()
	s.Finish()
}

func (s *Store) lanesAt(slot Slot, tick netid.Tick) []int64 {
	var row Row
	s.At(&row, slot, false, tick)
	return row.Lanes
}

func TestRewriteLeavesTheSameHistoryAsPut(t *testing.T) {
	const entities, horizon = 40, 20
	plain, plainShape := newStore[struct{ A, B int32 }](t, horizon, 1<<20)
	fast, fastShape := newStore[struct{ A, B int32 }](t, horizon, 1<<20)
	random := rand.New(rand.NewPCG(1, 1))
	for tick := netid.Tick(1); tick < 150; tick++ {
		plain.Begin(tick)
		fast.Begin(tick)
		if tick <= entities {
			plain.Put(plain.Add().Index(), false, plainShape, []int64{0, 0})
			fast.Put(fast.Add().Index(), false, fastShape, []int64{0, 0})
		}
		// Few values, so that some rows stay as they are. A second pass replaces rows that were never sent.
		for range 1 + random.IntN(2) {
			rewrite := fast.Reserve(fastShape, int(fast.Slots()))
			for slot := Slot(1); slot < fast.Slots(); slot += Slot(1 + random.IntN(3)) {
				row := []int64{random.Int64N(2), random.Int64N(2)}
				lanes, ok := fast.Open(&rewrite, slot)
				require.True(t, ok)
				copy(lanes, row)
				outcome := fast.Close(&rewrite, slot)
				if outcome != Unchanged {
					fast.Revised(slot, outcome)
				}
				require.Equal(t, plain.Put(slot, false, plainShape, row), outcome != Unchanged)
			}
		}
		plain.Commit()
		fast.Commit()
		require.Equal(t, plain.Changes(), fast.Changes())
		for slot := Slot(1); slot < fast.Slots(); slot++ {
			require.Equal(t, plain.Changed(slot), fast.Changed(slot))
			for past := tick - min(tick, horizon); past <= tick; past++ {
				if !slices.Equal(plain.lanesAt(slot, past), fast.lanesAt(slot, past)) {
					t.Fatalf("at tick %d, slot %d differs as of tick %d", tick, slot, past)
				}
			}
		}
		plain.Finish()
		fast.Finish()
	}
}

func TestEntityThatRestedPastTheHorizonKeepsItsBaseline(t *testing.T) {
	s, shape := newStore[number](t, 10, 1<<20)
	slot := s.Add().Index()
	for tick := range int64(200) {
		s.step(func() { s.Put(slot, false, shape, []int64{tick / 199}) })
	}
	assert.Equal(t, []int64{0}, s.lanesAt(slot, 2))
	assert.Equal(t, []int64{1}, s.lanesAt(slot, 200))
	for range 12 {
		s.step(func() {})
	}
	assert.Nil(t, s.lanesAt(slot, 2))
}

func TestHistoryPastItsBytesDropsTheOldestRows(t *testing.T) {
	s, shape := newStore[number](t, 1000, 8<<10)
	slot := s.Add().Index()
	for tick := range int64(900) {
		s.step(func() { s.Put(slot, false, shape, []int64{tick + 1}) })
	}
	assert.LessOrEqual(t, 8*len(s.history.ring), 8<<10)
	assert.Nil(t, s.lanesAt(slot, 100))
	assert.Equal(t, []int64{800}, s.lanesAt(slot, 800))
}

func TestStringsLastAsLongAsTheRowsThatNameThem(t *testing.T) {
	s, shape := newStore[struct{ Text string }](t, 10, 1<<20)
	slot := s.Add().Index()
	for tick := range byte(200) {
		s.step(func() { s.Put(slot, false, shape, []int64{s.Intern(0, nil, schema.Payload{Data: []byte{tick + 1}})}) })
		var row Row
		oldest := tick + 1 - min(tick, 10)
		require.True(t, s.At(&row, slot, false, netid.Tick(oldest)))
		require.Equal(t, []byte{oldest}, row.Blobs[0].Data)
	}
	assert.Less(t, len(s.blobs.byHandle), 20)
}

func TestSlotIsReusedUnderANewIDOnceUnpinned(t *testing.T) {
	s, _ := newStore[number](t, 10, 1<<20)
	id := s.Add()
	s.Pin(id.Index(), 1)
	s.step(func() { s.Remove(id.Index()) })
	assert.True(t, s.Holds(id))
	assert.False(t, s.Alive(id))
	assert.NotEqual(t, id.Index(), s.Add().Index())

	s.step(func() { s.Pin(id.Index(), -1) })
	assert.Equal(t, id.Index(), s.Add().Index())
	assert.False(t, s.Holds(id))
}

func TestFullStoreTakesNoMoreEntities(t *testing.T) {
	s, _ := newStore[number](t, 10, 1<<20)
	assert.NotZero(t, s.Add())
	s.entities = make([]entity, netid.MaxIndex+1) // untouched, so it takes address space alone
	assert.Zero(t, s.Add())
}

func TestCountOfSendsWrapsPastZero(t *testing.T) {
	s, _ := newStore[number](t, 10, 1<<20)
	s.sends = 1<<32 - 1
	s.step(func() {})
	assert.EqualValues(t, 1, s.Sends())
}

func TestReplacedStringsCountAgainstTheHistorysBytes(t *testing.T) {
	s, shape := newStore[struct{ Text string }](t, 100, 10_000)
	var slot Slot
	s.step(func() { slot = s.Add().Index() })
	for i := range 50 {
		s.step(func() {
			s.Put(slot, false, shape, []int64{s.Intern(0, nil, schema.Payload{Data: slices.Repeat([]byte{byte(i)}, 1000)})})
		})
	}
	assert.LessOrEqual(t, s.blobs.past, 11_000)
	assert.NotNil(t, s.lanesAt(slot, s.Tick()-5))
	assert.Nil(t, s.lanesAt(slot, s.Tick()-15))
}

func TestIndexFindsTheRowsThatRewindingDoes(t *testing.T) {
	s, shape := newStore[number](t, 20, 1<<20)
	random, indexed := rand.New(rand.NewPCG(1, 1)), 0
	s.step(func() { s.Put(s.Add().Index(), false, shape, []int64{0}) })
	for range 500 {
		s.step(func() {
			if random.IntN(30) == 0 && !s.Dead(1) {
				s.Remove(1)
			} else if s.Dead(1) {
				s.Put(s.Add().Index(), false, shape, []int64{0})
			} else {
				s.Put(1, false, shape, []int64{random.Int64N(3)})
			}
		})
		for tick := s.Tick(); tick+40 > s.Tick() && tick > 0 && !s.Dead(1); tick-- {
			fast, plain := s.Current(1, false), s.Current(1, false)
			found := s.Rewind(&plain, tick)
			require.Equal(t, found, s.RewindPublic(&fast, 1, tick), tick)
			if found {
				require.Equal(t, plain, fast)
				indexed += int(min(s.index.find(tick, 1), 1))
			}
		}
	}
	assert.Greater(t, indexed, 1000)
}
