package input

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// hindsight is how many ticks before its own a packet of shared inputs starts, and maxLine how many it covers.
	hindsight = 2
	maxLine   = 64
	// maxLineBits ends a line of large inputs early, so that any one fits a datagram.
	maxLineBits = 8 * 400
)

// outlook is one player's shared input on a server: as it applied in the last ticks, and as it will in the next.
type outlook struct {
	ticks [maxLine]moment
	// through is the newest tick that is known.
	through netid.Tick
	// version counts the inputs that a client could not have told from the one before.
	version uint32
	next    moment
}

// moment is the inputs of one tick, encoded.
type moment struct {
	tick    netid.Tick
	entries []encoded
	pressed bool
}

type encoded struct {
	id netid.ID
	schema.Payload
}

// find returns the input that drives an entity, or nil. The moment may be nil.
func (m *moment) find(id netid.ID) (found *encoded) {
	for i := 0; m != nil && i < len(m.entries); i++ {
		if e := &m.entries[i]; e.id == id || e.id == 0 && found == nil {
			found = e
		}
	}
	return found
}

func (m *moment) add(id netid.ID, payload schema.Payload) {
	m.entries = slices.Grow(m.entries, 1)[:len(m.entries)+1]
	e := &m.entries[len(m.entries)-1]
	e.id, e.Data, e.Refs = id, append(e.Data[:0], payload.Data...), append(e.Refs[:0], payload.Refs...)
}

func same(a, b *encoded) bool { return a == b || a != nil && b != nil && a.Equal(b.Payload) }

// at returns a tick's inputs, or nil. The outlook may be nil.
func (o *outlook) at(tick netid.Tick) *moment {
	if o == nil || tick > o.through || o.ticks[tick%maxLine].tick != tick {
		return nil
	}
	return &o.ticks[tick%maxLine]
}

// commit makes next the inputs of a tick.
func (o *outlook) commit(tick netid.Tick) {
	expected := o.at(min(tick, o.through))
	if expected == nil || o.next.pressed && tick > o.through ||
		!slices.EqualFunc(expected.entries, o.next.entries, func(a, b encoded) bool { return a.id == b.id && same(&a, &b) }) {
		o.version++
	}
	slot := &o.ticks[tick%maxLine]
	*slot, o.next = o.next, moment{entries: slot.entries[:0]}
	slot.tick, o.through = tick, max(o.through, tick)
}

// singles reports whether an entity has an input of its own from a tick on.
func (o *outlook) singles(id netid.ID, from netid.Tick) bool {
	for tick := from; o != nil && tick <= o.through; tick++ {
		if e := o.at(tick).find(id); e != nil && e.id != 0 {
			return true
		}
	}
	return false
}

// write writes the line of an entity: its inputs from a tick on, as spans of equal ones.
// earlier, which may be nil, has those from before the entity came to this zone.
func (o *outlook) write(w *bitio.Writer, id netid.ID, from netid.Tick, earlier *outlook, named func(schema.Payload)) {
	at := func(tick netid.Tick) *encoded { return cmp.Or(o.at(tick), earlier.at(tick)).find(id) }
	through, start := from+hindsight, w.Len()
	if o != nil {
		through = max(through, o.through)
	}
	for more := true; more; more = w.Bool(from <= through && w.Len()-start < maxLineBits) {
		value, first := at(from), from
		for from <= through && same(value, at(from)) {
			from++
		}
		w.Small(uint64(from - first - 1))
		if w.Bool(value != nil) {
			named(value.Payload)
		}
	}
}

func (in *Input[T]) outlookOf(client netid.ClientID) *outlook {
	if from := in.players[client]; from != nil {
		return from.outlook
	}
	return nil
}

// publish adds an input that has passed the game's check to the next moment.
func (in *Input[T]) publish(o *outlook, id netid.ID, value *T) {
	payload, err := in.side.plain.Value(in.t, unsafe.Pointer(value), 0)
	if err != nil || payload.Size() > wire.MaxInputBytes {
		return // the check has made it too large, so others go without
	}
	o.next.add(id, payload)
	for _, button := range in.buttons {
		o.next.pressed = o.next.pressed || *(*bool)(button.In(unsafe.Pointer(value)))
	}
}

// preview reads a frame that waits for its tick.
func (in *Input[T]) preview(client netid.ClientID, bits *bitio.Reader, tick netid.Tick) {
	w, o := in.side.world, in.outlookOf(client)
	for bits.Bool() {
		id, payload := in.side.codec.ReadFor(bits)
		if o == nil || bits.Failed() || id != 0 && w.OwnerOf(w.Entity(id)) != client {
			continue
		}
		in.early = *new(T)
		if in.side.decode(in.t, unsafe.Pointer(&in.early), payload) != nil {
			bits.Fail() // it is counted at its tick
			break
		}
		if in.Check != nil {
			in.check(client, &in.early)
		}
		in.publish(o, id, &in.early)
	}
	if o != nil {
		o.commit(tick)
	}
}

// Preview reads the inputs of a player that have come since the last call, and are for later ticks.
func (s *Set) Preview(from *Remote) {
	now := s.side.world.App.Tick()
	if from.previewed > now && from.Buffer.Peek(from.previewed) == nil {
		from.previewed = 0 // the client's clock has gone back
	}
	for tick := max(from.previewed, now) + 1; tick < now+maxLine-hindsight; tick++ {
		frame := from.Buffer.Peek(tick)
		if frame == nil {
			return
		}
		s.eachKind(from, frame, func(k kind, in *bitio.Reader) bool {
			k.preview(from.Client, in, tick)
			return true
		})
		from.previewed = tick
	}
}
