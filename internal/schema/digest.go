package schema

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/netid"
)

// Digester sums up a collection's memory, many times faster than it can be encoded. Two
// different values have the same digest by a chance of 2^-64, and equal ones need not have it.
type Digester struct {
	// ID, if set, makes the digest follow the network IDs of the entities inside.
	ID     func(ecs.Entity) netid.ID
	seed   maphash.Seed
	walker Walker
	custom []byte
}

// Digest returns that of a field of a value. It is zero for what is no collection, and for one over its limit.
func (d *Digester) Digest(f *Field, value unsafe.Pointer) uint64 {
	if f.Element == nil || f.Len(value) > f.MaxLen {
		return 0
	}
	return max(d.collection(f, value), 1)
}

// Value returns the digest of a whole value.
func (d *Digester) Value(t *Type, value unsafe.Pointer) uint64 {
	return max(d.behind(d.bytes(value, t.Size), t, value), 1)
}

func (d *Digester) collection(f *Field, value unsafe.Pointer) uint64 {
	t, length := f.Element, f.Len(value)
	deep, sum := t.HasBlobs || t.HasRefs && d.ID != nil, uint64(length)
	if f.Keyed {
		d.walker.Each(f, value, func(entry unsafe.Pointer) bool {
			own := d.bytes(entry, t.Size)
			if deep {
				own = d.behind(own, t, entry)
			}
			sum += own
			return false
		})
		return sum
	}
	first := (*sliceHeader)(f.In(value)).data
	sum += d.bytes(first, uintptr(length)*t.Size)
	for i := 0; deep && i < length; i++ {
		sum = d.behind(sum, t, unsafe.Add(first, uintptr(i)*t.Size))
	}
	return sum
}

func (d *Digester) bytes(at unsafe.Pointer, size uintptr) uint64 {
	if d.seed == (maphash.Seed{}) {
		d.seed = maphash.MakeSeed()
	}
	return maphash.Bytes(d.seed, unsafe.Slice((*byte)(at), size))
}

// behind adds what an element's own bytes do not show.
func (d *Digester) behind(sum uint64, t *Type, element unsafe.Pointer) uint64 {
	for i := range t.Fields {
		switch f := &t.Fields[i]; {
		case f.Kind == Ref && d.ID != nil:
			sum = mix(sum, uint64(d.ID(*(*ecs.Entity)(f.In(element)))))
		case f.Element != nil:
			sum = mix(sum, d.collection(f, element))
		case f.Kind == Blob:
			sum = mix(sum, maphash.Bytes(d.seed, f.bytes(&d.custom, element)))
		}
	}
	return sum
}

// mix loses nothing of either number, given the other.
func mix(sum, v uint64) uint64 {
	return bits.RotateLeft64((sum^v)*0x9e3779b97f4a7c15, 29) * 0xbf58476d1ce4e5b9
}

// Covered reports whether a digest sees all that Clone copies of a value: whether each string and collection in it is sent.
func (t *Type) Covered() bool {
	sent := 0
	for i := range t.Fields {
		if f := &t.Fields[i]; f.covered() {
			sent++
		}
	}
	return sent == countPointers(t.GoType)
}

func (f *Field) covered() bool {
	return f.Kind == Blob && f.Codec == nil && (f.Element == nil || f.Element.Covered())
}

func countPointers(t reflect.Type) (n int) {
	switch {
	case t.Kind() == reflect.Struct:
		for member := range t.Fields() {
			n += countPointers(member.Type)
		}
	case t.Kind() == reflect.Array:
		n = t.Len() * countPointers(t.Elem())
	case hasPointers(t):
		n = 1
	}
	return n
}

// Series makes clones of a value, tick after tick, that share the collections which have not changed. Nothing may write to those clones.
type Series struct {
	t *Type
	*sharing
}

type sharing struct {
	digester Digester
	fields   []*Field
	digests  []uint64
	// last holds the collections of the last clone, and bare is scratch.
	last, bare unsafe.Pointer
}

// NewSeries returns a series of a type's values.
func NewSeries(t *Type) Series {
	var fields []*Field
	for i := range t.Fields {
		if f := &t.Fields[i]; f.covered() && f.GoType.Kind() != reflect.String {
			fields = append(fields, f)
		}
	}
	if fields == nil {
		return Series{t: t}
	}
	return Series{t, &sharing{fields: fields, digests: make([]uint64, len(fields)), last: t.New(), bare: t.New()}}
}

// Clone is Type.Clone.
func (s *Series) Clone(dst, src unsafe.Pointer) {
	if s.sharing == nil {
		s.t.Clone(dst, src)
		return
	}
	s.t.Copy(s.bare, src)
	for i, f := range s.fields {
		now := s.digester.Digest(f, src)
		same := now != 0 && now == s.digests[i] || f.Element == nil && bytes.Equal(f.bytes(nil, src), f.bytes(nil, s.last))
		if !same || f.Value(src).IsNil() != f.Value(s.last).IsNil() {
			f.Assign(s.last, f.In(src))
			unshare(f.Value(s.last))
		}
		s.digests[i] = now
		f.Clear(s.bare)
	}
	s.t.Clone(dst, s.bare)
	for _, f := range s.fields {
		f.Assign(dst, f.In(s.last))
	}
}
