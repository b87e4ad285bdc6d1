package ledger

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// Update is one update or despawn that is due.
type Update struct {
	Basis   wire.Basis
	Handle  uint32
	Variant Variant
	// Group is the slot of its group's root, or zero. Updates of one group lie together.
	Group store.Slot
	// Streamed says that it goes in the client's stream.
	Streamed bool
}

// member is the update of an entity in a group, before the group is decided.
type member struct {
	Update
	floor netid.Tick
	// urges says that it is due on its own account.
	urges bool
}

// Variant is all but the baselines that two clients must have in common to share an update's bits.
// Its low bits are the hidden components.
type Variant uint32

// The rest of a variant.
const (
	Private Variant = 1 << (store.MaxConditional + iota)
	noSecrets
	Narrowed   // the row goes through a Projection
	StandAlone // the baseline gives blobs only
)

// Due returns what Collect found.
func (l *Ledger) Due() []Update { return l.due }

// Collect finds what is due at this send: rosters, and single updates.
func (l *Ledger) Collect(scratch *Scratch) {
	l.followChain()
	l.callRosters(scratch)
	l.wake()
	l.unshelve(l.shelf.wanted)
	l.collected, l.started = l.store.Sends(), true
	l.examineAwake(scratch)
	l.closeRosters()
}

func (l *Ledger) examineAwake(scratch *Scratch) {
	resend := l.link.ResendAfter()
	l.due, l.members = l.due[:0], l.members[:0]
	for word, set := range l.awake {
		for ; set != 0; set &= set - 1 {
			l.examine(scratch, uint32(word<<6+bits.TrailingZeros64(set)), resend)
		}
	}
	l.collectGroups()
}

// wake finds the entities that have changed, through the store's list or through the entries, whichever is quicker.
func (l *Ledger) wake() {
	// Entities may have changed at sends that this client sat out.
	skipped := l.collected != l.store.Sends()-1
	if changes := l.store.Changes(); !skipped && 8*len(changes) < len(l.entries) {
		for _, slot := range changes {
			if handle := l.Find(l.store.ID(slot)); handle != None && !l.rosters.seated.Has(handle) {
				l.awake.Set(handle)
			}
		}
		return
	}
	for word, awake := range l.awake {
		for set := ^(awake | l.rosters.seated[word]); set != 0; set &= set - 1 {
			if handle := word<<6 + bits.TrailingZeros64(set); handle < len(l.slots) && l.slots[handle] != 0 && (skipped || l.store.Dirty(l.slots[handle])) {
				awake |= set & -set
			}
		}
		l.awake[word] = awake
	}
}

func (l *Ledger) examine(scratch *Scratch, handle uint32, resend netid.Tick) {
	e, slot, u := &l.entries[handle], l.slots[handle], Update{Handle: handle}
	// The stream delivers what it has taken.
	assumed := l.assumes(e)
	overdue := e.sent == 0 || !assumed && l.store.Tick()-e.sent >= resend
	if e.flags&shelved != 0 {
		l.awake.Clear(handle)
		return
	}
	if e.flags&leaving != 0 {
		// A despawn must not overtake a frame that needs the entity's states.
		if u.Streamed = l.chain.since != 0 && e.chained > l.chain.settled; overdue {
			l.due = append(l.due, u)
		}
		return
	}
	changed, floor, plain := l.store.Changed(slot), netid.Tick(0), e.flags&(private|frozen) == 0 && !l.store.Projected(slot)
	if !plain {
		changed, floor, u.Variant = l.lastChange(scratch, handle)
	}
	// An entity stays due until a state from after its last change is acknowledged.
	if e.flags&(grouped|frozen) == grouped && (e.told != e.paceToTell()+1 || e.flags&retold != 0) {
		// A member at rest hears of a new pace with the others, or it would be drawn out of step.
		changed = l.store.Tick()
	}
	if e.acked > changed && e.flags&coarsened != 0 {
		// At rest it must be exact.
		l.renumber(handle)
		overdue = true
	}
	if e.acked > changed {
		e.flags &^= waiting
		if plain {
			l.awake.Clear(handle)
		}
		return
	}
	phase := slot
	if e.flags&grouped != 0 {
		u.Group = l.details[handle].group
		phase = u.Group
	}
	onPace := e.sent == 0 || l.store.OnPace(phase, e.rate())
	urges := e.flags&inFlight == 0 && (e.flags&waiting != 0 || onPace && (e.sent <= changed || overdue))
	// What is shown as soon as it comes must not wait behind a loss.
	u.Streamed = l.chain.since != 0 && e.strategy == wire.Interpolate
	if u.Group != 0 {
		l.members = append(l.members, member{u, floor, urges})
	} else if urges {
		if l.base(&u, floor); !plain || !u.Streamed || !l.seat(scratch, &u) {
			l.due = append(l.due, u)
		}
	}
}

func (e *entry) paceToTell() uint8 {
	if e.flags&frozen != 0 {
		return wire.FrozenPace
	}
	return max(e.rate(), e.wait)
}

