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
)

// link estimates one client's path, and keeps the bytes sent to it within its budget and what the path carries.
type link struct {
	ViewConfig
	rtt, deviation, base, queueing time.Duration
	loss                           float64
	// written is when the view was last written.
	written         time.Duration
	lastSent        time.Duration
	unansweredSince time.Duration // zero if all is answered

	rate, tokens float64
	filled       netid.Tick
	// spent holds the bytes of each tick of the last second.
	spent      []int32
	spentTotal int
	limited    bool

	congestion
}

func (l *link) init(config ViewConfig) {
	spent := l.spent
	if spent == nil {
		spent = make([]int32, (time.Second+config.Step/2)/config.Step)
	}
	*l = link{ViewConfig: config, rate: float64(config.Budget), lastSent: -heartbeat,
		spent: spent, spentTotal: l.spentTotal, filled: l.filled, written: l.written}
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
	l.filled, l.written = tick, now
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
func (l *link) worthSending() int { return min(400, int(l.rate/40)) }

func (l *link) delivered(now, sentAt time.Duration, size int, timed bool) {
	l.unansweredSince = 0
	l.note(now, sentAt, size)
	l.loss -= l.loss / 64
	if !timed {
		return
	}
	sample := max(now-sentAt, 1)
	if l.rtt == 0 {
		l.rtt, l.deviation, l.base, l.sample = sample, sample/4, sample, sample
	}
	l.jitter += (min((sample-l.sample).Abs(), maxJitter) - l.jitter) / 32
	l.sample = sample
	l.deviation += ((sample - l.rtt).Abs() - l.deviation) / 4
	l.rtt += (sample - l.rtt) / 8
	l.base = min(l.base, sample)
	// An acknowledgement may have waited out a long frame. Taking that for a queue would cut
	// every client's rate, and choosing what to leave out makes an overloaded server slower still.
	late := max(0, now-l.written-time.Duration(l.Interval)*l.Step)
	if sample = max(sample-late, l.base); l.period.least == 0 || sample < l.period.least {
		l.period.least, l.period.leastSent = sample, sentAt
	}
}

func (l *link) lost() {
	l.period.lost++
	l.loss += (1 - l.loss) / 64
}
