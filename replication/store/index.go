package store

import (
	"math"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
)

// index finds the public row that an entity had at a recent send, if the next one replaced it.
// It is the fast path of Rewind, whose every step waits for memory.
type index [32]struct {
	tick netid.Tick
	// offsets are by slot: one more than the row's distance from base in the log, or zero.
	base    uint64
	offsets []uint32
}

// open starts the list for the rows of a send.
func (x *index) open(tick netid.Tick, base uint64) {
	list := &x[tick%netid.Tick(len(x))]
	clear(list.offsets)
	list.tick, list.base = tick, base
}

// note takes the position, from one, of an entity's row of the last send.
func (x *index) note(tick netid.Tick, slot Slot, position uint64) {
	if list := &x[tick%netid.Tick(len(x))]; position-list.base <= math.MaxUint32 {
		list.offsets = buffer.Grow(list.offsets, int(slot)+1)
		list.offsets[slot] = uint32(position - list.base)
	}
}

// find returns that position, or zero.
func (x *index) find(tick netid.Tick, slot Slot) uint64 {
	if list := &x[tick%netid.Tick(len(x))]; list.tick == tick && int(slot) < len(list.offsets) && list.offsets[slot] != 0 {
		return list.base + uint64(list.offsets[slot])
	}
	return 0
}

// RewindPublic is Rewind for the public row of the entity in a slot. It may leave Until earlier, but still after the last send that had the row.
func (s *Store) RewindPublic(p *Past, slot Slot, tick netid.Tick) bool {
	h, position := &s.history, s.index.find(tick, slot)
	if position <= h.tail || p.Since <= tick || tick < s.entities[slot].born {
		return s.Rewind(p, tick)
	}
	row := h.ring[(position-1)&uint64(len(h.ring)-1):]
	p.Shape, p.Since, p.Until, p.previous = h.shapes[row[2]], netid.Tick(row[0]), tick+1, uint64(row[1])
	p.Lanes = row[logHeader : logHeader+p.Shape.Lanes]
	return true
}

// Prefetch reads an entity's public rows of now and of some sends. When it is called for several entities in a row, the processor
// waits for their cache misses together. The result is only for keeping the compiler from dropping that.
func (s *Store) Prefetch(slot Slot, ticks [3]netid.Tick) (sum int64) {
	if lanes := s.entities[slot].public.lanes; len(lanes) > 0 {
		sum = lanes[0]
	}
	if ring := s.history.ring; len(ring) > 0 {
		for _, tick := range ticks {
			position := s.index.find(tick, slot)
			sum += ring[(position-1)&uint64(len(ring)-1)] + ring[(position+8)&uint64(len(ring)-1)]
		}
	}
	return sum
}
