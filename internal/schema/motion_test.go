package schema_test

import (
	"math"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/internal/schema"
)

type body struct {
	At      Vec3    `net:"step=0.001,tolerance=0.1"`
	Facing  Quat    `net:"tolerance=0.05"`
	Heading float64 `net:"angle"`
	Fuel    float64 `net:"min=0,max=10,step=0.5,owner"`
	Gear    float64 `net:"snap"`
	Ammo    int     `net:"tolerance=2"`
	Alive   bool
}

func yaw(degrees float64) Quat {
	sin, cos := math.Sincos(degrees * math.Pi / 360)
	return Quat{Y: sin, W: cos}
}

func TestBlendTakesTheShortWayAndLeavesWhatSteps(t *testing.T) {
	w := newWire[body](t, "")
	a, b := body{Facing: yaw(10), Heading: 3, Fuel: 4, Gear: 1, Ammo: 1}, body{At: Vec3{X: 2}, Facing: yaw(310), Heading: -3, Fuel: 8, Gear: 2, Ammo: 9}
	got := a
	w.Blend(unsafe.Pointer(&got), unsafe.Pointer(&a), unsafe.Pointer(&b), 0.5)
	assert.InDelta(t, 0, degreesApart(yaw(-20), got.Facing), 1e-5)
	assert.InDelta(t, math.Pi, got.Heading, 1e-9)
	assert.Equal(t, body{At: Vec3{X: 1}, Facing: got.Facing, Heading: got.Heading, Fuel: 6, Gear: 1, Ammo: 1}, got)

	w.Blend(unsafe.Pointer(&got), unsafe.Pointer(&a), unsafe.Pointer(&b), 2)
	assert.Equal(t, []float64{4, 10}, []float64{got.At.X, got.Fuel}, "extrapolation stays in range")
}

func TestOffsetCarriesOneValueOntoAnother(t *testing.T) {
	w := newWire[body](t, "")
	a, b, offset := body{At: Vec3{X: 5}, Facing: yaw(100)}, body{Facing: yaw(-30)}, make([]float64, w.Lanes)
	w.AddDifference(offset, unsafe.Pointer(&a), unsafe.Pointer(&b))
	w.AddOffset(unsafe.Pointer(&b), offset)
	assert.Equal(t, a.At, b.At)
	assert.InDelta(t, 0, degreesApart(a.Facing, b.Facing), 1e-5)
}

func TestCompareNamesTheFieldFurthestPastItsTolerance(t *testing.T) {
	w := newWire[body](t, "")
	for _, c := range []struct {
		other body
		owner bool
		field string
		size  float64
	}{
		{body{At: Vec3{X: 0.08}, Facing: yaw(2), Ammo: 2, Fuel: 5, Heading: 2 * math.Pi}, false, "", 0},
		{body{At: Vec3{X: 0.09, Z: -0.12}}, false, "F.At.Z", 0.15},
		{body{At: Vec3{X: 0.2}, Facing: yaw(90)}, false, "F.Facing", math.Pi / 2},
		{body{Fuel: 5}, true, "F.Fuel", 5},
		{body{Ammo: 3}, false, "F.Ammo", 3},
		{body{Ammo: 30, Alive: true}, false, "F.Alive", 1},
	} {
		name := ""
		field, size := w.Compare(w.pack(body{}), w.pack(c.other), 0, c.owner)
		if field != nil {
			name = field.Name
		}
		assert.Equal(t, c.field, name)
		assert.InDelta(t, c.size, size, 0.005, c.field)
	}
}

func TestDeltaWritesOnlyTheFieldsThatChanged(t *testing.T) {
	w := newWire[Vec3](t, "step=1")
	after, target := w.pack(Vec3{1, 5, 3}), Vec3{-1, -1, -1}
	w.Apply(unsafe.Pointer(&target), after, 0, w.Diff(w.pack(Vec3{1, 2, 3}), after), w.env)
	assert.Equal(t, Vec3{-1, 5, -1}, target)
}

func TestRoundMovesOntoTheFineGridAndLeavesWhatIsOutOfRange(t *testing.T) {
	w, v := newWire[Vec3](t, "min=-5,max=5,step=1"), Vec3{0.3, 7, 1}
	w.Round(unsafe.Pointer(&v))
	assert.Equal(t, Vec3{307.0 / (1 << schema.FineBits), 7, 1}, v)
}

func TestCloneSharesNoSliceOrMap(t *testing.T) {
	type hold struct {
		rows  [][]int
		names map[int][]int `net:"-"`
	}
	original, clone := hold{[][]int{{1}}, map[int][]int{1: {1}}}, hold{}
	newWire[hold](t, "").Clone(unsafe.Pointer(&clone), unsafe.Pointer(&original))
	original.rows[0][0], original.names[1][0] = 2, 2
	assert.Equal(t, hold{[][]int{{1}}, map[int][]int{1: {1}}}, clone)
}
