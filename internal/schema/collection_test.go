package schema_test

import (
	"math"
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/schema"
)

func encodeField[F any](t *testing.T, tag string, value F) (schema.Payload, error) {
	w := newWire[F](t, tag)
	return (&schema.Encoder{Env: w.env}).Blob(&w.Fields[0], unsafe.Pointer(&value))
}

func decodeField[F any](t *testing.T, tag string, from schema.Payload) (F, error) {
	w := newWire[F](t, tag)
	decoder := schema.Decoder{Env: w.env}
	checked := decoder.Check(&w.Fields[0], from)
	value, err := decoder.Blob(&w.Fields[0], from)
	require.Equal(t, err, checked)
	return *(*F)(value), err
}

func carryField[F any](t *testing.T, tag string, value F) F {
	payload, err := encodeField(t, tag, value)
	require.NoError(t, err)
	got, err := decodeField[F](t, tag, payload)
	require.NoError(t, err)
	return got
}

func TestAMapsTagsApplyToItsValuesAndNeverToItsKeys(t *testing.T) {
	assert.Equal(t, map[int16]int{-300: 0, 300: 7, 301: 2}, carryField(t, "min=0,max=7", map[int16]int{-300: -1, 300: 9, 301: 2}))
	ends := map[uint64]struct{}{0: {}, 1: {}, math.MaxInt64: {}, math.MaxUint64: {}}
	assert.Equal(t, ends, carryField(t, "", ends))
	nested := map[string]map[int8]note{"a long name, 1": {1: {"x"}}, "a long name, 2": {}, "a\x00": {-1: {}}, "a": {}}
	assert.Equal(t, nested, carryField(t, "", nested))
}

func TestAMapWhoseKeysDoNotRiseIsMalformed(t *testing.T) {
	type pair struct {
		Key   string
		Value bool
	}
	for _, pairs := range [][]pair{{{"b", true}, {"a", true}}, {{"a", true}, {"a", false}}} {
		payload, err := encodeField(t, "", pairs)
		require.NoError(t, err)
		_, err = decodeField[map[string]bool](t, "", payload)
		assert.ErrorIs(t, err, schema.ErrMalformed)
	}
}

func TestMapsKeepToTheLimitsOfLengthAndMemory(t *testing.T) {
	_, err := encodeField(t, "maxlen=1", map[int]int{1: 1, 2: 2})
	assert.ErrorContains(t, err, "F has length 2, and the limit is 1")
	// Each of these is a few bits, and takes room for eight entries.
	type pair struct{ Key, Value int64 }
	payload, err := encodeField(t, "", func() (all [][]pair) {
		for range 30_000 {
			all = append(all, []pair{{}})
		}
		return all
	}())
	require.NoError(t, err)
	_, err = decodeField[[]map[int64]int64](t, "", payload)
	assert.ErrorIs(t, err, schema.ErrMalformed)
}

func TestASeriesSharesWhatHasNotChangedAndMissesNoChange(t *testing.T) {
	type slot struct {
		Marks []int8
		Cost  int `net:"-"`
	}
	type cache struct {
		Unsent []int `net:"-"`
	}
	type bag struct {
		Slots  map[string]slot
		Caches []cache
		Raw    []byte
	}
	table, err := schema.Compile(reflect.TypeFor[bag](), schema.Options{})
	require.NoError(t, err)
	series, value := schema.NewSeries(table), bag{map[string]slot{"a": {Marks: []int8{1}}}, []cache{{[]int{1}}}, []byte{1}}
	var last, before bag
	series.Clone(unsafe.Pointer(&last), unsafe.Pointer(&value))
	for _, change := range []func(){
		func() { value.Slots["a"].Marks[0]++ },
		func() { value.Slots["a"] = slot{value.Slots["a"].Marks, 5} },
		func() { value.Caches[0].Unsent[0]++ },
		func() { value.Raw[0]++ },
		func() { clear(value.Slots) },
		func() { value.Slots = nil },
	} {
		table.Clone(unsafe.Pointer(&before), unsafe.Pointer(&value))
		change()
		require.Equal(t, before, last)
		series.Clone(unsafe.Pointer(&last), unsafe.Pointer(&value))
		require.Equal(t, value, last)
	}
	series.Clone(unsafe.Pointer(&before), unsafe.Pointer(&value))
	assert.Same(t, &last.Raw[0], &before.Raw[0])
}
