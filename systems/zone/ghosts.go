package zone

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
)

const (
	// maxAhead is the most ticks by which a ghost's place is carried past its newest state, unless sends are rarer.
	maxAhead = 6
	// linger is the ticks for which a ghost that has changed zones waits for the new one to show it, or up to maxLinger while a neighbour is behind.
	linger, maxLinger = 30, 300
)

// ghosts keeps the copies of other zones' entities up to date.
type ghosts struct {
	*env
	all   []*member
	lanes []int64
	// shaken says that a ghost has gone in this tick, which may have moved what was attached to it.
	shaken bool
}

// claim has a track that is new stand for its entity, unless a later one does.
func (gs *ghosts) claim(t *border.Track, zone int) {
	m := gs.members.find(t.ID)
	if m.state == owned || m.state == ghost && m.epoch > t.Epoch && m.track.Fate == border.Present && m.incarnation == gs.border.Incarnation(m.zone) {
		return
	}
	gs.follow(m, t, zone)
}

func (gs *ghosts) follow(m *member, t *border.Track, zone int) {
	if m.state != ghost {
		m.form = nil
	}
	m.state, m.track, m.zone, m.epoch, m.incarnation, t.Changed = ghost, t, zone, t.Epoch, gs.border.Incarnation(zone), border.Everything
	if !m.listed {
		m.listed, gs.all = true, append(gs.all, m)
	}
}

// advance makes each ghost what its entity is likely to be at the end of a tick.
func (gs *ghosts) advance(tick netid.Tick) {
	gs.shaken = false
	gs.all = slices.DeleteFunc(gs.all, func(m *member) bool {
		if m.state == ghost && m.track.Fate != border.Present {
			gs.end(m, tick)
		}
		m.listed = m.state == ghost
		return !m.listed
	})
	for _, m := range gs.all {
		gs.show(m, tick)
	}
}

func (gs *ghosts) end(m *member, tick netid.Tick) {
	switch t := m.track; {
	case t.Fate == border.Died:
		gs.members.drop(m)
		gs.server.Forget(m.id)
		if gs.shaken = true; gs.world.Alive(m.entity) {
			gs.world.Destroy(m.entity)
		}
	case t.Fate == border.Far || tick > t.Tick+maxLinger || tick > t.Tick+linger && gs.border.AllHeard() > t.Tick+linger+2*t.Span:
		gs.members.strip(m)
	}
}

func (gs *ghosts) show(m *member, tick netid.Tick) {
	t, w := m.track, gs.world
	if m.form != nil {
		if name := gs.written(m); name != "" {
			if m.form = nil; !gs.shaken {
				w.Log.ReportOnce("ghost "+name, fmt.Errorf("aether: the game has changed a ghost (%s), which is put back; "+
					"find entities through Each or Filter, and reach another zone's with aether.Mail", name))
			}
		}
	}
	if m.form == nil || m.form.Layout != t.Layout {
		gs.members.find(m.id)
		m.form, t.Changed = gs.bodies.formOf(t.Layout), border.Everything
		gs.bodies.restructure(m.entity, m.form)
		w.Toggle(m.entity, gs.members.tag, true)
		gs.server.Adopt(m.entity, m.id)
		m.mask, m.shadow = w.Mask(m.entity), buffer.Resize(m.shadow, m.form.size)
	}
	f, changed := m.form, t.Changed
	if f.located >= 0 && m.eased {
		changed |= border.PartBit(f.located)
	}
	if changed == 0 {
		return
	}
	gs.bodies.write(m.entity, f, &t.Body, changed)
	m.eased, t.Changed = f.located >= 0 && gs.extrapolate(m, tick), 0
	for i, at := 0, 0; i < len(f.components); i++ {
		c := f.components[i]
		if changed&border.PartBit(i) != 0 {
			copy(m.shadow[at:], unsafe.Slice((*byte)(w.GetUnchecked(m.entity, c.ID)), c.Size))
		}
		at += int(c.Size)
	}
}

// written names what the game has changed of a ghost, if anything.
func (gs *ghosts) written(m *member) string {
	w := gs.world
	if w.Get(m.entity, w.Tags.Network) == nil {
		return "it was despawned"
	}
	if mask := w.Mask(m.entity); mask != m.mask {
		if mask.And(&gs.bodies.managed) != m.form.mask || !mask.Get(gs.members.tag) {
			return "it gained or lost a component"
		}
		m.mask = mask
	}
	shadow := m.shadow
	for _, c := range m.form.components {
		if unsafe.String((*byte)(w.GetUnchecked(m.entity, c.ID)), c.Size) != string(shadow[:c.Size]) {
			return c.Name
		}
		shadow = shadow[c.Size:]
	}
	return ""
}

// extrapolate carries a ghost's place on at its speed, from its newest state, and reports whether it did.
func (gs *ghosts) extrapolate(m *member, tick netid.Tick) bool {
	t, c, part := m.track, gs.world.Types.Located, &m.form.Parts[m.form.located]
	gs.lanes = append(gs.lanes[:0], t.Lanes[part.Lane:part.End]...)
	moves := false
	for i, speed := range t.Speed[part.Lane:part.End] {
		gs.lanes[i], moves = gs.lanes[i]-speed, moves || speed != 0
	}
	if !moves || !c.Smooth || tick <= t.Tick || t.Span == 0 {
		return false
	}
	value, before, last := gs.world.GetUnchecked(m.entity, c.ID), c.Scratch[0], c.Scratch[1]
	c.Copy(before, value)
	c.Copy(last, value)
	c.Unpack(before, gs.lanes, schema.FineBits, &gs.bodies.env)
	// A jump that the game did not declare is no speed.
	from, to, limit := gs.world.Types.Locate(before), gs.world.Types.Locate(last), gs.world.Types.Ranges.Low/8
	if x, y, z := to.X-from.X, to.Y-from.Y, to.Z-from.Z; !(x*x+y*y+z*z < limit*limit) {
		return false
	}
	c.Interpolate(value, before, last, 1+float64(min(tick-t.Tick, max(maxAhead, 2*t.Span)))/float64(t.Span))
	return true
}
