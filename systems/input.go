package systems

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// input is an Input of any type.
type input interface {
	schema() *schema.Type
	// write encodes the local player's input for a tick, and remembers it for replays.
	write(w *bitio.Writer, tick netid.Tick)
	// read decodes one tick of a client's input, and reports whether it was sound.
	read(p *Peer, in *bitio.Reader, newest bool) bool
	// activate makes what was read last the client's input for this tick.
	activate(p *Peer, repeated bool)
	forget(p *Peer)
	reset()
}

// Input is one type of input, on whichever side.
type Input[T any] struct {
	Sample  func(*T)
	Check   func(*Peer, *T)
	Prepare func(Entity, *T)

	core    *Core
	t       *schema.Type
	buttons []*schema.Field
	pending []latched[T]
	history [historyTicks]inputSet[T]
	peers   map[*Peer]*peerInput[T]
	// undriven holds, for one tick, what Prepare made for the entities that no player drives.
	undriven   map[Entity]T
	undrivenAt netid.Tick
	scratch    T
}

// addressed is an input for one entity, or with the zero entity for all that a client owns.
type addressed[T any] struct {
	entity   Entity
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

// NewInput registers a type of input.
func NewInput[T any](c *Core, t *schema.Type) *Input[T] {
	in := &Input[T]{core: c, t: t, peers: map[*Peer]*peerInput[T]{}, undriven: map[Entity]T{}}
	for i := range t.Fields {
		if t.Fields[i].Press {
			in.buttons = append(in.buttons, &t.Fields[i])
		}
	}
	if c.Open(t.Name) {
		c.inputs = append(c.inputs, in)
	}
	return in
}

func (in *Input[T]) schema() *schema.Type { return in.t }

// reset keeps only what the player is holding down, which belongs to no match.
func (in *Input[T]) reset() {
	in.pending = slices.DeleteFunc(in.pending, func(p latched[T]) bool { return !p.entity.IsZero() })
	for _, p := range in.pending {
		clear(p.waiting)
	}
	in.history = [historyTicks]inputSet[T]{}
}

// Set gives the local player's input from the next tick on.
func (in *Input[T]) Set(e Entity, value T) {
	entry := entryFor(&in.pending, e)
	entry.value, entry.idle = value, 0
	entry.note(in.buttons, unsafe.Pointer(&entry.value), true)
}

func entryFor[T any](entries *[]latched[T], e Entity) *latched[T] {
	for i := range *entries {
		if (*entries)[i].entity == e {
			return &(*entries)[i]
		}
	}
	*entries = append(*entries, latched[T]{addressed: addressed[T]{entity: e}})
	return &(*entries)[len(*entries)-1]
}

// sample encodes the local player's inputs for this tick.
func (c *Core) sample(frame *replication.InputFrame) {
	w := &c.inputBits
	w.Reset()
	frame.Tick = c.App.Tick()
	for _, in := range c.inputs {
		in.write(w, frame.Tick)
	}
	frame.Data = append(frame.Data[:0], w.Bytes()...)
}

func (in *Input[T]) write(w *bitio.Writer, tick netid.Tick) {
	c := in.core
	if in.Sample != nil {
		in.scratch = *new(T)
		in.Sample(&in.scratch)
		in.Set(Entity{}, in.scratch)
	}
	// What was set for another's entity is sent once, and the server decides.
	in.pending = slices.DeleteFunc(in.pending, func(p latched[T]) bool {
		return !p.entity.IsZero() && (!c.Memory.Alive(p.entity) || p.idle > 0 && !c.Owns(p.entity))
	})
	set := in.setAt(tick)
	for i := range in.pending {
		p := &in.pending[i]
		p.idle++
		set.entries = append(set.entries, p.addressed)
		value := unsafe.Pointer(&set.entries[len(set.entries)-1].value)
		p.take(in.buttons, value)
		if err := in.writeEntry(w, p.entity, value); err != nil {
			c.reportOnce(in.t.Name, fmt.Errorf("aether: input %s is not sent: %w", in.t.Name, err))
			set.entries = set.entries[:len(set.entries)-1]
		}
	}
	w.Bool(false)
}

func (in *Input[T]) writeEntry(w *bitio.Writer, e Entity, value unsafe.Pointer) error {
	c := in.core
	id := c.ID(e)
	if id == 0 && !e.IsZero() {
		return nil // a predicted spawn, which the server does not know by name yet
	}
	payload, err := c.encoder.Value(in.t, value, 0)
	if err != nil {
		return err
	}
	// The client predicts with what the server will get.
	if err := c.rows.Value(in.t, value, payload, 0); err != nil {
		return err
	}
	before := *w
	c.payload.Refs = append(append(c.payload.Refs[:0], id), payload.Refs...)
	w.Bool(true)
	replication.WritePayload(w, schema.Payload{Data: payload.Data, Refs: c.payload.Refs}, c.serverID())
	if w.Len()+len(c.inputs) > 8*replication.MaxInputBytes {
		*w = before
		return fmt.Errorf("one tick's inputs take over %d bytes; quantize them, or use a message", replication.MaxInputBytes)
	}
	return nil
}

func (in *Input[T]) setAt(tick netid.Tick) *inputSet[T] {
	set := &in.history[slotOf(tick)]
	if set.tick != tick {
		set.tick, set.entries = tick, set.entries[:0]
	}
	return set
}

// For returns the input that drives an entity in the tick that is being simulated.
func (in *Input[T]) For(e Entity) T {
	c := in.core
	if c.Client != nil {
		return in.find(&in.setAt(c.App.Tick()).entries, e, c.Owns(e))
	}
	if c.Server != nil {
		if from := in.peers[c.Server.byID[c.OwnerOf(e)]]; from != nil {
			return in.find(&from.active, e, true)
		}
	}
	var value T
	if in.Prepare == nil {
		return value
	}
	if in.undrivenAt != c.App.Tick() {
		clear(in.undriven)
		in.undrivenAt = c.App.Tick()
	}
	value, prepared := in.undriven[e]
	if !prepared {
		value = in.prepare(e, value)
		in.undriven[e] = value
	}
	return value
}

// Of returns a client's input that names no entity.
func (in *Input[T]) Of(p *Peer) (value T) {
	if from := in.peers[p]; from != nil {
		if at := slices.IndexFunc(from.active, func(a addressed[T]) bool { return a.entity.IsZero() }); at >= 0 {
			return from.active[at].value
		}
	}
	return value
}

func (in *Input[T]) find(entries *[]addressed[T], e Entity, owned bool) T {
	var found addressed[T]
	for _, entry := range *entries {
		if entry.entity == e && entry.prepared {
			return entry.value
		}
		if owned && (entry.entity == e || entry.entity.IsZero() && found.entity.IsZero()) {
			found = entry
		}
	}
	if in.Prepare != nil {
		found = addressed[T]{e, in.prepare(e, found.value), true}
		*entries = append(*entries, found)
	}
	return found.value
}

func (in *Input[T]) prepare(e Entity, value T) T {
	in.scratch = value
	in.Prepare(e, &in.scratch)
	return in.scratch
}
