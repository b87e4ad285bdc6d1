package interest

import (
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
)

// An entity that is parted from its group by a death inherits what hid it, until it is given another anchor.
// The scene keeps the rules of those above it, and each view its own Hide and Show of them.

// veil is the rules of one entity that was above an orphan.
type veil struct {
	gate
	next *veil
}

// gate is the traits that can hide an entity.
type gate struct {
	owner     netid.ClientID
	room      uint32
	ownerOnly bool
}

func (t *Traits) gate() gate { return gate{t.Owner, t.Room, t.OwnerOnly} }

// above returns an entity's anchor, which may have just died, or zero.
func (s *Scene) above(slot store.Slot) store.Slot {
	if anchor := s.traits[slot].Anchor; s.places[slot].flags&orphan == 0 && s.store.Holds(anchor) {
		return s.store.Slot(anchor)
	}
	return 0
}

// fold combines the entities from one upwards, the topmost first. known spares walking a chain twice, and ends a cycle.
func fold[T any](s *Scene, known map[store.Slot]T, slot store.Slot, add func(T, store.Slot) T) T {
	sum, ok := known[slot]
	if !ok && slot != 0 {
		known[slot] = sum
		sum = add(fold(s, known, s.above(slot), add), slot)
		known[slot] = sum
	}
	return sum
}

// legacy is what an entity leaves to those below it.
type legacy struct {
	veils *veil
	place *place
}

// findOrphans lists the entities whose tie to their anchor a death has just cut, and gives each its legacy.
func (s *Scene) findOrphans() {
	known := map[store.Slot]legacy{}
	for _, slot := range s.groups.related {
		above := s.above(slot)
		if above == 0 || s.anchorOf(slot) != 0 {
			continue
		}
		left := fold(s, known, above, s.bequeath)
		s.orphans = append(s.orphans, slot)
		if s.legacies.of != nil && !s.store.Dead(slot) {
			s.legacies.set(slot, s.Will(above))
		}
		if left.veils != nil {
			s.veils[slot] = left.veils
		}
		if left.place != nil && s.places[slot].flags&placed == 0 && !s.store.Dead(slot) {
			s.Place(slot, left.place.position)
			s.places[slot].flags |= lastSeen
		}
		s.touch(slot)
	}
}

func (s *Scene) bequeath(l legacy, slot store.Slot) legacy {
	if p := &s.places[slot]; s.above(slot) == 0 {
		l.veils = s.veils[slot]
		if p.flags&(placed|lastSeen) != 0 {
			l.place = p
		}
	}
	if g := s.traits[slot].gate(); g.hides() && (l.veils == nil || l.veils.gate != g) {
		l.veils = &veil{g, l.veils}
	}
	return l
}

// adopt ends what an orphan has inherited.
func (s *Scene) adopt(slot store.Slot) {
	delete(s.veils, slot)
	s.legacies.set(slot, nil)
	if p := &s.places[slot]; p.flags&lastSeen != 0 {
		p.flags &^= lastSeen
		s.Unplace(slot)
	}
	s.places[slot].flags &^= orphan
}

// standing is how a view stood to the entities above an orphan. The highest counts.
type standing uint8

const (
	unveiled standing = iota
	excused           // only Show let it see them
	veiled
	banned // by Hide
)

// inherit notes what the game had told this view of the entities above the new orphans.
func (v *View) inherit() {
	if len(v.exceptions) == 0 || len(v.scene.orphans) == 0 {
		return
	}
	known := map[store.Slot]standing{}
	for _, slot := range v.scene.orphans {
		if left := fold(v.scene, known, v.scene.above(slot), v.bequeath); left == excused || left == banned {
			v.except(v.store.ID(slot), func(e *exception) { e.inherited, e.from = left, v.scene.traits[slot].Anchor })
		}
	}
}

func (v *View) bequeath(sum standing, slot store.Slot) standing {
	e, own := v.exceptions[v.store.ID(slot)], unveiled
	if g := v.scene.traits[slot].gate(); g.owner != v.client {
		own = max(v.standingAt(g), v.inheritance(slot, e))
	}
	switch e.visibility {
	case Hidden:
		own = banned
	case Shown:
		own = min(own, excused)
	}
	return max(sum, own)
}

func (v *View) standingAt(g gate) standing {
	if g.owner != v.client && (g.ownerOnly || !v.InRoom(g.room)) {
		return veiled
	}
	return unveiled
}

// inheritance returns how the view stands to an entity by its legacy alone.
func (v *View) inheritance(slot store.Slot, e exception) (sum standing) {
	if e.from != 0 && e.from == v.scene.traits[slot].Anchor {
		return e.inherited
	}
	for veil := v.scene.veils[slot]; veil != nil; veil = veil.next {
		sum = max(sum, v.standingAt(veil.gate))
	}
	return sum
}
