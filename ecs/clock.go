package ecs

import (
	"fmt"
	"time"

	"github.com/aethernet-go/aether/netid"
)

// The fixed step's defaults and limits.
const (
	DefaultTickRate = 60
	MaxTickRate     = 128
	DefaultCatchUp  = 8
)

// Clock turns the time of frames into fixed ticks. The network plugin steers
// it; a game reads it through its App.
type Clock struct {
	rate, catchUp    int
	step             time.Duration
	now, delta, owed time.Duration
	tick             netid.Tick
	scale            float64
	paused           bool
	// dropped is the ticks that this frame owed past the cap.
	dropped int
	guard   func() error
}

// ClockOf returns an app's clock, for a plugin that steers it.
func ClockOf(a *App) *Clock { return &a.clock }

// SetRate sets the ticks per second.
func (c *Clock) SetRate(rate int) error {
	if rate < 1 || rate > MaxTickRate {
		return fmt.Errorf("aether: a tick rate of %d is out of range; use 1 to %d", rate, MaxTickRate)
	}
	c.rate, c.step = rate, time.Second/time.Duration(rate)
	c.owed = min(c.owed, c.step-1)
	return nil
}

// SetScale stretches the time that ticks follow. At zero they stop.
func (c *Clock) SetScale(scale float64) { c.scale = max(scale, 0) }

// SetPaused skips the game's fixed systems. Ticks still count.
func (c *Clock) SetPaused(paused bool) { c.paused = paused }

// Position returns the tick, with the time that is owed to further ticks.
func (c *Clock) Position() float64 { return float64(c.tick) + float64(c.owed)/float64(c.step) }

// Jump moves to a position without running the ticks between.
func (c *Clock) Jump(position float64) {
	c.tick = netid.Tick(max(position, 0))
	c.owed = time.Duration((max(position, 0) - float64(c.tick)) * float64(c.step))
}

// Dropped returns how many ticks this frame owed and will not run.
func (c *Clock) Dropped() int { return c.dropped }

// Skip counts a tick without running it.
func (c *Clock) Skip() { c.tick++ }

// Guard lets a plugin refuse the game's changes of rate.
func (c *Clock) Guard(refusal func() error) { c.guard = refusal }

// absurd is longer than any frame. It is what a game gets that measures its first frame from the zero time.
const absurd = 365 * 24 * time.Hour

// advance drops the time past the cap, so that slow ticks cannot pile up more of themselves.
func (c *Clock) advance(dt time.Duration) {
	if dt > absurd {
		dt = c.step
	}
	c.now, c.delta, c.dropped = c.now+dt, dt, 0
	c.owed += time.Duration(float64(dt) * c.scale)
	if most := time.Duration(c.catchUp) * c.step; c.owed >= most+c.step {
		c.dropped, c.owed = int((c.owed-most)/c.step), most+c.owed%c.step
	}
}

func (c *Clock) takeTick() bool {
	if c.owed < c.step {
		return false
	}
	c.owed -= c.step
	c.tick++
	return true
}

func (c *Clock) untilTick() time.Duration {
	return min(time.Duration(float64(c.step-c.owed)/max(c.scale, 0.5)), 2*c.step)
}

// SetTickRate sets the fixed steps per second: 60 by default, and at most 128. A client takes its server's.
// The rate cannot change while a client is in the match.
func (a *App) SetTickRate(rate int) error {
	if c := &a.clock; rate != c.rate && c.guard != nil {
		if err := c.guard(); err != nil {
			return err
		}
	}
	return a.clock.SetRate(rate)
}

// SetCatchUp sets the most ticks that one frame runs, 8 by default. Time past that is dropped.
func (a *App) SetCatchUp(ticks int) { a.clock.catchUp = max(ticks, 1) }

// TickRate returns the fixed steps per second.
func (a *App) TickRate() int { return a.clock.rate }

// Tick returns the tick that is being simulated or replayed, or else the last one.
func (a *App) Tick() netid.Tick { return a.clock.tick }

// Step returns the length of a tick.
func (a *App) Step() time.Duration { return a.clock.step }

// Now returns the sum of the times given to Update.
func (a *App) Now() time.Duration { return a.clock.now }

// Delta returns the length of this frame.
func (a *App) Delta() time.Duration { return a.clock.delta }

// Fraction returns how far time has gone towards the next tick, from 0 to 1.
func (a *App) Fraction() float64 { return min(float64(a.clock.owed)/float64(a.clock.step), 1) }
