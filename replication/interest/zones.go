package interest

import (
	"maps"
	"slices"

	"github.com/aethernet-go/aether/replication/store"
)

// Root returns the slot that decides for an entity's group, as of the last Commit. It may be the entity's own.
func (s *Scene) Root(slot store.Slot) store.Slot { return s.root(slot) }

// Family appends a root and those that go with it, each after its anchor.
func (s *Scene) Family(slots []store.Slot, root store.Slot) []store.Slot {
	slots = append(slots, root)
	for _, m := range s.members(root) {
		slots = append(slots, m.slot)
	}
	return slots
}

// Rooms lists the client's rooms, in order.
func (v *View) Rooms() []uint32 { return slices.Sorted(maps.Keys(v.rooms)) }
