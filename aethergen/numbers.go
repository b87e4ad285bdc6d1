package aethergen

import (
	"math"

	"github.com/aethernet-go/aether/internal/schema"
)

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// SetInteger stores a lane in a field of any integer type.
func SetInteger[I integer](field *I, lane int64) { *field = I(lane) }

// SetFloat stores a number in a field of any float type.
func SetFloat[F ~float32 | ~float64](field *F, v float64) { *field = F(v) }

// Pick returns yes or no.
func Pick[N int64 | float64](condition bool, yes, no N) N {
	if condition {
		return yes
	}
	return no
}

// Within reports whether v is a number no larger than limit either way.
func Within(v, limit float64) bool { return math.Abs(v) <= limit }

// Round returns the nearest lane.
func Round(steps float64) int64 { return int64(math.RoundToEven(steps)) }

// Ends returns v within a range, and the range's own ends for the outermost lanes.
func Ends(v, least, most float64, lane, lo, hi int64) float64 {
	if lane <= lo || v < least {
		return least
	}
	if lane >= hi || v > most {
		return most
	}
	return v
}

// Wrap returns a difference of angles the short way round.
func Wrap(radians float64) float64 { return math.Remainder(radians, 2*math.Pi) }

// PackFloat32 returns the lane of an exact float.
func PackFloat32(v float32) int64 { return schema.PackFloat32(v) }

// PackFloat64 returns the lane of an exact float.
func PackFloat64(v float64) int64 { return schema.PackFloat64(v) }

// UnpackFloat32 undoes PackFloat32.
func UnpackFloat32(lane int64) float64 { return float64(schema.UnpackFloat32(lane)) }

// UnpackFloat64 undoes PackFloat64.
func UnpackFloat64(lane int64) float64 { return schema.UnpackFloat64(lane) }

// PackRotation writes a rotation's lanes, or returns false and leaves them.
func PackRotation(lanes *[4]int64, q *[4]float64, top int64, real int) bool {
	return schema.PackRotation(lanes, q, top, real)
}

// UnpackRotation undoes PackRotation.
func UnpackRotation(lanes *[4]int64, top int64) [4]float64 { return schema.UnpackRotation(lanes, top) }

// Slerp turns a towards b.
func Slerp(a, b [4]float64, fraction float64, real int) [4]float64 {
	return schema.Slerp(a, b, fraction, real)
}

// Turn returns the angle between two packed rotations.
func Turn(a, b *[4]int64, top int64) float64 { return schema.Turn(a, b, top) }

// Miss finds the field that is furthest past its tolerance.
type Miss struct {
	squared, largest, tolerance, size float64
	culprit, worst                    int // an index plus one
}

// Add counts a field's error, of either sign, towards the present vector's.
func (m *Miss) Add(field int, distance, tolerance float64) {
	distance = math.Abs(distance)
	if m.squared += float64(distance * distance); distance > m.largest {
		m.culprit, m.largest, m.tolerance = field+1, distance, tolerance
	}
}

// EndVector weighs the errors added since its last call as one distance.
func (m *Miss) EndVector() {
	if m.culprit != 0 {
		if d := max(m.largest, math.Sqrt(m.squared)); d > m.tolerance && d > m.size {
			m.worst, m.size = m.culprit, d
		}
	}
	m.squared, m.largest, m.culprit = 0, 0, 0
}

// Worst returns the field's index, or -1, and its error.
func (m *Miss) Worst() (int, float64) { return m.worst - 1, m.size }

// Apart returns the distance between two integer lanes that differ.
func Apart(a, b int64) float64 { return max(1, math.Abs(float64(a)-float64(b))) }
