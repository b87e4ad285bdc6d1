package replication

import (
	"math"
	"time"

	"github.com/aethernet-go/aether/netid"
)

const (
	// MinBudget is the lowest budget, and the lowest rate to which a bad link is slowed.
	MinBudget = 2000
	// silence is how long a client may acknowledge nothing before it gets heartbeats only.
	silence = time.Second
	// tolerableQueue is the rise in round-trip time that counts as congestion.
	tolerableQueue = 45 * time.Millisecond
	// tolerableLoss is the loss that does. Radio links lose less without being full.
	tolerableLoss = 0.3
	minPeriod     = 100 * time.Millisecond
	// patientPeriods is how long a slower rate gets to shorten the round trip before the route counts as changed.
	patientPeriods = 5
)

// link estimates one client's path, and keeps the bytes sent to it within its budget and what the path carries.
type link struct {
	ViewConfig
	rtt, deviation, base, queueing time.Duration
	loss                           float64
	lastSent                       time.Duration
	unansweredSince                time.Duration // zero if all is answered

	rate, tokens float64
	filled       netid.Tick
	// spent holds the bytes of each tick of the last second.
	spent      []int32
	spentTotal int
	limited    bool

	period   period
	episode  episode
	calmFrom time.Duration
}

// period is what was measured since the rate was last judged.
type period struct {
	start, least, newest time.Duration
	bytes, packets, lost int
}

// episode is a time of congestion.
type episode struct {
	start, rtt       time.Duration
	before, capacity float64
	stubborn         int
}

func (l *link) init(config ViewConfig) {
	spent := l.spent
	if spent == nil {
		spent = make([]int32, (time.Second+config.Step/2)/config.Step)
	}
	*l = link{ViewConfig: config, rate: float64(config.Budget), lastSent: -heartbeat,
		spent: spent, spentTotal: l.spentTotal, filled: l.filled}
}

// SetBudget changes the bytes a second that the client may be sent. A negative budget is no limit.
func (v *View) SetBudget(budget int) {
	v.Budget, v.link.Budget, v.link.rate = budget, budget, float64(budget)
}

func (l *link) resendAfter() netid.Tick {
	wait := l.rtt + 2*l.deviation
	if l.rtt == 0 {
		wait = 250 * time.Millisecond
	}
	return netid.Tick(wait/l.Step) + netid.Tick(l.Interval) + 1
}

func (l *link) sent(now time.Duration) {
	if l.lastSent = now; l.unansweredSince == 0 {
		l.unansweredSince = now
	}
}

func (l *link) silent(now time.Duration) bool {
	return l.unansweredSince != 0 && now-l.unansweredSince > silence+l.rtt
}

// allowance returns the bytes that may be sent in this tick.
func (l *link) allowance(tick netid.Tick, now time.Duration) int {
	window := netid.Tick(len(l.spent))
	elapsed := min(tick-l.filled, window)
	for past := range elapsed {
		at := &l.spent[(tick-past)%window]
		l.spentTotal, *at = l.spentTotal-int(*at), 0
	}
	l.filled = tick
	l.judge(now)
	if l.Budget < 0 {
		return math.MaxInt32
	}
	perTick := l.rate * l.Step.Seconds()
	l.tokens = min(l.tokens+perTick*float64(elapsed), perTick*float64(l.Interval)+1300)
	return max(0, min(int(l.tokens), l.Budget-l.spentTotal))
}

func (l *link) spend(tick netid.Tick, bytes int) {
	l.tokens = max(0, l.tokens-float64(bytes))
	l.spent[tick%netid.Tick(len(l.spent))] += int32(bytes)
	l.spentTotal += bytes
}

// worthSending is the least that a packet should hold when more is waiting.
func (l *link) worthSending() int { return min(400, int(l.rate/20)) }

func (l *link) delivered(now, sentAt time.Duration, size int, timed bool) {
	l.unansweredSince = 0
	l.period.bytes += size
	l.period.packets++
	l.loss -= l.loss / 64
	if !timed {
		return
	}
	sample := max(now-sentAt, 1)
	if l.rtt == 0 {
		l.rtt, l.deviation, l.base = sample, sample/4, sample
	}
	l.deviation += ((sample - l.rtt).Abs() - l.deviation) / 4
	l.rtt += (sample - l.rtt) / 8
	l.base = min(l.base, sample)
	if l.period.least == 0 || sample < l.period.least {
		l.period.least = sample
	}
	l.period.newest = max(l.period.newest, sentAt)
}

func (l *link) lost() {
	l.period.lost++
	l.loss += (1 - l.loss) / 64
}

// judge lowers the rate when a queue builds or much is lost, and otherwise raises it again.
func (l *link) judge(now time.Duration) {
	p := l.period
	if now-p.start < minPeriod || p.least == 0 || p.packets+p.lost < 3 {
		return
	}
	l.period = period{start: now}
	l.queueing = p.least - l.base
	limited := l.limited
	if l.limited = false; l.Budget < 0 {
		return
	}
	delivered := float64(p.bytes) / (now - p.start).Seconds()
	switch e := &l.episode; {
	case l.queueing > tolerableQueue+l.Step:
		l.congested(now, p, delivered)
	case e.start != 0:
		l.rate, l.calmFrom, *e = max(l.rate, 0.85*e.capacity), now, episode{}
	case l.loss > tolerableLoss && p.lost > 0:
		l.rate, l.calmFrom = min(l.rate, max(0.85*l.rate, 1.5*delivered)), now
	case limited && now-l.calmFrom < 2*time.Second:
		l.rate *= 1.02
	case limited:
		l.rate *= 1.1
	default:
		l.rate *= 1.05
	}
	l.rate = min(max(l.rate, MinBudget), float64(l.Budget))
}

func (l *link) congested(now time.Duration, p period, delivered float64) {
	e := &l.episode
	if e.start == 0 {
		*e = episode{start: now, before: l.rate}
	}
	if p.newest > e.start && p.least > e.rtt-5*time.Millisecond {
		e.stubborn++
	} else {
		e.stubborn, e.capacity = 0, delivered
	}
	if e.rtt = p.least; e.stubborn >= patientPeriods {
		l.base, l.rate, *e = p.least, e.before, episode{}
		return
	}
	// The longer the queue, the more of the path is left to drain it.
	l.rate = min(l.rate, e.capacity*min(max(1-l.queueing.Seconds()*2, 0.3), 0.85))
}
