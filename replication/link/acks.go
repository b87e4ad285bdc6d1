package link

import (
	"cmp"
	"math"
	"time"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// maxInFlight and maxFlightTime bound the packets that are remembered unacknowledged.
	maxInFlight   = 4096
	maxFlightTime = 3 * time.Second
	// reorderTime is how much later a packet must have been sent for its arrival to show this one lost.
	reorderTime = 100 * time.Millisecond
	// lateTime is how long a lost one is remembered.
	lateTime = time.Second
)

type fate uint8

const (
	flying fate = iota
	arrived
	reported
	lost
)

type packet struct {
	at   time.Duration
	size int32
	fate fate
}

// flight remembers the packets that may yet be acknowledged.
type flight struct {
	// The fates of those before counted have gone into the estimates.
	next, counted uint64
	packets       deque.Deque[packet]
	// heard is the sequence number after the newest that arrived, and heardAt when that one was sent.
	heard   uint64
	heardAt time.Duration
}

// Next returns the sequence number of the next packet.
func (l *Link) Next() uint64 { return l.flight.next }

// Oldest returns the first sequence number of which anything may still be heard.
func (l *Link) Oldest() uint64 { return l.flight.next - uint64(l.flight.packets.Len()) }

// Sent notes that the next packet has left.
func (l *Link) Sent(now time.Duration, size int) {
	f := &l.flight
	for f.packets.Len() > 0 && (f.packets.Len() >= maxInFlight || now-f.packets.At(0).at > maxFlightTime) {
		f.packets.Skip(1)
	}
	f.packets.Push(packet{at: now, size: int32(size)})
	f.next++
	l.lastSent, l.unansweredSince = now, cmp.Or(l.unansweredSince, now)
}

// Abandon gives up on the packets that are on their way.
func (l *Link) Abandon() {
	l.flight.packets.Clear()
	l.unansweredSince = 0
}

// Acknowledge takes a client's acknowledgement. One of a packet that was never sent does nothing.
func (l *Link) Acknowledge(ack *wire.Ack, now time.Duration) {
	f := &l.flight
	back := int(uint16(f.next-1) - ack.Newest)
	newest := f.packets.Len() - 1 - back
	for behind := range min(ack.Span(), newest+1) {
		p := f.packets.At(newest - behind)
		if p.fate == arrived || p.fate == reported || !ack.Has(behind) {
			continue
		}
		p.fate, l.unansweredSince = arrived, 0
		l.loss -= l.loss / 64
		l.note(now, p.at, int(p.size))
		if behind > 0 {
			continue
		}
		l.measure(now, p.at)
		if f.next-uint64(back) > f.heard {
			f.heard, f.heardAt = f.next-uint64(back), p.at
		}
	}
}

// Never is the sequence number of no packet.
const Never = math.MaxUint64

// Arrived reports whether a recent packet is known to have.
func (l *Link) Arrived(sequence uint64) bool {
	if sequence < l.Oldest() || sequence >= l.flight.next {
		return sequence < l.Oldest()
	}
	fate := l.flight.packets.At(int(sequence - l.Oldest())).fate
	return fate == arrived || fate == reported
}

// Overdue reports whether a packet that left at some time would have been acknowledged by now.
func (l *Link) Overdue(sentAt, now time.Duration) bool {
	return l.flight.heardAt-sentAt > l.deviation*3/2 || now-sentAt > l.rtt+4*l.deviation+l.config.Period()
}

// Down reports whether nothing has been acknowledged for too long for single losses to explain.
func (l *Link) Down(now time.Duration) bool {
	return l.unansweredSince != 0 && now-l.unansweredSince > max(l.rtt, heartbeat)+l.config.Period()+heartbeat/2
}

// Settle reports each packet that has arrived since the last call, oldest first, and counts those that are lost.
func (l *Link) Settle(report func(sequence uint64)) {
	f, first := &l.flight, l.Oldest()
	for i := 0; i < f.packets.Len() && first+uint64(i) < f.heard; i++ {
		if p := f.packets.At(i); p.fate == arrived {
			p.fate = reported
			report(first + uint64(i))
		} else if p.fate == flying && f.heardAt-p.at >= reorderTime {
			p.fate = lost
			l.loss += (1 - l.loss) / 64
		}
	}
	for f.counted = max(f.counted, first); f.counted < f.next; f.counted++ {
		p := f.packets.At(int(f.counted - first))
		if p.fate == flying {
			break
		}
		l.count(p.fate == lost)
		l.weather.note(p.at, p.fate == lost)
	}
	for f.packets.Len() > 0 && (f.packets.At(0).fate == reported || f.packets.At(0).fate == lost && f.heardAt-f.packets.At(0).at > lateTime) {
		f.packets.Skip(1)
	}
}
