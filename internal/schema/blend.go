package schema

import (
	"math"
	"unsafe"
)

func (f *Field) isFloat() bool { return f.Kind == Fixed || f.Kind == Exact }

// span returns to - from, the short way round for an angle.
func (f *Field) span(from, to float64) float64 {
	if f.Angle {
		return math.Remainder(to-from, 2*math.Pi)
	}
	return to - from
}

// Blends reports whether any field of the type is interpolated.
func (t *Type) Blends() bool {
	for i := range t.Fields {
		if f := &t.Fields[i]; !f.Snap && (f.isFloat() || f.Kind == Rotation) {
			return true
		}
	}
	return false
}

// Blend writes into dst each interpolated field, a fraction of the way from a
// to b. A fraction above 1 extrapolates. dst may be a or b.
func (t *Type) Blend(dst, a, b unsafe.Pointer, fraction float64) {
	if t.Generated != nil {
		t.Generated.Blend(dst, a, b, fraction)
		return
	}
	for i := range t.Fields {
		switch f := &t.Fields[i]; {
		case f.Snap:
		case f.isFloat():
			from := f.loadFloat(a, 0)
			v := from + float64(f.span(from, f.loadFloat(b, 0))*fraction)
			if fraction > 1 && f.Bits > 0 && f.Kind == Fixed && !f.Angle {
				v = min(max(v, f.Min), f.Max)
			}
			f.storeFloat(dst, 0, v)
		case f.Kind == Rotation:
			f.storeRotation(dst, Slerp(f.loadRotation(a), f.loadRotation(b), fraction, f.Real))
		}
	}
}

// AddDifference adds a - b to offset, which has one number per lane.
func (t *Type) AddDifference(offset []float64, a, b unsafe.Pointer) {
	for i := range t.Fields {
		switch f := &t.Fields[i]; {
		case f.Snap:
		case f.isFloat():
			if d := f.span(f.loadFloat(b, 0), f.loadFloat(a, 0)); math.Abs(d) <= math.MaxFloat64 {
				offset[f.Lane] += d
			}
		case f.Kind == Rotation:
			from, to := f.facing(a), f.facing(b)
			turn := (*[4]float64)(offset[f.Lane:])
			*turn = multiply(multiply(orIdentity(*turn), from), [4]float64{-to[0], -to[1], -to[2], to[3]})
			if turn[3] < 0 {
				*turn = combine(*turn, -1, *turn, 0)
			}
			turn[3] = 0
			if math.IsNaN(dot(*turn, *turn)) {
				*turn = [4]float64{}
			}
		}
	}
}

// AddOffset moves a value by what AddDifference gathered.
func (t *Type) AddOffset(value unsafe.Pointer, offset []float64) {
	for i := range t.Fields {
		switch f := &t.Fields[i]; {
		case f.isFloat():
			f.storeFloat(value, 0, f.loadFloat(value, 0)+offset[f.Lane])
		case f.Kind == Rotation && [4]float64(offset[f.Lane:]) != [4]float64{}:
			q := multiply(orIdentity([4]float64(offset[f.Lane:])), f.facing(value))
			for k, v := range q {
				f.storeFloat(value, uintptr(k+f.Real+1)&3, v)
			}
		}
	}
}

// facing returns a rotation with its W last. A rotation's offset is the first
// three of those, so that scaling it towards zero undoes it.
func (f *Field) facing(value unsafe.Pointer) [4]float64 {
	q := unit(f.loadRotation(value), f.Real)
	return [4]float64{q[(f.Real+1)&3], q[(f.Real+2)&3], q[(f.Real+3)&3], q[f.Real]}
}

func orIdentity(v [4]float64) [4]float64 {
	v[3] = math.Sqrt(max(0, 1-dot(v, v)))
	return v
}

func multiply(a, b [4]float64) [4]float64 {
	return [4]float64{
		a[3]*b[0] + a[0]*b[3] + a[1]*b[2] - a[2]*b[1],
		a[3]*b[1] - a[0]*b[2] + a[1]*b[3] + a[2]*b[0],
		a[3]*b[2] + a[0]*b[1] - a[1]*b[0] + a[2]*b[3],
		a[3]*b[3] - a[0]*b[0] - a[1]*b[1] - a[2]*b[2],
	}
}
