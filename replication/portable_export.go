package replication

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
)

// Describe returns a type's portable description, for lanes that are finer by shift bits.
func Describe(t *schema.Type, resource bool, shift uint) *StateType {
	return &StateType{Name: t.Name, Resource: resource, Fields: describeFields(t, shift)}
}

func describeFields(t *schema.Type, shift uint) []StateField {
	fields := make([]StateField, len(t.Fields))
	for i := range fields {
		fields[i] = describeField(&t.Fields[i], shift)
	}
	return fields
}

func describeField(f *schema.Field, shift uint) StateField {
	d := StateField{Name: f.OwnName()}
	switch finer := float64(int64(1) << shift); {
	case f.Kind == schema.Bool:
		d.Kind = FieldBool
	case f.Kind == schema.Integer && f.Signed:
		d.Kind = FieldInt
	case f.Kind == schema.Integer:
		d.Kind = FieldUint
	case f.Kind == schema.Exact && f.Size == 4:
		d.Kind = FieldFloat32
	case f.Kind == schema.Exact:
		d.Kind = FieldFloat64
	case f.Kind == schema.Fixed:
		d.Kind, d.Lo, d.Hi, d.Min, d.Max = FieldFixed, f.Lo<<shift, f.Hi<<shift, f.Min, f.Max
		d.Origin, d.Scale, d.NegativeScale = f.Origin, f.Scale*finer, f.NegativeScale*finer
	case f.Kind == schema.Rotation:
		d.Kind, d.Hi, d.W = FieldRotation, f.Hi<<shift, f.Real
	case f.Kind == schema.Ref:
		d.Kind = FieldEntity
	case f.Keyed:
		d.Kind, d.Element = FieldMap, describeFields(f.Element, 0)
	case f.Element != nil:
		d.Kind, d.Element = FieldSlice, describeFields(f.Element, 0)
	case f.Codec == nil && f.GoType.Kind() == reflect.String:
		d.Kind = FieldString
	default:
		d.Kind = FieldBytes
	}
	return d
}

// Exporter turns values into portable state.
type Exporter struct {
	encoder  schema.Encoder
	walker   schema.Walker
	digester schema.Digester
	scratch  StateBlob
}

// NewExporter returns an exporter that names entities as env does.
func NewExporter(env *schema.Env) *Exporter {
	return &Exporter{encoder: schema.Encoder{Env: env}, digester: schema.Digester{ID: env.ID}}
}

// Update brings the values of one type, which lie first in held, up to date, and
// returns those after them. What could not be sent stays as it is held.
// digests, if set, has a place for each held blob, and spares reading again a collection that has not changed.
func (x *Exporter) Update(held StateValues, digests []uint64, t *schema.Type, value unsafe.Pointer, shift uint) (rest StateValues, blobChanged bool) {
	t.Pack(held.Lanes[:t.Lanes], value, shift, x.encoder.Env)
	for i := 0; t.HasBlobs && i < len(t.Fields); i++ {
		f := &t.Fields[i]
		if f.Kind != schema.Blob {
			continue
		}
		same := false
		if len(digests) > 0 {
			digest := x.digester.Digest(f, value)
			same, digests[0], digests = digest != 0 && digest == digests[0], digest, digests[1:]
		}
		if !same && x.fits(f, value) {
			held.Lanes[f.Lane] = x.blob(&x.scratch, f, value)
			if !x.scratch.Equal(held.Blobs[0]) {
				held.Blobs[0], blobChanged = x.scratch.clone(), true
			}
		}
		held.Blobs = held.Blobs[1:]
	}
	held.Lanes = held.Lanes[t.Lanes:]
	return held, blobChanged
}

// fits reports whether a field is within its limits.
func (x *Exporter) fits(f *schema.Field, value unsafe.Pointer) bool {
	_, err := x.encoder.Blob(f, value)
	if err != nil {
		x.encoder.Env.Fault(f)
	}
	return err == nil
}

// blob fills dst, whose memory it reuses, and returns its length.
func (x *Exporter) blob(dst *StateBlob, f *schema.Field, value unsafe.Pointer) int64 {
	elements := &dst.Elements
	dst.Bytes, elements.Lanes, elements.Blobs = dst.Bytes[:0], elements.Lanes[:0], elements.Blobs[:0]
	if f.Element == nil {
		payload, _ := x.encoder.Blob(f, value) // it fits
		dst.Bytes = append(dst.Bytes, payload.Data...)
		return int64(len(dst.Bytes))
	}
	t, list := f.Element, x.walker.InOrder(f, value)
	elements.Lanes = buffer.Resize(elements.Lanes, list.Len*t.Lanes)
	for n := range list.Len {
		element, lanes := list.At(n), elements.Lanes[n*t.Lanes:][:t.Lanes]
		t.Rest(lanes, 0)
		t.Pack(lanes, element, 0, x.encoder.Env)
		for i := 0; t.HasBlobs && i < len(t.Fields); i++ {
			if inner := &t.Fields[i]; inner.Kind == schema.Blob {
				elements.Blobs = append(elements.Blobs, StateBlob{})
				lanes[inner.Lane] = x.blob(&elements.Blobs[len(elements.Blobs)-1], inner, element)
			}
		}
	}
	return int64(list.Len)
}

// clone can share the inner blobs, which are made afresh each time.
func (b StateBlob) clone() StateBlob {
	return StateBlob{slices.Clone(b.Bytes), StateValues{slices.Clone(b.Elements.Lanes), slices.Clone(b.Elements.Blobs)}}
}
