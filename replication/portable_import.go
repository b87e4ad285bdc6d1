package replication

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// ErrMisfit is the error for portable values that are not as their types describe.
var ErrMisfit = errors.New("its values do not fit its types")

// Importer turns portable state into the lanes and payloads of a type that may have changed
// since. Fields are matched by name. One without a match of its own sort is zero.
type Importer struct {
	To *schema.Type

	from []StateField
	// zero is the zero value's lanes. All lanes here are fine ones, which can stand for coarse ones exactly.
	zero    []int64
	matches []match
}

type match struct {
	from       *StateField
	to         *schema.Field
	lane, blob int
	// same says that the lanes mean the same, once shifted.
	same    bool
	shift   uint
	element *Importer
}

// NewImporter matches the fields of a description with those of a type.
func NewImporter(from []StateField, to *schema.Type) *Importer {
	im := &Importer{To: to, from: from, zero: make([]int64, to.Lanes)}
	to.Pack(im.zero, to.New(), schema.FineBits, schema.NoEntities())
	byName := map[string]*schema.Field{}
	for i := range to.Fields {
		byName[to.Fields[i].OwnName()] = &to.Fields[i]
	}
	lane, blob := 0, 0
	for i := range from {
		f := &from[i]
		if target := byName[f.Name]; target != nil && converts(f, describeField(target, 0)) {
			im.matches = append(im.matches, newMatch(f, target, lane, blob))
			delete(byName, f.Name)
		}
		lane += f.Lanes()
		if f.HasBlob() {
			blob++
		}
	}
	return im
}

// converts reports whether a field's values can stand for another's. A map's can only if its keys do.
func converts(from *StateField, to StateField) bool {
	if from.Kind == FieldMap && to.Kind == FieldMap {
		return len(from.Element) > 0 && from.Element[0].Name == to.Element[0].Name && converts(&from.Element[0], to.Element[0])
	}
	return sortOf(from.Kind) == sortOf(to.Kind)
}

// sortOf gives the same answer for kinds that convert to each other.
func sortOf(kind FieldKind) FieldKind {
	switch {
	case kind <= FieldFixed:
		return FieldFixed
	case kind == FieldString:
		return FieldBytes
	}
	return kind
}

func newMatch(from *StateField, to *schema.Field, lane, blob int) match {
	m := match{from: from, to: to, lane: lane, blob: blob}
	if to.Element != nil {
		m.element = NewImporter(from.Element, to.Element)
	} else if m.same = reflect.DeepEqual(*from, describeField(to, schema.FineBits)); !m.same {
		m.same, m.shift = reflect.DeepEqual(*from, describeField(to, 0)), schema.FineBits
	}
	return m
}

// Lanes writes the type's fine lanes, from values that Cut has measured.
func (im *Importer) Lanes(dst []int64, from StateValues) {
	copy(dst, im.zero)
	for i := range im.matches {
		m := &im.matches[i]
		m.convert(dst[m.to.Lane:], from.Lanes[m.lane:])
	}
}

func (m *match) convert(dst, src []int64) {
	to := m.to
	lo, hi, _ := to.Bounds(schema.FineBits - m.shift)
	switch kind := m.from.Kind; {
	case to.Kind == schema.Blob:
	case to.Kind == schema.Ref:
		dst[0] = src[0]
	case to.Kind == schema.Fixed && m.same:
		dst[0] = min(max(src[0], lo), hi) << m.shift
	case to.Kind == schema.Rotation && m.same:
		dst[0] = src[0] & 3
		for i := 1; i < 4; i++ {
			dst[i] = min(max(src[i], lo), hi) << m.shift
		}
	case to.Kind == schema.Rotation:
		var q [4]float64
		q[(to.Real+1)&3], q[(to.Real+2)&3], q[(to.Real+3)&3], q[to.Real] = m.from.Rotation(src)
		schema.PackRotation((*[4]int64)(dst), &q, to.Hi<<schema.FineBits, to.Real)
	case to.Kind == schema.Fixed || to.Kind == schema.Exact:
		to.PackFloat(&dst[0], m.from.Float(src[0]), schema.FineBits)
	case m.same || kind <= FieldUint && src[0] >= 0:
		dst[0] = min(max(src[0], lo), hi)
	default:
		if v := math.Round(m.from.Float(src[0])); v >= float64(hi) {
			dst[0] = hi
		} else if !math.IsNaN(v) {
			dst[0] = int64(max(v, float64(lo)))
			if !to.Signed {
				dst[0] = max(dst[0], 0)
			}
		}
	}
}

