package replication

import "github.com/aethernet-go/aether/netid"

// Drawn returns the two ticks that the client blended to draw an entity at a
// render time, and how far between them it was. It returns false if the client
// does not see the entity.
func (v *View) Drawn(id netid.ID, render float64) (from, to netid.Tick, fraction float64, ok bool) {
	handle, p := v.find(id)
	if p == nil {
		return 0, 0, 0, false
	}
	at := max(1, render-v.details[handle].delay.At(render))
	if p.flags&frozen != 0 {
		at = min(at, float64(v.details[handle].frozenAt))
	}
	for back := range netid.Tick(baselineSpan) {
		if tick := p.acked - back; p.earlier>>back&1 == 0 {
			continue
		} else if float64(tick) <= at {
			from = tick
			break
		} else {
			to = tick
		}
	}
	if from == 0 || to == 0 || to-from > netid.Tick(v.Interval)<<(max(p.pace, p.lag)+2) {
		// At rest, or outside what is remembered of acknowledgements.
		interval := netid.Tick(v.Interval)
		from = netid.Tick(at) / interval * interval
		to = from + interval
	}
	return from, to, (at - float64(from)) / float64(to-from), true
}
