package schema

import (
	"errors"
	"sort"
	"unicode/utf8"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// ErrTooLarge is a value that is past its limits once it is converted.
var ErrTooLarge = errors.New("it is too large in the other build's types")

// Converter applies a Conversion to what an Encoder wrote. What is too long for its new field is cut short.
// What it returns is valid until its next call.
type Converter struct {
	at cursor
	// marks are where the fields start, of each value that is being converted.
	marks              []cursor
	out                bitio.Writer
	refs               []netid.ID
	bytes              []byte
	memory             int
	fromShift, toShift uint
}

// cursor is a place in a payload.
type cursor struct {
	in   bitio.Reader
	refs []netid.ID
}

// Value converts a whole value. Each side is finer by its own shift.
func (x *Converter) Value(c *Conversion, from Payload, toShift, fromShift uint) (Payload, error) {
	if c.Identical && toShift == fromShift {
		return from, nil
	}
	x.start(from, toShift, fromShift)
	x.value(c)
	return x.finish()
}

// Decode writes a value of From, which is finer by shift bits, into one of To. It passes through To's fine lanes,
// so that the value is the one that its sender has, and not the nearest on To's own grid.
func (x *Converter) Decode(d *Decoder, c *Conversion, value unsafe.Pointer, from Payload, shift uint) error {
	if c.Identical {
		return d.Value(c.To, value, from, shift)
	}
	fine, err := x.Value(c, from, FineBits, shift)
	if err != nil {
		return err
	}
	return d.Value(c.To, value, fine, FineBits)
}

// Blob converts the payload of a Blob field of To, from that of its source. An empty one is the zero value.
func (x *Converter) Blob(c *Conversion, field int, from Payload) (Payload, error) {
	s, to := &c.sources[field], &c.To.Fields[field]
	switch {
	case s.same:
		return from, nil
	case to.Element == nil:
		return Payload{Data: to.shorten(from.Data)}, nil
	}
	if x.start(from, 0, 0); len(from.Data) == 0 {
		x.count(to, 0)
	} else {
		x.collection(s, to)
	}
	return x.finish()
}

func (x *Converter) start(from Payload, toShift, fromShift uint) {
	x.at.in.Reset(from.Data)
	x.out.Reset()
	x.at.refs, x.refs, x.memory, x.toShift, x.fromShift = from.Refs, x.refs[:0], MaxDecoded, toShift, fromShift
}

func (x *Converter) full() bool {
	return x.out.Len()/8+4*len(x.refs) > MaxBytes || len(x.refs) > MaxElements || x.memory < 0
}

func (x *Converter) finish() (Payload, error) {
	switch {
	case x.full():
		return Payload{}, ErrTooLarge
	case !x.at.in.Done() || len(x.at.refs) > 0:
		return Payload{}, ErrMalformed
	}
	return Payload{x.out.Bytes(), x.refs}, nil
}

// value finds where each field starts, since they may be wanted in another order.
func (x *Converter) value(c *Conversion) {
	first, from := len(x.marks), c.From.Stored()
	for i := range from {
		x.marks = append(x.marks, x.at)
		x.skip(&from[i])
	}
	end := x.at
	for i := 0; i < len(c.To.Stored()) && !end.in.Failed(); i++ {
		s := &c.sources[i]
		if s.from != nil {
			x.at = x.marks[first+s.index]
		}
		x.field(s, &c.To.Fields[i])
	}
	x.at, x.marks = end, x.marks[:first]
}

func (x *Converter) skip(f *Field) {
	switch {
	case f.Element != nil:
		x.skipElements(f.Element, x.at.in.Count(f.MaxLen, 0))
	case f.Kind == Blob:
		x.bytes = x.at.in.Block(x.bytes, f.MaxLen)
	default:
		x.read(f)
	}
}

func (x *Converter) skipElements(t *Type, count int) {
	for ; count > 0 && len(t.Fields) > 0 && !x.at.in.Failed(); count-- {
		for i := range t.Fields {
			x.skip(&t.Fields[i])
		}
	}
}

func (x *Converter) read(f *Field) (lanes [4]int64) {
	in := &x.at.in
	switch lo, hi, width := f.Bounds(x.fromShift); {
	case f.Kind == Ref && len(x.at.refs) == 0:
		in.Fail()
	case f.Kind == Ref:
		lanes[0], x.at.refs = int64(x.at.refs[0]), x.at.refs[1:]
	case f.Kind == Rotation:
		lanes = [4]int64{int64(in.Read(2)), ReadLane(in, lo, width), ReadLane(in, lo, width), ReadLane(in, lo, width)}
	default:
		if lanes[0] = ReadLane(in, lo, width); lanes[0] < lo || lanes[0] > hi {
			in.Fail()
		}
	}
	return lanes
}

func (x *Converter) field(s *source, to *Field) {
	var lanes [4]int64
	switch {
	case to.Kind == Blob && s.from == nil:
		x.count(to, 0)
		return
	case s.element != nil:
		x.collection(s, to)
		return
	case to.Kind == Blob:
		x.bytes = x.at.in.Block(x.bytes, s.from.MaxLen)
		x.out.Block(to.shorten(x.bytes))
		return
	case s.from == nil:
		to.zero(lanes[:], x.toShift)
	default:
		from := x.read(s.from)
		s.convert(to, lanes[:], from[:], x.toShift, x.fromShift)
	}
	switch lo, _, width := to.Bounds(x.toShift); to.Kind {
	case Ref:
		x.refs = append(x.refs, netid.ID(lanes[0]))
	case Rotation:
		x.out.Write(uint64(lanes[0]), 2)
		for _, lane := range lanes[1:] {
			WriteLane(&x.out, lane, lo, width)
		}
	default:
		WriteLane(&x.out, lanes[0], lo, width)
	}
}

func (x *Converter) collection(s *source, to *Field) {
	from, left := s.from.Element, x.at.in.Count(s.from.MaxLen, 0)
	sifts, fitting := to.Keyed && !s.element.sources[0].same, left
	if start := x.at; sifts {
		for i := 0; i < left && !x.at.in.Failed(); i++ {
			if !x.keyFits(s.element) {
				fitting--
			}
			x.skipElements(from, 1)
		}
		x.at = start
	}
	kept := sort.Search(min(fitting, to.MaxLen), func(n int) bool { return to.memory(n+1) > x.memory })
	x.count(to, kept)
	for ; kept > 0 && left > 0 && len(to.Element.Fields) > 0 && !x.at.in.Failed() && !x.full(); left-- {
		if sifts && !x.keyFits(s.element) {
			x.skipElements(from, 1)
		} else {
			x.value(s.element)
			kept--
		}
	}
	x.skipElements(from, left)
}

// count starts a Blob with its length.
func (x *Converter) count(f *Field, length int) {
	if x.out.Sized(uint64(length)); f.Element != nil {
		x.memory -= f.memory(length)
	}
}

// keyFits reports whether the next entry's key is the same number in its new type. The nearest would be another entry's.
func (x *Converter) keyFits(entry *Conversion) bool {
	from, start := &entry.From.Fields[0], x.at
	key := x.read(from)[0]
	x.at = start
	return entry.To.Fields[0].fit(key, !from.Signed && key < 0) == key
}

// shorten cuts text between its characters. Part of what a codec wrote means nothing.
func (f *Field) shorten(data []byte) []byte {
	end := min(len(data), f.MaxLen)
	if end < len(data) && f.Codec != nil {
		return nil
	}
	for f.blobSort() == ofText && end > 0 && end < len(data) && !utf8.RuneStart(data[end]) {
		end--
	}
	return data[:end]
}