// Payloads gives each matched blob's value to take, as the wire holds it.
func (im *Importer) Payloads(from StateValues, take func(*schema.Field, schema.Payload)) error {
	for i := 0; im.To.HasBlobs && i < len(im.matches); i++ {
		m := &im.matches[i]
		if m.to.Kind != schema.Blob {
			continue
		}
		holder, room := im.To.New(), 2*schema.MaxDecoded
		if err := m.build(holder, from, &room); err != nil {
			return fmt.Errorf("%s: %w", im.To.Path(m.to), err)
		}
		payload := schema.Payload{Data: from.Blobs[m.blob].Bytes}
		if m.element != nil {
			var err error
			if payload, err = (&schema.Encoder{Env: &standIns}).Blob(m.to, holder); err != nil {
				return fmt.Errorf("%s: %w", im.To.Path(m.to), err)
			}
		}
		take(m.to, payload)
	}
	return nil
}

// standIns passes network IDs through a value's entity fields, which are of the same size, and never reach a world.
var standIns = schema.Env{
	ID:     func(e ecs.Entity) netid.ID { return *(*netid.ID)(unsafe.Pointer(&e)) },
	Entity: func(id netid.ID) ecs.Entity { return *(*ecs.Entity)(unsafe.Pointer(&id)) },
	Fault:  func(*schema.Field) {},
}

// build writes a blob field of a value, within room bytes of memory.
func (m *match) build(value unsafe.Pointer, from StateValues, room *int) error {
	blob := from.Blobs[m.blob]
	if m.element == nil {
		decoded, err := new(schema.Decoder).Blob(m.to, schema.Payload{Data: blob.Bytes})
		if err == nil {
			m.to.Assign(value, decoded)
		}
		return err
	}
	length, t := from.Lanes[m.lane], m.to.Element
	if length < 0 || length > schema.MaxElements {
		return ErrMisfit
	}
	*room -= int(length) * max(1, int(t.Size))
	if *room < 0 {
		return fmt.Errorf("it takes more than %d bytes of memory", 2*schema.MaxDecoded)
	}
	slice, lanes, rest := reflect.MakeSlice(reflect.SliceOf(t.GoType), int(length), int(length)), make([]int64, t.Lanes), blob.Elements
	for n := range uintptr(length) {
		own, after, ok := rest.Cut(m.element.from)
		rest = after
		if !ok {
			return ErrMisfit
		}
		element := unsafe.Add(slice.UnsafePointer(), n*t.Size)
		m.element.Lanes(lanes, own)
		t.Unpack(element, lanes, schema.FineBits, &standIns)
		for i := range m.element.matches {
			if inner := &m.element.matches[i]; inner.to.Kind == schema.Blob {
				if err := inner.build(element, own, room); err != nil {
					return err
				}
			}
		}
	}
	if !m.to.Keyed {
		m.to.Value(value).Set(slice)
		return nil
	}
	entries := reflect.MakeMapWithSize(m.to.GoType, int(length))
	for n := range int(length) {
		entries.SetMapIndex(slice.Index(n).Field(0), slice.Index(n).Field(1))
	}
	if m.to.Value(value).Set(entries); entries.Len() < int(length) {
		return errors.New("two of its keys are the same in the type that they have now")
	}
	return nil
}
