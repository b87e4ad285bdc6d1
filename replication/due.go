package replication

import (
	"cmp"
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

// collect streams the plain updates if it may, and lists the rest of what is due.
func (v *View) collect(w *Worker, streaming bool) {
	s, pairs, stirred := v.store, v.pairs, v.store.stirred
	tick, send, resend := s.tick, s.sends, v.link.resendAfter()
	w.items, w.kin = w.items[:0], w.kin[:0]
	if v.collected != send-1 {
		// Entities may have stirred at the sends between.
		for i := range pairs {
			pairs[i].flags &^= resting
		}
	}
	v.collected = send

	// Neighbours mostly have the same acknowledgements.
	var (
		acked     netid.Tick
		earlier   uint32
		baselines basis
		table     = noTable
	)
	for handle := 0; handle < len(pairs); handle++ {
		p := &pairs[handle]
		if p.flags&vacant != 0 || p.flags&resting != 0 && !stirred.has(p.slot) {
			continue
		}
		if p.flags &^= resting; p.flags&^(ordinary|waiting|leads) != 0 {
			v.examine(w, uint32(handle), resend)
			continue
		}
		if (send+p.slot)&(1<<(p.pace&7)-1) != 0 && p.sent != 0 && p.flags&waiting == 0 {
			continue
		}
		if streaming && stirred.has(p.slot) {
			if p.acked != acked || p.earlier != earlier {
				acked, earlier = p.acked, p.earlier
				baselines = chooseBaselines(tick, acked, earlier)
				table = s.shared.find(baselines)
			}
			if table != noTable {
				if n := v.stream(w, uint32(handle), table); n > 0 {
					handle += n - 1
					continue
				}
			}
		}
		if p.flags&leads != 0 {
			v.disband(uint32(handle))
		}
		// An entity stays due until a state from after its last change is acknowledged.
		switch summary := &s.summaries[p.slot]; {
		case summary.flags&projected != 0:
			v.examine(w, uint32(handle), resend)
		case p.acked > summary.changed:
			p.flags = p.flags&^waiting | resting
		case p.sent <= summary.changed || p.flags&waiting != 0 || tick-p.sent >= resend:
			it := item{handle: uint32(handle)}
			it.basis = v.baselines(p, 0, &it.variant).with(max(p.pace, p.lag), p.strategy)
			w.items = append(w.items, it)
		}
	}
	v.collectGroups(w)
}

// measure encodes what is listed for as long as it may all fit in room bits. It returns the bits that it takes, or more than room.
func (v *View) measure(w *Worker, room int) (total int) {
	for i := 0; i < len(w.items) && total <= room; i++ {
		w.fill(v, &w.items[i])
		total += int(w.items[i].size)
	}
	return total
}

// fill encodes an item, and settles the pace that it tells the client.
func (w *Worker) fill(v *View, it *item) {
	if it.basis == despawn || it.size != 0 {
		return
	}
	made := w.block(v, it.handle, it.basis, it.variant)
	it.bits, it.size = made.bits, made.size
	if p := &v.pairs[it.handle]; (v.threshold != 0 || p.lag != 0) && it.basis.pace() != FrozenPace {
		v.foresee(p)
		it.basis = it.basis.baselines().with(max(p.pace, p.lag), p.strategy)
	}
}

// examine handles the pairs that are not plain. It sets those of groups aside.
func (v *View) examine(w *Worker, handle uint32, resend netid.Tick) {
	if it, due := v.judgeDue(w, handle, resend); due {
		w.items = append(w.items, it)
	}
}

func (v *View) judgeDue(w *Worker, handle uint32, resend netid.Tick) (item, bool) {
	s, p, d := v.store, &v.pairs[handle], &v.details[handle]
	it := item{handle: handle}
	overdue := p.sent == 0 || s.tick-p.sent >= resend
	if p.flags&leaving != 0 {
		return it, overdue
	}
	changed, pace := s.summaries[p.slot].changed, max(p.pace, p.lag)
	if p.flags&personal != 0 {
		it.variant, changed = ofPrivate, v.recordOf(p).since
	}
	var floor netid.Tick
	if j := v.project(w, handle); j != nil {
		it.variant |= narrowed | variant(j.hidden)
		if changed, floor = j.changed, j.floor; !j.to.Owner {
			it.variant |= noSecrets
		}
	}
	switch {
	case p.flags&frozen != 0:
		changed, pace = d.frozenAt-1, FrozenPace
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
func (v *View) collectGroups(w *Worker) {
	slices.SortFunc(w.kin, func(a, b item) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.handle, b.handle)) })
	for rest := w.kin; len(rest) > 0; {
		members := rest[:unitLength(rest)]
		rest = rest[len(members):]
		due := slices.ContainsFunc(members, func(it item) bool { return it.bits != 0 })
		busy := slices.ContainsFunc(members, func(it item) bool { return v.pairs[it.handle].flags&inFlight != 0 })
		if due && !busy {
			w.items = append(w.items, members...)
		}
	}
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
	if p.flags&waiting != 0 || p.told != it.basis.pace()+1 {
		d := &v.details[it.handle]
		d.delay.Set(v.store.tick, it.basis.pace(), v.Interval)
		p.told, p.flags, d.accumulator = it.basis.pace()+1, p.flags&^waiting, 0
	}
}
