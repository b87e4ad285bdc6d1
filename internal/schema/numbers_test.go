package schema_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/schema"
)

func TestFieldsTakeTheirStatedBits(t *testing.T) {
	assert.Equal(t, 1, bitsOf(t, "", true))
	assert.Equal(t, 3, bitsOf(t, "enum=8", 7))
	assert.Equal(t, 4, bitsOf(t, "enum=9", 8))
	assert.Equal(t, 7, bitsOf(t, "min=0,max=100", 100))
	assert.Equal(t, 5, bitsOf(t, "bits=5", -16))
	assert.Equal(t, 8, bitsOf(t, "", uint8(1)))
	assert.Equal(t, 2, bitsOf(t, "", 0))
	assert.Equal(t, 32, bitsOf(t, "", float32(1)))
	assert.Equal(t, 64, bitsOf(t, "", 1.0))
	assert.Equal(t, 33, bitsOf(t, "min=-100,max=100,bits=11", Vec3{1, -100, 100}))
	assert.Equal(t, 33, bitsOf(t, "min=-100,max=100,step=0.1", Vec3{1, -100, 100}))
	assert.Equal(t, 32, bitsOf(t, "", Quat{W: 1}))
	assert.Equal(t, 29, bitsOf(t, "bits=9", Quat{W: 1}))
}

func arriveExactly[F comparable](t *testing.T, tag string, values ...F) {
	t.Helper()
	w := newWire[F](t, tag)
	for _, w.shift = range []uint{0, schema.FineBits} {
		for _, v := range values {
			assert.Equal(t, v, w.quantize(v), "%T %s", v, tag)
			assert.Equal(t, v, w.send(v), "%T %s", v, tag)
		}
	}
	assert.Zero(t, w.faults, tag)
}

func TestIntegersAndExactFloatsArriveExactly(t *testing.T) {
	arriveExactly(t, "", false, true)
	arriveExactly[int8](t, "", math.MinInt8, -1, math.MaxInt8)
	arriveExactly[int16](t, "", math.MinInt16, math.MaxInt16)
	arriveExactly[int32](t, "", math.MinInt32, math.MaxInt32)
	arriveExactly[int64](t, "", math.MinInt64, 0, 63, 64, math.MaxInt64)
	arriveExactly[uint16](t, "", 0, math.MaxUint16)
	arriveExactly[uint32](t, "", 0, math.MaxUint32)
	arriveExactly[uint64](t, "", 0, 1<<63, math.MaxUint64)
	arriveExactly[uint64](t, "bits=64", 0, math.MaxUint64)
	arriveExactly[uint64](t, "bits=63", 0, math.MaxInt64)
	arriveExactly(t, "min=-7,max=-3", -7, -3)
	arriveExactly(t, "enum=1", 0)
	arriveExactly[float32](t, "", 0, -0.1, math.MaxFloat32, math.SmallestNonzeroFloat32)
	arriveExactly(t, "exact", 0, math.Pi, -math.MaxFloat64, math.SmallestNonzeroFloat64)
	assert.True(t, math.Signbit(newWire[float64](t, "").send(math.Copysign(0, -1))))
}

func TestZeroIdentityAndRangeEndsAreExact(t *testing.T) {
	arriveExactly(t, "step=0.001", 0.0, 1, -12.345)
	arriveExactly(t, "min=-1,max=1,bits=2", -1.0, 0, 1)
	arriveExactly(t, "min=-0.001,max=700,bits=8", -0.001, 0, 700)
	arriveExactly(t, "min=-0.25,max=7.3,step=0.2", -0.25, 0, 7.3)
	arriveExactly(t, "min=-9.1,max=0,bits=5", -9.1, 0)
	arriveExactly[float32](t, "min=0.1,max=0.7,bits=6", 0.1, 0.7)
	arriveExactly[float32](t, "min=-0.3,max=0.1,step=0.07", -0.3, 0, 0.1)
	for _, tag := range []string{"", "bits=4", "bits=16"} {
		arriveExactly(t, tag, Quat{W: 1}, Quat{Y: 1})
		assert.Equal(t, Quat{W: 1}, newWire[Quat](t, tag).send(Quat{}), "the zero value is no rotation")
	}
}

func TestPositionKeepsAMillimetreAtAMillionKilometres(t *testing.T) {
	w, random := newWire[float64](t, "step=0.001"), rand.New(rand.NewPCG(1, 3))
	for range 5000 {
		v := math.Copysign(1e9, random.NormFloat64()) + random.Float64()
		// A float64 is itself good to 1.2e-7 there.
		require.InDelta(t, v, w.send(v), 0.0005+2e-7)
		require.Equal(t, w.pack(w.quantize(v))[0]+1, w.pack(w.quantize(v) + 0.001)[0])
	}
}

func quantizesOnce[F float32 | float64](t *testing.T, tag string, lo, hi, step float64) {
	w, random := newWire[F](t, tag), rand.New(rand.NewPCG(1, 4))
	for _, w.shift = range []uint{0, schema.FineBits} {
		for range 3000 {
			v := F(lo + (hi-lo)*random.Float64())
			once := w.quantize(v)
			require.Equal(t, once, w.quantize(once), "%s: %v", tag, v)
			require.Equal(t, w.pack(v), w.pack(once), "%s: %v", tag, v)
			require.InDelta(t, v, once, step/float64(int(2)<<w.shift)+math.Abs(float64(v))*math.Pow(2, -6*float64(unsafe.Sizeof(v))+1), tag)
		}
	}
}

