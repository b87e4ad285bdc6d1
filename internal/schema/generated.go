package schema

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"unsafe"
)

// generatedVersion rises when generated code must change with the library.
const generatedVersion = 1

// Generated holds typed code for one type. Each function equals the table's
// method of that name, but leaves entities and blobs to the table.
type Generated struct {
	// For is the type that it was written for, which one that embeds it is not.
	For         reflect.Type
	Fingerprint string
	// Pack and Write return false to leave a value that needs clamping to the table. Write has then written nothing.
	Pack  func(lanes []int64, value unsafe.Pointer, shift uint) bool
	Write func(w Writer, value unsafe.Pointer, shift uint) bool
	Read  func(r Reader, value unsafe.Pointer, shift uint)
	Diff  func(a, b []int64) Changes
	Apply func(value unsafe.Pointer, lanes []int64, shift uint, changed Changes)
	Blend func(dst, a, b unsafe.Pointer, fraction float64)
	// Compare returns a field's index, or -1.
	Compare func(a, b []int64, shift uint, owner bool) (int, float64)

	refs []int
}

// Fingerprint sums up all that generated code takes from the table.
func (t *Type) Fingerprint() string {
	sum := sha256.New()
	_, _ = fmt.Fprintln(sum, generatedVersion, t.Relation)
	for i := range t.Fields {
		f := &t.Fields[i]
		_, _ = fmt.Fprintln(sum, f.Name, f.Kind, f.Lane, f.Vector, f.Owner, f.Snap)
		if f.Kind != Blob && f.Kind != Ref {
			_, _ = fmt.Fprintln(sum, f.Size, f.Signed, f.Lo, f.Hi, f.Bits, f.Origin, f.Scale, f.NegativeScale, f.Min, f.Max, f.Angle, f.Enum, f.Tolerance, f.Real)
		}
		if f.Kind == Rotation {
			_, _ = fmt.Fprintln(sum, RotationParts(f.GoType))
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

// adoptGenerated takes up a type's generated code. It returns false if that was written for another table.
func (t *Type) adoptGenerated() bool {
	source, ok := reflect.TypeAssert[interface{ AetherCode() Generated }](reflect.New(t.GoType))
	if !ok {
		return true
	}
	g := source.AetherCode()
	if g.For != t.GoType {
		return true
	}
	if g.Fingerprint != t.Fingerprint() {
		return false
	}
	for i, f := range t.Stored() {
		if f.Kind == Ref {
			g.refs = append(g.refs, i)
		}
	}
	t.Generated = &g
	return true
}

// Writer is an Encoder as generated code sees it.
type Writer struct {
	e     *Encoder
	t     *Type
	value unsafe.Pointer
}

// Bits writes a number that fits in width bits.
func (w Writer) Bits(v uint64, width uint) { w.e.out.Write(v, width) }

// Unbounded writes a lane that has no width.
func (w Writer) Unbounded(lane int64) { WriteLane(&w.e.out, lane, 0, 0) }

// Rotation writes a rotation's lanes.
func (w Writer) Rotation(lanes *[4]int64, top int64, width uint) {
	w.Bits(uint64(lanes[0])|uint64(lanes[1]+top)<<2, width+2)
	w.Bits(uint64(lanes[2]+top)|uint64(lanes[3]+top)<<width, 2*width)
}

// Field has the table write an entity or a blob.
func (w Writer) Field(index int) {
	if w.e.err == nil {
		w.e.err = w.e.field(&w.t.Fields[index], w.value)
	}
}

// Reader is a Decoder as generated code sees it.
type Reader struct {
	d     *Decoder
	t     *Type
	value unsafe.Pointer
}

// Bits reads a number of width bits.
func (r Reader) Bits(width uint) uint64 { return r.d.in.Read(width) }

// Lane reads a lane, and fails if it is out of range.
func (r Reader) Lane(lo, hi int64, width uint) int64 {
	lane := ReadLane(&r.d.in, lo, width)
	r.Require(lane >= lo && lane <= hi)
	return lane
}

// Rotation reads a rotation's lanes, and fails if they are longer than a rotation.
func (r Reader) Rotation(lanes *[4]int64, top int64, width uint) {
	first, second, mask := r.Bits(width+2), r.Bits(2*width), uint64(1)<<width-1
	a, b, c := int64(first>>2)-top, int64(second&mask)-top, int64(second>>width)-top
	*lanes = [4]int64{int64(first & 3), a, b, c}
	r.Require(max(a, b, c) <= top && a*a+b*b+c*c <= 2*top*top)
}

// Field has the table read an entity or a blob.
func (r Reader) Field(index int) {
	if !r.Failed() {
		r.d.err = r.d.field(&r.t.Fields[index], r.value)
	}
}

// Require fails unless ok.
func (r Reader) Require(ok bool) {
	if !ok {
		r.d.in.Fail()
	}
}

// Failed reports whether anything read was malformed.
func (r Reader) Failed() bool { return r.d.err != nil || r.d.in.Failed() }
