package schema

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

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
	shift  uint
}

// Value encodes a value, finer by shift bits.
func (e *Encoder) Value(t *Type, value unsafe.Pointer, shift uint) (Payload, error) {
	e.out.Reset()
	e.refs, e.shift = e.refs[:0], shift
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
	e.out.Reset()
	e.refs, e.shift = e.refs[:0], 0
	if err := e.slice(f, value); err != nil {
		return Payload{}, err
	}
	return e.finish()
}

func (e *Encoder) finish() (Payload, error) {
	if size := e.out.Len()/8 + 4*len(e.refs); size > MaxBytes || len(e.refs) > MaxElements {
		return Payload{}, fmt.Errorf("it takes %d bytes, and the limit is %d; split it", size, MaxBytes)
	}
	return Payload{e.out.Bytes(), e.refs}, nil
}

func (e *Encoder) value(t *Type, value unsafe.Pointer) error {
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
		return e.slice(f, value)
	case f.Kind == Blob:
		data, err := e.opaque(f, value)
		e.out.Block(data)
		return err
	}
	lo, _, width := f.Bounds(e.shift)
	lanes := [4]int64{max(lo, 0)}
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
		e.out.Write(uint64(lanes[0]), 2)
		for _, lane := range lanes[1:] {
			WriteLane(&e.out, lane, lo, width)
		}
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

func (e *Encoder) opaque(f *Field, value unsafe.Pointer) ([]byte, error) {
	var data []byte
	switch {
	case f.Codec != nil:
		e.custom = f.Codec.Encode(e.custom[:0], f.In(value))
		data = e.custom
	case f.GoType.Kind() == reflect.String:
		text := *(*string)(f.In(value))
		data = unsafe.Slice(unsafe.StringData(text), len(text))
	default:
		data = *(*[]byte)(f.In(value))
	}
	if len(data) > f.MaxLen {
		return nil, f.tooLong(len(data))
	}
	return data, nil
}

func (f *Field) tooLong(length int) error {
	return fmt.Errorf("%s has length %d, and the limit is %d; shorten it", join("field", f.Name), length, f.MaxLen)
}

// sliceHeader is how Go lays out a slice of any element type.
type sliceHeader struct {
	data        unsafe.Pointer
	length, cap int
}

func (e *Encoder) slice(f *Field, value unsafe.Pointer) error {
	slice := (*sliceHeader)(f.In(value))
	if slice.length > f.MaxLen || uintptr(slice.length)*f.Element.Size > MaxDecoded {
		return f.tooLong(slice.length)
	}
	e.out.Sized(uint64(slice.length))
	for i := range uintptr(slice.length) {
		if err := e.value(f.Element, unsafe.Add(slice.data, i*f.Element.Size)); err != nil {
			return err
		}
	}
	return nil
}

// Decoder reads what an Encoder wrote. Strings and slices get memory of their own.
type Decoder struct {
	Env    *Env
	in     bitio.Reader
	refs   []netid.ID
	memory int
	shift  uint
}

// Value decodes into value, which is left partly written after an error.
func (d *Decoder) Value(t *Type, value unsafe.Pointer, from Payload, shift uint) error {
	d.start(from, shift)
	return d.finish(d.value(t, value))
}

// Blob returns a new value of a Blob field's own type. An empty payload is the zero value.
func (d *Decoder) Blob(f *Field, from Payload) (unsafe.Pointer, error) {
	fresh := reflect.New(f.GoType).UnsafePointer()
	if len(from.Data) == 0 {
		return fresh, nil
	}
	if f.Element == nil {
		return fresh, f.storeOpaque(fresh, append([]byte(nil), from.Data...))
	}
	d.start(from, 0)
	return fresh, d.finish(d.slice(f, fresh))
}

func (d *Decoder) start(from Payload, shift uint) {
	d.in.Reset(from.Data)
	d.refs, d.memory, d.shift = from.Refs, 2*MaxDecoded, shift
}

func (d *Decoder) finish(err error) error {
	if err == nil && (!d.in.Done() || len(d.refs) > 0) {
		return ErrMalformed
	}
	return err
}

func (d *Decoder) value(t *Type, value unsafe.Pointer) error {
	fields := t.Stored()
	for i := range fields {
		if err := d.field(&fields[i], value); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) field(f *Field, value unsafe.Pointer) error {
	switch {
	case f.Element != nil:
		return d.slice(f, f.In(value))
	case f.Kind == Blob:
		return f.storeOpaque(f.In(value), d.in.Block(nil, f.MaxLen))
	case f.Kind == Ref:
		if len(d.refs) == 0 {
			return ErrMalformed
		}
		*(*ecs.Entity)(f.In(value)), d.refs = d.Env.Entity(d.refs[0]), d.refs[1:]
		return nil
	}
	var lanes [4]int64
	numbers := lanes[:1]
	if f.Kind == Rotation {
		lanes[0], numbers = int64(d.in.Read(2)), lanes[1:]
	}
	lo, hi, width := f.Bounds(d.shift)
	for i := range numbers {
		if numbers[i] = ReadLane(&d.in, lo, width); numbers[i] < lo || numbers[i] > hi {
			return ErrMalformed
		}
	}
	if d.in.Failed() || f.Kind == Exact && !f.Finite(lanes[0]) {
		return ErrMalformed
	}
	f.unpack(value, lanes[:], d.shift, d.Env)
	return nil
}

// storeOpaque takes data as its own.
func (f *Field) storeOpaque(at unsafe.Pointer, data []byte) (err error) {
	switch {
	case f.Codec != nil:
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the codec of %s panicked: %v", f.GoType, cause)
			}
		}()
		return f.Codec.Decode(at, data)
	case f.GoType.Kind() == reflect.String:
		*(*string)(at) = unsafe.String(unsafe.SliceData(data), len(data))
	default:
		*(*[]byte)(at) = data
	}
	return nil
}

func (d *Decoder) slice(f *Field, at unsafe.Pointer) error {
	length := d.in.Count(f.MaxLen, 0)
	if d.memory -= length * max(1, int(f.Element.Size)); d.memory < 0 || d.in.Failed() {
		return ErrMalformed
	}
	slice := reflect.NewAt(f.GoType, at).Elem()
	if length == 0 {
		slice.SetZero()
		return nil
	}
	slice.Set(reflect.MakeSlice(f.GoType, length, length))
	for i := range uintptr(length) {
		if err := d.value(f.Element, unsafe.Add(slice.UnsafePointer(), i*f.Element.Size)); err != nil {
			return err
		}
	}
	return nil
}
