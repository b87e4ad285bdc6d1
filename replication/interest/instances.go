package interest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aethernet-go/aether/replication/store"
)

// An instance is a room that is a place apart. Zero stands for the open world. Each has its own cells
// in the grid, so a view does no work for the others at its coordinates.

// SetInstance makes a room an instance, or an ordinary room again. Each view's Refresh must follow.
func (s *Scene) SetInstance(room uint32, apart bool) {
	if s.instances[room] == apart {
		return
	}
	s.instances[room], s.instanced = true, true
	if !apart {
		delete(s.instances, room)
	}
	for _, slot := range s.rooms.occupants[room] {
		s.touch(slot)
	}
	for _, slot := range slices.Sorted(maps.Keys(s.veils)) {
		s.touch(slot)
	}
}

// IsInstance reports whether a room is one.
func (s *Scene) IsInstance(room uint32) bool { return s.instances[room] }

// HasInstances reports whether any room is one.
func (s *Scene) HasInstances() bool { return len(s.instances) > 0 }

// Instance returns the instance that an entity was in at the last Commit: its own, or else that of the nearest above it.
func (s *Scene) Instance(slot store.Slot) uint32 { return s.places[slot].instance }

// ownInstance goes by an entity's room, and by those that it has inherited as an orphan.
func (s *Scene) ownInstance(slot store.Slot) uint32 {
	if room := s.traits[slot].Room; s.instances[room] {
		return room
	}
	for veil := s.veils[slot]; veil != nil; veil = veil.next {
		if s.instances[veil.room] {
			return veil.room
		}
	}
	return 0
}

// settleInstances follows the regrouping of a Commit.
func (s *Scene) settleInstances() {
	s.settled.Reset(len(s.places))
	for _, slot := range s.touched {
		if root := s.root(slot); s.settled.Add(root) {
			s.enter(root, s.ownInstance(root))
			for _, m := range s.members(root) {
				s.enter(m.slot, cmp.Or(s.ownInstance(m.slot), s.Instance(s.anchorOf(m.slot))))
			}
		}
	}
}

func (s *Scene) enter(slot store.Slot, instance uint32) {
	if p := &s.places[slot]; p.instance != instance {
		p.instance = instance
		if p.flags&placed != 0 {
			s.grid.move(slot, &p.position, instance, true)
		}
	}
}

// Instance returns the instance that the client is in.
func (v *View) Instance() uint32 { return v.instance }

// Refresh follows a change of whether the client is in a room, or whether that is an instance. To enter one is to leave the last.
func (v *View) Refresh(room uint32) {
	was := v.instance
	if v.rooms[room] && v.scene.instances[room] {
		v.instance = room
	} else if was == room {
		v.instance = 0
	}
	if v.instance == was {
		return
	}
	v.moved, v.Viewpoints = true, v.Viewpoints[:0]
	if was != room {
		v.SetRoom(was, false)
	}
}

// arrive has a client that has changed its instance look at everything afresh.
func (v *View) arrive() {
	v.moved, v.rescan, v.watches.surveyed = false, v.rescan || v.instance == 0, 0
	for handle := range v.ledger.Handles() {
		if slot := v.ledger.Slot(handle); slot != 0 {
			v.consider(slot)
		}
	}
}

// leftBehind reports whether an entity stands in the open world, and so is not for a client in an instance.
// A member of a group stands where its root does.
func (v *View) leftBehind(slot store.Slot) bool {
	s := v.scene
	isRoot := s.anchorOf(slot) == 0 || s.group(slot) == slot && s.findRoot(slot) == slot
	return isRoot && (s.ranges == nil || s.places[slot].flags&(placed|lastSeen) != 0) && s.ownInstance(slot) == 0
}
