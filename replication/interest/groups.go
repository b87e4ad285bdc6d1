package interest

import (
	"cmp"
	"slices"

	"github.com/aethernet-go/aether/replication/store"
)

// kin is an entity's place in a group that is seen and updated together.
type kin struct {
	root    store.Slot
	members []store.Slot // of a root, without itself
	// found is the root as far as a rebuild has got, and zero at other times.
	found store.Slot
}

// groups are rebuilt whenever an anchor changes.
type groups struct {
	kin     map[store.Slot]*kin
	related []store.Slot // every entity that has kin
	stale   bool
}

func (g *groups) relate(slot store.Slot) *kin {
	g.stale = true
	if g.kin == nil {
		g.kin = map[store.Slot]*kin{}
	}
	if g.kin[slot] == nil {
		g.kin[slot], g.related = &kin{root: slot}, append(g.related, slot)
	}
	return g.kin[slot]
}

func (s *Scene) regroup() {
	g := &s.groups
	for _, k := range g.kin {
		k.members = k.members[:0]
	}
	for _, slot := range g.related {
		root := s.findRoot(slot)
		// So that a long chain is walked once.
		for at := slot; g.kin[at] != nil && g.kin[at].found == 0; at = s.anchorOf(at) {
			g.kin[at].found = root
		}
		if k := g.kin[slot]; k.root != root {
			k.root = root
			s.touch(slot)
		}
		if root != slot {
			k := g.relate(root)
			k.members = append(k.members, slot)
		}
	}
	g.related = slices.DeleteFunc(g.related, func(slot store.Slot) bool {
		k, p := g.kin[slot], &s.places[slot]
		k.found = 0
		if inGroup := k.root != slot || len(k.members) > 0; inGroup != (p.flags&grouped != 0) {
			p.flags ^= grouped
			s.touch(slot)
		}
		if p.flags&grouped == 0 && (s.traits[slot].Anchor == 0 || s.store.Dead(slot)) {
			delete(g.kin, slot)
		}
		return g.kin[slot] == nil
	})
	g.stale = false
}

// anchorOf returns the living entity that a living one goes with, or zero.
func (s *Scene) anchorOf(slot store.Slot) store.Slot {
	if anchor := s.traits[slot].Anchor; !s.store.Dead(slot) && s.store.Alive(anchor) {
		return anchor.Index()
	}
	return 0
}

// findRoot follows anchors to their end. In a cycle, the lowest slot on it is the root.
func (s *Scene) findRoot(slot store.Slot) store.Slot {
	// The mark moves up after twice as many steps each time, so a cycle of any length comes back to it.
	mark, lowest := slot, slot
	for step := 1; ; step++ {
		if k := s.groups.kin[slot]; k != nil && k.found != 0 {
			return k.found
		}
		next := s.anchorOf(slot)
		if next == 0 {
			return slot
		}
		slot, lowest = next, min(lowest, next)
		if slot == mark {
			return lowest
		}
		if step&(step-1) == 0 {
			mark, lowest = slot, slot
		}
	}
}

// group returns the root of an entity's group, or zero if it stands alone.
func (s *Scene) group(slot store.Slot) store.Slot {
	if s.places[slot].flags&grouped == 0 {
		return 0
	}
	return s.groups.kin[slot].root
}

// root returns the slot that decides for an entity's group, which may be its own.
func (s *Scene) root(slot store.Slot) store.Slot { return cmp.Or(s.group(slot), slot) }

func (s *Scene) members(slot store.Slot) []store.Slot {
	if s.places[slot].flags&grouped == 0 {
		return nil
	}
	return s.groups.kin[slot].members
}
