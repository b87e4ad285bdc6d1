package ledger

import "github.com/aethernet-go/aether/netid"

// Barrier waits for a client to have all that it sees as of a tick. It looks at each handle only until that has it.
type Barrier struct {
	Tick netid.Tick
	next uint32
}

// Passed reports whether the client has acknowledged every change up to the barrier's tick. It must follow Collect.
func (l *Ledger) Passed(b *Barrier) bool {
	for b.next < l.Handles() && l.has(b.next, b.Tick) {
		b.next++
	}
	return b.next >= l.Handles()
}

// has reports whether the client has an entity's changes up to a tick, or will never get them.
func (l *Ledger) has(handle uint32, tick netid.Tick) bool {
	e, d := &l.entries[handle], &l.details[handle]
	switch {
	case d.before >= tick:
		// What came before a restart is no baseline, but the client has it.
		return true
	case e.flags&leaving != 0:
		return false
	case e.flags&(vacant|oversized) != 0 || d.shown > tick && e.flags&revived == 0:
		return true
	}
	acked, changed := l.Acked(handle), l.Current(handle).Since
	if e.flags&private == 0 {
		changed = l.store.Changed(l.slots[handle])
	}
	if e.flags&frozen != 0 {
		changed = d.frozenAt
	} else if d.projection != nil && (e.flags&private != 0 || l.store.Projected(l.slots[handle])) {
		changed = d.projection.changed
	}
	return acked >= tick || acked != 0 && acked >= changed
}
