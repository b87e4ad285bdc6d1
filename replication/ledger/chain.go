package ledger

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// chain follows the client's stream. The client decodes its frames in order, so an update in one may have
// the update before it as a baseline, long before that is acknowledged.
type chain struct {
	// since and settled are the stream's, as last acted on.
	since, settled netid.Tick
	frames         packets
	// late are the updates that entities had on a roster, and that are yet to be settled.
	late []lateAck
}

type lateAck struct {
	handle uint32
	tick   netid.Tick
}

// Framed notes the runs of the frame that the stream has just sent.
func (l *Ledger) Framed(runs []Run) { l.chain.frames.push(l.store.Tick(), runs) }

// assumes reports whether an entity's last update is in the present chain.
func (l *Ledger) assumes(e *entry) bool {
	return e.chained == e.sent && e.chained >= l.chain.since && l.chain.since != 0
}

func (l *Ledger) settleChain() {
	c := &l.chain
	if c.since != l.stream.Since() || c.settled == l.stream.Settled() {
		return
	}
	c.settled = l.stream.Settled()
	for f := &c.frames; f.list.Len() > 0 && f.list.At(0).tick <= c.settled; f.forget(f.first + 1) {
		l.acknowledgeAll(f, 0)
	}
	c.late = slices.DeleteFunc(c.late, func(a lateAck) bool {
		if a.tick <= c.settled {
			l.acknowledge(Run{a.handle, 1}, a.tick)
		}
		return a.tick <= c.settled
	})
}

// followChain notices a chain that has begun or broken. What a broken one had not delivered is due again.
func (l *Ledger) followChain() {
	c := &l.chain
	if c.since == l.stream.Since() {
		return
	}
	l.unseatAll()
	for handle := range l.Handles() {
		if e := &l.entries[handle]; c.since != 0 && e.chained > c.settled {
			l.awake.Set(handle)
		}
	}
	c.frames.forget(c.frames.first + uint64(c.frames.list.Len()))
	c.since, c.settled, c.late, l.rosters.byShift = l.stream.Since(), l.stream.Settled(), c.late[:0], nil
}

// SetBulky says whether a group fits no datagram. If so it is streamed, whatever its members' strategies.
func (l *Ledger) SetBulky(group []Update, on bool) {
	for _, u := range group {
		e := &l.entries[u.Handle]
		e.flags = e.flags&^bulky | bulky.when(on)
	}
}
