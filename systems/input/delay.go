package input

import (
	"fmt"
	"math"

	"github.com/aethernet-go/aether/netid"
)

const (
	// MaxDelay bounds the ticks from the sampling of an input to its use.
	MaxDelay = 32
	// hysteresis is how many ticks the round trip must be off before an adaptive delay follows it.
	hysteresis = 0.75
)

// Delay decides for which tick the local player's inputs are.
type Delay struct {
	least, most int
	// wanted is what the limits and the round trip call for, and ticks what is in force.
	wanted, ticks int
	// sampled is the last tick that ran, and stamped the last that was given an input.
	sampled, stamped netid.Tick
}

// Limit sets the range in which the delay follows the round trip.
func (d *Delay) Limit(least, most int) error {
	switch {
	case least < 0 || least > most:
		return fmt.Errorf("aether: an input delay from %d to %d ticks is no range; give 0 or more, and the smaller first", least, most)
	case most > MaxDelay:
		return fmt.Errorf("aether: an input delay of %d ticks is past the history of inputs; use at most %d", most, MaxDelay)
	}
	d.least, d.most = least, most
	return nil
}

// Adapt takes the round trip in ticks.
func (d *Delay) Adapt(rtt float64) {
	if math.Abs(rtt-float64(d.wanted)) > hysteresis {
		d.wanted = int(min(rtt, MaxDelay) + 0.5)
	}
	d.wanted = min(max(d.wanted, d.least), d.most)
}

// Wanted returns the delay that the clock should make room for.
func (d *Delay) Wanted() int { return d.wanted }

// Settle moves to the wanted delay. It shrinks only by the ticks that inputs have to spare, or they would be late.
func (d *Delay) Settle(spare float64) {
	d.ticks = max(d.wanted, d.ticks-int(min(max(spare+0.5, 0), MaxDelay)))
}

// Ticks returns the delay that is in force.
func (d *Delay) Ticks() int { return d.ticks }

// stamp returns the ticks that get their inputs now: several if the delay has grown, and none if it has shrunk.
func (d *Delay) stamp(now netid.Tick) (first, last netid.Tick) {
	first, last = max(d.stamped+1, now), now+netid.Tick(d.ticks)
	if now <= d.sampled {
		first, d.stamped = now, 0 // the clock has gone back
	}
	d.sampled, d.stamped = now, max(d.stamped, last)
	return first, last
}

func (d *Delay) reset() { *d = Delay{least: d.least, most: d.most} }
