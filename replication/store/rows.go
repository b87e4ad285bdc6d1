package store

import "slices"

// Current returns an entity's newest public or private row. Its shape is nil if there is none.
func (s *Store) Current(slot Slot, private bool) Past {
	if r := s.record(slot, private); r != nil {
		return Past{Shape: r.shape, Lanes: r.lanes, Since: r.since, previous: r.previous}
	}
	return Past{}
}

// HasPrivate reports whether an entity has a private row.
func (s *Store) HasPrivate(slot Slot) bool { return s.entities[slot].private != nil }

func (s *Store) record(slot Slot, private bool) *record {
	if private {
		return s.entities[slot].private
	}
	return &s.entities[slot].public
}

// Put records an entity's public or private row, and reports whether it changed.
func (s *Store) Put(slot Slot, private bool, shape *Shape, lanes []int64) bool {
	r := s.record(slot, private)
	if r == nil {
		r = new(record)
		s.entities[slot].private = r
	}
	if r.shape == shape && slices.Equal(r.lanes, lanes) {
		return false
	}
	if r.shape != nil {
		s.blobs.retire(r, shape, lanes, s.tick)
		// No client can have a row that was never sent.
		known := r.since <= s.sent
		if known {
			s.history.log(r)
		}
		if !private {
			s.noteChange(slot, known)
		}
	}
	if r.shape != shape {
		s.lanes.put(r.lanes)
		r.shape, r.lanes = shape, s.lanes.get(shape.Lanes)
		s.touch(slot)
		if !private {
			if s.projected.Clear(slot); shape.HasRefs || shape.Conditional != 0 {
				s.projected.Set(slot)
			}
		}
	}
	copy(r.lanes, lanes)
	r.since = s.tick
	return true
}

func (s *Store) noteChange(slot Slot, known bool) {
	if summary := &s.summaries[slot]; known || summary.changed != 0 {
		summary.changed = s.tick
	}
	if s.markDirty(slot); known {
		s.index.note(s.sent, slot, s.entities[slot].public.previous)
	}
}

// DropPrivate ends an entity's private rows.
func (s *Store) DropPrivate(slot Slot) {
	if e := &s.entities[slot]; e.private != nil {
		s.release(e.private)
		e.private = nil
		s.touch(slot)
	}
}

func (s *Store) release(r *record) {
	if r.shape != nil {
		s.blobs.retire(r, nil, nil, s.tick)
		s.lanes.put(r.lanes)
	}
}

// Fill makes row stand for some of the store's lanes, which it shares.
func (s *Store) Fill(row *Row, shape *Shape, lanes []int64) {
	row.Shape, row.Lanes, row.Blobs = shape, lanes, row.Blobs[:0]
	for _, blob := range shape.Blobs {
		row.Blobs = append(row.Blobs, s.blobs.byHandle[lanes[blob.Lane]])
	}
}
