package replication

import "slices"

// kin is an entity's place in a group that is seen and updated together.
type kin struct {
	root    Slot
	members []Slot // of a root, without itself
	// found is the root as far as a rebuild has got, and zero at other times.
	found Slot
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
		// So that a long chain is walked once.
		for at := slot; at != 0 && s.entities[at].kin != nil && s.entities[at].found == 0; at = s.anchorOf(at) {
			s.entities[at].found = root
		}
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
		e.found = 0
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

// anchorOf returns the living entity that a living one goes with, or zero.
func (s *Store) anchorOf(slot Slot) Slot {
	if anchor := s.entities[slot].traits.Anchor; s.ID(slot) != 0 && s.Alive(anchor) {
		return anchor.Index()
	}
	return 0
}

// findRoot follows anchors to their end. In a cycle, the lowest slot on it is the root.
func findRoot(s *Store, slot Slot) Slot {
	// The mark moves up after twice as many steps each time, so a cycle of any length comes back to it.
	mark, lowest := slot, slot
	for step := 1; ; step++ {
		if kin := s.entities[slot].kin; kin != nil && kin.found != 0 {
			return kin.found
		}
		next := s.anchorOf(slot)
		if next == 0 {
			return slot
		}
		if slot, lowest = next, min(lowest, next); slot == mark {
			return lowest
		}
		if step&(step-1) == 0 {
			mark, lowest = slot, slot
		}
	}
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
