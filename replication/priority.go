package replication

import (
	"cmp"
	"math/bits"
	"slices"
	"time"
)

const (
	// ownedPriority multiplies the base priority of what a client owns or predicts.
	ownedPriority = 100
	// patience is how long an update waits before it goes ahead of higher priorities.
	patience = time.Second
	// While an update has waited for starvation, the client's own go first only after ownPatience.
	starvation  = 10 * time.Second
	ownPatience = 100 * time.Millisecond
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
	overdue, rest := w.overdue[:0], w.ranking[:0]
	// On a link so thin that the client's own entities use it up, they go less often.
	starving := slices.ContainsFunc(units, func(u unit) bool { return time.Duration(u.waited)*v.Step >= starvation })
	for i := range units {
		if u := &units[i]; time.Duration(u.waited)*v.Step >= patience {
			overdue = append(overdue, u)
		} else if u.urgent && left > room/2 && (!starving || time.Duration(u.waited)*v.Step >= ownPatience) {
			v.take(w, u, &left)
		}
		rest = append(rest, &units[i])
	}
	slices.SortStableFunc(overdue, func(a, b *unit) int { return cmp.Compare(b.waited, a.waited) })
	w.overdue, w.ranking = overdue, rest

	// Stopping at the first that does not fit lets room build up for it.
	fits := true
	for i := 0; fits && i < len(overdue) && left > room/4; i++ {
		fits = v.take(w, overdue[i], &left)
	}
	// A heap, since few of many are taken.
	for i := len(rest)/2 - 1; i >= 0; i-- {
		rest.sink(i)
	}
	for fits && len(rest) > 0 {
		if fits = rest[0].taken || v.take(w, rest[0], &left); fits {
			rest[0], rest = rest[len(rest)-1], rest[:len(rest)-1]
			rest.sink(0)
		}
	}

	// In the order of their handles, updates need the shortest headers. Urgent ones go first, where a misjudged size cannot push them out.
	w.chosen = w.chosen[:0]
	for _, urgent := range [...]bool{true, false} {
		for i := range units {
			if u := &units[i]; u.taken && u.urgent == urgent {
				w.chosen = append(w.chosen, w.items[u.first:u.first+u.length]...)
			} else if !u.taken && urgent && v.pairs[w.items[u.first].handle].flags&unknown == 0 {
				w.refused = max(w.refused, u.priority)
			}
		}
	}
	return w.chosen
}

// ranking is a heap with the highest priority on top.
type ranking []*unit

func (r ranking) sink(at int) {
	for child := 2*at + 1; child < len(r); at, child = child, 2*child+1 {
		if child+1 < len(r) && r[child+1].priority > r[child].priority {
			child++
		}
		if r[child].priority <= r[at].priority {
			return
		}
		r[at], r[child] = r[child], r[at]
	}
}

// worth returns what a pair's accumulator gains at each send, and whether it is the client's own.
func (v *View) worth(p *pair) (float32, bool) {
	s, base := v.store, float32(1)
	if s.summaries[p.slot].flags&ruled != 0 && s.entities[p.slot].traits.Priority > 0 {
		base = s.entities[p.slot].traits.Priority
	}
	urgent := p.flags&owned != 0 || p.strategy == Predict
	if urgent {
		base *= ownedPriority
	}
	return base / float32(1+0.1*v.distance(s.root(p.slot))), urgent
}

// foresee sets the pace that the budget will allow a pair, so that the client can draw it late enough from the start.
func (v *View) foresee(p *pair) {
	worth, urgent := v.worth(p)
	longest := float32(patience/v.Step) / float32(v.Interval)
	wait := min(1.3*v.threshold/worth, 1.3*longest)
	if urgent || wait < 1 {
		p.lag = 0
		return
	}
	gap := wait + float32(int(1)<<p.pace)
	if needed := min(uint8(bits.Len(uint(gap))), slowestPace); needed > p.lag || 3*gap < float32(int(1)<<p.lag) {
		p.lag = needed
	}
}

// accumulate raises the priority of all that is due, and marks it waiting until it is sent.
func (v *View) accumulate(w *Worker) []unit {
	s, units := v.store, w.units[:0]
	for first := 0; first < len(w.items); {
		u := unit{first: int32(first), length: int32(unitLength(w.items[first:]))}
		for _, it := range w.items[first : first+int(u.length)] {
			p, d := &v.pairs[it.handle], &v.details[it.handle]
			v.wait(it.handle)
			worth, urgent := v.worth(p)
			d.accumulator, u.urgent = d.accumulator+worth, u.urgent || urgent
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
