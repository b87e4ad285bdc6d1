package input

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/world"
)

// MaxRelayed bounds the entities whose inputs of one type a server can make a client keep.
const MaxRelayed = 4096

// relayed is what a client has heard of one type of the other players' inputs.
type relayed[T any] struct {
	tracks []*track[T]
	byID   map[netid.ID]*track[T]
	// spans is the line that was read last.
	spans []span[T]
	// expected and lanes serve to compare inputs.
	expected T
	lanes    []int64
}

type span[T any] struct {
	ticks int
	value T
}

// track is the inputs of another player's entity.
type track[T any] struct {
	id netid.ID
	// known is what the server has said, and used what the game was given.
	known, used [History]stamped[T]
	// heard is the tick of the last packet, and through its newest input.
	heard, through netid.Tick
	// revised, if not zero, is the first tick that a packet has spoken of since the last Revise.
	revised netid.Tick
	// In a zone, outlook is made of it for clients, and foreign is the last tick in which the entity was another's.
	outlook *outlook
	foreign netid.Tick
}

type stamped[T any] struct {
	tick  netid.Tick
	value T
}

// Hear takes a packet of shared inputs from a server that is near a tick, and reports whether it was sound.
func (s *Set) Hear(payload []byte, near netid.Tick) bool {
	bits, last := &s.in, uint64(len(s.kinds))
	tick := wire.ReadInputsHeader(bits, payload, near)
	if len(payload) > wire.MaxInputsPacket || tick == 0 {
		return false
	}
	for bits.Bool() {
		index, id, again := bits.Small(), wire.ReadID(bits, s.side.codec.Server), bits.Bool()
		if index >= uint64(len(s.kinds)) || id == 0 || again && index != last || !again && !s.kinds[index].readLine(bits) {
			return false
		}
		s.kinds[index].learn(id, tick)
		last = index
	}
	return bits.Done()
}

func (in *Input[T]) readLine(bits *bitio.Reader) bool {
	r, codec := &in.relayed, in.side.codec
	r.spans = r.spans[:0]
	for left, more := uint64(maxLine), true; more; more = bits.Bool() {
		ticks := bits.Small() + 1
		if ticks > left {
			return false
		}
		left, r.spans = left-ticks, append(r.spans, span[T]{ticks: int(ticks)})
		if !bits.Bool() {
			continue
		}
		wire.ReadPayload(bits, &in.side.payload, codec.Server)
		if bits.Failed() || in.side.payload.Size() > wire.MaxInputBytes ||
			in.side.own.Value(in.t, unsafe.Pointer(&r.spans[len(r.spans)-1].value), in.side.payload, 0) != nil {
			return false
		}
	}
	return !bits.Failed()
}

// learn gives an entity the line that was read last, from the packet of a tick.
func (in *Input[T]) learn(id netid.ID, heard netid.Tick) {
	t := in.relayed.byID[id]
	if t == nil {
		t = in.newTrack(id)
	}
	if t == nil || heard <= t.heard {
		return
	}
	tick := heard - min(heard, hindsight)
	if t.revised == 0 || tick < t.revised {
		t.revised = max(tick, 1)
	}
	// No word came of the ticks between, so nothing changed in them.
	last := t.known[t.through%History].value
	in.early = last
	in.release(&in.early)
	for gap := max(t.through+1, tick-min(tick, History)); gap < tick; gap++ {
		t.known[gap%History] = stamped[T]{gap, in.early}
	}
	for _, s := range in.relayed.spans {
		for range s.ticks {
			t.known[tick%History] = stamped[T]{tick, s.value}
			tick++
		}
	}
	t.heard, t.through = heard, tick-1
}

func (in *Input[T]) newTrack(id netid.ID) *track[T] {
	r := &in.relayed
	if !in.shared || len(r.tracks) == MaxRelayed {
		return nil
	}
	if r.byID == nil {
		r.byID = map[netid.ID]*track[T]{}
	}
	t, now := &track[T]{id: id}, in.side.world.App.Tick()
	// So far the game was given zero.
	for back := range min(now, History) {
		t.used[(now-back)%History].tick = now - back
	}
	r.tracks, r.byID[id] = append(r.tracks, t), t
	return t
}

