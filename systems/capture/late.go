package capture

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/wire"
)

// A ghost's place is carried on to the present, and the rest of it is not. No prediction matches such a mixture,
// so the fine row of a ghost that clients predict has its last true state, and says how late that is.

// noteCopy lists an entity if it is a ghost that others than its owner predict. An owner gets the same row, and so must predict it too.
func (c *Capture) noteCopy(id netid.ID, t *interest.Traits) {
	s := &c.entities[c.store.Slot(id)]
	s.copied = c.Exact != nil && s.fine && (s.forced || t.ForOthers == wire.Predict) && (t.Owner == 0 || t.ForOwner <= wire.Predict) && c.world.IsGhost(s.entity)
	if s.copied && !s.listed {
		s.listed, c.copies = true, append(c.copies, id)
	}
}

func (c *Capture) captureCopies(tick netid.Tick) {
	c.copies = slices.DeleteFunc(c.copies, func(id netid.ID) bool {
		if !c.store.Alive(id) {
			return true
		}
		slot, located := c.store.Slot(id), c.world.Types.Located
		s, late := &c.entities[slot], netid.Tick(0)
		if s.copied && s.plan.located >= 0 {
			located.Copy(located.Scratch[0], c.world.GetUnchecked(s.entity, located.ID))
		}
		if s.copied {
			late = tick - min(c.Exact(s.entity, located.Scratch[0]), tick)
		}
		if late > wire.MaxLate {
			late = 0
		}
		if (late != 0 || c.store.Late(slot) != 0) && s.fine && s.plan.located >= 0 {
			c.locateOne(s.entity)
			if late != 0 {
				c.single.columns[s.plan.located] = located.Scratch[0]
			}
			c.put(&c.single, 0, slot, true, s.plan.fine, partBit(s.plan.located), 0)
		}
		c.store.SetLate(slot, uint8(late))
		s.listed = s.copied
		return !s.listed
	})
}
