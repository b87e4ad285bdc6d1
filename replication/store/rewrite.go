package store

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// Rewrite changes some public rows in place, where they keep a shape that has
// no blobs. Different rewrites may run at once, and beside Revised.
type Rewrite struct {
	shape *Shape
	next  uint64 // in the log
}

// Outcome is what rewriting a row came to.
type Outcome uint8

// The outcomes.
const (
	Unchanged Outcome = iota
	changedUnsent
	logged
)

// CanRewrite reports whether the log holds so many rows at once.
func (s *Store) CanRewrite(shape *Shape, rows int) bool {
	return 8*rows*(logHeader+shape.Lanes) <= s.history.limit
}

// Reserve sets the log's room aside for some rows. Nothing else may be put until all rewrites have ended.
func (s *Store) Reserve(shape *Shape, rows int) Rewrite {
	return Rewrite{shape, s.history.reserve(shape, rows)}
}

// Open returns an entity's lanes, for writing until Close. It returns false if the row has another shape.
func (s *Store) Open(w *Rewrite, slot Slot) ([]int64, bool) {
	r := &s.entities[slot].public
	if r.shape != w.shape {
		return nil, false
	}
	s.history.copy(w.next, r)
	return r.lanes, true
}

// Close ends the writing of a row. If it changed, Revised must follow.
func (s *Store) Close(w *Rewrite, slot Slot) Outcome {
	r, outcome := &s.entities[slot].public, changedUnsent
	if slices.Equal(r.lanes, s.history.ring[w.next&uint64(len(s.history.ring)-1)+logHeader:][:len(r.lanes)]) {
		return Unchanged
	}
	if r.since <= s.sent {
		r.previous, outcome = w.next+1, logged
		w.next += uint64(logHeader + len(r.lanes))
	}
	r.since = s.tick
	return outcome
}

// Revised tells the clients of a changed row.
func (s *Store) Revised(slot Slot, outcome Outcome) { s.noteChange(slot, outcome == logged) }

// FetchRows reads what Open will of some entities, so that the processor waits for their cache misses together.
// The result is only for keeping the compiler from dropping that.
func (s *Store) FetchRows(slots []Slot) (sum uint64) {
	for _, slot := range slots {
		e := &s.entities[slot]
		sum += uint64(len(e.public.lanes)) + uint64(e.generation)
	}
	for _, slot := range slots {
		if lanes := s.entities[slot].public.lanes; len(lanes) > 0 {
			sum += uint64(lanes[0])
		}
	}
	return sum
}

// FetchRevised is FetchRows for Revised.
func (s *Store) FetchRevised(slots []Slot) (sum uint64) {
	offsets := s.index[s.sent%netid.Tick(len(s.index))].offsets
	for _, slot := range slots {
		if sum += uint64(s.summaries[slot].changed); int(slot) < len(offsets) {
			sum += uint64(offsets[slot])
		}
	}
	return sum
}
