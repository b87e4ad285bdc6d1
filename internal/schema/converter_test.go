package schema_test

import (
	"math"
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
)

// withOutline compiles a type, and gives it also as another build would hear of it.
func withOutline[T any](t *testing.T) (own, outline *schema.Type) {
	own, err := schema.Compile(reflect.TypeFor[T](), schema.Options{Name: "T"})
	require.NoError(t, err)
	var out bitio.Writer
	var in bitio.Reader
	own.WriteOutline(&out)
	in.Reset(out.Bytes())
	outline, err = schema.ReadOutline(&in, "T", new(1000))
	require.NoError(t, err)
	require.True(t, in.Done() && schema.NewConversion(own, outline).Identical)
	return own, outline
}

// converted passes a value to another build, as a server sends one and as it receives one.
func converted[To, From any](t *testing.T, value From) (sent, received To) {
	from, fromOutline := withOutline[From](t)
	to, toOutline := withOutline[To](t)
	payload, err := (&schema.Encoder{Env: schema.NoEntities()}).Value(from, unsafe.Pointer(&value), 0)
	require.NoError(t, err)
	x, decoder := new(schema.Converter), &schema.Decoder{Env: schema.NoEntities()}
	require.NoError(t, x.Decode(decoder, schema.NewConversion(fromOutline, to), unsafe.Pointer(&received), payload, 0))
	payload, err = x.Value(schema.NewConversion(from, toOutline), payload, 0, 0)
	require.NoError(t, err)
	require.NoError(t, decoder.Value(to, unsafe.Pointer(&sent), payload, 0))
	return sent, received
}

func becomes[From, To any](t *testing.T, value From, want To) {
	t.Helper()
	sent, received := converted[To](t, value)
	assert.Equal(t, want, sent)
	assert.Equal(t, want, received)
}

func TestAConvertedNumberIsTheNearestThatItsFieldHolds(t *testing.T) {
	type ranged struct {
		V float64 `net:"min=2,max=4,bits=4"`
	}
	becomes(t, uint64(math.MaxUint64), int64(math.MaxInt64))
	becomes(t, uint64(math.MaxUint64), float64(math.MaxUint64))
	becomes(t, int64(-1), uint64(0))
	becomes(t, int64(1<<62+1), uint64(1<<62+1))
	becomes(t, int16(-200), int8(-128))
	becomes(t, -1e300, uint8(0))
	becomes(t, 1e300, float32(math.MaxFloat32))
	becomes(t, 2.6, 3)
	becomes(t, 7, true)
	becomes(t, true, float32(1))
	becomes(t, "7", 0)
	becomes(t, "7", []byte("7"))
	becomes(t, struct{ V int }{9}, ranged{4})
	becomes(t, struct{}{}, ranged{2})
}

func TestAConvertedRotationKeepsItsMeaningWhenWMoves(t *testing.T) {
	type first struct {
		Q struct{ W, X, Y, Z float64 } `net:"quat,bits=16"`
	}
	type last struct {
		Q struct{ X, Y, Z, W float32 } `net:"quat"`
	}
	var from first
	from.Q.W, from.Q.X, from.Q.Y, from.Q.Z = 0.8, 0.2, -0.4, 0.4
	sent, received := converted[last](t, from)
	for _, got := range []last{sent, received} {
		assert.InDeltaSlice(t, []float32{0.8, 0.2, -0.4, 0.4}, []float32{got.Q.W, got.Q.X, got.Q.Y, got.Q.Z}, 0.002)
	}
}

func TestAConvertedMapLeavesOutTheKeysThatDoNotFit(t *testing.T) {
	type old struct{ Count uint8 }
	type current struct {
		Tags  map[string]bool
		Count int
	}
	becomes(t, map[int]int{-1: 1, 0: 2, 255: 300, 256: 4}, map[uint8]uint8{0: 2, 255: 255})
	becomes(t, map[uint64]bool{1: true, math.MaxUint64: true}, map[int64]bool{1: true})
	becomes(t, map[int64]bool{-1: true, 1: true}, map[uint64]bool{1: true})
	becomes(t, map[string]old{"a": {1}, "b": {2}}, map[string]current{"a": {map[string]bool{}, 1}, "b": {map[string]bool{}, 2}})
	becomes(t, map[string]int{"1": 1}, map[int]int{})
	becomes(t, []int{1}, map[int]int{})
	becomes(t, map[int]int{0: 1}, []int(nil))
}

func TestConvertedSlicesAreMatchedInsideAndCutToFit(t *testing.T) {
	type (
		oldRow struct {
			Cells []int16
			Gone  []string
			Name  string
		}
		newRow struct {
			Name  string `net:"maxlen=2"`
			Added []bool
			Cells []int8 `net:"maxlen=2"`
		}
		small struct{ A uint8 }
		large struct {
			A    uint8
			Room [1 << 20]byte `net:"-"`
		}
	)
	becomes(t, []oldRow{{[]int16{1, 300, 3}, []string{"x"}, "aé"}, {Name: "b"}}, []newRow{{Name: "a", Cells: []int8{1, 127}}, {Name: "b"}})
	becomes(t, []small{{1}}, []oldRow(nil))
	sent, _ := converted[[]large](t, make([]small, 100))
	assert.Len(t, sent, 3, "a decoder takes only so much memory")
}
