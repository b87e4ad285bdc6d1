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
	// urges says that a member of a group is due on its own account.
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

// Collect lists the updates that are due at this send.
func (l *Ledger) Collect(scratch *Scratch) {
	l.wake()
	l.unshelve(l.shelf.wanted)
	resend := l.link.ResendAfter()
	l.due, l.members, l.collected, l.started = l.due[:0], l.members[:0], l.store.Sends(), true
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
			if handle := l.Find(l.store.ID(slot)); handle != None {
				l.awake.Set(handle)
			}
		}
		return
	}
	for handle := range l.Handles() {
		if slot := l.Slot(handle); slot != 0 && (skipped || l.store.Dirty(slot)) {
			l.awake.Set(handle)
		}
	}
}

func (l *Ledger) examine(scratch *Scratch, handle uint32, resend netid.Tick) {
	e, u := &l.entries[handle], Update{Handle: handle}
	overdue := e.sent == 0 || l.store.Tick()-e.sent >= resend
	if e.flags&shelved != 0 {
		l.awake.Clear(handle)
		return
	}
	if e.flags&leaving != 0 {
		if overdue {
			l.due = append(l.due, u)
		}
		return
	}
	changed, floor, plain := l.store.Changed(e.slot), netid.Tick(0), e.flags&(private|frozen) == 0 && !l.store.Projected(e.slot)
	if !plain {
		changed, floor, u.Variant = l.lastChange(scratch, handle)
	}
	// An entity stays due until a state from after its last change is acknowledged.
	if e.acked > changed {
		e.flags &^= waiting
		if plain {
			l.awake.Clear(handle)
		}
		return
	}
	phase := e.slot
	if e.flags&grouped != 0 {
		u.Group = l.details[handle].group
		phase = u.Group
	}
	onPace := e.sent == 0 || l.store.OnPace(phase, e.pace)
	u.urges = e.flags&inFlight == 0 && (e.flags&waiting != 0 || onPace && (e.sent <= changed || overdue))
	if !u.urges && u.Group == 0 {
		return
	}
	u.Basis = l.baselines(e, floor, &u.Variant).With(e.paceToTell(), e.strategy)
	if u.Group == 0 {
		l.due = append(l.due, u)
	} else {
		l.members = append(l.members, u)
	}
}

func (e *entry) paceToTell() uint8 {
	if e.flags&frozen != 0 {
		return wire.FrozenPace
	}
	return max(e.pace, e.lag)
}

// lastChange returns when the row that this client gets last changed, and the oldest tick that can be its baseline.
func (l *Ledger) lastChange(scratch *Scratch, handle uint32) (changed, floor netid.Tick, variant Variant) {
	e := &l.entries[handle]
	changed = l.store.Changed(e.slot)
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
		changed = l.details[handle].frozenAt - 1
	case e.strategy == wire.Predict:
		// Silence would not tell a client that predicts motion that there is none.
		changed = l.store.Tick()
	}
	return changed, floor, variant
}

// baselines picks among the acknowledged ticks from floor on. Baselines about as
// far apart as they are old predict best: closer ones magnify their rounding.
func (l *Ledger) baselines(e *entry, floor netid.Tick, variant *Variant) wire.Basis {
	age, earlier := l.store.Tick()-e.acked, e.earlier
	switch {
	case e.acked == 0 || e.unacked >= wire.MaxUnacknowledged:
		return 0
	case e.acked < floor:
		*variant |= StandAlone
		earlier = 1
	case age > wire.MaxTrendAge:
		earlier = 1
	case e.acked-floor < wire.BaselineSpan-1:
		earlier &= 2<<(e.acked-floor) - 1
	}
	spacing := int(min(age/2+1, 12))
	gap1 := nextBaseline(earlier, spacing)
	return wire.NewBasis(age, gap1, nextBaseline(earlier>>gap1, spacing))
}

// nextBaseline returns the first set bit from spacing on, or else the last before it.
func nextBaseline(earlier uint32, spacing int) int {
	if far := earlier >> spacing; far != 0 {
		return spacing + bits.TrailingZeros32(far)
	}
	return bits.Len32(earlier|1) - 1
}

// collectGroups adds the groups of which any member is due, each with every
// member that is not yet acknowledged, so that a client never has half a change.
func (l *Ledger) collectGroups() {
	slices.SortFunc(l.members, func(a, b Update) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Handle, b.Handle)) })
	for rest := l.members; len(rest) > 0; {
		members := rest[:Together(rest)]
		rest = rest[len(members):]
		due := slices.ContainsFunc(members, func(u Update) bool { return u.urges })
		busy := slices.ContainsFunc(members, func(u Update) bool { return l.entries[u.Handle].flags&inFlight != 0 })
		if due && !busy {
			l.due = append(l.due, members...)
		}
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

// Lag returns the pace that the budget has allowed an entity lately.
func (l *Ledger) Lag(handle uint32) uint8 { return l.entries[handle].lag }

// SetLag changes that pace, and has an update tell it to the client.
func (l *Ledger) SetLag(u *Update, lag uint8) {
	e := &l.entries[u.Handle]
	e.lag = lag
	u.Basis = u.Basis.With(e.paceToTell(), e.strategy)
}

// MarkSent notes that an update has gone out.
func (l *Ledger) MarkSent(u *Update) {
	e, pace := &l.entries[u.Handle], u.Basis.Pace()
	e.sent, e.unacked, e.flags = l.store.Tick(), min(e.unacked, 254)+1, e.flags&^waiting
	if e.told != pace+1 {
		e.told, e.flags = pace+1, e.flags|retold
		l.details[u.Handle].delay.Set(e.sent, pace, l.link.Config().Interval)
	}
}

// Skip gives up on an update that is too large to send, so that a joiner does not wait for it.
func (l *Ledger) Skip(u *Update) {
	l.MarkSent(u)
	l.stopAwaiting(&l.entries[u.Handle])
}
