package ledger

import (
	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// Run is the handles from First on that one snapshot holds.
type Run struct{ First, Length uint32 }

// packets remembers what each unacknowledged packet held.
type packets struct {
	first uint64 // the sequence number of the oldest
	list  deque.Deque[packet]
	runs  deque.Deque[Run]
	// dropped counts the runs that have left the queue.
	dropped int
}

type packet struct {
	tick       netid.Tick
	first, end int
}

func (p *packets) forget(oldest uint64) {
	for ; p.list.Len() > 0 && p.first < oldest; p.first++ {
		end := p.list.Pop().end
		p.runs.Skip(end - p.dropped)
		p.dropped = end
	}
	p.first = oldest
}

// Packed notes what the packet that the link has just sent holds.
func (l *Ledger) Packed(runs []Run) {
	l.packets.forget(l.link.Oldest())
	l.packets.push(l.store.Tick(), runs)
}

func (p *packets) push(tick netid.Tick, runs []Run) {
	first := p.dropped + p.runs.Len()
	p.list.Push(packet{tick, first, first + len(runs)})
	for _, r := range runs {
		p.runs.Push(r)
	}
}

// Settle applies the acknowledgements that the link has had. It waits for
// the send, so that the work is parallel and brings the entries into the cache.
func (l *Ledger) Settle() {
	l.link.Settle(func(sequence uint64) { l.acknowledgeAll(&l.packets, int(sequence-l.packets.first)) })
	l.settleChain()
}

func (l *Ledger) acknowledgeAll(p *packets, index int) {
	packet := p.list.At(index)
	for i := packet.first; i < packet.end; i++ {
		l.acknowledge(*p.runs.At(i - p.dropped), packet.tick)
	}
}

func (l *Ledger) acknowledge(r Run, tick netid.Tick) {
	for handle := r.First; handle < r.First+r.Length; handle++ {
		e := &l.entries[handle]
		// An entry that has an acknowledgement is spawned and in its epoch, so a later one needs no checks.
		if (e.acked == 0 || tick <= e.acked) && !l.current(handle, tick) {
			continue
		}
		if tick > e.acked {
			if e.flags&(retold|interrupted) != 0 || tick-e.acked > shortGap {
				l.noteArrival(handle, tick)
			}
			e.earlier = shifted(e.earlier, tick-e.acked) | 1
			e.acked, e.unacked = tick, uint8(min(e.sent-tick, netid.Tick(e.unacked)))
		} else if e.acked-tick < wire.BaselineSpan {
			e.earlier |= 1 << (e.acked - tick)
		}
	}
}

// current settles a spawn or a despawn, and reports whether a tick's update can serve as a baseline.
func (l *Ledger) current(handle uint32, tick netid.Tick) bool {
	e, d := &l.entries[handle], &l.details[handle]
	d.before = max(d.before, tick)
	if e.flags&leaving != 0 && tick >= d.epoch {
		l.free(handle)
	}
	if e.flags&(vacant|leaving) != 0 || tick < d.shown {
		return false
	}
	l.stopAwaiting(e)
	e.flags &^= unknown
	if tick < d.epoch && e.acked == 0 {
		l.noteArrival(handle, tick)
	}
	return tick >= d.epoch
}

// Hold keeps an entity from being due while a large snapshot of it is on its way.
func (l *Ledger) Hold(handle uint32) { l.entries[handle].flags |= inFlight }

// Release takes the client's answer to a large snapshot of a tick.
func (l *Ledger) Release(r Run, tick netid.Tick, stored bool) {
	for handle := r.First; handle < r.First+r.Length; handle++ {
		if e := &l.entries[handle]; e.flags&inFlight != 0 && l.details[handle].shown <= tick {
			e.flags &^= inFlight
			if !stored {
				l.restart(handle)
			}
		}
	}
	if stored {
		l.acknowledge(r, tick)
	}
}
