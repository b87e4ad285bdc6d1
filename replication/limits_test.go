package replication

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// These limits take gigabytes to reach, so each test starts just short of one.

// scene is a store of entities with one number each, and one client's view of it.
type scene struct {
	store     *Store
	view      *View
	shape     *Shape
	datagrams [][]byte
}

func newScene(t *testing.T, historyBytes int) *scene {
	number, err := schema.Compile(reflect.TypeFor[struct{ N int32 }](), schema.Options{Name: "Number"})
	require.NoError(t, err)
	s := &scene{store: NewStore(StoreConfig{Schema: NewSchema([]*Component{{Type: number}}), Horizon: 1000, HistoryBytes: historyBytes})}
	s.view = NewView(s.store, ViewConfig{Client: 1, Step: time.Second / 60, Interval: 1, Budget: -1})
	s.shape = s.store.Schema.Shape(ShapeKey{Mask: Mask{1}})
	s.store.Begin(1)
	return s
}

func (s *scene) spawn() netid.ID {
	id := s.store.Add()
	s.store.Put(id.Index(), false, s.shape, []int64{7})
	return id
}

func (s *scene) send() {
	worker := NewWorker(s.store)
	s.store.Commit()
	s.view.Choose(worker)
	s.view.Write(worker, Frame{Now: time.Second, MaxDatagram: 1200}, s)
	s.store.Finish()
}

func (s *scene) Datagram(payload []byte) { s.datagrams = append(s.datagrams, slices.Clone(payload)) }
func (s *scene) Piece([]byte, bool) bool { return false }

func TestFullStoreTakesNoMoreEntities(t *testing.T) {
	s := newScene(t, 1<<20)
	assert.NotZero(t, s.store.Add())
	s.store.entities = make([]entity, netid.MaxIndex+1) // untouched, so it takes address space alone
	assert.Zero(t, s.store.Add())
}

func TestFullViewLeavesFurtherEntitiesForLater(t *testing.T) {
	s := newScene(t, 1<<20)
	first, second := s.spawn(), s.spawn()
	s.view.pairs, s.view.details = make([]pair, MaxVisible-1, MaxVisible), make([]detail, MaxVisible-1, MaxVisible)
	s.view.rescan = false
	_, last := s.view.bind(first.Index())
	_, extra := s.view.bind(second.Index())
	assert.NotNil(t, last)
	assert.Nil(t, extra)
	assert.True(t, s.view.rescan)
}

func TestHistoryPastItsBytesDropsTheOldestRows(t *testing.T) {
	s := newScene(t, 8<<10)
	slot := s.spawn().Index()
	for tick := netid.Tick(1); tick <= 900; tick++ {
		s.store.Begin(tick)
		s.store.Put(slot, false, s.shape, []int64{int64(tick)})
		s.store.Commit()
		s.store.Finish()
	}
	var row Row
	assert.LessOrEqual(t, 8*len(s.store.history.ring), 8<<10)
	assert.False(t, s.store.At(&row, slot, false, 100))
	require.True(t, s.store.At(&row, slot, false, 800))
	assert.Equal(t, []int64{800}, row.Lanes)
}

func TestClientRefusesMoreStateThanItHolds(t *testing.T) {
	s := newScene(t, 1<<20)
	id := s.spawn()
	s.send()
	require.Len(t, s.datagrams, 1)
	read := func(fill func(*Reader)) (*Replica, error) {
		reader := NewReader(s.store.Schema, 0, 1, 1)
		fill(reader)
		_, err := reader.Read(s.datagrams[0])
		return reader.Replica(id), err
	}

	replica, err := read(func(*Reader) {})
	require.NoError(t, err)
	assert.NotNil(t, replica)

	for _, fill := range []func(*Reader){
		func(r *Reader) { r.pool.bytes = MaxClientMemory },
		func(r *Reader) {
			for i := range uint64(MaxShapes) {
				r.shapes[ShapeKey{Mask: Mask{0, i}}] = s.shape
			}
		},
	} {
		replica, err = read(fill)
		assert.ErrorIs(t, err, ErrTooMuch)
		assert.Nil(t, replica)
	}
}

func TestFewBytesCannotDespawnManyHandles(t *testing.T) {
	s := newScene(t, 1<<20)
	read := func(length uint64) error {
		var k packer
		s.view.open(&k)
		k.startRun(0, despawn)
		k.out.Small(length - 1)
		k.out.Bool(false)
		_, err := NewReader(s.store.Schema, 0, 1, 1).Read(k.out.Bytes())
		return err
	}
	assert.NoError(t, read(maxDespawns))
	assert.ErrorIs(t, read(maxDespawns+1), ErrMalformed)
}

func TestCountOfSendsWrapsUnnoticed(t *testing.T) {
	s := newScene(t, 1<<20)
	id := s.spawn()
	s.store.sends = 1<<32 - 1
	s.send()
	reader := NewReader(s.store.Schema, 0, 1, 1)
	_, err := reader.Read(s.datagrams[0])
	require.NoError(t, err)
	assert.NotNil(t, reader.Replica(id))
}
