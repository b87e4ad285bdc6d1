package zone

import (
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
)

// maxAhead is the most ticks by which a ghost's place is carried past its newest state, unless updates are rarer.
const maxAhead = 6

// carrier writes ghosts, with their places carried on at their speeds.
type carrier struct {
	*env
	// straight has the lanes of a place that move, if to carry those on is all that it takes.
	straight []int
	body     border.Body
}

func newCarrier(e *env) carrier {
	c, located := carrier{env: e}, e.world.Types.Located
	for _, f := range located.Fields {
		switch {
		case located.Mix != nil, !f.Snap && (f.Kind == schema.Exact || f.Kind == schema.Rotation || f.Angle):
			return carrier{env: e}
		case !f.Snap && f.Kind == schema.Fixed:
			c.straight = append(c.straight, f.Lane)
		}
	}
	return c
}

// write writes some parts of a ghost, and reports whether its place moves.
func (c *carrier) write(g *copied, parts uint64, tick netid.Tick) (moves bool) {
	t, f, located := g.track, g.form, c.world.Types.Located
	var part *border.Part
	if f.located >= 0 && located.Smooth && parts&border.PartBit(f.located) != 0 {
		part = &f.Parts[f.located]
		for _, speed := range t.Speed[part.Lane:part.End] {
			moves = moves || speed != 0
		}
	}
	if !moves || tick <= t.Tick {
		c.bodies.write(g.entity, f, &t.Body, parts)
		return moves
	}
	span, ahead := int64(t.Span), int64(min(tick-t.Tick, 2*border.CalmFor+2*netid.Tick(t.Span)))
	if !t.Calm {
		ahead = min(ahead, max(maxAhead, 2*int64(c.store.Interval)))
	}
	lanes := append(c.body.Lanes[:0], t.Lanes...)
	c.body.Lanes, c.body.Blobs = lanes, t.Blobs
	for _, lane := range c.straight {
		step := t.Speed[part.Lane+lane]
		if ahead != span {
			step = step * ahead / span
		}
		lanes[part.Lane+lane] += step
	}
	if c.bodies.write(g.entity, f, &c.body, parts); c.straight != nil {
		return true
	}
	for i := part.Lane; i < part.End; i++ {
		lanes[i] -= t.Speed[i]
	}
	value, before, last := c.world.GetUnchecked(g.entity, located.ID), located.Scratch[0], located.Scratch[1]
	located.Copy(before, value)
	located.Copy(last, value)
	located.Unpack(before, lanes[part.Lane:part.End], schema.FineBits, &c.bodies.env)
	located.Interpolate(value, before, last, 1+float64(ahead)/float64(span))
	return true
}
