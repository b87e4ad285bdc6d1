package ledger

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// shortGap is the longest from one acknowledged tick to the next whose start stays among the earlier ones while it is drawn.
const shortGap = 3

// sparse is the acknowledged ticks up to the last that followed a long gap or a restart: the newest, and the gaps back from it.
type sparse struct {
	newest netid.Tick
	gaps   [8]uint16
}

func (s *sparse) add(tick netid.Tick) {
	if tick <= s.newest {
		return
	}
	copy(s.gaps[1:], s.gaps[:])
	if s.newest != 0 {
		s.gaps[0] = uint16(min(tick-s.newest, math.MaxUint16))
	}
	s.newest = tick
}

// addSet adds the ticks before end of a set that has a bit for last, and for each tick before it.
func (s *sparse) addSet(set uint32, last, end netid.Tick) {
	if last <= s.newest {
		return
	}
	for set = from(set, last, s.newest+1); set != 0; {
		back := bits.Len32(set) - 1
		if set &^= 1 << back; last-netid.Tick(back) < end {
			s.add(last - netid.Tick(back))
		}
	}
}

// extend adds the ticks before end that an entry has had since, before those are forgotten.
func (s *sparse) extend(e *entry, end netid.Tick) {
	if s.newest+wire.BaselineSpan <= e.acked {
		*s = sparse{}
	}
	s.addSet(e.earlier, e.acked, end)
	s.addSet(e.assumed, e.chained, end)
}

// noteArrival remembers what lag compensation cannot work out from the acknowledged ticks alone.
func (l *Ledger) noteArrival(handle uint32, tick netid.Tick) {
	e, d := &l.entries[handle], &l.details[handle]
	if tick > e.acked && (tick-e.acked > shortGap || e.acked == 0) {
		d.sparse.extend(e, tick)
		d.sparse.add(tick)
	}
	if e.flags&retold != 0 && d.delay.Heard(tick, e.flags&met == 0) {
		e.flags &^= retold
	}
	if e.flags&interrupted != 0 {
		d.delay.Settle(tick)
	}
	e.flags = e.flags&^interrupted | met
}

// Drawn returns the two ticks that the client blended to draw an entity at a render time, and the time between them that it drew.
func (l *Ledger) Drawn(handle uint32, render float64) (from, to netid.Tick, at float64) {
	l.catchUp(handle)
	e, d := &l.entries[handle], &l.details[handle]
	at = max(1, render-d.delay.At(render))
	if e.flags&frozen != 0 {
		at = min(at, float64(d.frozenAt))
	}
	from, to = l.around(handle, netid.Tick(at))
	if from == 0 || to == 0 {
		// At rest, or outside what is remembered of acknowledgements.
		from, to = l.store.SendsAround(netid.Tick(at))
	}
	return from, to, at
}

// around returns the last update at or before a tick that the client has, and the next. Either is zero if it is not known.
// What was streamed has nearly always arrived, though a chain that ends is acknowledged no further.
func (l *Ledger) around(handle uint32, tick netid.Tick) (from, to netid.Tick) {
	e, far := &l.entries[handle], &l.details[handle].sparse
	had := func(at netid.Tick) {
		if at <= tick {
			from = max(from, at)
		} else {
			to = min(cmp.Or(to, at), at)
		}
	}
	for set := e.earlier; set != 0; set &= set - 1 {
		had(e.acked - netid.Tick(bits.TrailingZeros32(set)))
	}
	for set := e.assumed; set != 0 && e.chained+wire.BaselineSpan > e.sent; set &= set - 1 {
		had(e.chained - netid.Tick(bits.TrailingZeros32(set)))
	}
	// What came between that run and the ticks above is not known.
	if at := far.newest; from == 0 && tick < at || at+wire.BaselineSpan > e.acked {
		had(at)
		for _, gap := range far.gaps {
			at -= netid.Tick(gap)
			had(at)
		}
	}
	return from, to
}

// Before returns the tick of the update that the client had before one, or zero.
func (l *Ledger) Before(handle uint32, tick netid.Tick) netid.Tick {
	before, _ := l.around(handle, tick-1)
	return before
}

// Baseline returns the newest baseline of the update that followed another, as far as that decides whether it told of a rest.
func (l *Ledger) Baseline(handle uint32, from, to netid.Tick) netid.Tick {
	if woke := l.details[handle].woke; woke[1] == to {
		return woke[0]
	}
	return from
}

// Held returns the tick of the newest state that the client had of an entity, once it had heard of a tick.
func (l *Ledger) Held(handle uint32, heard netid.Tick) netid.Tick {
	l.catchUp(handle)
	from, _ := l.around(handle, heard)
	return cmp.Or(from, heard)
}

// GuessedRest reports whether the client took the silence before an update for a rest.
func (l *Ledger) GuessedRest(handle uint32, from, to netid.Tick) bool {
	d := &l.details[handle]
	alone := l.Baseline(handle, from, to) == to || from < d.epoch && d.epoch <= to
	return alone && d.delay.LooksLikeRest(from, to, l.entries[handle].paceToTell(), l.link.Config().Interval)
}

// Interrupt follows the loss of a connection. Nobody knows which paces the client
// last heard of, so both sides settle each delay with the next update that it gets.
func (l *Ledger) Interrupt() {
	for handle := range l.Handles() {
		l.entries[handle].flags |= interrupted.when(l.entries[handle].told != 0)
	}
}