// repeat writes a tick's input, or past the newest that one without its presses.
func (in *Input[T]) repeat(value *T, t *track[T], tick netid.Tick) {
	known := &t.known[min(tick, t.through)%History]
	if *value = known.value; known.tick != min(tick, t.through) {
		*value = *new(T)
	}
	if tick > t.through {
		in.release(value)
	}
}

// expect writes the best guess at a tick's input.
func (in *Input[T]) expect(value *T, t *track[T], tick netid.Tick) {
	in.repeat(value, t, tick)
	// Snapshots that came with no word of it say that it has stayed the same.
	if sure := t.through + max(in.side.heard, t.heard) - t.heard; in.Guess != nil && tick > sure {
		in.Guess(value, int(tick-sure))
	}
}

// others returns the input of another player's entity in the tick that is being simulated.
func (in *Input[T]) others(e world.Entity) (value T) {
	w := in.side.world
	t := in.relayed.byID[w.IDs.ID(e)]
	if t == nil || w.OwnerOf(e) == 0 || w.Get(e, w.Tags.Predicted) == nil {
		return value
	}
	used := &t.used[w.App.Tick()%History]
	used.tick = w.App.Tick()
	in.expect(&used.value, t, used.tick)
	return used.value
}

// Revise calls wrong with each entity that was simulated with inputs which are no longer the best guess, and the last tick that was.
// heard is the tick of the newest snapshot.
func (s *Set) Revise(heard netid.Tick, wrong func(world.Entity, netid.Tick)) {
	s.side.heard = heard
	for i := 0; s.shares && i < len(s.kinds); i++ {
		s.kinds[i].revise(wrong)
	}
}

func (in *Input[T]) revise(wrong func(world.Entity, netid.Tick)) {
	r, w := &in.relayed, in.side.world
	r.tracks = slices.DeleteFunc(r.tracks, func(t *track[T]) bool {
		if t.heard+History < in.side.heard {
			delete(r.byID, t.id)
			return true
		}
		if e := w.Entity(t.id); !e.IsZero() && !in.side.owns(e) {
			if last := in.retract(t, e); last != 0 {
				wrong(e, last)
			}
		}
		t.revised = 0
		return false
	})
}

// retract forgets the inputs that an entity was given wrongly, and returns the last tick that had one, or zero.
func (in *Input[T]) retract(t *track[T], e world.Entity) (last netid.Tick) {
	r, now, from := &in.relayed, in.side.world.App.Tick(), t.revised
	if from == 0 && in.Guess == nil {
		return 0
	} else if from == 0 {
		from = t.through + 1
	}
	for tick := max(from, now-min(now, History-1)); tick <= now; tick++ {
		used := &t.used[tick%History]
		if used.tick != tick {
			continue
		}
		if in.expect(&r.expected, t, tick); !in.agree(&r.expected, &used.value) {
			set := in.setAt(tick)
			set.entries = slices.DeleteFunc(set.entries, func(a addressed[T]) bool { return a.entity == e && a.prepared })
			used.tick, last = 0, tick
		}
	}
	return last
}

// agree reports whether two inputs are within their fields' tolerances.
func (in *Input[T]) agree(a, b *T) bool {
	r, t := &in.relayed, in.t
	r.lanes = buffer.Resize(r.lanes, 2*t.Lanes)
	x, y := r.lanes[:t.Lanes], r.lanes[t.Lanes:]
	t.Rest(x, 0)
	t.Rest(y, 0)
	t.Pack(x, unsafe.Pointer(a), 0, in.side.plain.Env)
	t.Pack(y, unsafe.Pointer(b), 0, in.side.plain.Env)
	field, _ := t.Compare(x, y, 0, true)
	return field == nil && (!t.HasBlobs || reflect.DeepEqual(a, b))
}
