package systems

import (
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// decode writes a component from a row into a value of its own, and reports whether the row has it.
func (c *Core) decode(dst unsafe.Pointer, component *Component, row *replication.Row) bool {
	part := row.Shape.Part(&component.Component)
	if part == nil {
		return false
	}
	c.unpack(dst, part, row)
	for i := part.FirstBlob; i < len(row.Blobs) && row.Shape.Blobs[i].Component == part.Component; i++ {
		field := row.Shape.Blobs[i].Field
		field.Assign(dst, c.decodeBlob(field, row.Blobs[i]))
	}
	return true
}

func (c *Core) decodeBetween(dst unsafe.Pointer, component *Component, a, b *replication.Row, fraction float64) bool {
	base := a
	if fraction >= 1 {
		base = b
	}
	if !c.decode(dst, component, base) {
		return false
	}
	if a != b && component.blends && c.teleportsIn(a) == c.teleportsIn(b) {
		c.mix(dst, component, a, b, fraction)
	}
	return true
}

// Current copies an entity's component as it is in the world.
func (c *Core) Current(dst unsafe.Pointer, component *Component, e Entity) bool {
	value := c.Memory.Get(e, component.ID)
	if value != nil {
		component.Copy(dst, value)
	}
	return value != nil
}

// Confirmed writes the newest value that the server has given, and returns its tick, or zero.
func (c *Core) Confirmed(dst unsafe.Pointer, component *Component, id netid.ID) netid.Tick {
	if c.Client == nil {
		if c.Current(dst, component, c.Entity(id)) {
			return max(c.App.Tick(), 1)
		}
		return 0
	}
	if m := c.Client.mirrors.byID[id]; m != nil && !component.Local && c.decode(dst, component, &m.replica.Newest().Row) {
		return m.replica.Newest().Tick
	}
	return 0
}

// trendTicks is the span from which a speed is taken. A shorter one magnifies rounding.
const trendTicks = 4

// At writes an entity's component as of the tick that is being simulated.
func (c *Core) At(dst unsafe.Pointer, component *Component, e Entity) bool {
	if c.Client == nil {
		return c.Current(dst, component, e)
	}
	m, tick := c.Client.mirrorOf(e), c.App.Tick()
	switch {
	case m != nil && m.prediction != nil && component.predicts():
		p := m.prediction
		if t := p.track(component); t != nil && c.App.Replaying() && !p.joined && p.covers(tick) {
			component.Copy(dst, t.at(slotOf(tick)))
			return t.present[slotOf(tick)]
		}
		fallthrough
	case m == nil || m.replica == nil || component.Local || m.authority && component.Accepts != nil:
		return c.Current(dst, component, e)
	}
	r := m.replica
	b := r.Newest()
	if tick <= b.Tick {
		a, b, fraction, _ := c.between(r, float64(tick), 0)
		return c.decodeBetween(dst, component, &a.Row, &b.Row, fraction)
	}
	a := r.States[max(0, r.Before(b.Tick-min(b.Tick, trendTicks)))]
	start, silence := a.Tick, netid.Tick(3*c.Client.welcome.Interval)<<b.Pace
	for _, state := range r.States[r.Before(a.Tick):] {
		start = max(start, state.RestUntil)
	}
	if len(r.States) < 2 || start >= b.Tick || b.Pace == replication.FrozenPace || c.Client.sync.heard > b.Tick+silence ||
		slices.Equal(component.in(&r.States[len(r.States)-2].Row), component.in(&b.Row)) {
		return c.decode(dst, component, &b.Row)
	}
	return c.decodeBetween(dst, component, &a.Row, &b.Row, float64(min(tick, b.Tick+historyTicks)-start)/float64(b.Tick-start))
}

// SeenBy writes an entity's component as the owner of by saw it when making the current input.
func (c *Core) SeenBy(dst unsafe.Pointer, component *Component, by, e Entity) bool {
	if c.Client != nil {
		return c.Client.seen(dst, component, e)
	}
	if c.Server == nil {
		return false
	}
	p, id := c.Server.byID[c.OwnerOf(by)], c.ids.ID(e)
	if p == nil || component.Local || !c.Memory.Alive(e) || c.OwnerOf(e) == p.ID && c.Predicts {
		return c.Current(dst, component, e)
	}
	a, b := &c.Server.rewound[0], &c.Server.rewound[1]
	if p.IsHost() {
		// A host saw the last frame, which was captured unless snapshots are rarer than ticks.
		if store := c.Server.Store; id != 0 && c.Server.interval == 1 && store.At(a, id.Index(), false, store.Tick()) {
			return c.decode(dst, component, a)
		}
		return c.Current(dst, component, e)
	}
	if !p.View.Sees(id) {
		return false
	}
	now, sight := float64(c.App.Tick()), p.View.Explain(id)
	if sight.Strategy == replication.Predict {
		return c.Current(dst, component, e)
	}
	behind := p.behind
	if !c.steers() {
		behind = c.ticks(p.View.Stats().RTT + c.InterpolationDelay)
	}
	if sight.Strategy == replication.Direct {
		behind -= c.ticks(c.InterpolationDelay)
	}
	from, to, fraction, _ := p.View.Drawn(id, now-min(max(behind, 0), c.ticks(c.MaxRewind)))
	if !c.Server.Store.At(a, id.Index(), false, from) {
		return false
	}
	if sight.Strategy == replication.Direct || !c.Server.Store.At(b, id.Index(), false, to) {
		b = a
	}
	return c.decodeBetween(dst, component, a, b, fraction)
}

// seen is what is on screen, or in a replay what was.
func (c *Client) seen(dst unsafe.Pointer, component *Component, e Entity) bool {
	m, tick := c.mirrorOf(e), c.App.Tick()
	frame := &c.outgoing.frames[slotOf(tick)]
	if m != nil && m.prediction != nil {
		return c.At(dst, component, e)
	}
	if m == nil || m.strategy != replication.Interpolate || component.Local || !c.App.Replaying() || frame.Tick != tick {
		return c.Current(dst, component, e)
	}
	render := float64(tick) - frame.Behind
	a, b, fraction, _ := c.between(m.replica, max(render-m.replica.Delay.At(render), 0), 0)
	return c.decodeBetween(dst, component, &a.Row, &b.Row, fraction)
}
