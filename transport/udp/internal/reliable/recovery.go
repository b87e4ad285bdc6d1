package reliable

import "time"

const (
	historySize = 1024
	noFragment  = -1
)

type sentPacket struct {
	at       time.Duration
	fragment int64
	size     uint16
	// backlog is whether more was waiting. Only then does an ack show that a larger window would be used.
	backlog     bool
	acked, lost bool
}

// recovery is the sequence buffer of sent packets. A resend gets a new number, so every ack times a round trip.
type recovery struct {
	packets      [historySize]sentPacket
	next         int64
	oldest       int64 // neither acknowledged nor lost, or next
	ackedThrough int64 // one past the newest acknowledged
	judged       int64 // the first not yet counted as arrived or lost
	inFlight     int   // bytes of packets that hold fragments
	timeouts     int
	lost         uint64
	rtt          roundTrip
	congestion   congestion
}

func (r *recovery) record(sent sentPacket, stream *outgoing) {
	if r.next-r.oldest == historySize {
		r.loseOldest(stream)
	}
	r.judge(r.next + 1 - historySize)
	r.packets[r.next%historySize] = sent
	r.next++
	if sent.fragment != noFragment {
		r.inFlight += int(sent.size)
	}
	r.congestion.pay(sent.at, int(sent.size), r.rtt.smoothed)
}

func (r *recovery) acknowledge(now time.Duration, ackNext int64, p *packet, stream *outgoing) {
	for i := range ackBits {
		sequence := ackNext - 1 - int64(i)
		if sequence < max(0, r.next-historySize) {
			break
		}
		sent := &r.packets[sequence%historySize]
		if p.ackBits>>i&1 == 0 || sent.acked {
			continue
		}
		if i == 0 && p.ackDelay != unknownDelay {
			r.rtt.sample(now-sent.at, time.Duration(p.ackDelay)*time.Millisecond)
		}
		if sent.fragment != noFragment {
			stream.acknowledge(sent.fragment)
		}
		if !sent.lost {
			r.land(sent)
			if sent.backlog {
				r.congestion.grow(sequence, int(sent.size))
			}
		}
		sent.acked = true
		r.ackedThrough, r.timeouts = max(r.ackedThrough, sequence+1), 0
	}
	r.skipSettled()
}

func (r *recovery) land(sent *sentPacket) {
	if sent.fragment != noFragment {
		r.inFlight -= int(sent.size)
	}
}

func (r *recovery) skipSettled() {
	for r.oldest < r.next && r.packets[r.oldest%historySize].acked {
		r.oldest++
	}
}

// deadline is when the oldest packet will count as lost.
func (r *recovery) deadline() time.Duration {
	switch sent := &r.packets[r.oldest%historySize]; {
	case r.oldest == r.next:
		return never
	case r.oldest < r.ackedThrough:
		return sent.at + r.rtt.overtaken()
	default:
		return sent.at + r.rtt.unanswered(r.timeouts)
	}
}

func (r *recovery) detectLoss(now time.Duration, stream *outgoing) {
	for r.oldest < r.ackedThrough && now >= r.deadline() {
		r.loseOldest(stream)
	}
	r.judge(min(r.oldest, r.ackedThrough))
	if now < r.deadline() {
		return
	}
	if r.timeouts++; r.timeouts > 1 {
		r.congestion.cut(r.oldest, r.next)
	}
	for r.oldest < r.next && now >= r.packets[r.oldest%historySize].at+r.rtt.overtaken() {
		r.loseOldest(stream)
	}
}

func (r *recovery) loseOldest(stream *outgoing) {
	sent := &r.packets[r.oldest%historySize]
	sent.lost = true
	r.land(sent)
	if sent.fragment != noFragment {
		stream.lose(sent.fragment)
	}
	r.oldest++
	r.skipSettled()
}

// judge counts losses, and backs off for them, only once a later ack shows the
// gap. One timeout is reason to resend, but it may be just the ack that was lost.
func (r *recovery) judge(through int64) {
	for ; r.judged < through; r.judged++ {
		if !r.packets[r.judged%historySize].acked {
			r.lost++
			r.congestion.cut(r.judged, r.next)
		}
	}
}

func (r *recovery) hasRoom() bool {
	if r.timeouts > 1 {
		return r.inFlight < probeWindow
	}
	return r.inFlight < r.congestion.window
}
