package systems

import (
	"math"
	"time"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

const (
	// inputMargin is the ticks that an input should wait on the server, beyond the worst delay seen lately.
	inputMargin = 1
	// maxJitter is how many ticks above the recent best the worst still counts. More is an outage, or a route that has changed.
	maxJitter = 8
	// resyncAfter is how far behind a clock may fall before it jumps.
	resyncAfter = 500 * time.Millisecond
)

// synchronizer keeps two clocks: the tick, far enough ahead that inputs arrive
// in time, and the render time, far enough behind that states do. Both follow
// offsets between the server's ticks and the client's own time, which steering
// does not change, so neither can oscillate.
type synchronizer struct {
	// up is the server tick that an input had not reached, and down the one that arrived, less the client's time.
	up, down window
	// burst is how many ticks the last frame ran. The first of them must be on time too.
	burst float64
	// drawn is the render time of what is in the world now.
	render, drawn float64
	heard, late   netid.Tick
	// missed is the reader's count of lost snapshots, which last rose at missedAt.
	missed   uint64
	missedAt netid.Tick
	rtt      time.Duration
}

func (s *synchronizer) start(c *Client, resumed bool) {
	now, tick := c.App.Now(), float64(c.welcome.Tick)
	s.up, s.down, s.burst, s.rtt = window{}, window{}, 1, now-c.greetedAt
	s.up.add(now, tick-c.ticks(c.greetedAt))
	s.down.add(now, tick-c.ticks(now))
	if !resumed {
		ecs.ClockOf(c.App).Jump(s.tickTarget(c))
		s.render = s.renderTarget(c) - c.ticks(c.App.Delta())
		s.drawn = s.render
	}
}

func (s *synchronizer) hear(c *Client, header replication.Header) {
	if c.Reader.Missed > s.missed {
		s.missedAt = header.Tick
	}
	if s.missed = c.Reader.Missed; header.Tick <= s.heard {
		return
	}
	now, o := c.App.Now(), &c.outgoing
	s.heard = header.Tick
	s.down.add(now, float64(header.Tick)-c.ticks(now))
	c.predictor.hear()
	if header.InputLead == replication.NoInput || int64(header.Tick)+int64(header.InputLead) < 1 {
		return
	}
	arrived := min(header.Tick+netid.Tick(int64(header.InputLead)), o.sent)
	if header.InputLead < 0 {
		s.late = header.Tick
	}
	if at, ok := o.sentTime(arrived+1, now); ok {
		s.up.add(now, float64(header.Tick)-c.ticks(at))
	}
	if at, ok := o.sentTime(arrived, now); ok && arrived > o.arrived {
		s.rtt += (now - at - s.rtt) / 16
	}
	o.arrived = max(o.arrived, arrived)
}

func (s *synchronizer) tickTarget(c *Client) float64 {
	now := c.ticks(c.App.Now())
	if !c.steers() {
		return now + s.arrival() + 0.5
	}
	// If no input is heard of, the downlink still shows a server that has lost time.
	need := min(s.up.high(windowBuckets), s.up.low(2)+maxJitter, s.arrival()+replication.MaxInputLead-maxJitter)
	return now + need + s.burst + inputMargin + 0.5
}

// arrival is the offset of the snapshots that came soonest.
func (s *synchronizer) arrival() float64 { return min(s.down.high(windowBuckets/2), s.down.high(2)+2) }

func (s *synchronizer) renderTarget(c *Client) float64 {
	interval := float64(c.welcome.Interval)
	delay := max(c.ticks(c.InterpolationDelay), 2*interval)
	if c.AdaptiveDelay {
		delay = min(2*interval+1+s.arrival()-s.down.low(windowBuckets/2), 2*interval+c.ticks(resyncAfter))
	}
	return c.ticks(c.App.Now()) + s.arrival() - delay
}

func (s *synchronizer) steer(c *Client) {
	clock, limit := ecs.ClockOf(c.App), c.ticks(resyncAfter)+2
	switch behind := s.tickTarget(c) - clock.Position(); {
	case behind > limit:
		clock.Jump(s.tickTarget(c))
		clock.SetScale(1)
		c.predictor.resync()
	case behind < -limit:
		// Going back would stamp new inputs with ticks that the server already has.
		clock.SetScale(0)
	default:
		clock.SetScale(pace(behind, 0.05))
	}
	elapsed := c.ticks(c.App.Delta())
	if behind := s.renderTarget(c) - s.render - elapsed; behind > limit {
		s.render += elapsed + behind
	} else if behind >= -limit {
		s.render += elapsed * pace(behind, 0.03)
	}
}

// pace returns the speed for a clock that is behind by some ticks: gentle for a few, and brisk for many.
func pace(behind, gentle float64) float64 {
	size := math.Abs(behind)
	return 1 + math.Copysign(min(min(size/2, 1)*gentle+max(size-3, 0)*0.04, 0.5), behind)
}

// Timing returns the round-trip time, how far the tick is ahead of the newest state, and the time that is drawn, in ticks.
func (c *Client) Timing() (rtt time.Duration, lead, render float64) {
	if rtt = c.sync.rtt; !c.steers() && c.conn != nil && c.conn.Stats().RTT > 0 {
		rtt = c.conn.Stats().RTT
	}
	return rtt, float64(c.App.Tick()) - c.ticks(c.App.Now()) - c.sync.arrival(), c.sync.drawn
}

const (
	windowBuckets = 16
	bucketLength  = 250 * time.Millisecond
)

// window keeps the extremes of the last few seconds in which there were samples.
type window struct {
	buckets [windowBuckets]struct{ low, high float64 }
	count   int
	until   time.Duration
}

func (w *window) add(now time.Duration, sample float64) {
	if w.count == 0 || now >= w.until {
		copy(w.buckets[1:], w.buckets[:])
		w.buckets[0].low, w.buckets[0].high = sample, sample
		w.count, w.until = min(w.count+1, windowBuckets), now+bucketLength
	}
	w.buckets[0].low, w.buckets[0].high = min(w.buckets[0].low, sample), max(w.buckets[0].high, sample)
}

func (w *window) high(buckets int) float64 {
	most := w.buckets[0].high
	for _, b := range w.buckets[:min(buckets, w.count)] {
		most = max(most, b.high)
	}
	return most
}

func (w *window) low(buckets int) float64 {
	least := w.buckets[0].low
	for _, b := range w.buckets[:min(buckets, w.count)] {
		least = min(least, b.low)
	}
	return least
}
