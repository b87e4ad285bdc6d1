package link

import (
	"cmp"
	"time"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// maxInFlight and maxFlightTime bound the packets that are remembered unacknowledged.
	maxInFlight   = 2048
	maxFlightTime = 3 * time.Second
	// reorderTime is how much later a packet must have been sent for its arrival to show this one lost.
	reorderTime = 100 * time.Millisecond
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
	next    uint64
	packets deque.Deque[packet]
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
func (l *Link) Acknowledge(ack wire.Ack, now time.Duration) {
	f := &l.flight
	back := int(uint16(f.next-1) - ack.Newest)
	newest := f.packets.Len() - 1 - back
	for i, earlier := newest, ack.Earlier; i >= 0 && earlier != 0; i, earlier = i-1, earlier>>1 {
		p := f.packets.At(i)
		if earlier&1 == 0 || p.fate == arrived || p.fate == reported {
			continue
		}
		p.fate, l.unansweredSince = arrived, 0
		l.loss -= l.loss / 64
		l.note(now, p.at, int(p.size))
		if i != newest {
			continue
		}
		l.measure(now, p.at)
		if f.next-uint64(back) > f.heard {
			f.heard, f.heardAt = f.next-uint64(back), p.at
		}
	}
}

// Settle reports each packet that has arrived since the last call, oldest first, and counts those that are lost.
func (l *Link) Settle(report func(sequence uint64)) {
	f, first := &l.flight, l.Oldest()
	for i := 0; i < f.packets.Len() && first+uint64(i) < f.heard; i++ {
		if p := f.packets.At(i); p.fate == arrived {
			p.fate = reported
			l.count(false)
			report(first + uint64(i))
		} else if p.fate == flying && f.heardAt-p.at >= reorderTime {
			p.fate = lost
			l.count(true)
			l.loss += (1 - l.loss) / 64
		}
	}
	for ; f.packets.Len() > 0; first++ {
		if fate := f.packets.At(0).fate; fate != reported && (fate != lost || first+wire.AckSpan >= f.heard) {
			break
		}
		f.packets.Skip(1)
	}
}