// lastChange returns when the row that this client gets last changed, and the oldest tick that can be its baseline.
func (l *Ledger) lastChange(scratch *Scratch, handle uint32) (changed, floor netid.Tick, variant Variant) {
	e := &l.entries[handle]
	changed = l.store.Changed(l.slots[handle])
	if e.flags&private != 0 {
		variant, changed = Private, l.Current(handle).Since
	}
	if p := l.project(scratch, handle); p != nil {
		variant |= Narrowed | Variant(p.hidden)
		changed, floor = p.changed, p.floor
		if !p.To.Owner {
			variant |= noSecrets
		}
	}
	switch {
	case e.flags&frozen != 0:
		changed, variant = l.details[handle].frozenAt-1, variant|StandAlone
	case e.strategy == wire.Predict:
		// Silence would not tell a client that predicts motion that there is none.
		changed = l.store.Tick()
	}
	return changed, floor, variant
}

// collectGroups adds the groups of which any member is due, each with every
// member that is not yet acknowledged, so that a client never has half a change.
func (l *Ledger) collectGroups() {
	slices.SortFunc(l.members, func(a, b member) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Handle, b.Handle)) })
	for rest := l.members; len(rest) > 0; {
		n, due, streamed, all := 0, false, true, flags(0)
		for ; n < len(rest) && rest[n].Group == rest[0].Group; n++ {
			due, streamed, all = due || rest[n].urges, streamed && rest[n].Streamed, all|l.entries[rest[n].Handle].flags
		}
		for i := 0; i < n && due && all&inFlight == 0; i++ {
			m := &rest[i]
			m.Streamed = streamed || all&bulky != 0 && l.chain.since != 0
			l.base(&m.Update, m.floor)
			l.due = append(l.due, m.Update)
		}
		rest = rest[n:]
	}
}

// Together returns how many updates from the first must travel together.
func Together(updates []Update) int {
	n := 1
	for updates[0].Group != 0 && n < len(updates) && updates[n].Group == updates[0].Group {
		n++
	}
	return n
}

// Defer keeps an entity due until it is sent, and returns since when it has waited.
func (l *Ledger) Defer(handle uint32) netid.Tick {
	if e := &l.entries[handle]; e.flags&waiting == 0 {
		e.flags, l.details[handle].dueSince = e.flags|waiting, l.store.Tick()
	}
	return l.details[handle].dueSince
}

// Waiting returns since when an entity has been deferred, or zero.
func (l *Ledger) Waiting(handle uint32) netid.Tick {
	if l.entries[handle].flags&waiting == 0 {
		return 0
	}
	return l.details[handle].dueSince
}

// Lag returns the pace that the budget holds an entity to, and the one that ranking is expected to give it.
func (l *Ledger) Lag(handle uint32) (lag, wait uint8) {
	return l.entries[handle].lag, l.entries[handle].wait
}

// SetLag changes both.
func (l *Ledger) SetLag(handle uint32, lag, wait uint8) {
	e := &l.entries[handle]
	if l.setRate(handle, e.pace, lag); e.wait != wait {
		l.unseat(handle)
		l.awake.Set(handle)
		e.wait = wait
	}
}

// Retell has an update tell the client of a pace that has changed since it was collected.
func (l *Ledger) Retell(u *Update) {
	u.Basis = u.Basis.With(l.entries[u.Handle].paceToTell(), u.Basis.Strategy())
}

// MarkSent notes that an update has gone out.
func (l *Ledger) MarkSent(u *Update) {
	e, pace := &l.entries[u.Handle], u.Basis.Pace()
	l.noteCoarseness(u)
	slot := l.slots[u.Handle]
	if e.flags&resting != 0 && l.store.Changed(slot) > e.sent {
		l.details[u.Handle].woke = [2]netid.Tick{l.store.Tick() - u.Basis.Age(), l.store.Tick()}
	}
	e.flags = e.flags&^(resting|oversized) | resting.when(!l.store.Dirty(slot))
	if u.Streamed && e.chained > e.acked && !l.assumes(e) {
		l.details[u.Handle].sparse.extend(e, e.chained+1) // a new chain forgets the last one's ticks
	}
	if l.markSent(e, l.store.Tick(), u.Streamed); u.Streamed && u.Basis.Age() != 0 {
		e.kept = max(e.kept, u.Basis.Keeps(e.sent, l.chain.settled))
	}
	if e.told != pace+1 {
		e.told, e.flags = pace+1, e.flags&^retold|retold.when(!u.Streamed)|met.when(u.Streamed)
		l.details[u.Handle].delay.Set(e.sent, pace, l.link.Config().Interval)
	}
}

func (l *Ledger) markSent(e *entry, tick netid.Tick, streamed bool) {
	if streamed {
		if !l.assumes(e) {
			e.assumed = 0
		}
		e.assumed, e.chained = shifted(e.assumed, tick-e.chained)|1, tick
	}
	e.sent, e.unacked, e.flags = tick, min(e.unacked, 254)+1, e.flags&^waiting
}

// Skip gives up on an update that is too large to send, so that a joiner does not wait for it.
func (l *Ledger) Skip(u *Update) {
	l.MarkSent(u)
	l.stopAwaiting(&l.entries[u.Handle])
	l.entries[u.Handle].flags |= oversized
}
