package input

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/world"
)

// History is for how many ticks a client keeps its inputs, and so how far back it can rewind.
const History = 128

// Input is one type of input, on whichever side.
type Input[T any] struct {
	Sample  func(*T)
	Check   func(netid.ClientID, *T)
	Prepare func(world.Entity, *T)
	Guess   func(input *T, age int)

	side    *side
	t       *schema.Type
	buttons []*schema.Field
	pending []latched[T]
	history [History + MaxDelay]inputSet[T]
	players map[netid.ClientID]*received[T]
	// undriven holds, for one tick, what Prepare made for the entities that no player drives.
	undriven   map[world.Entity]T
	undrivenAt netid.Tick
	shared     bool
	relayed    relayed[T]
	// scratch is what the game's functions are given, and early an input that is not yet due.
	scratch, early T
}

// addressed is an input for one entity, or with the zero entity for all that a client owns.
type addressed[T any] struct {
	entity   world.Entity
	value    T
	prepared bool
}

type latched[T any] struct {
	addressed[T]
	latch
	// idle counts the ticks since it was last given.
	idle int
}

type inputSet[T any] struct {
	tick    netid.Tick
	entries []addressed[T]
}

// Register adds a type of input to a set.
func Register[T any](to *Set, t *schema.Type, shared bool) *Input[T] {
	in := &Input[T]{side: to.side, t: t, shared: shared, players: map[netid.ClientID]*received[T]{}, undriven: map[world.Entity]T{}}
	for i := range t.Fields {
		if t.Fields[i].Press {
			in.buttons = append(in.buttons, &t.Fields[i])
		}
	}
	if types := to.side.world.Types; types.Open(t.Name) {
		to.kinds, types.Inputs = append(to.kinds, in), append(types.Inputs, t)
	}
	return in
}

// Shared reports whether a server passes the inputs on to those who predict the entities that they drive.
func (in *Input[T]) Shared() bool { return in.shared }

// Name returns the type's name.
func (in *Input[T]) Name() string { return in.t.Name }

// reset keeps only what the player is holding down, which belongs to no match.
func (in *Input[T]) reset() {
	in.pending = slices.DeleteFunc(in.pending, func(p latched[T]) bool { return !p.entity.IsZero() })
	for _, p := range in.pending {
		clear(p.waiting)
	}
	clear(in.history[:])
	in.relayed = relayed[T]{}
}

// Set gives the local player's input from the next tick on.
func (in *Input[T]) Set(e world.Entity, value T) {
	entry := entryFor(&in.pending, e)
	entry.value, entry.idle = value, 0
	entry.note(in.buttons, unsafe.Pointer(&entry.value), true)
}

func entryFor[T any](entries *[]latched[T], e world.Entity) *latched[T] {
	for i := range *entries {
		if (*entries)[i].entity == e {
			return &(*entries)[i]
		}
	}
	*entries = append(*entries, latched[T]{addressed: addressed[T]{entity: e}})
	return &(*entries)[len(*entries)-1]
}

func (in *Input[T]) sample() {
	if in.Sample != nil {
		in.scratch = *new(T)
		in.Sample(&in.scratch)
		in.Set(world.Entity{}, in.scratch)
	}
	// A press that is left waiting is not the same as the next tick's.
	for _, p := range in.pending {
		clear(p.down)
	}
}

// release clears an input's presses.
func (in *Input[T]) release(value *T) {
	for _, button := range in.buttons {
		*(*bool)(button.In(unsafe.Pointer(value))) = false
	}
}

func (in *Input[T]) write(out *bitio.Writer, tick netid.Tick, filler bool) {
	w := in.side.world
	// What was set for another's entity is sent once, and the server decides.
	in.pending = slices.DeleteFunc(in.pending, func(p latched[T]) bool {
		return !p.entity.IsZero() && (!w.Alive(p.entity) || p.idle > 0 && !in.side.owns(p.entity))
	})
	set := in.setAt(tick)
	set.entries = set.entries[:0]
	for i := range in.pending {
		p := &in.pending[i]
		set.entries = append(set.entries, p.addressed)
		value := &set.entries[len(set.entries)-1].value
		if filler {
			in.release(value)
		} else {
			p.idle++
			p.take(in.buttons, unsafe.Pointer(value))
		}
		if err := in.writeEntry(out, p.entity, unsafe.Pointer(value)); err != nil {
			w.Log.ReportOnce(in.t.Name, fmt.Errorf("aether: input %s is not sent: %w", in.t.Name, err))
			set.entries = set.entries[:len(set.entries)-1]
		}
	}
	out.Bool(false)
}

func (in *Input[T]) writeEntry(w *bitio.Writer, e world.Entity, value unsafe.Pointer) error {
	codec := in.side.codec
	id := codec.Encoder.Env.ID(e)
	if id == 0 && !e.IsZero() {
		return nil // a predicted spawn, which the server does not know by name yet
	}
	payload, err := codec.Encoder.Value(in.t, value, 0)
	if err != nil {
		return err
	}
	// The client predicts with what the server will get.
	if err := in.side.own.Value(in.t, value, payload, 0); err != nil {
		return err
	}
	before := *w
	w.Bool(true)
	codec.WriteFor(w, id, payload)
	if w.Len()+len(in.side.world.Types.Inputs) > 8*wire.MaxInputBytes {
		*w = before
		return fmt.Errorf("one tick's inputs take over %d bytes; quantize them, or use a message", wire.MaxInputBytes)
	}
	return nil
}

func (in *Input[T]) setAt(tick netid.Tick) *inputSet[T] {
	set := &in.history[tick%netid.Tick(len(in.history))]
	if set.tick != tick {
		set.tick, set.entries = tick, set.entries[:0]
	}
	return set
}

// For returns the input that drives an entity in the tick that is being simulated.
func (in *Input[T]) For(e world.Entity) T {
	w := in.side.world
	if in.side.codec != nil && !in.side.serves {
		return in.find(&in.setAt(w.App.Tick()).entries, e, in.side.owns(e))
	}
	if from := in.players[w.OwnerOf(e)]; from != nil {
		return in.find(&from.active, e, true)
	}
	var value T
	if in.Prepare == nil {
		return value
	}
	if in.undrivenAt != w.App.Tick() {
		clear(in.undriven)
		in.undrivenAt = w.App.Tick()
	}
	value, prepared := in.undriven[e]
	if !prepared {
		value = in.prepare(e, value)
		in.undriven[e] = value
	}
	return value
}

// Of returns a client's input that names no entity.
func (in *Input[T]) Of(client netid.ClientID) (value T) {
	if from := in.players[client]; from != nil {
		if at := slices.IndexFunc(from.active, func(a addressed[T]) bool { return a.entity.IsZero() }); at >= 0 {
			return from.active[at].value
		}
	}
	return value
}

func (in *Input[T]) find(entries *[]addressed[T], e world.Entity, owned bool) T {
	var found addressed[T]
	for _, entry := range *entries {
		if entry.entity == e && entry.prepared {
			return entry.value
		}
		if owned && (entry.entity == e || entry.entity.IsZero() && found.entity.IsZero()) {
			found = entry
		}
	}
	if in.shared && !owned {
		found.value = in.others(e)
	}
	if in.Prepare != nil {
		found = addressed[T]{e, in.prepare(e, found.value), true}
		*entries = append(*entries, found)
	}
	return found.value
}

func (in *Input[T]) prepare(e world.Entity, value T) T {
	in.scratch = value
	in.Prepare(e, &in.scratch)
	return in.scratch
}
