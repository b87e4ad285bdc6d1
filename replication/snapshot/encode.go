package snapshot

import (
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/diff"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// form says how an update against baselines is written. Its code is that many zeros and a one, but for the last.
type form uint

const (
	expected form = iota // only lanes that were moving have changed
	masked               // a change mask covers the others
	flat                 // masked, against the newest baseline alone, which may have been a rest
	whole                // no numbers from any baseline
)

// rowEncoder writes one entity's update. decoder mirrors it.
type rowEncoder struct {
	out     bitio.Writer
	trend   trend
	guesses []guess
	misses  batches
	server  uint16
	// baseline is the tick of the newest baseline, or zero.
	baseline netid.Tick
	copies   []diff.Copy
	finder   diff.Finder
	// tally, if set, counts bits by field.
	tally []uint64
}

func (e *rowEncoder) form(f form) { e.out.Write(1<<f&7, uint(min(f+1, 3))) }

// whole writes a row that stands alone, but for its blobs.
func (e *rowEncoder) whole(id netid.ID, row *store.Row) {
	wire.WriteID(&e.out, id, e.server)
	shape := row.Shape
	e.out.Bool(shape.Fine)
	e.out.Bool(shape.Owner)
	e.out.Small(uint64(len(shape.Parts)))
	next := 0
	for i := range shape.Parts {
		e.out.Small(uint64(shape.Parts[i].Index - next))
		next = shape.Parts[i].Index + 1
	}
	for i := range shape.Wire {
		l, start := &shape.Wire[i], e.out.Len()
		switch l.Class {
		case store.Reference:
			wire.WriteID(&e.out, netid.ID(row.Lanes[l.Index]), e.server)
		case store.Opaque:
			e.blob(l.Field, row.Blobs[l.Blob], nil)
		default:
			schema.WriteLane(&e.out, row.Lanes[l.Index], l.Lo, uint(l.Width))
		}
		e.count(l, start)
	}
}

func (e *rowEncoder) count(l *store.Lane, start int) {
	if e.tally != nil {
		e.tally[l.Stat] += uint64(e.out.Len() - start)
	}
}

// delta writes a row against baselines of the same shape. With b1 nil it is
// flat, and rested says for how many ticks after b0 nothing changed.
func (e *rowEncoder) delta(row, b0 *store.Row, b1, b2 []int64, b wire.Basis, rested netid.Tick) {
	layout, lanes := row.Shape.Wire, row.Lanes
	e.guesses = slices.Grow(e.guesses[:0], len(layout))[:len(layout)]
	guesses, f := e.guesses, expected
	if b1 == nil {
		b1, b2, f = b0.Lanes, b0.Lanes, flat
	}
	e.trend.set(b)
	e.trend.predict(guesses, layout, b0.Lanes, b1, b2)
	if f == expected && anyChanged(layout, guesses, lanes) {
		f = masked
	}
	e.form(f)
	if f == flat {
		e.out.Sized(uint64(rested))
	}
	if f != expected {
		for i := range row.Shape.Parts {
			part := &row.Shape.Parts[i]
			e.changes(layout[part.First:part.End], guesses[part.First:part.End], row, b0)
		}
	}
	var raised uint
	for i, g := range guesses {
		if !layout[i].Akin {
			raised = 0
		}
		if g.rice == still {
			continue
		}
		start, rice := e.out.Len(), max(uint(g.rice), raised)
		miss := bitio.Zigzag(lanes[layout[i].Index] - g.value)
		e.out.Rice(miss, rice)
		raised = surprise(miss, uint(g.rice))
		e.count(&layout[i], start)
	}
}

func anyChanged(layout []store.Lane, guesses []guess, lanes []int64) bool {
	for i, g := range guesses {
		if g.rice == still && lanes[layout[i].Index] != g.value {
			return true
		}
	}
	return false
}

// stillGroup returns where the group of the first lane ends, and how many of its lanes are still.
func stillGroup(layout []store.Lane, guesses []guess) (end, count int) {
	for ; end < len(layout) && layout[end].Group == layout[0].Group; end++ {
		if guesses[end].rice == still {
			count++
		}
	}
	return end, count
}

func stillGroups(layout []store.Lane, guesses []guess) (groups int) {
	for len(layout) > 0 && groups < 2 {
		end, count := stillGroup(layout, guesses)
		groups += min(count, 1)
		layout, guesses = layout[end:], guesses[end:]
	}
	return groups
}

// changes writes one component's still lanes: a bit for the component, a bit
// for each group if it has several, and the lanes of the groups that changed.
func (e *rowEncoder) changes(layout []store.Lane, guesses []guess, row, b0 *store.Row) {
	groups := stillGroups(layout, guesses)
	if groups == 0 || !e.out.Bool(anyChanged(layout, guesses, row.Lanes)) {
		return
	}
	for len(layout) > 0 {
		end, count := stillGroup(layout, guesses)
		if count > 0 && (groups == 1 || e.out.Bool(anyChanged(layout[:end], guesses[:end], row.Lanes))) {
			for i := range end {
				if guesses[i].rice == still {
					e.change(layout[i:], guesses[i:], row, b0, count == 1)
				}
			}
		}
		layout, guesses = layout[end:], guesses[end:]
	}
}

// change writes the first lane, which is known to differ if it is alone in its group.
func (e *rowEncoder) change(layout []store.Lane, guesses []guess, row, b0 *store.Row, alone bool) {
	l, start := &layout[0], e.out.Len()
	value, old := row.Lanes[l.Index], guesses[0].value
	switch l.Class {
	case store.Discrete, store.Dropped:
		if !alone || l.Width > 1 {
			e.out.Write(uint64(value), uint(l.Width))
		}
		if l.Class == store.Dropped && value != old {
			reframe((*[4]guess)(guesses), value, layout[1].Hi)
		}
	case store.Reference:
		wire.WriteID(&e.out, netid.ID(value), e.server)
	case store.Opaque:
		if alone || e.out.Bool(value != old) {
			e.blob(l.Field, row.Blobs[l.Blob], b0.Blobs[l.Blob])
		}
	default:
		e.out.Sized(bitio.Zigzag(value - old))
	}
	e.count(l, start)
}
