package schema

import (
	"errors"
	"math"
	"math/bits"
	"reflect"
	"strings"

	"github.com/aethernet-go/aether/internal/bitio"
)

// An outline is a type as another build describes it: all that decides its bits, and no place in memory.
// So it can be converted to and from, and nothing else.

// MaxName bounds the name of a type or a field in an outline.
const MaxName = 1024

// ErrTooManyFields is an outline that takes more fields than its reader has room for.
var ErrTooManyFields = errors.New("too many fields")

// format is what a field's lanes mean.
type format struct {
	Kind                                   Kind
	Signed, Wide, Enum, Angle              bool
	Bits                                   uint
	Lo, Hi                                 int64
	Origin, Scale, NegativeScale, Min, Max float64
	Real                                   int
}

func (f *Field) format() format {
	m := format{Kind: f.Kind, Signed: f.Signed, Enum: f.Enum, Angle: f.Angle, Bits: f.Bits, Lo: f.Lo, Hi: f.Hi, Real: f.Real}
	if m.Wide = (f.Kind == Exact || f.Kind == Fixed) && f.Size == 8; f.Kind == Fixed {
		m.Origin, m.Scale, m.NegativeScale, m.Min, m.Max = f.Origin, f.Scale, f.NegativeScale, f.Min, f.Max
	}
	return m
}

func (m *format) floats() [5]*float64 {
	return [...]*float64{&m.Origin, &m.Scale, &m.NegativeScale, &m.Min, &m.Max}
}

// OwnName leaves out the path to the collection that a field is an element of.
func (f *Field) OwnName() string {
	if at := strings.LastIndex(f.Name, "[]"); at >= 0 {
		return strings.TrimPrefix(f.Name[at+2:], ".")
	}
	return f.Name
}

// WriteOutline writes a type's fields for another build.
func (t *Type) WriteOutline(w *bitio.Writer) {
	w.Bool(t.Relation)
	w.Sized(uint64(min(t.Size, MaxDecoded)))
	w.Sized(uint64(len(t.Fields)))
	for i := range t.Fields {
		f := &t.Fields[i]
		w.Block([]byte(f.OwnName()))
		w.Bool(f.Owner)
		w.Bool(f.Snap)
		w.Bool(i > 0 && f.Group == t.Fields[i-1].Group)
		if m := f.format(); !w.Bool(i > 0 && m == t.Fields[i-1].format()) {
			m.write(w)
		}
		if f.Kind == Blob {
			f.writeBlobOutline(w)
		}
	}
}

func (m *format) write(w *bitio.Writer) {
	w.Write(uint64(m.Kind), 3)
	for _, flag := range [...]bool{m.Signed, m.Wide, m.Enum, m.Angle} {
		w.Bool(flag)
	}
	w.Write(uint64(m.Bits), 7)
	w.Write(uint64(m.Real), 2)
	w.Sized(bitio.Zigzag(m.Lo))
	w.Sized(bitio.Zigzag(m.Hi))
	for i := 0; m.Kind == Fixed && i < len(m.floats()); i++ {
		w.Write(math.Float64bits(*m.floats()[i]), 64)
	}
}

func (m *format) read(r *bitio.Reader) {
	*m = format{Kind: Kind(r.Read(3)), Signed: r.Bool(), Wide: r.Bool(), Enum: r.Bool(), Angle: r.Bool(), Bits: uint(r.Read(7)), Real: int(r.Read(2))}
	m.Lo, m.Hi = bitio.Unzigzag(r.Sized()), bitio.Unzigzag(r.Sized())
	for i := 0; m.Kind == Fixed && i < len(m.floats()); i++ {
		*m.floats()[i] = math.Float64frombits(r.Read(64))
	}
}

