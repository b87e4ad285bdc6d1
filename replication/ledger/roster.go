package ledger

import (
	"math/bits"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// A roster is the fast path of Collect. An entity that is streamed on each of its turns has the same baselines as
// the rest of its shift, on every client. So it takes a seat, and nothing is decided or written for it until it leaves.

// linger is for how many intervals an entity at rest keeps its seat. That takes a bit a turn, and leaving takes more.
const linger = 8

// Roster is the entities of one shift that a client is sent on each turn.
type Roster struct {
	Shift store.Shift
	Basis wire.Basis
	// Handles and Slots list its members.
	Handles []uint32
	Slots   []store.Slot

	// told is the members as the client knows them.
	members, told buffer.Bitmap
	// stale says that the lists are out of date, and changed that told may be.
	stale, changed bool
}

// rosters are one client's.
type rosters struct {
	byShift []*Roster
	due     []*Roster
	seated  buffer.Bitmap
	// through and send are when they were last written.
	through netid.Tick
	send    uint32
	// closed says that nobody may take a seat.
	closed bool
}

// RosterBasis returns the basis of the rosters of a shift whose turn it is.
func RosterBasis(s *store.Store, shift store.Shift) wire.Basis {
	b := turnBasis(s.Turns(shift), 0).With(shift.Pace(), wire.Interpolate)
	if s.Schema.Coarse {
		return b.Coarsened(shift.Pace())
	}
	return b
}

// turnBasis returns the three turns before one that is so many back.
func turnBasis(turns *store.Turns, back int) wire.Basis {
	b0 := turns.Back(back + 1)
	return spread(turns.Back(back)-b0, 1|shifted(1, b0-turns.Back(back+2))|shifted(1, b0-turns.Back(back+3)), 1)
}

// Rosters returns those that are due at this send, and not empty.
func (l *Ledger) Rosters() []*Roster { return l.rosters.due }

// Changes appends the handles that the client must add to its copy of the roster or take off it. With fresh, it starts from an empty one.
func (r *Roster) Changes(handles []uint32) (changes []uint32, fresh bool) {
	if !r.changed {
		return handles, false
	}
	for word, set := range r.members {
		handles = buffer.AppendBits(handles, word, set^r.told[word])
	}
	if len(handles) >= len(r.Handles) {
		return append(handles[:0], r.Handles...), true
	}
	return handles, false
}

// MarkRosters notes that the rosters which are due have gone out.
func (l *Ledger) MarkRosters() {
	rs := &l.rosters
	rs.through, rs.send = l.store.Tick(), l.store.Sends()
	for _, r := range rs.due {
		if r.changed {
			copy(r.told, r.members)
			r.changed = false
		}
	}
}

// Spill lists the members of the rosters that are due as single updates, for a send that cannot hold them all.
func (l *Ledger) Spill(scratch *Scratch) {
	for _, r := range l.rosters.due {
		l.dissolve(r)
	}
	l.rosters.due, l.rosters.closed = l.rosters.due[:0], true
	l.examineAwake(scratch)
}

// EachActive visits the entities that are on a roster or have changes to be sent, and with groups all that are in one.
func (l *Ledger) EachActive(groups bool, visit func(handle uint32)) {
	for word, set := range l.rosters.seated {
		if set |= l.awake[word]; groups {
			set |= l.grouped[word]
		}
		for ; set != 0; set &= set - 1 {
			if handle := uint32(word<<6 + bits.TrailingZeros64(set)); l.slots[handle] != 0 {
				visit(handle)
			}
		}
	}
}

func (l *Ledger) list(r *Roster) {
	if !r.stale {
		return
	}
	r.Handles, r.stale = r.Handles[:0], false
	for word, set := range r.members {
		r.Handles = buffer.AppendBits(r.Handles, word, set)
	}
	r.Slots = buffer.Resize(r.Slots, len(r.Handles))
	for i, handle := range r.Handles {
		r.Slots[i] = l.slots[handle]
	}
}

func (l *Ledger) dissolve(r *Roster) {
	l.list(r)
	for _, handle := range r.Handles {
		l.unseat(handle)
	}
}

// Idle takes the place of Collect for a client that is away. It notes what the rosters have sent, while their turns are still remembered.
func (l *Ledger) Idle() { l.unseatAll() }

func (l *Ledger) unseatAll() {
	for _, r := range l.rosters.byShift {
		if r != nil {
			l.dissolve(r)
		}
	}
}

// restsFrom returns the last change of an entity that has rested for too long to be on a shift's roster.
func (l *Ledger) restsFrom(shift store.Shift) netid.Tick {
	last := l.store.Turns(shift).Back(1)
	return last - min(last, linger*netid.Tick(l.link.Config().Interval))
}

// callRosters has the members whose turn it is encoded, or else leave.
func (l *Ledger) callRosters(scratch *Scratch) {
	rs := &l.rosters
	// After a send that the client sat out, no member has its shift's baselines.
	if rs.closed = l.chain.since == 0; rs.send != l.store.Sends()-1 {
		l.unseatAll()
	}
	for _, shift := range l.store.Due() {
		if int(shift) >= len(rs.byShift) || rs.byShift[shift] == nil {
			continue
		}
		r, rested := rs.byShift[shift], l.restsFrom(shift)
		l.list(r)
		wanted := scratch.wantedAt(shift.Pace(), l.store)
		for i, slot := range r.Slots {
			if (l.store.Dirty(slot) || l.store.Changed(slot) > rested) && !l.store.Projected(slot) {
				wanted.Set(slot)
			} else {
				l.unseat(r.Handles[i])
			}
		}
	}
}

func (s *Scratch) wantedAt(pace uint8, of *store.Store) buffer.Bitmap {
	s.Wanted[pace] = buffer.Grow(s.Wanted[pace], int(of.Slots()>>6)+1)
	return s.Wanted[pace]
}

// closeRosters follows the seating of this send.
func (l *Ledger) closeRosters() {
	rs := &l.rosters
	rs.due = rs.due[:0]
	for _, shift := range l.store.Due() {
		if int(shift) >= len(rs.byShift) || rs.byShift[shift] == nil {
			continue
		}
		r := rs.byShift[shift]
		if l.list(r); len(r.Slots) > 0 {
			r.Basis, rs.due = RosterBasis(l.store, shift), append(rs.due, r)
		}
	}
}

// seat puts an entity on its roster, and reports whether that stands for its update.
func (l *Ledger) seat(scratch *Scratch, u *Update) bool {
	rs, e, slot := &l.rosters, &l.entries[u.Handle], l.slots[u.Handle]
	shift := store.ShiftOf(slot, e.rate())
	if rs.closed || !l.assumes(e) || e.told != e.rate()+1 || e.flags&(waiting|owned) != 0 || !l.store.OnPace(slot, e.rate()) ||
		u.Basis != RosterBasis(l.store, shift) || l.store.Changed(slot) <= l.restsFrom(shift) {
		return false
	}
	if rs.byShift = buffer.Grow(rs.byShift, int(shift)+1); rs.byShift[shift] == nil {
		rs.byShift[shift] = &Roster{Shift: shift}
	}
	r, words := rs.byShift[shift], int(u.Handle>>6)+1
	r.members, r.told, r.stale, r.changed = buffer.Grow(r.members, words), buffer.Grow(r.told, words), true, true
	r.members.Set(u.Handle)
	rs.seated.Set(u.Handle)
	l.awake.Clear(u.Handle)
	scratch.wantedAt(e.rate(), l.store).Set(slot)
	e.shift = shift
	l.noteCoarseness(u)
	return true
}

// unseat takes an entity off its roster, if it is on one.
func (l *Ledger) unseat(handle uint32) {
	e := &l.entries[handle]
	if e.shift == 0 {
		return
	}
	l.catchUp(handle)
	r := l.rosters.byShift[e.shift]
	r.members.Clear(handle)
	l.rosters.seated.Clear(handle)
	l.awake.Set(handle)
	r.stale, r.changed, e.shift = true, true, 0
}

// catchUp writes into an entry the updates that it has had on its roster.
func (l *Ledger) catchUp(handle uint32) {
	e := &l.entries[handle]
	if e.shift == 0 {
		return
	}
	turns, back := l.store.Turns(e.shift), 0
	for back < turns.Len() && turns.Back(back) > e.sent {
		back++
	}
	if back == turns.Len() {
		l.details[handle].adrift = e.sent
	}
	// After a long absence, the last turns that the client had and their baselines are forgotten too, and with them what it has dropped.
	if back == turns.Len() && back > 3 && turns.Back(back-4) > l.rosters.through {
		e.kept = max(e.kept, l.rosters.through)
	}
	for forgotten := back == turns.Len(); back > 0 && turns.Back(back-1) <= l.rosters.through; back-- {
		tick := turns.Back(back - 1)
		l.markSent(e, tick, true)
		// The client may have been told an earlier settled tick, and so keep more.
		if back == 1 || turns.Back(back-2) > l.rosters.through {
			e.kept = max(e.kept, turnBasis(turns, back-1).Keeps(tick, l.chain.settled))
		}
		if tick <= l.chain.settled {
			l.acknowledge(Run{handle, 1}, tick)
		} else {
			l.chain.late = append(l.chain.late, lateAck{handle, tick})
		}
		if forgotten {
			l.details[handle].sparse, forgotten = sparse{}, false
		}
	}
}
