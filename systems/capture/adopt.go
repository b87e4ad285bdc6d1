package capture

import (
	"slices"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/world"
)

// Adopt gives an entity that replicates an ID which was issued elsewhere, in place of any that it has. It must not be called
// between Tick and Finish. It reports false if another living entity has the ID, or there is no room.
func (c *Capture) Adopt(e world.Entity, id netid.ID) bool {
	marker, holder := (*components.NetworkEntity)(c.world.Get(e, c.world.Tags.Network)), c.world.IDs.Entity(id)
	switch {
	case marker == nil || id.Index() == 0 || holder != e && c.world.Get(holder, c.world.Tags.Network) != nil:
		return false
	case holder == e:
		marker.ID = id
		return true
	case c.store.Alive(id):
		c.remove(id)
	}
	if c.store.Holds(id) {
		c.removed = slices.DeleteFunc(c.removed, func(gone netid.ID) bool { return gone == id })
	}
	slot := c.store.Adopt(id)
	if slot == 0 {
		return false
	}
	c.place(slot, e)
	marker.ID = id
	if displaced := c.world.IDs.BindAt(id, slot, e); displaced != 0 {
		c.remove(displaced)
	}
	c.revisit(id)
	return true
}
