package replication

import (
	"time"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
)

const (
	// ackSpan is how many snapshots one acknowledgement covers.
	ackSpan = 64
	// maxInFlight and maxFlightTime bound the snapshots that are remembered unacknowledged.
	maxInFlight   = 2048
	maxFlightTime = 3 * time.Second
	// reorderTime is how much later a snapshot must have been sent for its arrival to show this one lost.
	reorderTime = 100 * time.Millisecond
)

// Ack names the snapshots that a client has stored: the newest, and a bit for it and each before it.
type Ack struct {
	Newest  uint16
	Earlier uint64
}

type fate uint8

const (
	flying fate = iota
	arrived
	applied
	lost
)

type sentSnapshot struct {
	tick       netid.Tick
	at         time.Duration
	size, runs int32
	fate       fate
}

// flight remembers what each unacknowledged snapshot held.
type flight struct {
	next      uint64 // the sequence number to send
	snapshots deque.Deque[sentSnapshot]
	runs      deque.Deque[run]
	// heard is the sequence number after the newest that arrived, and heardAt when that one was sent.
	heard   uint64
	heardAt time.Duration
}

func (f *flight) add(tick netid.Tick, now time.Duration, size int, runs []run) {
	for f.snapshots.Len() > 0 && (f.snapshots.Len() >= maxInFlight || now-f.snapshots.At(0).at > maxFlightTime) {
		f.runs.Skip(int(f.snapshots.Pop().runs))
	}
	f.snapshots.Push(sentSnapshot{tick: tick, at: now, size: int32(size), runs: int32(len(runs))})
	for _, r := range runs {
		f.runs.Push(r)
	}
	f.next++
}

func (f *flight) abandon() {
	f.snapshots.Clear()
	f.runs.Clear()
}

// Acknowledge takes a client's acknowledgement. One of a snapshot that was never sent does nothing.
func (v *View) Acknowledge(ack Ack, now time.Duration) {
	f := &v.flight
	back := int(uint16(f.next-1) - ack.Newest)
	newest := f.snapshots.Len() - 1 - back
	for i, earlier := newest, ack.Earlier; i >= 0 && earlier != 0; i, earlier = i-1, earlier>>1 {
		snapshot := f.snapshots.At(i)
		if earlier&1 == 0 || snapshot.fate == arrived || snapshot.fate == applied {
			continue
		}
		v.link.delivered(now, snapshot.at, int(snapshot.size), i == newest)
		snapshot.fate = arrived
		if i == newest && f.next-uint64(back) > f.heard {
			f.heard, f.heardAt = f.next-uint64(back), snapshot.at
		}
	}
}

// Resume forgets the snapshots and the link of a connection that ended. What the client acknowledged stands.
func (v *View) Resume() {
	v.applyAcks()
	v.flight.abandon()
	v.link.init(v.ViewConfig)
}

// applyAcks updates pairs here rather than on arrival, so that the work is parallel and the pairs are in cache.
func (v *View) applyAcks() {
	f := &v.flight
	first, firstRun := f.next-uint64(f.snapshots.Len()), 0
	for i := 0; i < f.snapshots.Len() && first+uint64(i) < f.heard; i++ {
		snapshot := f.snapshots.At(i)
		if snapshot.fate == arrived {
			snapshot.fate = applied
			for r := range int(snapshot.runs) {
				v.acknowledge(*f.runs.At(firstRun + r), snapshot.tick)
			}
		} else if snapshot.fate == flying && f.heardAt-snapshot.at >= reorderTime {
			snapshot.fate = lost
			v.link.lost()
		}
		firstRun += int(snapshot.runs)
	}
	for ; f.snapshots.Len() > 0; first++ {
		if fate := f.snapshots.At(0).fate; fate != applied && (fate != lost || first+ackSpan >= f.heard) {
			break
		}
		f.runs.Skip(int(f.snapshots.Pop().runs))
	}
}

func (v *View) acknowledge(r run, tick netid.Tick) {
	end := r.first + r.length
	if r.first%convoySize != 0 {
		v.disband(r.first)
	}
	if end%convoySize != 0 {
		v.disband(end - 1)
	}
	for handle := r.first; handle < end; {
		// A pair that has an acknowledgement is spawned and in its epoch, so a later one needs no checks.
		switch p := &v.pairs[handle]; {
		case p.acked == 0 || tick <= p.acked:
			v.disband(handle)
			v.acknowledgeFirstOrLate(handle, tick)
			handle++
		case p.flags&leads != 0:
			p.advance(tick)
			handle += convoySize
		default:
			before := *p
			p.advance(tick)
			handle += 1 + uint32(follow(v.pairs[handle+1:end], &before, p))
		}
	}
}

func (p *pair) advance(tick netid.Tick) {
	p.earlier = uint32(uint64(p.earlier)<<(min(tick-p.acked, baselineSpan)&63)) | 1
	p.acked, p.unacked = tick, uint8(min(p.sent-tick, netid.Tick(p.unacked)))
}

func (v *View) acknowledgeFirstOrLate(handle uint32, tick netid.Tick) {
	p, d := &v.pairs[handle], &v.details[handle]
	if p.flags&leaving != 0 && tick >= d.bound {
		v.free(handle)
	}
	if p.flags&(vacant|leaving) != 0 || tick < d.shown {
		return
	}
	switch v.settle(p); {
	case tick < d.bound:
	case tick > p.acked:
		p.advance(tick)
	case p.acked-tick < baselineSpan:
		p.earlier |= 1 << (p.acked - tick)
	}
}
