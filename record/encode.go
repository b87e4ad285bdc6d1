package record

import (
	"encoding/binary"
	"slices"

	"github.com/aethernet-go/aether"
)

// encoder turns frames into bytes. decoder mirrors it.
type encoder struct {
	out     []byte
	table   []entry
	handles map[aether.NetworkID]int32
	vacant  []int32

	types         map[*aether.StateType]int
	layouts       map[*aether.StateLayout]*layout
	effectTypes   map[*aether.StateType]*layout
	keys, defined int
	tick          aether.Tick
	level         string
	// before and after are a changed blob as bytes.
	before, after []byte
}

func newEncoder(first *aether.StateFrame) *encoder {
	e := &encoder{
		handles: map[aether.NetworkID]int32{}, types: map[*aether.StateType]int{},
		layouts: map[*aether.StateLayout]*layout{}, effectTypes: map[*aether.StateType]*layout{},
	}
	for i, t := range first.Types {
		e.types[t] = i
	}
	for i, t := range first.EffectTypes {
		e.types[t], e.effectTypes[t] = i, measureType(t)
	}
	return e
}

func (e *encoder) count(n int)    { e.out = binary.AppendUvarint(e.out, uint64(n)) }
func (e *encoder) signed(n int64) { e.out = binary.AppendVarint(e.out, n) }

// key writes a frame as the whole state, which needs nothing before it.
func (e *encoder) key(frame *aether.StateFrame) {
	// The changes are written only to bring the table up to date.
	from := len(e.out)
	e.delta(frame)
	e.out, e.keys, e.defined, e.tick, e.level = e.out[:from], e.keys+1, 0, 0, ""
	e.table, e.vacant = slices.DeleteFunc(e.table, func(en entry) bool { return en.layout == nil }), e.vacant[:0]
	e.head(frame)
	e.count(0)
	e.count(len(e.table))
	for handle := range e.table {
		en := &e.table[handle]
		e.handles[en.id], en.next = int32(handle), int32(handle+1)
		e.signed(1)
		e.whole(en)
	}
}

// readersMemory returns what a decoder counts for the present state, at most.
func (e *encoder) readersMemory() (bytes int64) {
	for of, l := range e.layouts {
		bytes += int64(l.cost() + 8*len(of.Types))
	}
	for i := range e.table {
		en := &e.table[i]
		bytes += int64(entryCost + 16*en.layout.lanes + blobCost*len(en.blobs))
		for b, field := range en.layout.blobs {
			bytes += int64(field.cost(&en.blobs[b], en.lanes[field.lane]))
		}
	}
	return bytes
}

// delta writes what a frame changes.
func (e *encoder) delta(frame *aether.StateFrame) {
	e.head(frame)
	before := len(e.vacant)
	for _, id := range frame.Removed {
		if handle, ok := e.handles[id]; ok {
			delete(e.handles, id)
			e.table[handle], e.vacant = entry{}, append(e.vacant, handle)
		}
	}
	e.count(len(e.vacant) - before)
	for _, handle := range e.vacant[before:] {
		e.count(int(handle))
	}
	e.count(len(frame.Entities))
	previous := int32(-1)
	for i := range frame.Entities {
		state := &frame.Entities[i]
		handle := e.handle(state.ID, previous)
		en, jump := &e.table[handle], 2*int64(handle-previous-1)
		if previous = handle; en.layout != nil && en.layout.StateLayout == state.Layout {
			e.signed(jump)
			e.change(en, state)
			continue
		}
		if e.layouts[state.Layout] == nil {
			e.layouts[state.Layout] = measure(state.Layout)
		}
		*en = entry{id: state.ID, layout: e.layouts[state.Layout], lanes: make([]int64, 2*len(state.Lanes)), blobs: state.Blobs}
		copy(en.lanes, state.Lanes)
		e.signed(jump + 1)
		e.whole(en)
	}
}

func (e *encoder) head(frame *aether.StateFrame) {
	e.out = binary.AppendUvarint(e.out, uint64(frame.Tick-e.tick))
	flags := 0
	if frame.Paused {
		flags |= flagPaused
	}
	if frame.Level != e.level {
		flags |= flagLevel
	}
	if len(frame.Effects) > 0 {
		flags |= flagEffects
	}
	e.count(flags)
	if flags&flagLevel != 0 {
		e.count(len(frame.Level))
		e.out = append(e.out, frame.Level...)
	}
	if flags&flagEffects != 0 {
		e.effects(frame.Effects)
	}
	e.tick, e.level = frame.Tick, frame.Level
}

func (e *encoder) effects(effects []aether.EffectState) {
	e.count(len(effects))
	for _, effect := range effects {
		e.count(e.types[effect.Type])
		e.out = appendValues(e.out, e.effectTypes[effect.Type], effect.Lanes, effect.Blobs)
	}
}

// handle finds or issues an entity's handle. Frames list entities in much the same order, which spares most look-ups.
func (e *encoder) handle(id aether.NetworkID, previous int32) int32 {
	if previous >= 0 {
		if guess := e.table[previous].next; int(guess) < len(e.table) && e.table[guess].id == id && e.table[guess].layout != nil {
			return guess
		}
	}
	handle, ok := e.handles[id]
	if n := len(e.vacant); !ok && n > 0 {
		handle, e.vacant = e.vacant[n-1], e.vacant[:n-1]
	} else if !ok {
		handle, e.table = int32(len(e.table)), append(e.table, entry{})
	}
	if !ok {
		e.handles[id] = handle
	}
	if previous >= 0 {
		e.table[previous].next = handle
	}
	return handle
}

func (e *encoder) whole(en *entry) {
	l := en.layout
	e.out = binary.AppendUvarint(e.out, uint64(en.id))
	if l.key == e.keys && e.keys > 0 {
		e.count(l.number)
	} else {
		l.key, l.number, e.defined = e.keys, e.defined, e.defined+1
		e.count(l.number)
		e.count(len(l.Types))
		for _, t := range l.Types {
			e.count(e.types[t])
		}
	}
	lanes, changes := en.split()
	clear(changes)
	e.out = appendValues(e.out, l, lanes, en.blobs)
}

// change writes how far each lane is from going on as it did, and the blobs that differ.
func (e *encoder) change(en *entry, state *aether.EntityState) {
	lanes, changes := en.split()
	lanes, changes, out := lanes[:len(state.Lanes)], changes[:len(state.Lanes)], e.out
	for i, lane := range state.Lanes {
		change := lane - lanes[i]
		residual := change - changes[i]
		out = binary.AppendUvarint(out, uint64(residual<<1^residual>>63))
		lanes[i], changes[i] = lane, change
	}
	e.out = out
	for i, field := range en.layout.blobs {
		if changes[field.lane] == 0 && en.blobs[i].Equal(state.Blobs[i]) {
			e.count(blobSame)
		} else {
			e.changedBlob(field, &en.blobs[i], &state.Blobs[i])
		}
	}
	en.blobs = state.Blobs
}
