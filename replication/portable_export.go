package replication

import (
	"reflect"
	"slices"
	"strings"
	"unsafe"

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

// ownName leaves out the path to the slice that a field is an element of.
func ownName(f *schema.Field) string {
	if at := strings.LastIndex(f.Name, "[]"); at >= 0 {
		return strings.TrimPrefix(f.Name[at+2:], ".")
	}
	return f.Name
}

func describeField(f *schema.Field, shift uint) StateField {
	d := StateField{Name: ownName(f)}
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
	encoder schema.Encoder
	scratch StateBlob
}

// NewExporter returns an exporter that names entities as env does.
func NewExporter(env *schema.Env) *Exporter { return &Exporter{encoder: schema.Encoder{Env: env}} }

// Update brings the values of one type, which lie first in held, up to date, and
// returns those after them. What could not be sent stays as it is held.
func (x *Exporter) Update(held StateValues, t *schema.Type, value unsafe.Pointer, shift uint) (rest StateValues, blobChanged bool) {
	t.Pack(held.Lanes[:t.Lanes], value, shift, x.encoder.Env)
	for i := 0; t.HasBlobs && i < len(t.Fields); i++ {
		f := &t.Fields[i]
		if f.Kind != schema.Blob {
			continue
		}
		if length, ok := x.blob(&x.scratch, f, value); ok {
			held.Lanes[f.Lane] = length
			if !x.scratch.Equal(held.Blobs[0]) {
				held.Blobs[0], blobChanged = x.scratch.clone(), true
			}
		}
		held.Blobs = held.Blobs[1:]
	}
	held.Lanes = held.Lanes[t.Lanes:]
	return held, blobChanged
}

// blob fills dst, whose memory it reuses, and returns its length.
func (x *Exporter) blob(dst *StateBlob, f *schema.Field, value unsafe.Pointer) (int64, bool) {
	elements := &dst.Elements
	dst.Bytes, elements.Lanes, elements.Blobs = dst.Bytes[:0], elements.Lanes[:0], elements.Blobs[:0]
	payload, err := x.encoder.Blob(f, value)
	if err != nil {
		x.encoder.Env.Fault(f)
		return 0, false
	}
	if f.Element == nil {
		dst.Bytes = append(dst.Bytes, payload.Data...)
		return int64(len(dst.Bytes)), true
	}
	t, slice := f.Element, reflect.NewAt(f.GoType, f.In(value)).Elem()
	for n := range slice.Len() {
		element, from := unsafe.Add(slice.UnsafePointer(), uintptr(n)*t.Size), len(elements.Lanes)
		elements.Lanes = slices.Grow(elements.Lanes, t.Lanes)[:from+t.Lanes]
		lanes := elements.Lanes[from:]
		t.Rest(lanes, 0)
		t.Pack(lanes, element, 0, x.encoder.Env)
		for i := 0; t.HasBlobs && i < len(t.Fields); i++ {
			if inner := &t.Fields[i]; inner.Kind == schema.Blob {
				var blob StateBlob
				lanes[inner.Lane], _ = x.blob(&blob, inner, element)
				elements.Blobs = append(elements.Blobs, blob)
			}
		}
	}
	return int64(slice.Len()), true
}

// clone can share the inner blobs, which are made afresh each time.
func (b StateBlob) clone() StateBlob {
	return StateBlob{slices.Clone(b.Bytes), StateValues{slices.Clone(b.Elements.Lanes), slices.Clone(b.Elements.Blobs)}}
}
