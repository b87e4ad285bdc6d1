package schema

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

// Limits on what a type may hold.
const (
	MaxLanes    = 4096    // numbers in one type
	MaxDepth    = 8       // nested structs, arrays and collections
	MaxBytes    = 1 << 19 // one string, collection or custom value, encoded
	MaxElements = 1 << 16 // elements of a collection, but for bytes
	// MaxDecoded bounds the memory that one decoded value takes.
	MaxDecoded = 4 << 20
)

// FineBits is how much finer a predicting client's step is, as a power of two.
const FineBits = 10

// Kind is how a field maps to lanes.
type Kind uint8

// The kinds of field.
const (
	Bool     Kind = iota
	Integer       // any width, signed or not
	Exact         // a float, bit for bit
	Fixed         // a float, quantized
	Rotation      // four floats; four lanes: which is dropped, and the other three
	Ref           // an entity, as its network ID
	Blob          // a string, collection or custom value; its lane is the caller's
)

// Field is one leaf of a type.
type Field struct {
	Name   string // the path from the type, such as "Position.X"
	Kind   Kind
	Offset uintptr
	Size   uintptr // of one number in memory
	Signed bool
	Lane   int
	// Group numbers the change-mask bit, and Vector the fields whose errors add up to one distance.
	Group, Vector int

	// Lo and Hi bound the lane. Bits is its width, or zero if it has none.
	Lo, Hi int64
	Bits   uint
	// A Fixed lane n stands for Origin + n/Scale, with NegativeScale below
	// zero, so that zero and both ends of a range are exact.
	Origin, Scale, NegativeScale float64
	Min, Max                     float64

	Owner, Press, Snap, Angle, Enum bool
	Tolerance                       float64

	// Real is the position of a Rotation's W.
	Real int

	// The rest describes a Blob.
	GoType  reflect.Type
	MaxLen  int
	Element *Type
	Codec   *Codec
	// Keyed says that it is a map. Element is then an entry, whose first field is the key.
	Keyed bool
}

// HoldsRefs reports whether the field is a collection with entities inside.
func (f *Field) HoldsRefs() bool { return f.Element != nil && f.Element.HasRefs }

// Unit returns the fewest bits by which a change can move the rest of a Blob.
func (f *Field) Unit() int {
	if f.Element != nil {
		return 1
	}
	return 8
}

// Lanes returns the number of lanes that the field takes.
func (f *Field) Lanes() int {
	if f.Kind == Rotation {
		return 4
	}
	return 1
}

// Codec turns a value that the schema cannot describe into bytes and back.
type Codec struct {
	Encode func(dst []byte, value unsafe.Pointer) []byte
	Decode func(value unsafe.Pointer, src []byte) error
}

// Type is a compiled Go type.
type Type struct {
	Name   string
	GoType reflect.Type
	Size   uintptr
	Fields []Field
	Lanes  int
	// Relation says that the type is an arche relation. Its target is the last
	// field, which has a lane but no place in memory.
	Relation bool
	// HasRefs and HasBlobs look through collections. HasPointers counts unsent fields too.
	HasRefs, HasBlobs, HasPointers, HasOwnerFields bool
	// Generated is typed code that replaces the table on the hot paths, or nil.
	Generated *Generated
}

// Stored returns the fields that have a place in memory.
func (t *Type) Stored() []Field {
	if t.Relation {
		return t.Fields[:len(t.Fields)-1]
	}
	return t.Fields
}

// Path names a field with its type, as errors and reports do.
func (t *Type) Path(f *Field) string { return join(t.Name, f.Name) }

// Describe lists each field with all that decides its bits, for two peers to compare.
func (t *Type) Describe() []string {
	lines := make([]string, len(t.Fields))
	for i := range t.Fields {
		f := &t.Fields[i]
		lines[i] = t.Path(f) + " " + f.describe()
		if i > 0 && f.Group == t.Fields[i-1].Group {
			lines[i] += " grouped"
		}
	}
	return lines
}

func (f *Field) describe() string {
	var text string
	switch f.Kind {
	case Bool:
		text = "bool"
	case Integer:
		text = fmt.Sprintf("integer %d..%d", f.Lo, f.Hi)
	case Exact:
		text = fmt.Sprintf("float%d", f.Size*8)
	case Fixed:
		text = fmt.Sprintf("float%d step=%g", f.Size*8, 1/f.Scale)
		if f.Bits > 0 {
			text += fmt.Sprintf(" %g..%g", f.Min, f.Max)
		}
	case Rotation:
		text = fmt.Sprintf("rotation bits=%d w=%d", f.Bits, f.Real)
	case Ref:
		text = "entity"
	case Blob:
		text = fmt.Sprintf("bytes maxlen=%d", f.MaxLen)
		if f.Element != nil {
			sort := "slice"
			if f.Keyed {
				sort = "map"
			}
			text = fmt.Sprintf("%s maxlen=%d of {%s}", sort, f.MaxLen, strings.Join(f.Element.Describe(), "; "))
		}
	}
	for i, set := range []bool{f.Enum, f.Owner, f.Press} {
		if set {
			text += []string{" enum", " owner", " press"}[i]
		}
	}
	return text
}

func join(path, name string) string {
	if path == "" || name == "" || name[0] == '[' {
		return path + name
	}
	return path + "." + name
}
