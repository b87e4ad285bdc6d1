package reliable

import (
	"errors"
	"math"
	"time"
)

const (
	never        = time.Duration(math.MaxInt64)
	maxKeepAlive = time.Second
	maxDatagrams = 32
)

var errFalseAck = errors.New("a packet acknowledges what was never sent")

// Endpoint is one side of a connection. After any call, and at its Deadline,
// its owner sends what Next returns until that is nil.
type Endpoint struct {
	acks     acks
	recovery recovery
	out      outgoing
	in       incoming
	parting  parting

	datagrams      [maxDatagrams][]byte
	first, waiting int
	streamsTurn    bool

	idleTimeout       time.Duration
	heardAt, numbered time.Duration
	packetsSent       uint64
}

// Stats is what an endpoint has measured.
type Stats struct {
	RTT                      time.Duration
	PacketsSent, PacketsLost uint64
	// Window is the bytes allowed in one round trip.
	Window int
}

// New returns an endpoint that times out when its peer is silent for idleTimeout.
func New(now, idleTimeout time.Duration) *Endpoint {
	e := &Endpoint{idleTimeout: idleTimeout, heardAt: now, numbered: now}
	e.acks = acks{newestAt: now, due: never}
	e.recovery.rtt = roundTrip{smoothed: initialRTT, variation: initialRTT / 2}
	e.recovery.congestion = congestion{window: initialWindow, threshold: maxWindow, paidUntil: now}
	return e
}

// Write queues as much of p for the stream as there is room for.
func (e *Endpoint) Write(p []byte) int { return e.out.write(p) }

// Read returns what has arrived in order, which may be nothing.
func (e *Endpoint) Read(p []byte) int { return e.in.read(p) }

// SendDatagram queues a copy of p, of at most MaxDatagram bytes, and reports whether there was room.
func (e *Endpoint) SendDatagram(p []byte) bool {
	if e.waiting == maxDatagrams || len(p) > MaxDatagram {
		return false
	}
	slot := &e.datagrams[(e.first+e.waiting)%maxDatagrams]
	*slot = append((*slot)[:0], p...)
	e.waiting++
	return true
}

// Receive takes a packet, and returns the part of it that is a datagram, or nil.
// An error means that the peer broke the protocol; the packet then changes nothing.
func (e *Endpoint) Receive(now time.Duration, data []byte) (datagram []byte, err error) {
	p, err := parse(data)
	if err != nil {
		return nil, err
	}
	ackNext, consumed := widen(p.ackNext, e.recovery.next), widen(p.consumed, e.out.next)
	if ackNext > e.recovery.next || consumed > e.out.next {
		return nil, errFalseAck
	}
	if p.kind == kindFragment {
		if err := e.in.store(widen(p.fragment, e.in.consumed), p.payload); err != nil {
			return nil, err
		}
	}
	e.heardAt = now
	e.recovery.acknowledge(now, ackNext, &p, &e.out)
	e.out.advance(consumed)
	if p.kind.numbered() {
		e.acks.record(now, widen(p.sequence, e.acks.next), p.kind != kindDatagram)
	}
	if p.kind == kindClose {
		e.parting.hear(p.payload)
	}
	if p.kind == kindDatagram {
		return p.payload, nil
	}
	return nil, nil
}

// Next returns a packet that is due, built in buffer, or nil.
func (e *Endpoint) Next(now time.Duration, buffer []byte) []byte {
	if e.parting.closed {
		return e.nextClose(now, buffer)
	}
	e.recovery.detectLoss(now, &e.out)
	var p packet
	sent := sentPacket{at: now, fragment: noFragment}
	switch paced := now >= e.nextSend(); {
	case paced && e.streamReady() && (e.streamsTurn || e.waiting == 0):
		sent.fragment, p.payload = e.out.take()
		p.kind, p.fragment = kindFragment, uint32(sent.fragment)
		e.streamsTurn = false
	case paced && e.waiting > 0:
		p.kind, p.payload = kindDatagram, e.datagrams[e.first]
		e.first, e.waiting = (e.first+1)%maxDatagrams, e.waiting-1
		e.streamsTurn = true
	case now >= e.nextPing():
		p.kind = kindPing
	case now < e.acks.due && !e.in.owesUpdate():
		return nil
	}
	e.acks.write(now, &p)
	e.in.announced = e.in.consumed
	p.consumed, p.sequence = uint32(e.in.consumed), uint32(e.recovery.next)
	buffer = p.appendTo(buffer[:0])
	if p.kind.numbered() {
		sent.size, sent.backlog = uint16(len(buffer)), e.waiting > 0 || e.out.ready()
		e.recovery.record(sent, &e.out)
		e.numbered = now
		e.packetsSent++
	}
	return buffer
}

// Deadline is when to call Next and TimedOut again, once Next has returned nil.
func (e *Endpoint) Deadline() time.Duration {
	if e.parting.closed {
		return e.parting.due
	}
	deadline := min(e.acks.due, e.nextPing(), e.recovery.deadline(), e.heardAt+min(e.idleTimeout, never/2))
	if e.waiting > 0 || e.streamReady() {
		deadline = min(deadline, e.nextSend())
	}
	return deadline
}

// TimedOut reports whether the peer has been silent for the idle timeout.
func (e *Endpoint) TimedOut(now time.Duration) bool { return now-e.heardAt >= e.idleTimeout }

// Stats leaves out packets that hold only an ack, whose loss nobody reports.
func (e *Endpoint) Stats() Stats {
	stats := Stats{PacketsSent: e.packetsSent, PacketsLost: e.recovery.lost, Window: e.recovery.congestion.window}
	if e.recovery.rtt.measured {
		stats.RTT = e.recovery.rtt.smoothed
	}
	return stats
}

func (e *Endpoint) streamReady() bool { return e.out.ready() && e.recovery.hasRoom() }

func (e *Endpoint) nextSend() time.Duration {
	return e.recovery.congestion.nextSend(e.recovery.rtt.smoothed)
}

func (e *Endpoint) nextPing() time.Duration {
	interval := min(maxKeepAlive, max(e.idleTimeout/8, time.Millisecond))
	if e.out.waiting() && e.out.windowFull() {
		// The news that the peer has read on may have been lost.
		interval = min(interval, e.recovery.rtt.unanswered(e.recovery.timeouts))
	}
	return e.numbered + interval
}
