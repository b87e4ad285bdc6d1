package replication

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
)

func compile[T any](t *testing.T) *schema.Type {
	compiled, err := schema.Compile(reflect.TypeFor[T](), schema.Options{Name: "Value"})
	require.NoError(t, err)
	return compiled
}

func export[T any](t *testing.T, value T) ([]StateField, StateValues) {
	compiled := compile[T](t)
	fields := Describe(compiled, false, 0).Fields
	values, _, _ := StateValues{make([]int64, 64), make([]StateBlob, 8)}.Cut(fields)
	NewExporter(schema.NoEntities()).Update(values, nil, compiled, unsafe.Pointer(&value), 0)
	return fields, values
}

func load[T any](t *testing.T, fields []StateField, values StateValues) (value T, err error) {
	to := compile[T](t)
	importer, lanes := NewImporter(fields, to), make([]int64, to.Lanes)
	importer.Lanes(lanes, values)
	to.Unpack(unsafe.Pointer(&value), lanes, schema.FineBits, schema.NoEntities())
	err = importer.Payloads(values, func(f *schema.Field, payload schema.Payload) {
		decoded, err := (&schema.Decoder{Env: schema.NoEntities()}).Blob(f, payload)
		require.NoError(t, err)
		f.Assign(unsafe.Pointer(&value), decoded)
	})
	return value, err
}

type item struct {
	Name  string
	Count uint8
}

type hero struct {
	X     float64 `net:"step=0.01"`
	Mass  float32
	Level int32
	Turn  components.Quat
	Bag   []item
}

var ada = hero{-1.25, -70.5, 300, components.AxisAngle(components.Vec3{Y: 1}, 2), []item{{"rope", 2}, {"", 1}}}

func TestPortableStateIsReadWithNoGoType(t *testing.T) {
	fields, values := export(t, ada)
	for i, want := range []float64{-1.25, -70.5, 300} {
		assert.Equal(t, want, fields[i].Float(values.Lanes[i]), fields[i].Name)
	}
	x, y, z, w := fields[3].Rotation(values.Lanes[3:])
	assert.InDeltaSlice(t, []float64{0, ada.Turn.Y, 0, ada.Turn.W}, []float64{x, y, z, w}, 0.002)
	first, _, ok := values.Blobs[0].Elements.Cut(fields[4].Element)
	require.True(t, ok)
	assert.Equal(t, "rope", string(first.Blobs[0].Bytes))
}

func TestFieldsAreMatchedByNameIntoATypeThatHasChanged(t *testing.T) {
	type later struct {
		Bag   []item
		Level uint8
		X     float32
		Mass  string
		Luck  int
	}
	fields, values := export(t, ada)
	got, err := load[later](t, fields, values)
	require.NoError(t, err)
	assert.Equal(t, later{Bag: ada.Bag, Level: 255, X: -1.25}, got)
}

func TestSliceWhoseLengthIsNotItsElementsIsRefused(t *testing.T) {
	for _, length := range []int64{-1, 3, 1 << 40} {
		fields, values := export(t, ada)
		values.Lanes[len(values.Lanes)-1] = length
		_, err := load[hero](t, fields, values)
		assert.ErrorIs(t, err, ErrMisfit)
	}
}
