package link

import (
	"time"

	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// tolerableQueue is the rise in round-trip time, beyond a tick and the jitter, that counts as congestion.
	tolerableQueue = 25 * time.Millisecond
	// tolerableLoss is the loss that does. Radio links lose less without being full.
	tolerableLoss = 0.3
	maxJitter     = 100 * time.Millisecond
	minPeriod     = 100 * time.Millisecond
	// maxRun is how many losses in a row count as congestion. A full queue lets some packets through, and an outage none.
	maxRun = 4
)

// congestion sets a link's rate. A longer round trip is either a queue or a
// new route, and halving the rate for a moment tells which: only a queue drains.
type congestion struct {
	sample, jitter time.Duration
	period         period
	trial          trial
	capacity       float64 // as last measured, or zero
	// drops is the share of packets lost, outages apart, and run how many have been lost in a row.
	drops float64
	run   int
}

// period is what was measured since the rate was last judged.
type period struct {
	start, least, leastSent time.Duration
	// first and last are when round trips were measured.
	first, last          time.Duration
	bytes, packets, lost int
}

func (p *period) add(now, sentAt, rtt time.Duration) {
	if p.least == 0 {
		p.first = now
	}
	if p.least == 0 || rtt < p.least {
		p.least, p.leastSent = rtt, sentAt
	}
	p.last = now
}

// complete waits for round trips that lie some time apart. The first acknowledgements
// after an outage have waited for its end, and alone they would look like a queue.
func (p *period) complete(now time.Duration) bool {
	return now-p.start >= minPeriod && p.last-p.first >= minPeriod/2
}

// trial is a time at half the rate that the path was seen to carry.
type trial struct {
	start, drained, queue time.Duration
	before, capacity      float64
	// bytes were sent before the trial and have arrived during it.
	bytes, packets int
}

func (l *Link) note(now, sentAt time.Duration, size int) {
	l.period.bytes += size
	l.period.packets++
	if t := &l.trial; sentAt < t.start && now > t.start {
		// These left at the old rate, so a full path shows its capacity by them.
		t.bytes, t.packets = t.bytes+size, t.packets+1
		if t.packets > 1 || now-t.start > minPeriod {
			t.capacity = float64(t.bytes) / (now - t.start).Seconds()
			l.rate = l.bounded(min(t.before, t.capacity) / 2)
		}
	}
}

// count takes each packet's fate, in the order in which they were sent.
func (c *congestion) count(lost bool) {
	if !lost {
		c.run = 0
		c.drops -= c.drops / 64
		return
	}
	c.period.lost++
	c.run++
	if c.run <= maxRun {
		c.drops += (1 - c.drops) / 64
	}
}

func (l *Link) bounded(rate float64) float64 {
	return min(max(rate, MinBudget), float64(l.config.Budget))
}

// judge lowers the rate when a queue builds or much is lost, and otherwise raises it again.
func (l *Link) judge(now time.Duration) {
	p := l.period
	if !p.complete(now) {
		return
	}
	l.period = period{start: now}
	l.queueing = p.least - l.base
	limited := l.limited
	l.limited = false
	// A send leaves all at once, and a socket's buffer drops what it cannot hold.
	if l.drops > tolerableLoss/2 {
		l.burst = max(l.burst*3/4, leastBurst)
	} else if limited {
		l.burst = min(2*l.burst, wire.MaxPackets)
	}
	if l.config.Budget < 0 {
		return
	}
	delivered := float64(p.bytes) / (now - p.start).Seconds()
	queued := l.queueing > tolerableQueue+l.config.Step+l.jitter*3/2
	switch t := &l.trial; {
	case t.start != 0:
		l.conclude(now, p, queued, delivered)
	case queued:
		*t = trial{start: now, queue: l.queueing, before: l.rate, capacity: delivered}
		l.rate = min(l.rate, delivered) / 2
	case l.drops > tolerableLoss && p.lost > 0:
		l.rate = min(l.rate, max(0.85*l.rate, 1.5*delivered))
		l.capacity = l.rate
	case limited && l.queueing > l.config.Step*3/2+l.jitter*3/2:
		// A queue is starting. If it outlasts the lowest rate, it is a route that is a little longer.
		if l.rate <= MinBudget {
			l.base = p.least
		}
		l.rate *= 0.93
	case l.rate < 1.25*l.capacity:
		// The path was full near here before.
		l.rate *= 1.012
	default:
		l.rate *= 1.08
	}
	l.rate = l.bounded(l.rate)
}

func (l *Link) conclude(now time.Duration, p period, queued bool, delivered float64) {
	t := &l.trial
	switch {
	case p.leastSent < t.start:
		t.queue = max(t.queue, l.queueing)
	case !queued:
		l.rate, l.capacity, *t = min(t.before, 0.8*t.capacity), t.capacity, trial{}
	case p.leastSent < t.start+t.drained+t.queue+2*minPeriod:
		// It has not had time to drain.
	case l.queueing < t.queue*3/4:
		t.drained, t.queue = p.leastSent-t.start, l.queueing
	case l.rate > MinBudget && (l.queueing > t.queue*5/4+l.jitter || p.lost > 0 && delivered < 0.8*l.rate):
		*t = trial{start: now, queue: l.queueing, before: t.before, capacity: delivered}
		l.rate = min(l.rate, delivered) / 2
	default:
		l.base, l.rate, *t = p.least, t.before, trial{}
	}
}
