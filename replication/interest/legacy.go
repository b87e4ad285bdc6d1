package interest

import (
	"maps"
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
)

// Another zone never saw the death that made an orphan. So a zone's scene spells out what each has inherited, and can be told it.

// maxForebears bounds those of a Legacy that have no rule of their own.
const maxForebears = 32

// Legacy is what an orphan has inherited.
type Legacy struct {
	// Forebears are those that were above it, from its anchor up.
	Forebears []Forebear
	// Placed says that it has no position of its own, and stays at X, Y and Z.
	Placed  bool
	X, Y, Z float64
}

// Forebear is an entity that was above an orphan, with the traits that can hide one.
type Forebear struct {
	ID        netid.ID
	Owner     netid.ClientID
	Room      uint32
	OwnerOnly bool
}

func (f Forebear) gate() gate { return gate{f.Owner, f.Room, f.OwnerOnly} }

func (g gate) hides() bool { return g.room != 0 || g.ownerOnly }

// Anchor returns the ID of the entity that the orphan went with. It is zero for no legacy.
func (l *Legacy) Anchor() netid.ID {
	if l == nil || len(l.Forebears) == 0 {
		return 0
	}
	return l.Forebears[0].ID
}

// legacies are a zone's, by orphan. changed have gained or lost one.
type legacies struct {
	of      map[store.Slot]*Legacy
	changed []store.Slot
}

func (l *legacies) set(slot store.Slot, legacy *Legacy) {
	if l.of == nil || l.of[slot] == legacy {
		return
	}
	if l.of[slot], l.changed = legacy, append(l.changed, slot); legacy == nil {
		delete(l.of, slot)
	}
}

// UseLegacies starts to keep them.
func (s *Scene) UseLegacies() { s.legacies.of = map[store.Slot]*Legacy{} }

// Legacy returns an entity's, or nil if it is no orphan.
func (s *Scene) Legacy(slot store.Slot) *Legacy { return s.legacies.of[slot] }

// Heirs lists the entities that have a legacy, in order.
func (s *Scene) Heirs() []store.Slot { return slices.Sorted(maps.Keys(s.legacies.of)) }

// ChangedLegacies returns the entities that have gained or lost one since the last call.
func (s *Scene) ChangedLegacies() []store.Slot {
	changed := s.legacies.changed
	s.legacies.changed = nil
	return changed
}

// Will returns what an entity's death leaves to those below it.
func (s *Scene) Will(slot store.Slot) *Legacy {
	l, top := new(Legacy), slot
	add := func(f Forebear) {
		if len(l.Forebears) < maxForebears || f.gate().hides() && !slices.ContainsFunc(l.Forebears, func(other Forebear) bool { return other.gate() == f.gate() }) {
			l.Forebears = append(l.Forebears, f)
		}
	}
	// The count ends a cycle.
	for steps := len(s.groups.related); slot != 0 && steps >= 0; slot, steps = s.above(slot), steps-1 {
		t := &s.traits[slot]
		add(Forebear{s.store.ID(slot), t.Owner, t.Room, t.OwnerOnly})
		top = slot
	}
	if older := s.legacies.of[top]; older != nil {
		for _, f := range older.Forebears {
			add(f)
		}
	}
	if p := &s.places[top]; p.flags&(placed|lastSeen) != 0 {
		l.Placed, l.X, l.Y, l.Z = true, p.position.X, p.position.Y, p.position.Z
	}
	return l
}

// Inherit makes an entity an orphan with a legacy, or with nil none. The entity is then taken to go with the legacy's anchor.
func (s *Scene) Inherit(slot store.Slot, l *Legacy) {
	s.groups.relate(slot)
	s.adopt(slot)
	if s.touch(slot); l == nil {
		return
	}
	s.legacies.set(slot, l)
	s.traits[slot].Anchor, s.places[slot].flags = l.Anchor(), s.places[slot].flags|orphan
	for _, f := range l.Forebears {
		if f.gate().hides() {
			s.veils[slot] = &veil{f.gate(), s.veils[slot]}
		}
	}
	if l.Placed && s.places[slot].flags&placed == 0 {
		s.Place(slot, Point{X: l.X, Y: l.Y, Z: l.Z})
		s.places[slot].flags |= lastSeen
	}
}

// Standing returns what the game's Show and Hide of an orphan's forebears come to: Shown, Hidden, or ByRules if they do not matter.
func (v *View) Standing(l *Legacy, told func(netid.ID) Visibility) Visibility {
	var sum standing
	for _, f := range l.Forebears {
		switch own := v.standingAt(f.gate()); told(f.ID) {
		case Hidden:
			sum = banned
		case Shown:
			sum = max(sum, min(own, excused))
		default:
			sum = max(sum, own)
		}
	}
	return [...]Visibility{excused: Shown, banned: Hidden}[sum]
}

// SetStanding gives an orphan the result of Standing.
func (v *View) SetStanding(id netid.ID, visibility Visibility) {
	v.except(id, func(e *exception) {
		if e.inherited, e.from = [...]standing{Shown: excused, Hidden: banned}[visibility], 0; visibility != ByRules {
			e.from = v.scene.traits[v.store.Slot(id)].Anchor
		}
	})
}
