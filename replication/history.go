package replication

import (
	"math/bits"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
)

// record is one series of rows: the current one, and a chain of those it replaced.
type record struct {
	shape    *Shape
	lanes    []int64
	since    netid.Tick
	previous uint64 // a position in the log, or zero
}

// past is a row and the ticks in which it held: from since to before until, which is zero for the current row.
type past struct {
	record
	until netid.Tick
}

// logHeader is the words before a logged row: since, previous and shape.
const logHeader = 3

// history is a ring of replaced rows. A row is logged when it ends, so an
// entity that rested for an hour still has its baseline when it moves.
type history struct {
	ring       []int64
	head, tail uint64 // positions only grow; those from tail on can be read
	limit      int
	horizon    netid.Tick
	marks      deque.Deque[mark]
	shapes     []*Shape
	index      index
}

type mark struct {
	tick netid.Tick
	head uint64
}

// forget drops the rows that ended before oldest, and notes where those of tick begin.
func (h *history) forget(oldest, tick netid.Tick) {
	h.marks.Push(mark{tick, h.head})
	for h.marks.At(0).tick < oldest {
		h.marks.Skip(1)
	}
	h.tail = max(h.tail, h.marks.At(0).head)
}

// log keeps a row that is about to be replaced.
func (h *history) log(r *record) {
	at := h.reserve(r.shape, 1)
	h.copy(at, r)
	r.previous = at + 1
}

// reserve returns the position of room for some rows of one shape.
func (h *history) reserve(shape *Shape, rows int) uint64 {
	size, capacity := uint64(rows*(logHeader+shape.Lanes)), uint64(len(h.ring))
	if h.head+2*size-h.tail > capacity || h.head&(capacity-1)+size > capacity || shape.index == 0 {
		h.makeRoom(shape, size)
	}
	h.head += size
	return h.head - size
}

// copy writes a row at a reserved position, and returns the lanes written.
func (h *history) copy(at uint64, r *record) []int64 {
	row := h.ring[at&uint64(len(h.ring)-1):][:logHeader+len(r.lanes)]
	row[0], row[1], row[2] = int64(r.since), int64(r.previous), int64(r.shape.index-1)
	copy(row[logHeader:], r.lanes)
	return row[logHeader:]
}

// foreseen returns the ring that the least of the last few ticks calls for. Growing to it at once spares copying a large one later.
func (h *history) foreseen() int {
	const recent = 3
	if h.marks.Len() <= recent {
		return 0
	}
	words := uint64(h.limit)
	for i := h.marks.Len() - recent; i < h.marks.Len(); i++ {
		from, to := h.marks.At(i-1), h.marks.At(i)
		words = min(words, (to.head-from.head)*uint64(h.horizon)/uint64(max(to.tick-from.tick, 1)))
	}
	return min(1<<bits.Len64(words), 1<<bits.Len(uint(h.limit))>>1)
}

func (h *history) makeRoom(shape *Shape, size uint64) {
	for h.head+2*size-h.tail > uint64(len(h.ring)) && (2*len(h.ring) <= h.limit || 2*size > uint64(len(h.ring))) {
		grown := make([]int64, max(1024, 2*len(h.ring), h.foreseen()))
		useHugePages(grown)
		for at := h.tail; at < h.head; {
			live := h.ring[at&uint64(len(h.ring)-1):]
			at += uint64(copy(grown[at&uint64(len(grown)-1):], live[:min(uint64(len(live)), h.head-at)]))
		}
		h.ring = grown
	}
	capacity := uint64(len(h.ring))
	if at := h.head & (capacity - 1); at+size > capacity {
		h.head += capacity - at
	}
	if h.head+size-h.tail > capacity {
		h.tail = h.head + size - capacity
	}
	if shape.index == 0 {
		h.shapes = append(h.shapes, shape)
		shape.index = len(h.shapes)
	}
}

// rewind moves p back to the row that held at tick, and reports whether it is still known.
func (h *history) rewind(p *past, tick netid.Tick) bool {
	if p.since <= tick {
		return true
	}
	since, until, previous := p.since, p.until, p.previous
	var row []int64
	for since > tick {
		if previous <= h.tail {
			return false
		}
		row = h.ring[(previous-1)&uint64(len(h.ring)-1):]
		until, since, previous = since, netid.Tick(row[0]), uint64(row[1])
	}
	h.read(p, row, until)
	return true
}

func (h *history) read(p *past, row []int64, until netid.Tick) {
	p.since, p.until, p.previous, p.shape = netid.Tick(row[0]), until, uint64(row[1]), h.shapes[row[2]]
	p.lanes = row[logHeader : logHeader+p.shape.Lanes]
}

// walk is trail by the chain, from the newest baseline's tick.
func (h *history) walk(r *record, tick netid.Tick, b basis) (b0, b1, b2 []int64) {
	since, until, previous := r.since, netid.Tick(0), r.previous
	mask, shape, size := uint64(len(h.ring)-1), int64(r.shape.index-1), logHeader+len(r.lanes)
	var row []int64
	for i, gap := range [...]netid.Tick{0, b.gap1(), b.gap2()} {
		for tick -= gap; since > tick; {
			if previous <= h.tail {
				return nil, nil, nil
			}
			row = h.ring[(previous-1)&mask:]
			until, since, previous = since, netid.Tick(row[0]), uint64(row[1])
		}
		if row == nil || row[2] != shape || i == 0 && until > tick+1 && (since < tick || b.gap1() == 0) {
			return nil, nil, nil
		}
		b0, b1, b2 = b1, b2, row[logHeader:size]
	}
	return b0, b1, b2
}
