package schema_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/schema"
)

func TestEveryRefusalNamesTypeAndField(t *testing.T) {
	type tree struct{ Children []tree }
	type mixed struct {
		A float32
		B float64
		C float32
		D float64
	}
	for _, c := range []struct {
		compile   func(string) (*schema.Type, error)
		tag, want string
	}{
		{tagged[map[bool]int], "", "keys must be integers or strings"},
		{tagged[map[int]string], "min=0,max=3", "does not apply"},
		{tagged[map[int]*int], "", "Ship.F[]: a ptr"},
		{tagged[*int], "", "a ptr cannot"},
		{tagged[chan int], "", "a chan cannot"},
		{tagged[func()], "", "a func cannot"},
		{tagged[error], "", "interface cannot"},
		{tagged[complex64], "", "complex64 cannot"},
		{tagged[uintptr], "", "uintptr cannot"},
		{tagged[[]struct{ Cargo map[float64]int }], "", "Ship.F[].Cargo: a map"},
		{tagged[tree], "", "nested more than 8 deep"},
		{tagged[float64], "stepp=1", `unknown tag option "stepp"`},
		{tagged[float64], "step=1,step=2", "step twice"},
		{tagged[float64], "group=a,group=b", "group twice"},
		{tagged[float64], "group", "group needs a name"},
		{tagged[float64], "snap=1", "takes no value"},
		{tagged[float64], "step=fine", "not a number"},
		{tagged[float64], "step=NaN", "not a number"},
		{tagged[float64], "step=0", "out of range"},
		{tagged[float64], "tolerance=-1", "negative"},
		{tagged[float64], "min=0", "both min and max"},
		{tagged[float64], "min=1,max=1", "not below"},
		{tagged[float64], "min=0,max=1", "needs a precision"},
		{tagged[float64], "bits=8", "needs a range"},
		{tagged[float64], "step=1,bits=8", "keep one"},
		{tagged[float64], "exact,step=1", "contradicts"},
		{tagged[float64], "min=0,max=1,bits=33", "from 2 to 32"},
		{tagged[float64], "min=0,max=1e30,step=1", "does not suit"},
		{tagged[float32], "min=1e9,max=1000000001,bits=8", "float32"},
		{tagged[float64], "press", "does not apply"},
		{tagged[bool], "tolerance=1", "does not apply"},
		{tagged[int], "step=1", "does not apply"},
		{tagged[int], "bits=1.5", "whole number"},
		{tagged[int], "enum=4,bits=2", "keep one"},
		{tagged[int8], "bits=9", "more than int8 holds"},
		{tagged[uint8], "enum=257", "does not fit uint8"},
		{tagged[uint64], "min=-1,max=1", "does not fit"},
		{tagged[int], "min=0.5,max=2", "whole numbers"},
		{tagged[Quat], "bits=17", "use 4 to 16"},
		{tagged[Quat], "step=1", "does not apply"},
		{tagged[Vec3], "quat", "does not apply"},
		{tagged[mixed], "quat", "does not apply"},
		{tagged[string], "maxlen=524289", "out of range"},
		{tagged[[]int], "tolerance=1", "does not apply"},
	} {
		_, err := c.compile(c.tag)
		assert.ErrorContains(t, err, "aether: Ship.F", c.tag)
		assert.ErrorContains(t, err, c.want, c.tag)
	}
	_, err := schema.Compile(reflect.TypeFor[Vec3](), schema.Options{Tags: map[string]string{"Q": "snap"}})
	assert.ErrorContains(t, err, "Vec3.Q: no such field")
	unquoted := reflect.StructOf([]reflect.StructField{{Name: "F", Type: reflect.TypeFor[int](), Tag: "net:bits=3"}})
	_, err = schema.Compile(unquoted, schema.Options{Name: "Ship"})
	assert.ErrorContains(t, err, "Ship.F: the tag is malformed")
}

func TestLimitsOfATypeAreExact(t *testing.T) {
	newWire[[schema.MaxLanes]bool](t, "")
	_, err := tagged[[schema.MaxLanes + 1]bool]("")
	assert.ErrorContains(t, err, "Ship.F[4096]: the type holds more than 4096 numbers")

	newWire[[1][1][1][1][1][1][1]bool](t, "")
	_, err = tagged[[1][1][1][1][1][1][1][1]bool]("")
	assert.ErrorContains(t, err, "nested more than 8 deep")

	assert.Empty(t, newWire[[1 << 12][1 << 12][1 << 12]struct{}](t, "").Fields)
}

func TestTagsPassDownUnlessAFieldHasItsOwnPrecision(t *testing.T) {
	type Ship struct {
		Body struct {
			At    [2]float32
			Fuel  float64 `net:"min=0,max=3,bits=2"`
			Armed bool
		} `net:"step=0.5,owner"`
		Path    []float64   `net:"step=2,maxlen=3"`
		Skipped map[int]int `net:"-"`
		_       *int
		Retag   int8 `net:"bits=2"`
	}
	table, err := schema.Compile(reflect.TypeFor[Ship](), schema.Options{Tags: map[string]string{"Retag": "enum=3"}})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"Ship.Body.At[0] float32 step=0.5 owner", "Ship.Body.At[1] float32 step=0.5 owner",
		"Ship.Body.Fuel float64 step=1 0..3 owner", "Ship.Body.Armed bool owner",
		"Ship.Path slice maxlen=3 of {Path[] float64 step=2}", "Ship.Retag integer 0..2 enum",
	}, table.Describe())
}

func TestNeighboursOfOneGroupShareAMaskBit(t *testing.T) {
	var groups []int
	for _, f := range newWire[struct {
		A, B int `net:"group=x"`
		C    int
		D    []int `net:"group=y"`
		E    int   `net:"group=y"`
	}](t, "").Fields {
		groups = append(groups, f.Group)
	}
	assert.Equal(t, []int{0, 0, 2, 3, 3}, groups)
}

func TestTagComponentHasNoLanesAndARelationHasItsTarget(t *testing.T) {
	type Frozen struct{}
	type ChildOf struct{ ecs.Relation }
	frozen, err := schema.Compile(reflect.TypeFor[Frozen](), schema.Options{})
	require.NoError(t, err)
	assert.Zero(t, frozen.Lanes)
	child, err := schema.Compile(reflect.TypeFor[ChildOf](), schema.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"ChildOf.Target entity"}, child.Describe())
	assert.Empty(t, child.Stored())
}

// FuzzTag holds that a tag is either refused by name or carries any value.
func FuzzTag(f *testing.F) {
	for _, tag := range []string{"", "-", "step=0.001", "min=-1,max=1,bits=8", "min=-9,max=-2,step=0.5", "enum=8", "bits=9,quat", "angle,snap,owner,group=a,tolerance=1", "maxlen=3"} {
		f.Add(tag, 0.25)
	}
	f.Fuzz(func(t *testing.T, tag string, v float64) {
		carries(t, tag, v)
		carries(t, tag, float32(v))
		carries(t, tag, int16(v))
		carries(t, tag, uint64(v))
		carries(t, tag, []float32{float32(v)})
		carries(t, tag, Quat{v, 0.5, -0.5, 0.5})
	})
}

func carries[F any](t *testing.T, tag string, v F) {
	if _, err := tagged[F](tag); err != nil {
		require.True(t, strings.HasPrefix(err.Error(), "aether: Ship.F"), err)
		return
	}
	w := newWire[F](t, tag)
	for _, w.shift = range []uint{0, schema.FineBits} {
		once := w.send(v)
		w.faults = 0
		w.send(once)
		require.Zero(t, w.faults, "%T: what has arrived is in range", v)
	}
}
