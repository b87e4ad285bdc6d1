package border

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// Fate is why an entity has left a stream.
type Fate uint8

// The fates. Far is out of reach, and Moved is another zone's now.
const (
	Present Fate = iota
	Far
	Moved
	Died
)

// Everything has the bit of each part.
const Everything = ^uint64(0)

// PartBit returns the bit of a layout's part. The later ones share the last.
func PartBit(i int) uint64 { return 1 << min(i, 63) }

const (
	// CalmFor is the ticks between two updates of a ghost that nothing is near.
	CalmFor = 16
	maxSpan = 1 << 16
	// groupLanes is how many lanes of a part share a width.
	groupLanes = 4
	// word is the bits that are read or written at once.
	word = 56
)

// Track is an entity's newest state, and by how much its lanes changed in the Span of ticks before.
// Both ends of a stream have the same, and an update is the miss of a guess at constant speed.
type Track struct {
	Body
	Speed []int64
	Tick  netid.Tick
	// Changed has the parts that have changed since its reader last cleared it.
	Changed uint64
	Span    uint32
	// Key names it in its streams. Holder is for its reader to use.
	Key, Holder uint32
	Fate        Fate
	// Calm says that the next update is some sends away.
	Calm bool
	// room keeps the lanes of most entities beside the rest.
	room [16]int64
}

// Keep returns a copy of a subject's track, which is in no stream.
func (z *Zone) Keep(s *Subject) *Track {
	t := z.tracks.Get()
	t.set(&s.Body)
	t.Tick, t.Span, t.Fate = s.Tick, s.Span, Moved
	copy(t.Speed, s.Speed)
	return t
}

// Release takes back a track that its reader does not follow, if it has left its stream.
func (z *Zone) Release(t *Track) {
	if t.Fate != Present {
		z.tracks.Put(t)
	}
}

// Prefetch starts to fetch a track that has few lanes.
func (t *Track) Prefetch() { buffer.Prefetch(unsafe.Pointer(t), unsafe.Offsetof(t.room)+64) }

// set starts from a body, at rest.
func (t *Track) set(b *Body) {
	n := len(b.Lanes)
	both := buffer.Resize(t.room[:0], 2*n)
	t.Body, t.Speed = Body{b.ID, b.Epoch, b.Layout, both[:n], slices.Clone(b.Blobs)}, both[n:]
	copy(t.Lanes, b.Lanes)
	clear(t.Speed)
}

// stretch makes the speed that of another span.
func (t *Track) stretch(span uint32) {
	if span != t.Span {
		for i, speed := range t.Speed {
			t.Speed[i] = speed * int64(span) / int64(t.Span)
		}
		t.Span = span
	}
}

func spanOf(ticks netid.Tick) uint32 { return uint32(min(max(ticks, 1), maxSpan)) }

// restart takes a state that stands alone. With steady, the parts that it had before keep their speed.
func (t *Track) restart(b *Body, steady bool) {
	old, lanes := t.Layout, slices.Clone(t.Lanes)
	t.set(b)
	for i := 0; steady && i < len(b.Layout.Parts); i++ {
		part := b.Layout.Parts[i]
		for lane, was := part.Lane, old.Part(part.Type); was != nil && lane < part.End; lane++ {
			t.Speed[lane] = b.Lanes[lane] - lanes[was.Lane+lane-part.Lane]
		}
	}
}

func (t *Track) writeWhole(w *bitio.Writer) {
	t.writeHead(w, true)
	t.write(w)
	writeLanes(w, t.Speed)
}

// writeHead starts an update that is not the usual one: a miss, with the span of its frame, of a track that is not calm.
func (t *Track) writeHead(w *bitio.Writer, whole bool) {
	w.Bool(false)
	w.Bool(whole)
	w.Bool(t.Calm)
	w.Rice(uint64(t.Span-1), 3)
}

