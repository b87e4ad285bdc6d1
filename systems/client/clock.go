package client

import (
	"math"
	"time"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/world"
)

const (
	// inputMargin is the ticks that an input should wait on the server, beyond the worst delay seen lately.
	inputMargin = 1
	// maxJitter is how many ticks above the recent best the worst still counts. More is an outage, or a route that has changed.
	maxJitter = 8
	// minStall is the fewest ticks that a server must lose for both clocks to follow at once.
	minStall = 4
	// resyncAfter is how far off a clock may be before it jumps.
	resyncAfter = 500 * time.Millisecond
)

// clock keeps two times: the tick, far enough ahead that inputs arrive in time,
// and the render time, far enough behind that states do. Both follow offsets
// between the server's ticks and the client's own time, which steering does not
// change, so neither can oscillate.
type clock struct {
	config   *Config
	world    *world.World
	input    *input.Delay
	interval float64
	// up is the server tick that an input had not reached, reached the one that it had, and down the one that arrived, less the client's time.
	up, reached, down window
	render            float64
	rtt               time.Duration
	// lead is the last header's InputLead.
	lead int8
}

func (c *clock) start(welcome *wire.Welcome, greetedAt time.Duration, resumed bool) {
	w := c.world
	now, tick := w.App.Now(), float64(welcome.Tick)
	rtt := now - greetedAt
	if resumed {
		rtt = min(rtt, c.rtt) // the hello may have waited for a server that had stalled
	}
	c.up, c.down, c.rtt, c.interval, c.lead = window{}, window{}, rtt, float64(welcome.Interval), wire.NoInput
	c.up.add(now, tick-w.Ticks(now-rtt))
	c.reached = c.up
	c.down.add(now, tick-w.Ticks(now))
	c.input.Adapt(w.Ticks(rtt))
	if !resumed {
		ecs.ClockOf(w.App).Jump(c.tickTarget(1))
		c.render = c.renderTarget() - w.Ticks(w.App.Delta())
	}
}

// hear takes the header of a snapshot that is newer than all before.
func (c *clock) hear(header wire.Header, f *feedback) {
	w, now := c.world, c.world.App.Now()
	if lost := c.stall(header, f.burst()); lost > 0 {
		c.up.shift(-lost)
		c.reached.shift(-lost)
		c.down.shift(-lost)
	}
	c.lead = header.InputLead
	c.down.add(now, float64(header.Tick)-w.Ticks(now))
	if header.InputLead == wire.NoInput || int64(header.Tick)+int64(header.InputLead) < 1 {
		return
	}
	arrived := header.Tick + netid.Tick(int64(header.InputLead))
	if arrived > f.sent {
		return // of inputs from before the clock went back
	}
	// A frame's first input bounds the delay best, and an input that has not left says only that the delay is no less than none.
	if at, ok := f.sentTime(arrived + 1); ok {
		c.up.add(now, float64(header.Tick)-w.Ticks(at))
	} else if arrived == f.sent && w.App.Delta() <= 2*w.App.Step() {
		c.up.add(now, float64(header.Tick)-w.Ticks(now))
	}
	if at, ok := f.sentTime(arrived); ok && arrived > f.arrived {
		c.reached.add(now, float64(header.Tick)-w.Ticks(at))
		c.rtt += (now - at - c.rtt) / 16
	}
	f.arrived = max(f.arrived, arrived)
}

// stall returns how many ticks the server has just lost to a long frame. Its snapshot is then late, as one that was
// held up on the way is, but the inputs have piled up too, as far as the server keeps them.
func (c *clock) stall(header wire.Header, burst float64) float64 {
	w := c.world
	late := c.down.high(2) - float64(header.Tick) + w.Ticks(w.App.Now()-w.App.Delta())
	piled := float64(header.InputLead) - float64(c.lead) - burst
	if late > minStall && piled > min(late, session.MaxInputLead)/2 && c.lead != wire.NoInput {
		return late
	}
	return 0
}

func (c *clock) tickTarget(burst float64) float64 { return c.target(burst, c.input.Wanted()) }

// target returns the tick at which inputs that are delayed by some ticks arrive in time. It is never behind the states.
func (c *clock) target(burst float64, delay int) float64 {
	now := c.world.Ticks(c.world.App.Now())
	if !c.world.Types.Leads() {
		return now + c.arrival() + 0.5
	}
	// If no input is heard of, the downlink still shows a server that has lost time.
	need := min(c.up.high(windowBuckets), c.reached.low(2)+maxJitter-1, c.arrival()+session.MaxInputLead-maxJitter-burst)
	return now + max(need-float64(delay), c.arrival()) + burst + inputMargin + 0.5
}

// arrival is the offset of the snapshots that came soonest.
func (c *clock) arrival() float64 { return min(c.down.high(windowBuckets/2), c.down.high(2)+2) }

// delay returns how many ticks render time is behind the snapshots that come soonest.
func (c *clock) delay() float64 {
	if c.config.AdaptiveDelay {
		return min(2*c.interval+1+c.arrival()-c.down.low(windowBuckets/2), 2*c.interval+c.world.Ticks(resyncAfter))
	}
	return max(c.world.Ticks(c.config.InterpolationDelay), 2*c.interval)
}

// slack returns how many ticks later a snapshot may come, and not be missed on screen.
func (c *clock) slack() uint8 { return uint8(min(c.delay()-c.interval+0.5, wire.MaxSlack)) }

func (c *clock) renderTarget() float64 {
	return c.world.Ticks(c.world.App.Now()) + c.arrival() - c.delay()
}

// steer moves both times on, and returns by how many ticks the tick jumped, if it did.
func (c *clock) steer(burst float64) (moved float64) {
	w := c.world
	ticks, limit, elapsed := ecs.ClockOf(w.App), w.Ticks(resyncAfter)+2, w.Ticks(w.App.Delta())
	if behind := c.renderTarget() - c.render - elapsed; math.Abs(behind) > limit {
		c.render += elapsed + behind
	} else {
		c.render += elapsed * pace(behind, 0.03)
	}
	c.input.Adapt(w.Ticks(c.rtt))
	c.input.Settle(ticks.Position() + float64(c.input.Ticks()) - c.target(burst, 0))
	behind := c.tickTarget(burst) - ticks.Position()
	if left := behind - float64(ticks.Dropped()); math.Abs(left) <= limit && ticks.Dropped() < wire.MaxRedundancy {
		// A long frame would overshoot at the pace that suits a short one.
		ticks.SetScale(1 + (pace(left, 0.05)-1)/max(1, elapsed/4))
		return 0
	}
	ticks.Jump(c.tickTarget(burst))
	ticks.SetScale(1)
	return behind
}

// pace returns the speed for a clock that is behind by some ticks: gentle for a few, and brisk for many.
func pace(behind, gentle float64) float64 {
	size := math.Abs(behind)
	return 1 + math.Copysign(min(min(size/2, 1)*gentle+max(size-3, 0)*0.04, 0.5), behind)
}
