package replication

import "slices"

// Rewrite changes some public rows in place, where they keep a shape that has
// no blobs. Different rewrites may run at once, and beside Place and Revised.
type Rewrite struct {
	store *Store
	shape *Shape
	next  uint64 // in the log

	record *record
	old    []int64
}

// Outcome is what revising a row came to. From logged on, it is also the old row's position.
type Outcome uint64

// The outcomes.
const (
	Unchanged Outcome = iota
	changedUnsent
	logged
)

// CanRevise reports whether the log holds so many rows at once.
func (s *Store) CanRevise(shape *Shape, rows int) bool {
	return 8*rows*(logHeader+shape.Lanes) <= s.history.limit
}

// Revise sets the log's room aside for some rows. Nothing else may be put until all rewrites have ended.
func (s *Store) Revise(shape *Shape, rows int) Rewrite {
	return Rewrite{store: s, shape: shape, next: s.history.reserve(shape, rows)}
}

// Open returns an entity's lanes, for writing until Close. It returns false if the row has another shape.
func (v *Rewrite) Open(slot Slot) ([]int64, bool) {
	r := &v.store.entities[slot].public
	if r.shape != v.shape {
		return nil, false
	}
	v.record, v.old = r, v.store.history.copy(v.next, r)
	return r.lanes, true
}

// Close ends the writing of a row. If it changed, Revised must follow.
func (v *Rewrite) Close() Outcome {
	r, outcome := v.record, changedUnsent
	if slices.Equal(r.lanes, v.old) {
		return Unchanged
	}
	if r.since <= v.store.sent {
		r.previous, outcome = v.next+1, logged+Outcome(v.next)
		v.next += uint64(logHeader + len(r.lanes))
	}
	r.since = v.store.tick
	return outcome
}

// Revised tells the views of a changed row.
func (s *Store) Revised(slot Slot, outcome Outcome) {
	if s.noteChange(slot, outcome >= logged); outcome >= logged && s.history.index.wanted > 0 {
		s.history.index.note(s.sent, slot, uint64(outcome-logged))
	}
}
