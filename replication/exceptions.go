package replication

import (
	"github.com/aethernet-go/aether/netid"
)

// SetRoom puts the client in a room or takes it out.
func (v *View) SetRoom(room uint32, in bool) {
	if v.rooms[room] == in {
		return
	}
	if v.rooms == nil {
		v.rooms = map[uint32]bool{}
	}
	if v.rooms[room], v.rescan = true, true; !in {
		delete(v.rooms, room)
	}
}

// InRoom reports whether the client is in a room. Everyone is in room zero.
func (v *View) InRoom(room uint32) bool { return room == 0 || v.rooms[room] }

// SetVisibility overrides the rules for one entity.
func (v *View) SetVisibility(id netid.ID, visibility Visibility) {
	e := v.exceptions[id]
	e.visibility = visibility
	v.except(id, e)
}

// SetStrategy overrides how the client shows one entity.
func (v *View) SetStrategy(id netid.ID, strategy Strategy) {
	e := v.exceptions[id]
	e.strategy = strategy
	v.except(id, e)
}

// Pin keeps an entity on the client, however far away and even once dead, until as many calls of Unpin.
func (v *View) Pin(id netid.ID) { v.pin(id, 1) }

// Unpin undoes a Pin.
func (v *View) Unpin(id netid.ID) { v.pin(id, -1) }

func (v *View) pin(id netid.ID, change int) {
	if id == 0 {
		return
	}
	e := v.exceptions[id]
	e.pins += change
	v.store.entities[id.Index()].pins += int32(change)
	v.except(id, e)
}

func (v *View) except(id netid.ID, e exception) {
	if v.exceptions[id] == e {
		return
	}
	if v.exceptions == nil {
		v.exceptions = map[netid.ID]exception{}
	}
	if v.exceptions[id] = e; e == (exception{}) || e.pins == 0 && !v.store.Alive(id) {
		delete(v.exceptions, id)
	}
	if v.started {
		v.pending = append(v.pending, id)
	}
}
