package store

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// Issue sets the prefix of the IDs that the store issues, which is otherwise Config.Server, and their first generation. The store must be empty.
func (s *Store) Issue(prefix uint16, generation uint32) { s.prefix, s.generation = prefix, generation }

// Slot returns the slot of an ID that the store holds. For any other it may return anything.
func (s *Store) Slot(id netid.ID) Slot {
	if s.adopted != nil {
		if slot, ok := s.adopted[id]; ok || id.Server() != s.prefix {
			return slot
		}
	}
	return id.Index()
}

// Adopt is Add for an entity that has an ID already, which no living one here has. It returns zero if the store is full.
// One that died here and still has its slot gets that back, with whatever pins it.
func (s *Store) Adopt(id netid.ID) Slot {
	if s.Holds(id) {
		slot := s.Slot(id)
		s.graves = slices.DeleteFunc(s.graves, func(grave Slot) bool { return grave == slot })
		s.summaries[slot].dead = false
		s.touch(slot)
		return slot
	}
	own := s.Add()
	if own == 0 {
		return 0
	}
	if s.adopted == nil {
		s.adopted = map[netid.ID]Slot{}
	}
	s.adopted[id], s.entities[own.Index()].id = own.Index(), id
	return own.Index()
}