func TestQuantizingErrsByHalfAStepAndTwiceChangesNothing(t *testing.T) {
	for _, c := range []struct {
		tag          string
		lo, hi, step float64
	}{
		{"step=0.001", -40, 40, 0.001},
		{"step=0.001", -4e4, 4e4, 0.001},
		{"step=3", -1e6, 1e6, 3},
		{"min=-100,max=100,bits=11", -100, 100, 200.0 / 2046},
		{"min=-3,max=100,bits=32", -3, 100, 103.0 / (1<<32 - 3)},
		{"min=5,max=6,bits=3", 5, 6, 1.0 / 7},
		{"min=-0.25,max=7.3,step=0.2", -0.25, 7.3, 0.2},
		{"min=0.19,max=0.41,step=0.2", 0.19, 0.41, 0.2},
	} {
		t.Run(c.tag, func(t *testing.T) {
			quantizesOnce[float64](t, c.tag, c.lo, c.hi, c.step)
			quantizesOnce[float32](t, c.tag, c.lo, c.hi, c.step)
		})
	}
}

func TestValueOutOfRangeIsClampedAndCounted(t *testing.T) {
	speed := newWire[float64](t, "min=-5,max=5,bits=8")
	assert.Equal(t, []float64{5, -5}, []float64{speed.send(6), speed.quantize(math.Inf(-1))})
	health := newWire[uint64](t, "min=1,max=100")
	assert.Equal(t, []uint64{100, 1}, []uint64{health.send(math.MaxUint64), health.quantize(0)})
	exact, far := newWire[float32](t, ""), newWire[float64](t, "step=1")
	assert.Equal(t, float32(math.MaxFloat32), exact.send(float32(math.Inf(1))))
	assert.Equal(t, float64(1<<50), far.send(1e300))
	assert.Equal(t, []int{2, 2, 1, 1}, []int{speed.faults, health.faults, exact.faults, far.faults})
}

func TestNaNHoldsTheLastValue(t *testing.T) {
	for tag, rest := range map[string]float64{"": 0, "step=0.5": 0, "min=-9,max=-2,step=0.5": -2, "min=2,max=9,step=0.5": 2} {
		w, nan := newWire[float64](t, tag), math.NaN()
		lanes := w.pack(math.Copysign(3, rest))
		w.Pack(lanes, unsafe.Pointer(&nan), 0, w.env)
		assert.Equal(t, w.pack(math.Copysign(3, rest)), lanes, tag)
		assert.Equal(t, rest, w.send(nan), "a message has no last value")
		assert.Equal(t, 2, w.faults)
	}
}

func TestAngleWrapsInsteadOfClamping(t *testing.T) {
	w := newWire[float64](t, "angle,min=-3.1416,max=3.1416,bits=12")
	assert.InDelta(t, 1, w.send(1+4*math.Pi), 0.001)
	assert.Zero(t, w.faults)
}

func degreesApart(a, b Quat) float64 {
	return 2 * math.Acos(min(1, math.Abs(a.X*b.X+a.Y*b.Y+a.Z*b.Z+a.W*b.W))) * 180 / math.Pi
}

func TestRotationKeepsItsStatedAngleAndQuantizesOnce(t *testing.T) {
	for tag, limit := range map[string]float64{"": 0.35, "bits=9": 0.7, "bits=16": 0.006} {
		w, random, worst := newWire[Quat](t, tag), rand.New(rand.NewPCG(1, 5)), 0.0
		for i := range 30000 {
			// The error is largest where the components are equal, and so is the risk of dropping another one next time.
			part := func() float64 {
				return []float64{random.NormFloat64(), math.Copysign(1, random.NormFloat64()) + 0.004*random.NormFloat64()}[i%2]
			}
			q := Quat{part(), part(), part(), part()}
			length := math.Sqrt(q.X*q.X + q.Y*q.Y + q.Z*q.Z + q.W*q.W)
			q = Quat{q.X / length, q.Y / length, q.Z / length, q.W / length}
			once := w.quantize(q)
			if worst = max(worst, degreesApart(q, once)); once != w.quantize(once) || i%50 == 0 && once != w.send(q) {
				t.Fatalf("%s: %v changes when it is quantized again, or sent", tag, q)
			}
		}
		t.Logf("%q: %.4f degrees", tag, worst)
		assert.LessOrEqual(t, worst, limit, tag)
		assert.Zero(t, w.faults)
	}
}

func TestRotationIsFoundInAnyLayout(t *testing.T) {
	type scalar struct{ W float32 }
	type Quaternion struct {
		W float32
		V [3]float32
	}
	type embedding struct {
		X, Y, Z float32
		scalar
	}
	assert.Equal(t, Quaternion{W: 1}, newWire[Quaternion](t, "").send(Quaternion{}))
	assert.Equal(t, embedding{scalar: scalar{1}}, newWire[embedding](t, "quat").send(embedding{}))
	assert.Equal(t, [4]float32{3: 1}, newWire[[4]float32](t, "quat").send([4]float32{3: -2}))
}
