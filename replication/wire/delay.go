package wire

import (
	"math"

	"github.com/aethernet-go/aether/netid"
)

// An entity's delay takes rampTicks to change, within these slopes in ticks per tick. Its speed seems off by that much meanwhile.
const (
	rampTicks                    = 100
	gentlestSlope, steepestSlope = 0.04, 0.3
)

// Delay is how many ticks further in the past an entity is drawn because its
// updates are rare. Client and server each work it out from the paces that were
// sent, so lag compensation can rebuild what was drawn.
// It keeps the last few changes, newest first.
type Delay [4]ramp

type ramp struct {
	since    netid.Tick
	from, to float32
}

func (r ramp) at(tick float64) float64 {
	reach := max(0, tick-float64(r.since)) * min(max(math.Abs(float64(r.to-r.from))/rampTicks, gentlestSlope), steepestSlope)
	return float64(r.from) + min(max(float64(r.to-r.from), -reach), reach)
}

// Set notes that from tick on, updates come at a pace, with a send every interval ticks.
func (d *Delay) Set(tick netid.Tick, pace uint8, interval int) {
	if pace == FrozenPace {
		return
	}
	switch target := float32((1<<pace - 1) * interval); {
	case d[0].since == 0:
		d.start(tick, target)
	case target != d[0].to && tick > d[0].since:
		copy(d[1:], d[:])
		d[0] = ramp{tick, float32(d[1].at(float64(tick))), target}
	}
}

func (d *Delay) start(tick netid.Tick, delay float32) {
	for i := range d {
		d[i] = ramp{tick, delay, delay}
	}
}

// Heard corrects a server's copy by the first update that the client got since the last Set, and reports whether tick is one.
// With first, the client got none before it.
func (d *Delay) Heard(tick netid.Tick, first bool) bool {
	switch {
	case tick < d[0].since:
		return false
	case first:
		d.start(tick, d[0].to)
	case d[1] != d[0]:
		d[0].since, d[0].from = tick, float32(d[1].at(float64(tick)))
	}
	return true
}

// At returns the delay at a render time.
func (d *Delay) At(tick float64) float64 {
	i := 0
	for i+1 < len(d) && tick < float64(d[i].since) {
		i++
	}
	return d[i].at(tick)
}

// Longest returns a bound on the delay from a render time on, in whole ticks.
func (d *Delay) Longest(tick netid.Tick) (longest netid.Tick) {
	for i := range d {
		if longest = max(longest, netid.Tick(int32(d[i].from)), netid.Tick(int32(d[i].to))); d[i].since <= tick {
			break
		}
	}
	return longest
}

// Settled reports whether the delay stays as it is from a render time on, until the next change of pace.
func (d *Delay) Settled(tick float64) bool {
	return d[0].at(tick) == float64(d[0].to) && (tick >= float64(d[0].since) || d[1] == d[0])
}

// Settle has the delay be what was last Set from a tick on, with no ramp, whatever came before.
func (d *Delay) Settle(tick netid.Tick) {
	// A server learns of that tick late, and may have set more since.
	i := 0
	for i+1 < len(d) && d[i].since > tick && d[i] != d[i+1] {
		i++
	}
	if d[i].since == 0 {
		return
	}
	if d[i].since < tick {
		copy(d[i+1:], d[i:])
	}
	for d[i] = (ramp{tick, d[i].to, d[i].to}); i > 0; i-- {
		d[i-1].from = float32(d[i].at(float64(d[i-1].since)))
	}
}

// LooksLikeRest reports whether the silence between a state and an update with no baseline, which cannot say when a rest ended, shows that there was one.
func (d *Delay) LooksLikeRest(from, to netid.Tick, pace uint8, interval int) bool {
	return pace != FrozenPace && to-from > 4*(d.Longest(from)+netid.Tick(interval))
}
