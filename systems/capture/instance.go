package capture

import (
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/systems/world"
)

// Instance returns the instance that an entity is in as the world stands now, or zero.
func (c *Capture) Instance(e world.Entity) uint32 {
	w := c.world
	// The mark moves up after twice as many steps each time, so a cycle comes back to it.
	for mark, step := e, 1; c.scene.HasInstances() && w.Alive(e); step++ {
		var rules components.Relevance
		if given := (*components.Relevance)(w.Get(e, w.Tags.Relevance)); given != nil {
			rules = *given
		}
		if c.scene.IsInstance(rules.Room) {
			return rules.Room
		}
		above := rules.With
		if relation := c.planFor(w.Mask(e)).relation; above.IsZero() && relation != nil && !relation.Independent {
			above = w.Relations().Get(e, relation.ID)
		}
		switch {
		case above.IsZero() || above == mark:
			return 0
		case !w.Alive(above):
			return c.scene.Instance(c.store.Slot(w.IDs.ID(e)))
		case step&(step-1) == 0:
			mark = above
		}
		e = above
	}
	return 0
}
