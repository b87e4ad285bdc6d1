package reliable

import "time"

const (
	ackBits = 32
	// maxAckDelay lets the ack of a datagram ride on the next tick's packet at 30 Hz.
	maxAckDelay = 40 * time.Millisecond
	// ackEvery puts each packet in several acks before it leaves the bit field.
	ackEvery = ackBits / 4
)

// acks remembers which packets have arrived, and when to say so.
type acks struct {
	next     int64
	bits     uint32
	newestAt time.Duration
	owed     int
	due      time.Duration
}

func (a *acks) record(now time.Duration, sequence int64, urgent bool) {
	if sequence >= a.next {
		a.bits <<= sequence + 1 - a.next
		a.next, a.newestAt = sequence+1, now
	}
	a.bits |= 1 << (a.next - 1 - sequence)
	a.owed++
	if urgent || a.owed >= ackEvery {
		a.due = now
	}
	a.due = min(a.due, now+maxAckDelay)
}

func (a *acks) write(now time.Duration, p *packet) {
	p.ackNext, p.ackBits = uint32(a.next), a.bits
	p.ackDelay = uint8(min((now-a.newestAt)/time.Millisecond, unknownDelay))
	a.owed, a.due = 0, never
}

// unknownDelay marks an ack as too old to time a round trip.
const unknownDelay = 255
