package capture

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/workers"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/tests/fixture"
)

func newCapture(t *testing.T, cores int) (*fixture.World, *Capture) {
	w := fixture.New(t, func(w *fixture.World) {
		w.Types.Predicts, w.Types.Located = true, w.Position
		w.Types.Locate = func(p unsafe.Pointer) interest.Point { return interest.Point{X: (*fixture.Position)(p).X} }
	})
	rows := store.New(store.Config{Schema: w.Types.Schema, Horizon: 8, HistoryBytes: 16 << 20})
	return w, New(w.World, rows, interest.NewScene(rows, &interest.Ranges{Low: 100}, true), workers.New(cores))
}

// churn changes a world in every way that a capture must notice. The same tick does the same to any world.
func churn(w *fixture.World, tick netid.Tick) {
	random, all := rand.New(rand.NewPCG(uint64(tick), 1)), w.With(nil, w.Tags.Network)
	for range 3000 - len(all) {
		w.Spawn(0, []arche.ID{w.Position.ID, w.Health.ID})
	}
	for _, e := range all {
		switch luck, position := random.IntN(200), fixture.Get[fixture.Position](w, e); {
		case luck == 0:
			w.RemoveEntity(e)
		case luck == 1:
			w.Toggle(e, w.Health.ID, !w.Has(e, w.Health.ID))
		case luck < 4:
			w.SetOwner(e, netid.ClientID(random.IntN(3)))
		case luck == 4:
			world.Put(w.World, e, fixture.Label{Text: string(rune('a' + tick))})
		case luck == 5:
			position.Y = []float64{0, math.NaN()}[random.IntN(2)]
		case luck < 20 && w.Has(e, w.Health.ID):
			fixture.Get[fixture.Health](w, e).Points = int16(random.IntN(120))
		case luck < 40:
			position.X += 0.0001 // mostly less than the wire shows
		case luck < 150 && tick%5 != 0:
			position.X += random.Float64()
		}
	}
}

// captured is all that clients can learn of an entity.
type captured struct {
	rows    [3][]int64
	changed netid.Tick
	dirty   bool
	traits  interest.Traits
	at      interest.Point
}

func (c *Capture) describe(e world.Entity) captured {
	slot, tick := c.world.IDs.ID(e).Index(), c.store.Tick()
	var past store.Row
	c.store.At(&past, slot, false, tick-min(tick, 3))
	at, _ := c.scene.Position(slot)
	return captured{[3][]int64{c.store.Current(slot, false).Lanes, c.store.Current(slot, true).Lanes, past.Lanes},
		c.store.Changed(slot), c.store.Dirty(slot), *c.scene.Traits(slot), at}
}

func TestChunksOnAllCoresStoreWhatRowByRowDoes(t *testing.T) {
	fastWorld, fast := newCapture(t, 4)
	plainWorld, plain := newCapture(t, 1)
	for tick := netid.Tick(1); tick < 25; tick++ {
		churn(fastWorld, tick)
		churn(plainWorld, tick)
		fast.Tick(tick)
		// With no memory of the last scan, every row is new, and is read whole.
		for _, table := range plain.tables {
			plain.doubted, table.entities = append(plain.doubted, table.entities...), nil
		}
		plain.Tick(tick)

		for _, e := range fastWorld.With(nil, fastWorld.Tags.Network) {
			if want, got := plain.describe(e), fast.describe(e); !reflect.DeepEqual(want, got) {
				require.Equal(t, want, got, "tick %d", tick)
			}
		}
		require.Len(t, fast.Removed(), len(plain.Removed()))
		fast.Finish()
		plain.Finish()
	}
	assert.Len(t, fastWorld.Log.Faults, 2)
}

func TestShadowMarksTheRowsWhoseBytesDiffer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for size := 1; size <= 40; size++ {
		var s shadow
		column := make([]byte, 100*size)
		s.follow(unsafe.Pointer(&column[0]), size, 100)
		for range 20 {
			before, first := bytes.Clone(column), random.IntN(100)
			for range random.IntN(8) {
				column[random.IntN(len(column))]++
			}
			got, want := make([]changes, 100), make([]changes, 100)
			s.compare(0, got[:first], ruling)
			s.compare(first, got[first:], ruling)
			for i := range want {
				if !bytes.Equal(before[i*size:][:size], column[i*size:][:size]) {
					want[i] = ruling
				}
			}
			require.Equal(t, want, got, "rows of %d bytes", size)
		}
	}
}

func TestSecretChangesOnlyThePrivateRow(t *testing.T) {
	w, c := newCapture(t, 1)
	e := w.Spawn(1, []arche.ID{w.Purse.ID})
	c.Tick(1)
	c.Finish()
	fixture.Get[fixture.Purse](w, e).Coins = 7
	c.Tick(2)
	slot := w.IDs.ID(e).Index()
	assert.Contains(t, c.store.Current(slot, true).Lanes, int64(7))
	assert.NotContains(t, c.store.Current(slot, false).Lanes, int64(7))
	assert.Zero(t, c.store.Changed(slot))
}
