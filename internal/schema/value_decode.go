package schema

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// Decoder reads what an Encoder wrote. Strings and collections get memory of their own.
type Decoder struct {
	Env    *Env
	in     bitio.Reader
	refs   []netid.ID
	memory int
	shift  uint
	walker Walker
	// checking says that nothing is kept, so that every element is read into the same memory. skipped takes the bytes of strings.
	checking bool
	skipped  []byte
	// err is the first that generated code has met.
	err error
}

// Value decodes into value, which is left partly written after an error.
func (d *Decoder) Value(t *Type, value unsafe.Pointer, from Payload, shift uint) error {
	d.start(from, shift)
	return d.finish(d.value(t, value))
}

// Blob returns a new value of a Blob field's own type. An empty payload is the zero value.
// A map is never nil, since predicted code may add to it.
func (d *Decoder) Blob(f *Field, from Payload) (unsafe.Pointer, error) {
	fresh := reflect.New(f.GoType).UnsafePointer()
	if len(from.Data) == 0 {
		if f.Keyed {
			reflect.NewAt(f.GoType, fresh).Elem().Set(reflect.MakeMap(f.GoType))
		}
		return fresh, nil
	}
	if f.Element == nil {
		if len(from.Data) > f.MaxLen {
			return fresh, ErrMalformed
		}
		return fresh, f.storeOpaque(fresh, append([]byte(nil), from.Data...))
	}
	d.start(from, 0)
	return fresh, d.finish(d.collection(f, fresh))
}

// Check returns the error that Blob would, at a part of the cost.
func (d *Decoder) Check(f *Field, from Payload) error {
	d.checking = true
	_, err := d.Blob(f, from)
	d.checking = false
	return err
}

func (d *Decoder) start(from Payload, shift uint) {
	d.in.Reset(from.Data)
	d.refs, d.memory, d.shift, d.err = from.Refs, MaxDecoded, shift, nil
}

func (d *Decoder) finish(err error) error {
	if err == nil && (!d.in.Done() || len(d.refs) > 0) {
		return ErrMalformed
	}
	return err
}

func (d *Decoder) value(t *Type, value unsafe.Pointer) error {
	if t.Generated != nil {
		if t.Generated.Read(Reader{d, t, value}, value, d.shift); d.err == nil && d.in.Failed() {
			return ErrMalformed
		}
		return d.err
	}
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
		return d.collection(f, f.In(value))
	case f.Kind == Blob && d.checking && f.Codec == nil && !strings.HasSuffix(f.Name, KeyName):
		if d.skipped = d.in.Block(d.skipped, f.MaxLen); d.in.Failed() {
			return ErrMalformed
		}
		return nil
	case f.Kind == Blob:
		data := d.in.Block(nil, f.MaxLen)
		if d.in.Failed() {
			return ErrMalformed
		}
		return f.storeOpaque(f.In(value), data)
	case f.Kind == Ref:
		if len(d.refs) == 0 {
			return ErrMalformed
		}
		*(*ecs.Entity)(f.In(value)), d.refs = d.Env.Entity(d.refs[0]), d.refs[1:]
		return nil
	}
	var lanes [4]int64
	if lo, hi, width := f.Bounds(d.shift); f.Kind == Rotation {
		Reader{d: d}.Rotation(&lanes, hi, width)
	} else {
		lanes[0] = Reader{d: d}.Lane(lo, hi, width)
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
		// As in a component, a codec starts from the zero value, for which no bytes stand.
		if reflect.NewAt(f.GoType, at).Elem().SetZero(); len(data) == 0 {
			return nil
		}
		return f.Codec.Decode(at, data)
	case f.GoType.Kind() == reflect.String:
		*(*string)(at) = unsafe.String(unsafe.SliceData(data), len(data))
	default:
		*(*[]byte)(at) = data
	}
	return nil
}

func (d *Decoder) collection(f *Field, at unsafe.Pointer) error {
	// Each field takes a bit or a reference, so a few bytes cannot claim a long slice.
	length := d.in.Count(f.MaxLen, 0)
	if length*len(f.Element.Fields) > d.in.Left()+len(d.refs) {
		return ErrMalformed
	}
	if d.memory -= f.memory(length); d.memory < 0 || d.in.Failed() {
		return ErrMalformed
	}
	into := reflect.NewAt(f.GoType, at).Elem()
	room, step := length, f.Element.Size
	if d.checking {
		room, step = min(length, 1), 0
	}
	switch {
	case f.Keyed:
		into.Set(reflect.MakeMapWithSize(f.GoType, room))
		return d.entries(f, into, length)
	case length == 0:
		into.SetZero()
		return nil
	}
	into.Set(reflect.MakeSlice(f.GoType, room, room))
	for i := range uintptr(length) {
		if err := d.value(f.Element, unsafe.Add(into.UnsafePointer(), i*step)); err != nil {
			return err
		}
	}
	return nil
}
