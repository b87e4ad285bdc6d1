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
type Delay struct{ current, earlier ramp }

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
	case d.current.since == 0:
		d.current = ramp{tick, target, target}
		d.earlier = d.current
	case target != d.current.to && tick > d.current.since:
		d.earlier, d.current = d.current, ramp{tick, float32(d.current.at(float64(tick))), target}
	}
}

// Heard corrects a server's copy by the first update that the client got since the last Set, and reports whether tick is one.
// With first, the client got none before it.
func (d *Delay) Heard(tick netid.Tick, first bool) bool {
	switch {
	case tick < d.current.since:
		return false
	case first:
		d.current = ramp{tick, d.current.to, d.current.to}
		d.earlier = d.current
	case d.earlier != d.current:
		d.current.since, d.current.from = tick, float32(d.earlier.at(float64(tick)))
	}
	return true
}

// At returns the delay at a render time.
func (d *Delay) At(tick float64) float64 {
	if tick < float64(d.current.since) {
		return d.earlier.at(tick)
	}
	return d.current.at(tick)
}

// Longest returns a bound on the delay at any time, in whole ticks.
func (d *Delay) Longest() netid.Tick {
	return netid.Tick(max(int32(d.current.from), int32(d.current.to), int32(d.earlier.from), int32(d.earlier.to)))
}

// Settled reports whether the delay stays as it is from a render time on, until the next change of pace.
func (d *Delay) Settled(tick float64) bool {
	return d.current.at(tick) == float64(d.current.to) && (tick >= float64(d.current.since) || d.earlier == d.current)
}
