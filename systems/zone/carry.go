package zone

import (
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
)

// maxAhead is the most ticks by which a ghost's place is carried past its newest state, unless updates are rarer.
const maxAhead = 6

// carrier carries the places of ghosts on at their speeds.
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

// place returns the part of a ghost that is its place, if that is among some parts and moves.
func (c *carrier) place(g *copied, parts uint64) *border.Part {
	if f := g.form; f.located >= 0 && parts&border.PartBit(f.located) != 0 && c.world.Types.Located.Smooth {
		for part, lane := &f.Parts[f.located], f.Parts[f.located].Lane; lane < part.End; lane++ {
			if g.track.Speed[lane] != 0 {
				return part
			}
		}
	}
	return nil
}

// lead returns by how many ticks a track is carried on.
func (c *carrier) lead(t *border.Track, tick netid.Tick) int64 {
	most := max(maxAhead, 2*netid.Tick(c.store.Interval))
	if t.Calm {
		most = 2*border.CalmFor + 2*netid.Tick(t.Span)
	}
	return int64(min(tick-min(tick, t.Tick), most))
}

// carry returns the body to write, with its straight lanes carried on, and reports whether its place moves.
func (c *carrier) carry(g *copied, parts uint64, tick netid.Tick) (_ *border.Body, moves bool) {
	t, part := g.track, c.place(g, parts)
	if part == nil {
		return &t.Body, false
	}
	c.body.Lanes, c.body.Blobs = append(c.body.Lanes[:0], t.Lanes...), t.Blobs
	ticks, span := c.lead(t, tick), int64(t.Span)
	for _, lane := range c.straight {
		step := t.Speed[part.Lane+lane]
		if ticks != span {
			step = step * ticks / span
		}
		c.body.Lanes[part.Lane+lane] += step
	}
	return &c.body, true
}

// blend carries on a place that is not straight, once it has been written.
func (c *carrier) blend(g *copied, parts uint64, tick netid.Tick) {
	t, part, located := g.track, c.place(g, parts), c.world.Types.Located
	if part == nil || c.straight != nil || tick <= t.Tick {
		return
	}
	lanes := append(c.body.Lanes[:0], t.Lanes[part.Lane:part.End]...)
	for i, speed := range t.Speed[part.Lane:part.End] {
		lanes[i] -= speed
	}
	value, before, last := c.world.GetUnchecked(g.entity, located.ID), located.Scratch[0], located.Scratch[1]
	located.Copy(before, value)
	located.Copy(last, value)
	located.Unpack(before, lanes, schema.FineBits, &c.bodies.env)
	located.Interpolate(value, before, last, 1+float64(c.lead(t, tick))/float64(t.Span))
}
