package store

import (
	"math/bits"
	"sort"

	"github.com/aethernet-go/aether/internal/buffer"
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

// logHeader is the words before a logged row: since, previous and shape.
const logHeader = 3

// history is a ring of replaced rows. A row enters it only when the next one takes
// its place, so an entity that rested for an hour still has its baseline when it moves.
type history struct {
	ring       []int64
	head, tail uint64 // positions only grow; those from tail on can be read
	limit      int
	horizon    netid.Tick
	marks      deque.Deque[mark]
	shapes     []*Shape
}

type mark struct {
	tick netid.Tick
	head uint64
}

// forget drops the rows that ended before oldest, and notes where those of tick begin.
func (h *history) forget(oldest, tick netid.Tick) {
	h.marks.Push(mark{tick, h.head})
	for h.marks.At(0).tick < oldest {
		h.dropOldest()
	}
}

func (h *history) dropOldest() {
	h.marks.Skip(1)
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
		buffer.UseHugePages(grown)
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

// Past is a row and the ticks in which it held: from Since to before Until, which is zero for the current row.
type Past struct {
	Shape        *Shape
	Lanes        []int64
	Since, Until netid.Tick
	previous     uint64
}

// Rewind moves p back to the row that held at tick, and reports whether that is still known.
func (s *Store) Rewind(p *Past, tick netid.Tick) bool {
	h := &s.history
	var row []int64
	for p.Since > tick {
		if p.previous <= h.tail {
			return false
		}
		row = h.ring[(p.previous-1)&uint64(len(h.ring)-1):]
		p.Until, p.Since, p.previous = p.Since, netid.Tick(row[0]), uint64(row[1])
	}
	if row != nil {
		p.Shape = h.shapes[row[2]]
		p.Lanes = row[logHeader : logHeader+p.Shape.Lanes]
	}
	return true
}

// At makes row stand for an entity's state at a tick, until the next capture.
// It returns false if the entity did not exist then, or history has ended.
func (s *Store) At(row *Row, slot Slot, private bool, tick netid.Tick) bool {
	p := s.Current(slot, private)
	if p.Shape == nil || !s.Rewind(&p, tick) {
		return false
	}
	s.Fill(row, p.Shape, p.Lanes)
	return true
}

// SendsAround returns the last send at or before a tick, and the next. Outside the history they are that tick and the next.
func (s *Store) SendsAround(tick netid.Tick) (before, after netid.Tick) {
	marks := &s.history.marks
	if i := sort.Search(marks.Len(), func(i int) bool { return marks.At(i).tick > tick }); i > 0 && i < marks.Len() {
		return marks.At(i - 1).tick, marks.At(i).tick
	}
	return tick, tick + 1
}

// Rested returns for how long after a baseline the entity stayed as it was, if it had come to rest by then. p is the baseline's row.
func (s *Store) Rested(p *Past, baseline netid.Tick) netid.Tick {
	if p.Until <= baseline+1 || p.Since == baseline && p.previous != 0 {
		return 0
	}
	last, _ := s.SendsAround(p.Until - 1)
	return max(last, baseline) - baseline
}
