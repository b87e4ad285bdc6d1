package border

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
)

// Both ends of a stream know its entities by their keys. A frame lists those that have left, then those that have
// news, in order, and then their updates. So an entity at rest costs nothing, and one update serves every stream.

// Subject is an entity that a zone shows to others.
type Subject struct {
	listed []listing
	// spare keeps the usual few of those in the same cache lines.
	spare [3]listing
	// moving says that its last update was a change.
	moving bool
	Track
}

// listing is a subject's place in a stream, which ends when the stream starts again.
type listing struct {
	era  uint32
	zone uint16
	// fresh says that the zone has yet to hear of it.
	fresh bool
}

// Step says how a subject has come to a state.
type Step struct {
	// Tick is the state's, and Before that of the send before.
	Tick, Before netid.Tick
	// Jumped says that the change is no speed, and Calm that the next update is some sends away.
	Jumped, Calm bool
}

// Show has a subject go to some zones from this send on, and to no others. It reports whether it is new to any,
// and so needs an Update, and whether all of them are up.
func (z *Zone) Show(s *Subject, zones []int) (fresh, up bool) {
	z.shows++
	for _, zone := range zones {
		z.peers[zone].out.asked = z.shows
	}
	if s.listed == nil {
		s.listed = s.spare[:0]
	}
	s.listed = slices.DeleteFunc(s.listed, func(l listing) bool {
		o := &z.peers[l.zone].out
		if l.era == o.era && o.asked == z.shows {
			o.asked = 0
			return false
		}
		z.unlist(s, l, Far)
		return true
	})
	up = true
	for _, zone := range zones {
		if o := &z.stir(zone).out; !z.Up(zone) {
			up = false
		} else if o.asked == z.shows {
			s.listed, fresh = append(s.listed, listing{o.era, uint16(zone), true}), true
			o.asked, o.count = 0, o.count+1
		}
	}
	return fresh, up
}

// End tells the zones that have a subject of its Fate. Nothing but Shown may follow.
func (z *Zone) End(s *Subject) {
	for _, l := range s.listed {
		z.unlist(s, l, s.Fate)
	}
}

func (z *Zone) unlist(s *Subject, l listing, fate Fate) {
	if o := &z.peers[l.zone].out; l.era == o.era {
		if o.count--; !l.fresh {
			o.ended = append(o.ended, ending{s.Key, fate})
		}
	}
}

// Shown yields the zones that a subject was last shown to.
func (z *Zone) Shown(s *Subject, yield func(zone int)) {
	for _, l := range s.listed {
		yield(int(l.zone))
	}
}

// Forgotten reports, once, that a stream has started again, so that every subject must be shown anew.
func (z *Zone) Forgotten() bool {
	forgotten := z.forgotten
	z.forgotten = false
	return forgotten
}

func (z *Zone) restartStream(o *outStream) {
	z.forgotten = z.forgotten || o.count > 0
	o.clear()
	o.era, o.count, o.restart = o.era+1, 0, true
}

// Update takes a subject's state, and puts it in this send's frames. Call it once a send at most, in the order
// of the keys. It reports whether the subject has changed, in which case it needs another update to come to rest.
func (z *Zone) Update(s *Subject, b *Body, step Step) (moving bool) {
	w, usual, rested := &z.update, spanOf(step.Tick-step.Before), !s.moving
	span := spanOf(step.Tick - s.Tick)
	if rested && s.Calm {
		span = min(span, CalmFor)
	} else if rested {
		span = usual
	}
	w.Reset()
	s.Tick, s.Calm, z.span = step.Tick, step.Calm, usual
	if step.Jumped || s.Layout != b.Layout || s.Epoch != b.Epoch {
		s.restart(b, s.Layout != nil && !step.Jumped)
		s.Span, s.moving = span, true
		s.writeWhole(w)
	} else {
		if s.stretch(span); span == usual && !s.Calm {
			w.Bool(true)
		} else {
			s.writeHead(w, false)
		}
		s.moving = s.writeMiss(w, b)
	}
	for i := range s.listed {
		switch l, o := &s.listed[i], &z.peers[s.listed[i].zone].out; {
		case l.era != o.era:
		case l.fresh:
			l.fresh = false
			s.writeWhole(o.name(s.Key))
		case s.moving || !rested:
			appendBits(o.name(s.Key), w)
		}
	}
	return s.moving
}

func appendBits(to, from *bitio.Writer) {
	if width := from.Len(); width < 64 {
		to.Write(from.Word(), uint(width))
	} else {
		to.Append(from.Bytes(), width)
	}
}

// Want asks a zone to update one of its subjects on every send, for a while.
func (z *Zone) Want(zone int, key uint32) {
	if o := &z.peers[zone].out; z.neighbours[zone] {
		o.wanted = append(o.wanted, key)
	}
}

// outStream is the ghosts that go to one zone.
type outStream struct {
	// count is how many the zone has. asked is for Show.
	count  int
	asked  uint64
	era    uint32
	serial uint64
	// restart says that the next frame stands alone.
	restart bool

	// The next frame: named counts its updates, and next is the lowest key that can follow.
	ended          []ending
	named          int
	next           uint32
	names, updates bitio.Writer
	// gapBits is the parameter of the Rice code of names, which suited the last frame.
	gapBits uint
	// wanted are keys of the stream that comes back.
	wanted []uint32
}

type ending struct {
	key  uint32
	fate Fate
}

