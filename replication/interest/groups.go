package interest

import (
	"cmp"
	"slices"

	"github.com/aethernet-go/aether/replication/store"
)

// kin is an entity's place in a group that is seen and updated together.
type kin struct {
	root    store.Slot
	members []member // of a root, without itself, each after its anchor
	// rank is one more than its place among those. listed says that a rebuild has got to it.
	rank   int
	listed bool
}

type member struct {
	slot store.Slot
	// above is the rank of its anchor, which is zero for the root.
	above int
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
		s.list(slot, s.findRoot(slot))
	}
	g.related = slices.DeleteFunc(g.related, func(slot store.Slot) bool {
		k, p := g.kin[slot], &s.places[slot]
		k.listed = false
		if inGroup := k.root != slot || len(k.members) > 0; inGroup != (p.flags&grouped != 0) {
			p.flags ^= grouped
			s.touch(slot)
		}
		if p.flags&grouped == 0 {
			delete(g.kin, slot)
		}
		return g.kin[slot] == nil
	})
	g.stale = false
}

// list puts an entity in its root's group, after those above it, and returns its rank.
func (s *Scene) list(slot, root store.Slot) int {
	k := s.groups.relate(slot)
	if k.listed {
		return k.rank
	}
	if k.root != root {
		s.touch(slot)
	}
	k.root, k.rank, k.listed = root, 0, true
	if slot != root {
		above, top := s.list(s.anchorOf(slot), root), s.groups.kin[root]
		top.members = append(top.members, member{slot, above})
		k.rank = len(top.members)
	}
	return k.rank
}

// anchorOf returns the living entity that a living one goes with, or zero.
func (s *Scene) anchorOf(slot store.Slot) store.Slot {
	if anchor := s.traits[slot].Anchor; !s.store.Dead(slot) && s.store.Alive(anchor) {
		return s.store.Slot(anchor)
	}
	return 0
}

// findRoot follows anchors to their end. In a cycle, the lowest slot on it is the root.
func (s *Scene) findRoot(slot store.Slot) store.Slot {
	// The mark moves up after twice as many steps each time, so a cycle of any length comes back to it.
	mark, lowest := slot, slot
	for step := 1; ; step++ {
		if k := s.groups.kin[slot]; k != nil && k.listed {
			return k.root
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

func (s *Scene) members(slot store.Slot) []member {
	if s.places[slot].flags&grouped == 0 {
		return nil
	}
	return s.groups.kin[slot].members
}
