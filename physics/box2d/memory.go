package box2d

import (
	b2 "github.com/ByteArena/box2d"

	"github.com/aethernet-go/aether"
)

// A client remembers impulses for as far back as it is likely to replay. A server needs only the last tick's.
const clientTicks, serverTicks = 64, 2

// memory holds the impulses of a body's contacts by tick. The solver starts from the last tick's, without which a stack sags.
type memory struct {
	ticks []impulses
	// parked are from the tick in which the body fell asleep.
	parked []impulse
}

type impulses struct {
	tick aether.Tick
	all  []impulse
}

// impulse is one point of a contact.
type impulse struct {
	a, b            *part
	feature         b2.B2ContactID
	normal, tangent float64
}

// at returns the impulses of a tick.
func (m *memory) at(tick aether.Tick) []impulse {
	if len(m.ticks) > 0 {
		if slot := &m.ticks[tick%aether.Tick(len(m.ticks))]; slot.tick == tick {
			return slot.all
		}
	}
	return nil
}

// forget drops what an earlier run of a tick left.
func (m *memory) forget(tick aether.Tick) {
	if len(m.ticks) > 0 {
		slot := &m.ticks[tick%aether.Tick(len(m.ticks))]
		slot.tick, slot.all = tick, slot.all[:0]
	}
}

// keep adds a contact's impulses to those of a tick, in a memory of so many ticks.
func (m *memory) keep(tick aether.Tick, ticks int, c *contact) {
	if m.ticks == nil {
		m.ticks = make([]impulses, ticks)
		// One array, which lasts a body with a contact or two for good.
		room := make([]impulse, 2*ticks)
		for i := range m.ticks {
			m.ticks[i].all = room[2*i : 2*i : 2*i+2]
		}
		m.forget(tick)
	}
	slot := &m.ticks[tick%aether.Tick(ticks)]
	for _, p := range c.manifold.Points[:c.manifold.PointCount] {
		slot.all = append(slot.all, impulse{c.a, c.b, p.Id, p.NormalImpulse, p.TangentImpulse})
	}
}

// warm gives a contact's points the impulses that they had.
func warm(c *contact, from []impulse) {
	for i := range c.manifold.PointCount {
		p := &c.manifold.Points[i]
		p.NormalImpulse, p.TangentImpulse = 0, 0
		for _, old := range from {
			if old.a == c.a && old.b == c.b && old.feature == p.Id {
				p.NormalImpulse, p.TangentImpulse = old.normal, old.tangent
			}
		}
	}
}
