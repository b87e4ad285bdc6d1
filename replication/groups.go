package replication

import "slices"

// maxChain is how many anchors are followed to find a group's root.
const maxChain = 32

// kin is an entity's place in a group that is seen and updated together.
type kin struct {
	root    Slot
	members []Slot // of a root, without itself
}

// groups rebuilds the groups whenever an anchor changes.
type groups struct {
	related []Slot // every entity that has kin
	stale   bool
}

func (g *groups) anchor(s *Store, slot Slot) {
	g.stale = true
	if e := &s.entities[slot]; e.kin == nil {
		e.kin = &kin{root: slot}
		g.related = append(g.related, slot)
	}
}

func (g *groups) update(s *Store) {
	if g.stale {
		g.rebuild(s)
		g.stale = false
	}
}

func (g *groups) rebuild(s *Store) {
	for _, slot := range g.related {
		s.entities[slot].members = s.entities[slot].members[:0]
	}
	for _, slot := range g.related {
		root := findRoot(s, slot)
		if e := &s.entities[slot]; e.root != root {
			e.root = root
			s.touch(slot)
		}
		if root != slot {
			g.anchor(s, root)
			s.entities[root].members = append(s.entities[root].members, slot)
		}
	}
	g.related = slices.DeleteFunc(g.related, func(slot Slot) bool {
		e, flags := &s.entities[slot], &s.summaries[slot].flags
		if len(e.members) > 0 {
			e.root = slot // the end of an overlong chain
		}
		if inGroup := e.root != slot || len(e.members) > 0; inGroup != (*flags&grouped != 0) {
			*flags ^= grouped
			s.touch(slot)
		}
		if *flags&grouped == 0 && (e.traits.Anchor == 0 || *flags&dead != 0) {
			e.kin = nil
		}
		return e.kin == nil
	})
}

// findRoot follows anchors to their end. In a cycle, the lowest slot on it is the root.
func findRoot(s *Store, slot Slot) Slot {
	lowest := s.Slots()
	for step := range maxChain {
		anchor := s.entities[slot].traits.Anchor
		if s.ID(slot) == 0 || !s.Alive(anchor) {
			return slot
		}
		if slot = anchor.Index(); step >= maxChain/2 {
			lowest = min(lowest, slot)
		}
	}
	return lowest
}

// root returns the slot that decides for an entity's group, which may be its own.
func (s *Store) root(slot Slot) Slot {
	if s.summaries[slot].flags&grouped == 0 {
		return slot
	}
	return s.entities[slot].root
}

func (s *Store) members(slot Slot) []Slot {
	if s.summaries[slot].flags&grouped == 0 {
		return nil
	}
	return s.entities[slot].members
}