// sound reports whether lanes of the format can be packed and written.
func (m *format) sound() bool {
	ranged := m.Lo <= m.Hi && m.Bits <= 64 && (m.Bits == 0 || uint(bits.Len64(uint64(m.Hi-m.Lo))) <= m.Bits)
	switch m.Kind {
	case Bool:
		return *m == format{Kind: Bool, Hi: 1, Bits: 1}
	case Integer:
		return ranged && (!m.Enum || m.Lo == 0 && m.Bits > 0)
	case Exact:
		lo, hi := integerRange(m.Bits, true)
		return !m.Enum && m.Lo == lo && m.Hi == hi && (m.Wide && m.Bits == 64 || !m.Wide && m.Bits == 32)
	case Fixed:
		for _, v := range m.floats() {
			ranged = ranged && math.Abs(*v) <= math.MaxFloat64
		}
		return ranged && !m.Enum && m.Lo >= -maxSteps && m.Hi <= maxSteps && m.Bits+FineBits <= 64 && m.Scale > 0 && m.NegativeScale > 0 && m.Min <= m.Max
	case Rotation:
		return !m.Enum && m.Bits >= 4 && m.Bits <= 16 && m.Hi == 1<<(m.Bits-1)-1 && m.Lo == -m.Hi
	}
	return m.Kind <= Blob && *m == format{Kind: m.Kind}
}

// ReadOutline undoes WriteOutline, for bytes from anywhere. It takes its fields from room.
func ReadOutline(r *bitio.Reader, name string, room *int) (*Type, error) {
	t, err := readOutline(r, room, 0)
	if err == nil {
		t.Name = name
	}
	return t, err
}

func readOutline(r *bitio.Reader, room *int, depth int) (*Type, error) {
	t := &Type{Relation: r.Bool(), Size: uintptr(r.Count(MaxDecoded, 0))}
	count := r.Count(MaxLanes+1, 5)
	if *room -= count; *room < 0 {
		return nil, ErrTooManyFields
	}
	t.Fields = make([]Field, count)
	var m format
	for i := range t.Fields {
		name, owner, snap, grouped := string(r.Block(nil, MaxName)), r.Bool(), r.Bool(), r.Bool()
		if !r.Bool() {
			m.read(r)
		}
		if r.Failed() || !m.sound() {
			return nil, ErrMalformed
		}
		f := &t.Fields[i]
		*f = Field{Name: name, Kind: m.Kind, Size: 4, Signed: m.Signed, Lane: t.Lanes, Group: i, Lo: m.Lo, Hi: m.Hi, Bits: m.Bits, Real: m.Real,
			Origin: m.Origin, Scale: m.Scale, NegativeScale: m.NegativeScale, Min: m.Min, Max: m.Max, Owner: owner, Snap: snap, Angle: m.Angle, Enum: m.Enum}
		if m.Wide {
			f.Size = 8
		}
		if grouped && i > 0 {
			f.Group = t.Fields[i-1].Group
		}
		if f.Kind == Blob {
			if err := f.readBlobOutline(r, room, depth); err != nil {
				return nil, err
			}
		}
		t.note(f)
	}
	if r.Failed() || t.Relation && (depth > 0 || count == 0 || m.Kind != Ref) {
		return nil, ErrMalformed
	}
	return t, nil
}

// blobSort says what a blob holds.
type blobSort uint8

const (
	ofBytes blobSort = iota
	ofText
	ofCodec
	ofElements
	ofEntries
)

func (f *Field) blobSort() blobSort {
	switch {
	case f.Keyed:
		return ofEntries
	case f.Element != nil:
		return ofElements
	case f.Codec != nil:
		return ofCodec
	case f.GoType.Kind() == reflect.String:
		return ofText
	}
	return ofBytes
}

func (f *Field) writeBlobOutline(w *bitio.Writer) {
	w.Small(uint64(f.blobSort()))
	w.Sized(uint64(f.MaxLen))
	if f.Element != nil {
		f.Element.WriteOutline(w)
	}
}

func (f *Field) readBlobOutline(r *bitio.Reader, room *int, depth int) (err error) {
	sort := r.Small()
	f.MaxLen, f.GoType = r.Count(MaxBytes, 0), reflect.TypeFor[[]byte]()
	switch {
	case sort > uint64(ofEntries) || depth > MaxDepth:
		return ErrMalformed
	case blobSort(sort) == ofText:
		f.GoType = reflect.TypeFor[string]()
	case blobSort(sort) == ofCodec:
		f.Codec = new(Codec)
	case blobSort(sort) >= ofElements:
		f.MaxLen, f.Keyed = min(f.MaxLen, MaxElements), blobSort(sort) == ofEntries
		f.Element, err = readOutline(r, room, depth+1)
	}
	return err
}
