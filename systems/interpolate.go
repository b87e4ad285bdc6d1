package systems

import (
	"slices"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// MaxExtrapolation is how long an entity keeps moving past its last state.
const MaxExtrapolation = 100 * time.Millisecond

func (c *Client) interpolate() {
	if c.Reader == nil || c.stale {
		return
	}
	ms := &c.mirrors
	c.sync.drawn = c.sync.render
	c.Reader.KeepFrom = netid.Tick(max(c.sync.render, 0))
	// First, so that an explosion still finds what exploded.
	c.playEffects()
	for i := 0; i < len(ms.moving); i++ {
		m := ms.moving[i]
		m.moving = !m.gone && m.strategy == replication.Interpolate && ms.draw(m, false)
	}
	ms.moving = slices.DeleteFunc(ms.moving, func(m *mirror) bool { return !m.moving })
	ms.finish()
	c.Reader.Sweep(func(id netid.ID) bool { return ms.byID[id] != nil })
	c.smoothing.decay()
}

// drawTime is the render time, less the delay of an entity whose updates are rare.
func (ms *mirrors) drawTime(m *mirror) float64 {
	return ms.sync.render - m.replica.Delay.At(ms.sync.render)
}

// draw writes an entity as it was at render time, and reports whether there is more to come.
func (ms *mirrors) draw(m *mirror, early bool) bool {
	r, at := m.replica, ms.drawTime(m)
	switch {
	case r.Gone != 0 && at >= float64(r.Gone):
		ms.destroy(m)
		return false
	case at < float64(m.born) && m.entity.IsZero() && !early:
		return true
	}
	state := r.States[max(0, r.Before(max(netid.Tick(max(at, 0)), m.born, m.floor)))]
	ms.show(m, state, allParts)
	return !m.gone && (ms.blend(m) || r.Gone != 0)
}

// blend moves the interpolated fields from the state that is shown to render time, and reports whether they will move on.
func (ms *mirrors) blend(m *mirror) bool {
	at := max(ms.drawTime(m), float64(m.born))
	a, b, fraction, more := ms.between(m.replica, at, ms.overshoot(m.replica, at))
	if a == b && a.Tick >= m.floor || !ms.present(m) {
		return more
	}
	shown := m.replica.States[max(0, m.replica.Before(m.shown))]
	for i := range shown.Shape.Parts {
		component := ms.component(&shown.Shape.Parts[i])
		if value := ms.Memory.Get(m.entity, component.ID); component.blends && value != nil {
			ms.mix(value, component, &a.Row, &b.Row, fraction)
			clearSecrets(value, component.Type, shown.Shape)
		}
	}
	return more || at < float64(m.floor)
}

// overshoot returns how many ticks past its newest state to carry an entity.
func (ms *mirrors) overshoot(r *replication.Replica, at float64) float64 {
	newest, limit := r.Newest(), ms.ticks(MaxExtrapolation)
	past := at - float64(newest.Tick)
	switch {
	case r.Gone != 0 || newest.Pace == replication.FrozenPace:
		return 0
	case newest.Pace > 0 && ms.sync.missedAt <= newest.Tick:
		// A slow bucket's stop has no second state to show it, but nothing was lost.
		return 0
	case at > float64(ms.sync.heard):
		return min(past, limit)
	}
	// The server has spoken since, and not of this entity, so it returns to where it was last.
	return max(0, min(past, 2*limit-past))
}

// between returns the states around a time, and how far it is from one to the other.
// They are the same state if nothing moves. Past the newest it goes on for overshoot ticks.
func (c *Core) between(r *replication.Replica, at, overshoot float64) (a, b *replication.State, fraction float64, more bool) {
	i := max(0, r.Before(netid.Tick(at)))
	a, more = r.States[i], i+1 < len(r.States)
	if more {
		b = r.States[i+1]
	} else if b = a; i > 0 && (overshoot > 0 || at == float64(b.Tick)) {
		a, at = r.States[i-1], float64(b.Tick)+overshoot
	}
	start := float64(max(a.Tick, b.RestUntil))
	still := a.Shape == b.Shape && slices.Equal(a.Lanes, b.Lanes)
	if still || at <= start || c.teleports(a) != c.teleports(b) {
		return r.States[i], r.States[i], 0, more
	}
	return a, b, (at - start) / (float64(b.Tick) - start), true
}

// mix writes a component's interpolated fields, a fraction of the way from one row to another.
func (c *Core) mix(value unsafe.Pointer, component *Component, a, b *replication.Row, fraction float64) {
	from, to := a.Shape.Part(&component.Component), b.Shape.Part(&component.Component)
	if from == nil || to == nil {
		return
	}
	if component.Mix != nil {
		component.Copy(component.scratch[0], value)
		component.Copy(component.scratch[1], value)
	}
	c.unpack(component.scratch[0], from, a)
	if component.Mix == nil && !component.HasPointers && a.Shape == b.Shape {
		// Few fields of a large component move at once.
		component.Copy(component.scratch[1], component.scratch[0])
		component.Apply(component.scratch[1], to.In(b.Lanes), b.Shape.Shift, component.Diff(from.In(a.Lanes), to.In(b.Lanes)), c.rows.Env)
	} else {
		c.unpack(component.scratch[1], to, b)
	}
	component.blend(value, component.scratch[0], component.scratch[1], fraction)
}

func (c *Component) blend(dst, a, b unsafe.Pointer, fraction float64) {
	if c.Mix != nil {
		c.Mix(dst, a, b, fraction)
	} else {
		c.Blend(dst, a, b, fraction)
	}
}
