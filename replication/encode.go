package replication

import (
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// form says how an update against baselines is written. Its code is that many zeros and a one, but for the last.
type form uint

const (
	expected form = iota // only lanes that were moving have changed
	masked               // a change mask covers the others
	flat                 // masked, against the newest baseline alone, which may have been a rest
	whole                // no numbers from any baseline
)

// encoder writes one entity's update. decoder mirrors it.
type encoder struct {
	out     bitio.Writer
	trend   trend
	guesses []guess
	server  uint16
	// tally, if set, counts bits by field.
	tally []uint64
}

func (e *encoder) form(f form) { e.out.Write(1<<f&7, uint(min(f+1, 3))) }

// whole writes a row that stands alone, but for blobs from before kept, which the client has.
func (e *encoder) whole(id netid.ID, row *Row, kept netid.Tick) {
	writeID(&e.out, id, e.server)
	shape := row.Shape
	e.out.Bool(shape.Fine)
	e.out.Bool(shape.Owner)
	e.out.Small(uint64(len(shape.Parts)))
	next := 0
	for i := range shape.Parts {
		e.out.Small(uint64(shape.Parts[i].Index - next))
		next = shape.Parts[i].Index + 1
	}
	for i := range shape.wire {
		l, start := &shape.wire[i], e.out.Len()
		switch l.class {
		case reference:
			writeID(&e.out, netid.ID(row.Lanes[l.index]), e.server)
		case opaque:
			blob := row.Blobs[l.blob]
			if !e.out.Bool(blob.since != 0 && blob.since <= kept) {
				e.out.Block(blob.Data)
			}
			writeIDs(&e.out, blob.Refs, e.server)
		default:
			schema.WriteLane(&e.out, row.Lanes[l.index], l.lo, uint(l.width))
		}
		e.count(l, start)
	}
}

func (e *encoder) count(l *lane, start int) {
	if e.tally != nil {
		e.tally[l.stat] += uint64(e.out.Len() - start)
	}
}

// delta writes a row against baselines of the same shape. With b1 nil it is
// flat, and rested says for how many ticks after b0 nothing changed.
func (e *encoder) delta(row, b0 *Row, b1, b2 []int64, b basis, rested netid.Tick) {
	wire, lanes := row.Shape.wire, row.Lanes
	e.guesses = slices.Grow(e.guesses[:0], len(wire))[:len(wire)]
	guesses, f := e.guesses, expected
	if b1 == nil {
		b1, b2, f = b0.Lanes, b0.Lanes, flat
	}
	e.trend.set(b)
	e.trend.predict(guesses, wire, b0.Lanes, b1, b2)
	if f == expected && anyChanged(wire, guesses, lanes) {
		f = masked
	}
	if e.form(f); f == flat {
		e.out.Sized(uint64(rested))
	}
	if f != expected {
		for i := range row.Shape.Parts {
			part := &row.Shape.Parts[i]
			e.changes(wire[part.first:part.end], guesses[part.first:part.end], row, b0)
		}
	}
	var raised uint
	for i, g := range guesses {
		if !wire[i].akin {
			raised = 0
		}
		if g.rice == still {
			continue
		}
		start, rice := e.out.Len(), max(uint(g.rice), raised)
		miss := bitio.Zigzag(lanes[wire[i].index] - g.value)
		e.out.Rice(miss, rice)
		raised = surprise(miss, uint(g.rice))
		e.count(&wire[i], start)
	}
}

func anyChanged(wire []lane, guesses []guess, lanes []int64) bool {
	for i, g := range guesses {
		if g.rice == still && lanes[wire[i].index] != g.value {
			return true
		}
	}
	return false
}

// stillGroup returns where the group of the first lane ends, and how many of its lanes are still.
func stillGroup(wire []lane, guesses []guess) (end, count int) {
	for ; end < len(wire) && wire[end].group == wire[0].group; end++ {
		if guesses[end].rice == still {
			count++
		}
	}
	return end, count
}

func stillGroups(wire []lane, guesses []guess) (groups int) {
	for len(wire) > 0 && groups < 2 {
		end, count := stillGroup(wire, guesses)
		groups += min(count, 1)
		wire, guesses = wire[end:], guesses[end:]
	}
	return groups
}

// changes writes one component's still lanes: a bit for the component, a bit
// for each group if it has several, and the lanes of the groups that changed.
func (e *encoder) changes(wire []lane, guesses []guess, row, b0 *Row) {
	groups := stillGroups(wire, guesses)
	if groups == 0 || !e.out.Bool(anyChanged(wire, guesses, row.Lanes)) {
		return
	}
	for len(wire) > 0 {
		end, count := stillGroup(wire, guesses)
		if count > 0 && (groups == 1 || e.out.Bool(anyChanged(wire[:end], guesses[:end], row.Lanes))) {
			for i := range end {
				if guesses[i].rice == still {
					e.change(wire[i:], guesses[i:], row, b0, count == 1)
				}
			}
		}
		wire, guesses = wire[end:], guesses[end:]
	}
}

// change writes the first lane, which is known to differ if it is alone in its group.
func (e *encoder) change(wire []lane, guesses []guess, row, b0 *Row, alone bool) {
	l, start := &wire[0], e.out.Len()
	value, old := row.Lanes[l.index], guesses[0].value
	switch l.class {
	case discrete, dropped:
		if !alone || l.width > 1 {
			e.out.Write(uint64(value), uint(l.width))
		}
		if l.class == dropped && value != old {
			reframe((*[4]guess)(guesses), value, wire[1].hi)
		}
	case reference:
		writeID(&e.out, netid.ID(value), e.server)
	case opaque:
		if alone || e.out.Bool(value != old) {
			writeXOR(&e.out, row.Blobs[l.blob].Data, b0.Blobs[l.blob].Data)
			writeIDs(&e.out, row.Blobs[l.blob].Refs, e.server)
		}
	default:
		e.out.Sized(bitio.Zigzag(value - old))
	}
	e.count(l, start)
}
