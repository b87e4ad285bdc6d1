package schema

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// ErrMalformed is the error for bytes that no encoder wrote.
var ErrMalformed = errors.New("malformed value")

// Payload is an encoded value. The entities that it names stand apart from its
// bytes, so that each client can be given only those that it sees.
type Payload struct {
	Data []byte
	Refs []netid.ID
}

// WriteLane writes a lane with no baseline. A width of zero means that the lane has none.
func WriteLane(w *bitio.Writer, lane, lo int64, width uint) {
	if width > 0 {
		w.Write(uint64(lane-lo), width)
		return
	}
	v := bitio.Zigzag(lane)
	// A plain length is shorter than the one Sized writes for a large value.
	if n := uint(bits.Len64(v)); w.Bool(n > 7) {
		w.Write(uint64(n-1), 6)
		w.Write(v&^(1<<(n-1)), n-1)
	} else {
		w.Sized(v)
	}
}

// ReadLane undoes WriteLane.
func ReadLane(r *bitio.Reader, lo int64, width uint) int64 {
	if width > 0 {
		return int64(r.Read(width)) + lo
	}
	if r.Bool() {
		n := uint(r.Read(6))
		return bitio.Unzigzag(1<<n | r.Read(n))
	}
	return bitio.Unzigzag(r.Sized())
}

// Encoder writes whole values, such as messages and blobs. What it returns is valid until its next call.
type Encoder struct {
	Env    *Env
	out    bitio.Writer
	refs   []netid.ID
	custom []byte
	walker Walker
	memory int
	shift  uint
	// err is the first that generated code has met.
	err error
}

// Value encodes a value, finer by shift bits.
func (e *Encoder) Value(t *Type, value unsafe.Pointer, shift uint) (Payload, error) {
	e.start(shift)
	if err := e.value(t, value); err != nil {
		return Payload{}, err
	}
	return e.finish()
}

// Blob encodes one Blob field of a value.
func (e *Encoder) Blob(f *Field, value unsafe.Pointer) (Payload, error) {
	if f.Element == nil {
		data, err := e.opaque(f, value)
		return Payload{Data: data}, err
	}
	e.start(0)
	if err := e.collection(f, value); err != nil {
		return Payload{}, err
	}
	return e.finish()
}

func (e *Encoder) start(shift uint) {
	e.out.Reset()
	e.refs, e.memory, e.shift, e.err = e.refs[:0], MaxDecoded, shift, nil
}

func (e *Encoder) finish() (Payload, error) {
	if size := e.out.Len()/8 + 4*len(e.refs); size > MaxBytes || len(e.refs) > MaxElements {
		return Payload{}, fmt.Errorf("it takes %d bytes, and the limit is %d; split it", size, MaxBytes)
	}
	return Payload{e.out.Bytes(), e.refs}, nil
}

func (e *Encoder) value(t *Type, value unsafe.Pointer) error {
	if t.Generated != nil && t.Generated.Write(Writer{e, t, value}, value, e.shift) {
		return e.err
	}
	fields := t.Stored()
	for i := range fields {
		if err := e.field(&fields[i], value); err != nil {
			return err
		}
	}
	return nil
}

func (e *Encoder) field(f *Field, value unsafe.Pointer) error {
	switch {
	case f.Element != nil:
		return e.collection(f, value)
	case f.Kind == Blob:
		data, err := e.opaque(f, value)
		e.out.Block(data)
		return err
	}
	lo, hi, width := f.Bounds(e.shift)
	lanes := [4]int64{min(max(lo, 0), hi)}
	if f.Kind == Rotation {
		lanes[0] = int64(f.Real)
	}
	if !f.pack(lanes[:], value, e.shift, e.Env) {
		e.Env.Fault(f)
	}
	switch f.Kind {
	case Ref:
		e.refs = append(e.refs, netid.ID(lanes[0]))
	case Rotation:
		Writer{e: e}.Rotation(&lanes, hi, width)
	default:
		WriteLane(&e.out, lanes[0], lo, width)
	}
	return nil
}

// Bounds returns the range and width of the field's lanes, finer by shift bits.
func (f *Field) Bounds(shift uint) (lo, hi int64, width uint) {
	if f.Kind != Fixed && f.Kind != Rotation {
		shift = 0
	}
	if f.Bits > 0 {
		width = f.Bits + shift
	}
	return f.Lo << shift, f.Hi << shift, width
}

// bytes returns a Blob that is no collection. A codec writes it into custom.
func (f *Field) bytes(custom *[]byte, value unsafe.Pointer) []byte {
	switch {
	case f.Codec != nil:
		*custom = f.Codec.Encode((*custom)[:0], f.In(value))
		return *custom
	case f.GoType.Kind() == reflect.String:
		text := *(*string)(f.In(value))
		return unsafe.Slice(unsafe.StringData(text), len(text))
	}
	return *(*[]byte)(f.In(value))
}

func (e *Encoder) opaque(f *Field, value unsafe.Pointer) ([]byte, error) {
	data := f.bytes(&e.custom, value)
	if len(data) > f.MaxLen {
		return nil, f.tooLong(len(data))
	}
	return data, nil
}

func (f *Field) tooLong(length int) error {
	return fmt.Errorf("%s has length %d, and the limit is %d; shorten it", f.label(), length, f.MaxLen)
}

// label names the field in an error. A type that is itself the leaf has no field name.
func (f *Field) label() string { return cmp.Or(f.Name, "the value") }

func (e *Encoder) collection(f *Field, value unsafe.Pointer) error {
	length := f.Len(value)
	if length > f.MaxLen {
		return f.tooLong(length)
	}
	if e.memory -= f.memory(length); e.memory < 0 {
		return fmt.Errorf("%s takes more than %d bytes of memory, with the collections before it; shorten it", f.label(), MaxDecoded)
	}
	e.out.Sized(uint64(length))
	elements := e.walker.InOrder(f, value)
	for i := range length {
		if err := e.value(f.Element, elements.At(i)); err != nil {
			return err
		}
	}
	return nil
}

// Clone returns a payload with memory of its own.
func (p Payload) Clone() Payload {
	return Payload{Data: bytes.Clone(p.Data), Refs: slices.Clone(p.Refs)}
}

// Equal reports whether two payloads hold the same.
func (p Payload) Equal(other Payload) bool {
	return bytes.Equal(p.Data, other.Data) && slices.Equal(p.Refs, other.Refs)
}

// Size estimates the bytes that a payload takes.
func (p Payload) Size() int { return len(p.Data) + 8*len(p.Refs) }
