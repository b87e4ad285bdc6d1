package schema

import (
	"slices"
	"unsafe"
)

// Changes has a bit for each field. The fields past the last bit share it.
type Changes = uint64

// Everything marks every field.
const Everything = ^Changes(0)

// ChangeOf returns the bit of the field at an index.
func ChangeOf(field int) Changes { return 1 << min(field, 63) }

// Diff returns the fields whose lanes differ.
func (t *Type) Diff(a, b []int64) (changed Changes) {
	if t.Generated != nil {
		return t.Generated.Diff(a, b)
	}
	for i := range t.Fields {
		if f := &t.Fields[i]; !slices.Equal(a[f.Lane:f.Lane+f.Lanes()], b[f.Lane:f.Lane+f.Lanes()]) {
			changed |= ChangeOf(i)
		}
	}
	return changed
}

// Apply is Unpack for the fields that have changed.
func (t *Type) Apply(value unsafe.Pointer, lanes []int64, shift uint, changed Changes, env *Env) {
	if g := t.Generated; g != nil {
		g.Apply(value, lanes, shift, changed)
		for _, i := range g.refs {
			if changed&ChangeOf(i) != 0 {
				t.Fields[i].unpack(value, lanes[t.Fields[i].Lane:], shift, env)
			}
		}
		return
	}
	fields, finer := t.Stored(), float64(int64(1)<<shift)
	for i := range fields {
		switch f := &fields[i]; {
		case changed&ChangeOf(i) == 0:
		case f.Kind == Fixed && f.Bits == 0 && lanes[f.Lane] > f.Lo && lanes[f.Lane] < f.Hi:
			// The common case, kept free of calls.
			f.storeFloat(value, 0, float64(lanes[f.Lane])/(f.Scale*finer))
		default:
			f.unpack(value, lanes[f.Lane:], shift, env)
		}
	}
}
