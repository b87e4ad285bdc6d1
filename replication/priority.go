package replication

import (
	"cmp"
	"slices"
	"time"
)

const (
	// ownedPriority multiplies the base priority of what a client owns or predicts.
	ownedPriority = 100
	// patience is how long an update waits before it goes ahead of higher priorities.
	patience = time.Second
)

// unit is the items that travel together: one, or a group.
type unit struct {
	first, length int32
	priority      float32
	waited        int32
	urgent, taken bool
}

// prioritize returns the items that are worth most and fit in room bits, and leaves the rest waiting.
func (v *View) prioritize(w *Worker, room int) []item {
	units := v.accumulate(w)
	left := room

	// Nothing starves: what has waited too long comes first, with up to three quarters of the room.
	slices.SortFunc(units, func(a, b unit) int { return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.first, b.first)) })
	overdue := w.overdue[:0]
	for i := range units {
		if u := &units[i]; time.Duration(u.waited)*v.Step >= patience {
			overdue = append(overdue, u)
		} else if u.urgent && left > room/2 {
			v.take(w, u, &left)
		}
	}
	slices.SortStableFunc(overdue, func(a, b *unit) int { return cmp.Compare(b.waited, a.waited) })
	w.overdue = overdue

	// Stopping at the first that does not fit lets room build up for it.
	fits := true
	for i := 0; fits && i < len(overdue) && left > room/4; i++ {
		fits = v.take(w, overdue[i], &left)
	}
	for i := 0; fits && i < len(units); i++ {
		fits = units[i].taken || v.take(w, &units[i], &left)
	}

	// In the order of their handles, updates need the shortest headers.
	units = slices.DeleteFunc(units, func(u unit) bool { return !u.taken })
	slices.SortFunc(units, func(a, b unit) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.first, b.first)) })
	w.chosen = w.chosen[:0]
	for _, u := range units {
		w.chosen = append(w.chosen, w.items[u.first:u.first+u.length]...)
	}
	return w.chosen
}

// rank puts urgent units first, where a misjudged size cannot push them out.
func rank(u unit) int {
	if u.urgent {
		return 0
	}
	return 1
}

// accumulate raises the priority of all that is due, and marks it waiting until it is sent.
func (v *View) accumulate(w *Worker) []unit {
	s, units := v.store, w.units[:0]
	for first := 0; first < len(w.items); {
		u := unit{first: int32(first), length: int32(unitLength(w.items[first:]))}
		for _, it := range w.items[first : first+int(u.length)] {
			p, d := &v.pairs[it.handle], &v.details[it.handle]
			v.wait(it.handle)
			base := float32(1)
			if s.summaries[p.slot].flags&ruled != 0 && s.entities[p.slot].traits.Priority > 0 {
				base = s.entities[p.slot].traits.Priority
			}
			if p.flags&owned != 0 || p.strategy == Predict {
				base, u.urgent = base*ownedPriority, true
			}
			d.accumulator += base / float32(1+0.1*v.distance(s.root(p.slot)))
			u.priority, u.waited = max(u.priority, d.accumulator), max(u.waited, int32(s.tick-d.dueSince))
		}
		units, first = append(units, u), first+int(u.length)
	}
	w.units = units
	return units
}

func (v *View) wait(handle uint32) {
	if p := &v.pairs[handle]; p.flags&waiting == 0 {
		p.flags |= waiting
		v.details[handle].dueSince = v.store.tick
	}
}

// take reports whether a unit fits in what is left, and then takes it.
func (v *View) take(w *Worker, u *unit, left *int) bool {
	size := 0
	for i := range u.length {
		it := &w.items[u.first+i]
		w.fill(v, it)
		size += int(it.size) + v.overhead
	}
	if size > w.packer.capacity {
		size = 0 // it travels in pieces, which are paid for as they go
	}
	if u.taken = size <= *left; u.taken {
		*left -= size
	}
	return u.taken
}