// writeMiss takes the next state, and reports whether it differs from the last.
func (t *Track) writeMiss(w *bitio.Writer, b *Body) (changed bool) {
	var moved int64
	var misses [groupLanes]uint64
	lanes, speeds := t.Lanes[:len(b.Lanes)], t.Speed[:len(b.Lanes)]
	for _, group := range t.Layout.groups {
		var all uint64
		for i := group.from; i < group.to; i++ {
			speed := b.Lanes[i] - lanes[i]
			miss := bitio.Zigzag(speed - speeds[i])
			lanes[i], speeds[i], misses[(i-group.from)%groupLanes] = b.Lanes[i], speed, miss
			all, moved = all|miss, moved|speed
		}
		writeGroup(w, misses[:group.to-group.from], uint(bits.Len64(all)))
	}
	for i, blob := range b.Blobs {
		if w.Bool(!blob.Equal(t.Blobs[i])) {
			wire.WritePayload(w, blob, 0)
			t.Blobs[i], changed = blob, true
		}
	}
	return changed || moved != 0
}

// writeGroup writes a clear bit for numbers that are all zero. Or else it writes a set one, the width less one
// in the Rice code with two low bits and no escape, and the numbers. It has no branch on which, since that is hard to guess.
func writeGroup(w *bitio.Writer, numbers []uint64, width uint) {
	some, high := (width+63)>>6, (width-1)>>2&15
	packed, size := uint64(some*(1|2<<high|(width-1)&3<<(high+2))), 1+some*(high+3)
	if size+width*uint(len(numbers)) > word {
		w.Write(packed, size)
		for _, n := range numbers {
			w.Write(n, width)
		}
		return
	}
	for _, n := range numbers {
		packed, size = packed|n<<(size&63), size+width
	}
	w.Write(packed, size)
}

// readGroup adds what writeGroup wrote to some speeds.
func readGroup(in *bitio.Reader, speeds []int64) {
	packed := in.Peek()
	some, high := uint(packed&1), uint(bits.TrailingZeros64(packed>>1|1<<15))
	width, size := some*(high<<2+uint(packed>>(high+2))&3+1), 1+some*(high+3)
	if size+width*uint(len(speeds)) > word {
		in.Skip(size)
		for i := range speeds {
			speeds[i] += bitio.Unzigzag(in.Read(width))
		}
		return
	}
	for i := range speeds {
		speeds[i] += bitio.Unzigzag(packed >> (size & 63) & (1<<(width&63) - 1))
		size += width
	}
	in.Skip(size)
}

// read takes an update, in a frame that has a span.
func (t *Track) read(in *bitio.Reader, types *Types, span uint32) {
	whole := false
	if t.Calm = false; !in.Bool() {
		whole, t.Calm = in.Bool(), in.Bool()
		span = spanOf(netid.Tick(in.Rice(3) + 1))
	}
	switch {
	case whole:
		t.readWhole(in, types, span)
	case t.Layout == nil:
		in.Fail()
	default:
		t.stretch(span)
		t.readMiss(in)
	}
}

func (t *Track) readWhole(in *bitio.Reader, types *Types, span uint32) {
	var b Body
	if b.read(in, types); b.ID == 0 || t.ID != 0 && t.ID != b.ID {
		in.Fail()
	}
	if !in.Failed() {
		t.set(&b)
		readLanes(in, t.Speed)
		t.Span, t.Changed = span, Everything
	}
}

func (t *Track) readMiss(in *bitio.Reader) {
	lanes, speeds := t.Lanes, t.Speed[:len(t.Lanes)]
	for _, group := range t.Layout.groups {
		var moved int64
		readGroup(in, speeds[group.from:group.to])
		for i := group.from; i < group.to; i++ {
			lanes[i], moved = lanes[i]+speeds[i], moved|speeds[i]
		}
		if moved != 0 {
			t.Changed |= group.part
		}
	}
	for i := range t.Blobs {
		if in.Bool() {
			wire.ReadPayload(in, &t.Blobs[i], 0)
			t.Changed = Everything
		}
	}
}
