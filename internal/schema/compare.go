package schema

import (
	"math"
	"reflect"
	"slices"
	"unsafe"
)

// Compare returns the field that is furthest past its tolerance, and its error:
// a distance, radians for a rotation, or 1 for what has no measure. It returns
// nil if the lanes agree. Blobs are left to the caller, and so are the fields
// that only an owner has unless owner is set.
func (t *Type) Compare(a, b []int64, shift uint, owner bool) (worst *Field, size float64) {
	if g := t.Generated; g != nil {
		if g.Diff(a, b) == 0 {
			return nil, 0
		}
		if i, size := g.Compare(a, b, shift, owner); i >= 0 {
			return &t.Fields[i], size
		}
		return nil, 0
	}
	if slices.Equal(a[:t.Lanes], b[:t.Lanes]) {
		return nil, 0
	}
	for start := 0; start < len(t.Fields); {
		var squared, largest float64
		var culprit *Field
		end := start
		for ; end < len(t.Fields) && t.Fields[end].Vector == t.Fields[start].Vector; end++ {
			f := &t.Fields[end]
			if f.Kind == Blob || f.Owner && !owner {
				continue
			}
			d := f.distance(a[f.Lane:], b[f.Lane:], shift)
			if d > 0 && !f.TakesTolerance() {
				return f, d
			}
			if squared += float64(d * d); d > largest {
				culprit, largest = f, d
			}
		}
		if d := max(largest, math.Sqrt(squared)); culprit != nil && d > culprit.Tolerance && d > size {
			worst, size = culprit, d
		}
		start = end
	}
	return worst, size
}

// TakesTolerance reports whether the field's error has a measure.
func (f *Field) TakesTolerance() bool { return f.Kind != Bool && f.Kind != Ref && !f.Enum }

func (f *Field) distance(a, b []int64, shift uint) float64 {
	switch {
	case slices.Equal(a[:f.Lanes()], b[:f.Lanes()]):
		return 0
	case f.Kind == Rotation:
		return Turn((*[4]int64)(a), (*[4]int64)(b), f.Hi<<shift)
	case !f.TakesTolerance():
		return 1
	case f.Kind == Integer:
		return max(1, math.Abs(float64(a[0])-float64(b[0])))
	}
	return math.Abs(f.span(f.Float(a[0], shift), f.Float(b[0], shift)))
}

// Value returns the field of a value, for printing.
func (f *Field) Value(value unsafe.Pointer) reflect.Value {
	return reflect.NewAt(f.GoType, f.In(value)).Elem()
}
