package link

import (
	"time"

	"github.com/aethernet-go/aether/netid"
)

const (
	// MinBudget is the lowest budget, and the lowest rate to which a bad link is slowed.
	MinBudget = 2000
	// silence is how long a client may acknowledge nothing before it gets heartbeats only.
	silence = time.Second
	// maxTicks bounds how many ticks' budget one send may have.
	maxTicks = 8
	// leastBurst is how many datagrams any path is trusted to take at once.
	leastBurst = 32
	// heartbeat is how often a client hears the tick when there is nothing else to say.
	heartbeat = 100 * time.Millisecond
)

// Config sets up a Link.
type Config struct {
	// Step is the length of a tick, and Interval the ticks between sends.
	Step     time.Duration
	Interval int
	// Budget is in bytes a second. A negative one is no limit.
	Budget int
}

// Period returns the time from one send to the next.
func (c Config) Period() time.Duration { return time.Duration(c.Interval) * c.Step }

// Link estimates one client's path, and keeps the bytes sent to it within its budget and what the path carries.
type Link struct {
	config Config
	flight flight
	window window

	rtt, deviation, base, queueing time.Duration
	loss                           float64
	// written is when an allowance was last given.
	written, lastSent time.Duration
	unansweredSince   time.Duration // zero if all is answered

	rate, tokens float64
	room, ticks  int
	limited      bool
	// burst is the most datagrams in one send.
	burst   int
	weather weather
	congestion
}

// window holds the bytes of each tick of the last second.
type window struct {
	spent  []int32
	total  int
	filled netid.Tick
}

// New returns a link of which nothing is known yet.
func New(config Config) *Link {
	l := &Link{config: config, window: window{spent: make([]int32, (time.Second+config.Step/2)/config.Step)}}
	l.Restart()
	return l
}

// Restart forgets the path of a connection that has ended, and the packets that were on it.
func (l *Link) Restart() {
	*l = Link{config: l.config, flight: l.flight, window: l.window, written: l.written, rate: float64(l.config.Budget), lastSent: -heartbeat, burst: leastBurst}
	l.Abandon()
}

// Config returns the link's settings.
func (l *Link) Config() Config { return l.config }

// SetBudget changes the bytes a second that the client may be sent.
func (l *Link) SetBudget(budget int) { l.config.Budget, l.rate = budget, float64(budget) }

// Stats is what a link has measured.
type Stats struct {
	RTT, Queueing time.Duration
	Loss          float64
	// Rate is the bytes a second that are allowed now. It is negative for no limit.
	Rate int
}

// Stats returns the current figures.
func (l *Link) Stats() Stats { return Stats{l.rtt, l.queueing, l.loss, int(l.rate)} }

// ResendAfter returns the ticks after which an unacknowledged update is taken for lost.
func (l *Link) ResendAfter() netid.Tick {
	wait := l.rtt + 2*l.deviation
	if l.rtt == 0 {
		wait = 250 * time.Millisecond
	}
	return netid.Tick(wait/l.config.Step) + netid.Tick(l.config.Interval) + 1
}

// SetRoom takes the bytes that the transport's own congestion control has room for in this tick.
// Zero is unknown, and a negative number is none.
func (l *Link) SetRoom(room int) { l.room = room }

// Silent reports whether the client should get heartbeats only: it has long been quiet, or its transport has no room.
func (l *Link) Silent(now time.Duration) bool {
	return l.room < 0 || l.unansweredSince != 0 && now-l.unansweredSince > silence+l.rtt
}

// HeartbeatDue reports whether the client should hear the tick even if there is nothing else to say.
func (l *Link) HeartbeatDue(now time.Duration) bool { return now-l.lastSent >= heartbeat }

// Allowance returns the bytes that may be sent in this tick.
func (l *Link) Allowance(tick netid.Tick, now time.Duration, datagram int) int {
	w := &l.window
	// What the second had no room for is not saved up, or one burst and the stall after it would repeat every second.
	l.tokens = min(l.tokens, float64(max(0, l.config.Budget-w.total)))
	ticks := netid.Tick(len(w.spent))
	elapsed := min(tick-w.filled, ticks)
	for past := range elapsed {
		at := &w.spent[(tick-past)%ticks]
		w.total, *at = w.total-int(*at), 0
	}
	// A long frame's send stands for all its ticks, and more is due in it.
	w.filled, l.written, l.ticks = tick, now, max(min(int(elapsed), maxTicks), l.config.Interval)
	l.judge(now)
	most := l.most(datagram)
	if l.config.Budget < 0 {
		return most
	}
	perTick := l.rate * l.config.Step.Seconds()
	l.tokens = min(l.tokens+perTick*float64(elapsed), perTick*float64(l.ticks)+1300)
	return max(0, min(int(l.tokens), l.config.Budget-w.total, most))
}

// Share returns the bytes that this send may have without drawing on others.
func (l *Link) Share(datagram int) int {
	if l.config.Budget < 0 {
		return l.most(datagram)
	}
	return min(int(l.rate*l.config.Step.Seconds())*l.ticks, l.most(datagram))
}

// most returns the bytes that the path takes at once.
func (l *Link) most(datagram int) int {
	if l.room > 0 {
		return min(l.burst*datagram, l.room)
	}
	return l.burst * datagram
}

// Spend takes bytes from this tick's allowance.
func (l *Link) Spend(bytes int) {
	w := &l.window
	l.tokens = max(0, l.tokens-float64(bytes))
	w.spent[w.filled%netid.Tick(len(w.spent))] += int32(bytes)
	w.total += bytes
}

// Limit notes that more was due than the allowance held, and returns the least that a packet should then hold.
func (l *Link) Limit() int {
	l.limited = true
	least := min(400, int(l.rate/40))
	if l.room > 0 && l.written-l.lastSent >= heartbeat/2 {
		return min(least, l.room) // it may grow no further
	}
	return least
}

func (l *Link) measure(now, sentAt time.Duration) {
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
	late := max(0, now-l.written-l.config.Period())
	l.period.add(now, sentAt, max(sample-late, l.base))
}
