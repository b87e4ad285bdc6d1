package interpolate

import (
	"slices"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// maxExtrapolation is how long an entity keeps moving past its last state.
const maxExtrapolation = 100 * time.Millisecond

// Time is where a client's view stands.
type Time struct {
	// Render is the time to draw, in ticks.
	Render float64
	// Heard is the tick of the newest snapshot, and Missed that of the last which showed others lost.
	Heard, Missed netid.Tick
	// Complete is before Heard while the stream waits for a repair.
	Complete netid.Tick
}

// Interpolator draws the entities whose strategy is to be interpolated.
type Interpolator struct {
	Time
	world    *world.World
	rows     *world.Rows
	mirrors  *apply.Mirrors
	moving   []mover
	glides   glides
	crossing crossing
}

// New returns the interpolator of some mirrors.
func New(w *world.World, rows *world.Rows, mirrors *apply.Mirrors) *Interpolator {
	in := &Interpolator{world: w, rows: rows, mirrors: mirrors, glides: glides{plans: map[*store.Shape]*plan{}}}
	in.crossing.chain, mirrors.Attached = world.NewChain(w, in.link), apply.Attached{Summon: in.Summon, Rebased: in.rebased}
	return in
}

// Wake has an entity drawn on each frame, until it rests.
func (in *Interpolator) Wake(m *apply.Mirror) {
	if !m.Moving {
		in.moving = append(in.moving, mover{mirror: m})
	}
	m.Moving, m.Woken = true, true
}

// Update draws what moves.
func (in *Interpolator) Update() {
	stopped := false
	for i := 0; i < len(in.moving); i++ {
		if i%prefetchBatch == 0 {
			in.prefetch(in.moving[i:min(i+prefetchBatch, len(in.moving))])
		}
		if in.glide(&in.moving[i]) {
			continue
		}
		// The game's callbacks may add to the list.
		m := in.moving[i].mirror
		m.Woken = false
		more := !m.Gone && m.Strategy == wire.Interpolate && in.Draw(m, false)
		m.Moving, stopped = more, stopped || !more
		if m.Replica != nil {
			m.Replica.Watched = more
		}
		if in.moving[i].to = nil; more {
			in.launch(&in.moving[i])
		} else {
			in.glides.release(&in.moving[i])
		}
	}
	if stopped {
		in.moving = slices.DeleteFunc(in.moving, func(v mover) bool { return v.mirror == nil })
	}
}

// DrawTime is the render time, less the delay of an entity whose updates are rare.
func (in *Interpolator) DrawTime(m *apply.Mirror) float64 {
	return in.Render - m.Replica.Delay.At(in.Render)
}

// Draw writes an entity as it was at render time, and reports whether there is more to come. Only with early does it spawn before its time.
func (in *Interpolator) Draw(m *apply.Mirror, early bool) bool {
	r, at := m.Replica, in.DrawTime(m)
	switch {
	case r.Gone != 0 && at >= float64(r.Gone):
		in.mirrors.Destroy(m)
		return false
	case at < float64(m.Born) && m.Entity.IsZero() && !early:
		return true
	}
	in.mirrors.Show(m, r.Shown(max(netid.Tick(max(at, 0)), m.Born, m.Floor)), apply.All)
	return !m.Gone && (in.Blend(m) || r.Gone != 0)
}

// Summon brings an entity into the world ahead of its render time, because something names it. It may be nil.
func (in *Interpolator) Summon(m *apply.Mirror) {
	if m != nil && !m.Gone && m.Strategy == wire.Interpolate && m.Entity.IsZero() {
		in.Draw(m, true)
	}
}

// Blend moves the interpolated fields from the state that is shown to render time, and reports whether they will move on.
func (in *Interpolator) Blend(m *apply.Mirror) bool {
	at := max(in.DrawTime(m), float64(m.Born))
	if at < float64(m.Floor) {
		at = max(at, float64(in.landed(m)))
	}
	a, b, fraction, more := in.between(m.Replica, at, in.overshoot(m, at))
	if a == b && a.Tick >= m.Floor || !in.mirrors.Present(m) {
		return more
	}
	shape := m.State().Shape
	for i := range shape.Parts {
		c := in.world.Types.Of(&shape.Parts[i])
		if value := in.world.Get(m.Entity, c.ID); c.Smooth && value != nil {
			if !in.world.Types.Attached(c) || !in.cross(value, in.shownParent(m), a, b, fraction, at) {
				in.mix(value, c, m.Replica, a, b, fraction)
			}
			world.ClearSecrets(value, c.Type, shape)
		}
	}
	return more || at < float64(m.Floor)
}

func (in *Interpolator) mix(value unsafe.Pointer, c *registry.Component, r *replica.Replica, a, b *replica.State, fraction float64) {
	if c.Curved && fraction < 1 {
		if earlier := in.bend(c, r, a, b); earlier != nil {
			in.rows.Curve(value, c, &earlier.Row, &a.Row, &b.Row, float64(a.Tick-earlier.Tick)/float64(b.Tick-a.Tick), fraction)
			return
		}
	}
	in.rows.Mix(value, c, &a.Row, &b.Row, fraction)
}

// bend returns the state before two, if a curve may run through it.
func (in *Interpolator) bend(c *registry.Component, r *replica.Replica, a, b *replica.State) *replica.State {
	if i := r.Before(a.Tick); i > 0 && a != b && a.RestUntil|b.RestUntil == 0 && in.rows.Bends(c, &r.States[i-1].Row, &a.Row, &b.Row) {
		return r.States[i-1]
	}
	return nil
}

// landed returns the first tick that no teleport parts from the state that is shown.
func (in *Interpolator) landed(m *apply.Mirror) netid.Tick {
	states, i := m.Replica.States, max(0, m.Replica.Before(m.Shown))
	for i > 0 && in.rows.Teleports(&states[i-1].Row) == in.rows.Teleports(&states[i].Row) {
		i--
	}
	return states[i].Tick
}

// overshoot returns how many ticks past its newest state to carry an entity.
func (in *Interpolator) overshoot(m *apply.Mirror, at float64) float64 {
	r := m.Replica
	newest, limit := r.Newest(), in.world.Ticks(maxExtrapolation)
	past := at - float64(newest.Tick)
	switch {
	case r.Gone != 0 || newest.Pace == wire.FrozenPace || newest.Guessed:
		return 0
	case newest.RestUntil != 0 && newest.RestUntil < m.Trusted && m.Trusted <= newest.Tick:
		// The step from a ghost that stood still to the entity itself gives no speed.
		return 0
	case newest.Pace > 0 && in.Missed <= newest.Tick && in.Complete == in.Heard:
		// A slow bucket's stop has no second state to show it, but nothing was lost.
		return 0
	case at > float64(in.Complete):
		return min(past, limit)
	}
	// The server has spoken since, and not of this entity, so it returns to where it was last.
	return max(0, min(past, 2*limit-past))
}

// between returns the states around a time, and how far it is from one to the other.
// They are the same state if nothing moves. Past the newest it goes on for overshoot ticks.
func (in *Interpolator) between(r *replica.Replica, at, overshoot float64) (a, b *replica.State, fraction float64, more bool) {
	i := max(0, r.Before(netid.Tick(at)))
	a, b, more = r.States[i], r.States[i], i+1 < len(r.States)
	if more {
		b = r.States[i+1]
	} else if i > 0 && r.States[i-1].Late == 0 && (overshoot > 0 || at == float64(b.Tick)) {
		a, at = r.States[i-1], float64(b.Tick)+overshoot
	}
	start := float64(max(a.Tick, b.RestUntil))
	still := a.Shape == b.Shape && slices.Equal(a.Lanes, b.Lanes)
	if still || at <= start || in.rows.Teleports(&a.Row) != in.rows.Teleports(&b.Row) {
		return r.States[i], r.States[i], 0, more
	}
	return a, b, (at - start) / (float64(b.Tick) - start), true
}

// At writes a component as it was at a time, and reports whether the entity had it.
func (in *Interpolator) At(dst unsafe.Pointer, c *registry.Component, r *replica.Replica, at float64) bool {
	a, b, fraction, _ := in.between(r, at, 0)
	has := in.rows.DecodeBetween(dst, c, &a.Row, &b.Row, fraction)
	if has && c.Smooth && in.rows.Crosses(c, &a.Row, &b.Row) {
		in.cross(dst, in.parent(a, b, fraction), a, b, fraction, at)
	} else if has && c.Curved && a != b {
		in.mix(dst, c, r, a, b, fraction)
	}
	return has
}

const (
	// trendTicks is the span from which a speed is taken. A shorter one magnifies rounding.
	trendTicks = 4
	maxAhead   = 128
)

// RestedUntil returns the tick up to which the server's silence shows that an entity has stayed in its newest state, or zero.
func (in *Interpolator) RestedUntil(newest *replica.State, interval int) netid.Tick {
	if silence := netid.Tick(3*interval) << newest.Pace; in.Complete > newest.Tick+silence {
		return in.Complete - silence
	}
	return 0
}

// Ahead is At for a tick that may be past the newest state, from a server that sends every interval ticks.
func (in *Interpolator) Ahead(dst unsafe.Pointer, c *registry.Component, r *replica.Replica, tick netid.Tick, interval int) bool {
	b := r.Newest()
	if tick <= b.Tick {
		return in.At(dst, c, r, float64(tick))
	}
	a := r.Shown(b.Tick - min(b.Tick, trendTicks))
	start := a.Tick
	for _, state := range r.States[r.Before(a.Tick):] {
		start = max(start, state.RestUntil)
	}
	if len(r.States) < 2 || start >= b.Tick || b.Guessed || b.Pace == wire.FrozenPace || in.RestedUntil(b, interval) != 0 ||
		slices.Equal(c.In(&r.States[len(r.States)-2].Row), c.In(&b.Row)) {
		return in.rows.Decode(dst, c, &b.Row)
	}
	return in.rows.DecodeBetween(dst, c, &a.Row, &b.Row, float64(min(tick, b.Tick+maxAhead)-start)/float64(b.Tick-start))
}
