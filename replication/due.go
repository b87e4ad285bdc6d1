package replication

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// item is one update or despawn that is due.
type item struct {
	basis   basis
	bits    uint64
	size    uint32 // zero until it is encoded
	handle  uint32
	variant variant
	// group is the slot of its group's root, or zero. Items of one group lie together.
	group Slot
}

// collect lists what is due, and encodes it for as long as it may all fit in
// room bits. It returns the bits that the updates take, or more than room.
func (v *View) collect(w *Worker, room int) int {
	s, items := v.store, w.items[:0]
	summaries, cache := s.summaries, w.cache
	tick, send, resend := s.tick, s.sends, v.link.resendAfter()
	w.kin = w.kin[:0]

	// Neighbours mostly have the same acknowledgements.
	var (
		acked     netid.Tick
		earlier   uint32
		baselines basis
		total     int
	)
	for handle := range v.pairs {
		p := &v.pairs[handle]
		summary := &summaries[p.slot]
		if p.flags&^(revived|excepted) != 0 || summary.flags&(projected|grouped) != 0 {
			if it, due := v.examine(w, uint32(handle), resend); due {
				if total <= room {
					w.fill(v, &it)
				}
				items, total = append(items, it), total+int(it.size)
			}
			continue
		}
		// An entity stays due until a state from after its last change is acknowledged.
		if p.acked > summary.changed || (send+p.slot)&(1<<p.pace-1) != 0 ||
			p.sent > summary.changed && tick-p.sent < resend {
			continue
		}
		if p.acked != acked || p.earlier != earlier {
			acked, earlier = p.acked, p.earlier
			baselines = chooseBaselines(tick, acked, earlier)
		}
		it := item{basis: baselines.with(max(p.pace, p.lag), p.strategy), handle: uint32(handle)}
		if c := &cache[p.slot]; p.unacked >= maxUnacknowledged {
			it.basis &^= baselines
			w.fill(v, &it)
		} else if c.send == send && c.key == baselines && c.variant == 0 {
			it.bits, it.size = c.bits, c.size
		} else if total <= room {
			w.fill(v, &it)
		}
		items, total = append(items, it), total+int(it.size)
	}
	w.items = items
	return total + v.collectGroups(w, room-total)
}

func (w *Worker) fill(v *View, it *item) {
	if it.basis != despawn && it.size == 0 {
		made := w.block(v, it.handle, it.basis, it.variant)
		it.bits, it.size = made.bits, made.size
	}
}

// examine handles the pairs that are not plain. It sets those of groups aside.
func (v *View) examine(w *Worker, handle uint32, resend netid.Tick) (item, bool) {
	s, p, d := v.store, &v.pairs[handle], &v.details[handle]
	it := item{handle: handle}
	if p.flags&vacant != 0 {
		return it, false
	}
	overdue := p.sent == 0 || s.tick-p.sent >= resend
	if p.flags&leaving != 0 {
		return it, overdue
	}
	changed, pace := s.summaries[p.slot].changed, max(p.pace, p.lag)
	if p.flags&personal != 0 {
		it.variant, changed = ofPrivate, v.recordOf(p).since
	}
	var floor netid.Tick
	if j := v.project(w, p, d); j != nil {
		it.variant |= narrowed | variant(j.hidden)
		if changed, floor = j.changed, j.floor; !j.to.Owner {
			it.variant |= noSecrets
		}
	}
	switch {
	case p.flags&frozen != 0:
		changed, pace = max(d.frozenAt, floor)-1, FrozenPace
	case p.strategy == Predict:
		// Silence would not tell a client that predicts motion that there is none.
		changed = s.tick
	}
	if p.acked > changed {
		p.flags &^= waiting
		return it, false
	}
	it.basis = v.baselines(p, floor, &it.variant).with(pace, p.strategy)

	root := s.root(p.slot)
	onBeat := p.acked == 0 && p.sent == 0 || (s.sends+root)&(1<<p.pace-1) == 0
	due := p.flags&inFlight == 0 && (p.flags&waiting != 0 || onBeat && (p.sent <= changed || overdue))
	if s.summaries[p.slot].flags&grouped == 0 {
		return it, due
	}
	if it.group = root; due {
		it.bits = 1
	}
	w.kin = append(w.kin, it)
	return it, false
}

func (v *View) baselines(p *pair, floor netid.Tick, kind *variant) basis {
	tick := v.store.tick
	switch {
	case p.acked == 0 || p.unacked >= maxUnacknowledged:
		return 0
	case p.acked < floor:
		*kind |= standAlone
		return newBasis(tick-p.acked, 0, 0)
	case p.acked-floor < baselineSpan-1:
		return chooseBaselines(tick, p.acked, p.earlier&(2<<(p.acked-floor)-1))
	}
	return chooseBaselines(tick, p.acked, p.earlier)
}

// collectGroups adds the groups of which any member is due, each with every
// member that is not yet acknowledged, so that a client never has half a change.
func (v *View) collectGroups(w *Worker, room int) (total int) {
	slices.SortFunc(w.kin, func(a, b item) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.handle, b.handle)) })
	for rest := w.kin; len(rest) > 0; {
		members := rest[:unitLength(rest)]
		rest = rest[len(members):]
		due := slices.ContainsFunc(members, func(it item) bool { return it.bits != 0 })
		busy := slices.ContainsFunc(members, func(it item) bool { return v.pairs[it.handle].flags&inFlight != 0 })
		if !due || busy {
			continue
		}
		for _, it := range members {
			if total <= room {
				w.fill(v, &it)
			}
			w.items, total = append(w.items, it), total+int(it.size)
		}
	}
	return total
}

// unitLength returns how many items from the first must travel together.
func unitLength(items []item) int {
	n := 1
	for items[0].group != 0 && n < len(items) && items[n].group == items[0].group {
		n++
	}
	return n
}

// markSent notes that an item has gone out.
func (v *View) markSent(it *item) {
	p := &v.pairs[it.handle]
	p.sent, p.unacked = v.store.tick, min(p.unacked, 254)+1
	if p.flags&waiting != 0 || p.lag != 0 || p.told != it.basis.pace()+1 {
		v.repace(it, p)
	}
}

func (v *View) repace(it *item, p *pair) {
	d, tick := &v.details[it.handle], v.store.tick
	p.told = it.basis.pace() + 1
	d.delay.Set(tick, it.basis.pace(), v.Interval)
	var needed uint8
	if p.flags&(waiting|unknown|owned) == waiting {
		sends := uint64(tick-d.dueSince)/uint64(v.Interval) + 1<<p.pace
		needed = uint8(min(bits.Len64(sends-1), slowestPace))
	}
	p.lag = max(needed, max(p.lag, 1)-1)
	p.flags &^= waiting
	d.accumulator = 0
}
