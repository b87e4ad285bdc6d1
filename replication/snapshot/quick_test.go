package snapshot

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

func TestQuickCodersAgreeWithThePlainOnes(t *testing.T) {
	type value struct {
		At    components.Transform
		Count int32
		Flag  bool
	}
	compiled, err := schema.Compile(reflect.TypeFor[value](), schema.Options{Name: "Value"})
	require.NoError(t, err)
	shape := store.NewSchema([]*store.Component{{Type: compiled}}).Shape(store.ShapeKey{Mask: store.Mask{1}})
	random, served := rand.New(rand.NewPCG(1, 1)), 0
	for range 5000 {
		var rows [4]store.Row
		for i := range rows {
			rows[i] = store.Row{Shape: shape, Lanes: make([]int64, shape.Lanes)}
		}
		for _, l := range shape.Wire {
			speed := (random.Int64N(41) - 20) * random.Int64N(2)
			for i := 0; l.Class != store.Discrete && l.Class != store.Dropped && i < len(rows); i++ {
				rows[i].Lanes[l.Index] = speed * (int64(i) + random.Int64N(8)/7)
			}
		}
		var e rowEncoder
		b := wire.NewBasis(netid.Tick(1+random.IntN(3)), 1+random.IntN(3), 1+random.IntN(3))
		word, size := e.quick(shape, rows[0].Lanes, rows[1].Lanes, rows[2].Lanes, rows[3].Lanes, b)
		if size == 0 {
			continue
		}
		served++
		e.out.Reset()
		e.delta(&rows[0], &rows[1], rows[2].Lanes, rows[3].Lanes, b, 0)
		require.Equal(t, [2]uint64{e.out.Word(), uint64(e.out.Len())}, [2]uint64{word, uint64(size)})

		var fast, plain rowDecoder
		got := [2]store.Row{{Shape: shape, Lanes: make([]int64, shape.Lanes)}, {Shape: shape, Lanes: make([]int64, shape.Lanes)}}
		fast.in.Reset(e.out.Bytes())
		plain.in.Reset(e.out.Bytes())
		require.Equal(t, [2]form{expected, expected}, [2]form{fast.form(), plain.form()})
		fast.quick(&got[0], &rows[1], rows[2].Lanes, rows[3].Lanes, b)
		plain.plain(&got[1], &rows[1], rows[2].Lanes, rows[3].Lanes, b, expected)
		require.Equal(t, [2]store.Row{rows[0], rows[0]}, got)
	}
	assert.Greater(t, served, 2000)
}