// name lists an update, and returns where to write it.
func (o *outStream) name(key uint32) *bitio.Writer {
	o.names.Rice(uint64(key-o.next), o.gapBits)
	o.named, o.next = o.named+1, key+1
	return &o.updates
}

func (o *outStream) due() bool { return len(o.ended)+o.named > 0 }

func (o *outStream) clear() {
	o.ended, o.named, o.next = o.ended[:0], 0, 0
	o.names.Reset()
	o.updates.Reset()
}

func (o *outStream) writeWanted(w *bitio.Writer) {
	w.Sized(uint64(len(o.wanted)))
	for _, key := range o.wanted {
		w.Sized(uint64(key))
	}
	o.wanted = o.wanted[:0]
}

func readWanted(in *bitio.Reader, keys []uint32) []uint32 {
	for range in.Count(netid.MaxIndex, 1) {
		keys = append(keys, uint32(in.Count(netid.MaxIndex, 0)))
	}
	return keys
}

func (o *outStream) write(w *bitio.Writer, span uint32) {
	o.serial++
	w.Bool(o.restart)
	writeNumbers(w, o.serial, uint64(span), uint64(len(o.ended)))
	for _, e := range o.ended {
		w.Sized(uint64(e.key))
		w.Write(uint64(e.fate), 2)
	}
	writeNumbers(w, uint64(o.gapBits), uint64(o.named))
	appendBits(w, &o.names)
	appendBits(w, &o.updates)
	if o.restart = false; o.named > 0 {
		o.gapBits = uint(bits.Len32(o.next / uint32(o.named) / 2))
	}
	o.clear()
}

// inStream is the ghosts that come from one zone.
type inStream struct {
	// list is in the order of the keys.
	list   []entry
	serial uint64
	// tick is that of the last frame that was taken.
	tick netid.Tick
	// broken says that a frame was lost, so that only one which stands alone will do.
	broken bool
}

type entry struct {
	key   uint32
	track *Track
}

func find(list []entry, key uint32) (int, bool) {
	return slices.BinarySearchFunc(list, key, func(e entry, key uint32) int { return cmp.Compare(e.key, key) })
}

// read takes a frame into the news.
func (s *inStream) read(in *bitio.Reader, types *Types, tracks *buffer.Pool[Track], news *News) {
	restart, serial, span := in.Bool(), in.Sized(), spanOf(netid.Tick(in.Sized()))
	switch {
	case serial <= s.serial:
		return
	case restart:
		for _, e := range s.list {
			e.track.Fate = Moved // if it is not in this frame, it may be in another zone's
			news.Changed = append(news.Changed, e.track)
		}
		s.list = nil
	case s.broken || serial != s.serial+1:
		s.broken = true
		return
	}
	s.serial, s.tick = serial, news.Tick
	s.readEnded(in, news)
	first := len(news.Changed)
	s.readNames(in, tracks, news)
	named := news.Changed[first:]
	for i := 0; i < len(named) && !in.Failed(); i++ {
		named[min(i+ahead, len(named)-1)].Prefetch()
		t, fresh := named[i], named[i].Layout == nil
		t.Tick = news.Tick
		if t.read(in, types, span); fresh && !in.Failed() {
			news.Ghosts = append(news.Ghosts, t)
		}
	}
	s.insert(news.Ghosts)
	s.broken = in.Failed()
}

// ahead is how many updates before its own a track is fetched.
const ahead = 8

func (s *inStream) readEnded(in *bitio.Reader, news *News) {
	first := len(s.list)
	for range in.Count(len(s.list), 3) {
		at, found := find(s.list, uint32(in.Sized()))
		fate := Fate(in.Read(2))
		if !found || fate == Present || s.list[at].track == nil {
			in.Fail()
			break
		}
		s.list[at].track.Fate = fate
		news.Changed, s.list[at].track, first = append(news.Changed, s.list[at].track), nil, min(first, at)
	}
	s.list = s.list[:first+len(slices.DeleteFunc(s.list[first:], func(e entry) bool { return e.track == nil }))]
}

// leastWhole is under the bits of any update that stands alone.
const leastWhole = 8

// readNames makes a track with no layout for each key that is new.
func (s *inStream) readNames(in *bitio.Reader, tracks *buffer.Pool[Track], news *News) {
	rest, key, fresh, gapBits := s.list, uint64(0), 0, uint(in.Count(32, 0))
	for range in.Count(netid.MaxIndex, 2) {
		if key += min(in.Rice(gapBits), netid.MaxIndex+1); key > netid.MaxIndex || in.Failed() {
			in.Fail()
			return
		}
		for len(rest) > 0 && rest[0].key < uint32(key) {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0].key == uint32(key) {
			news.Changed = append(news.Changed, rest[0].track)
		} else {
			t := tracks.Get()
			t.Key, news.Changed = uint32(key), append(news.Changed, t)
			if fresh++; fresh*leastWhole > in.Left() {
				in.Fail()
			}
		}
		key++
	}
}

// insert merges in tracks that are in order, from the end, so that each entry moves once.
func (s *inStream) insert(tracks []*Track) {
	end := len(s.list)
	s.list = slices.Grow(s.list, len(tracks))[:end+len(tracks)]
	for i, t := range slices.Backward(tracks) {
		at, _ := find(s.list[:end], t.Key)
		copy(s.list[at+i+1:], s.list[at:end])
		s.list[at+i], end = entry{t.Key, t}, at
	}
}
