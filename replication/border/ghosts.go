package border

import (
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// Both ends of a stream keep the same list of entities. A frame says in turn what became of each, and then adds new ones.
// An update is the miss of a guess at constant speed, so it names no entity, and steady motion takes two bits.

// Fate is why an entity has left a stream.
type Fate uint8

// The fates, and the two other things that a frame can say of an entity.
const (
	Present Fate = iota
	whole
	// Far is out of reach, and Moved is another zone's now.
	Far
	Moved
	Died
)

// Everything has the bit of each part.
const Everything = ^uint64(0)

// PartBit returns the bit of a layout's part. The later ones share the last.
func PartBit(i int) uint64 { return 1 << min(i, 63) }

// Track is an entity's newest state, and by how much its lanes changed in the Span of ticks before.
type Track struct {
	Body
	Speed      []int64
	Tick, Span netid.Tick
	Fate       Fate
	// Changed has the parts that have changed since its reader last cleared it.
	Changed uint64
}

// Subject is an entity that a zone shows to others.
type Subject struct {
	Track
	miss      []int64
	blobs     []bool
	hit, anew bool
	// wanted are the streams that it was offered to at its Tick, and listed those that have it.
	wanted, listed []*outStream
	// room keeps the usual few of those in the same cache lines.
	room [2][3]*outStream
}

// Update takes an entity's state at a send. before is the tick of the send before it. A jump gives no speed.
func (s *Subject) Update(b *Body, tick, before netid.Tick, jumped bool) {
	steady := s.Layout != nil && s.Tick == before && !jumped
	s.anew = !steady || s.Layout != b.Layout || s.Epoch != b.Epoch
	s.Tick, s.Span, s.Fate, s.wanted, s.hit = tick, tick-before, Present, s.wanted[:0], true
	if s.anew {
		s.restart(b, steady)
		return
	}
	for i, lane := range b.Lanes {
		speed := lane - s.Lanes[i]
		s.miss[i], s.Speed[i], s.Lanes[i] = speed-s.Speed[i], speed, lane
		s.hit = s.hit && s.miss[i] == 0
	}
	for i, blob := range b.Blobs {
		s.blobs[i] = !blob.Equal(s.Blobs[i])
		s.Blobs[i], s.hit = blob, s.hit && !s.blobs[i]
	}
}

func (s *Subject) restart(b *Body, steady bool) {
	old := s.Body
	if old.Layout == nil {
		s.wanted, s.listed = s.room[0][:0], s.room[1][:0]
	}
	n := len(b.Lanes)
	lanes := append(make([]int64, 0, 3*n), b.Lanes...)[:3*n]
	s.Body = Body{b.ID, b.Epoch, b.Layout, lanes[:n], slices.Clone(b.Blobs)}
	s.Speed, s.miss, s.blobs = lanes[n:2*n], lanes[2*n:], buffer.Resize(s.blobs, len(b.Blobs))
	for i := 0; steady && i < len(b.Layout.Parts); i++ {
		part := b.Layout.Parts[i]
		for lane, was := part.Lane, old.Layout.Part(part.Type); was != nil && lane < part.End; lane++ {
			s.Speed[lane] = b.Lanes[lane] - old.Lanes[was.Lane+lane-part.Lane]
		}
	}
}

// outStream is the ghosts that go to one zone.
type outStream struct {
	list, fresh []*Subject
	serial      uint64
	// restart says that the next frame stands alone.
	restart bool
}

func (o *outStream) offer(s *Subject) {
	if slices.Contains(s.wanted, o) {
		return
	}
	s.wanted = append(s.wanted, o)
	if !slices.Contains(s.listed, o) {
		s.listed, o.fresh = append(s.listed, o), append(o.fresh, s)
	}
}

func (o *outStream) unlist(s *Subject) {
	s.listed = slices.DeleteFunc(s.listed, func(other *outStream) bool { return other == o })
}

func (o *outStream) reset() {
	for _, s := range append(o.list, o.fresh...) {
		o.unlist(s)
	}
	o.list, o.fresh, o.restart = nil, nil, true
}

func (o *outStream) idle() bool { return len(o.list)+len(o.fresh) == 0 }

func (o *outStream) write(w *bitio.Writer, tick, span netid.Tick) {
	o.serial++
	w.Bool(o.restart)
	writeNumbers(w, o.serial, uint64(span))
	o.restart = false
	o.list = slices.DeleteFunc(o.list, func(s *Subject) bool {
		switch {
		case s.Tick != tick || !slices.Contains(s.wanted, o):
			w.Small(uint64(max(s.Fate, Far)))
			o.unlist(s)
			return true
		case s.anew:
			w.Small(uint64(whole))
			s.writeWhole(w)
		default:
			w.Small(uint64(Present))
			s.writeMiss(w)
		}
		return false
	})
	w.Sized(uint64(len(o.fresh)))
	for _, s := range o.fresh {
		s.writeWhole(w)
	}
	o.list = append(o.list, o.fresh...)
	clear(o.fresh)
	o.fresh = o.fresh[:0]
}

func (s *Subject) writeWhole(w *bitio.Writer) {
	s.write(w)
	writeLanes(w, s.Speed)
}

func (s *Subject) writeMiss(w *bitio.Writer) {
	if w.Bool(s.hit) {
		return
	}
	writeLanes(w, s.miss)
	for i, changed := range s.blobs {
		if w.Bool(changed) {
			wire.WritePayload(w, s.Blobs[i], 0)
		}
	}
}

// inStream is the ghosts that come from one zone.
type inStream struct {
	list   []*Track
	serial uint64
	// broken says that a frame was lost, so that only one which stands alone will do.
	broken bool
}

// read takes a frame, and hands came each entity that is new to the list. One that leaves it is given its Fate.
func (s *inStream) read(in *bitio.Reader, types *Types, tick netid.Tick, came func(*Track)) {
	restart, serial, span := in.Bool(), in.Sized(), netid.Tick(in.Sized())
	switch {
	case serial <= s.serial:
		return
	case restart:
		for _, t := range s.list {
			t.Fate = Moved // if it is not in this frame, it may be in another zone's
		}
		s.list, s.broken = nil, false
	case s.broken || serial != s.serial+1:
		s.broken = true
		return
	}
	s.serial = serial
	s.list = slices.DeleteFunc(s.list, func(t *Track) bool {
		switch fate := Fate(min(in.Small(), uint64(Died))); {
		case in.Failed():
		case fate == Present:
			t.readMiss(in)
		case fate == whole:
			t.readWhole(in, types)
		default:
			t.Fate = fate
		}
		t.Tick, t.Span = tick, span
		return t.Fate != Present
	})
	for range in.Count(netid.MaxIndex, 8) {
		t := &Track{Tick: tick, Span: span}
		if t.readWhole(in, types); !in.Failed() && t.ID != 0 {
			s.list = append(s.list, t)
			came(t)
		}
	}
	s.broken = in.Failed()
}

func (t *Track) readWhole(in *bitio.Reader, types *Types) {
	var b Body
	b.read(in, types)
	n := len(b.Lanes)
	both := append(b.Lanes, make([]int64, n)...)
	b.Lanes = both[:n]
	speed := both[n:]
	if readLanes(in, speed); t.ID != 0 && t.ID != b.ID {
		in.Fail()
	}
	if !in.Failed() {
		t.Body, t.Speed, t.Changed = b, speed, Everything
	}
}

func (t *Track) readMiss(in *bitio.Reader) {
	if !in.Bool() {
		readLanes(in, t.Speed)
		for i := range t.Blobs {
			if in.Bool() {
				wire.ReadPayload(in, &t.Blobs[i], 0)
				t.Changed = Everything
			}
		}
	}
	for i, part := range t.Layout.Parts {
		for lane := part.Lane; lane < part.End; lane++ {
			if speed := t.Speed[lane]; speed != 0 {
				t.Lanes[lane], t.Changed = t.Lanes[lane]+speed, t.Changed|PartBit(i)
			}
		}
	}
}
