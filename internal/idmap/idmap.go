// Package idmap finds an entity by its network ID, and the reverse. It never reads a world.
package idmap

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/netid"
)

// Map pairs network IDs with one world's entities. The zero value is empty.
type Map struct {
	byIndex []binding
	byID    map[netid.ID]ecs.Entity
}

type binding struct {
	entity ecs.Entity
	id     netid.ID
	slot   uint32
}

// ID returns an entity's ID, or zero.
func (m *Map) ID(e ecs.Entity) netid.ID {
	if int(e.ID()) < len(m.byIndex) && m.byIndex[e.ID()].entity == e {
		return m.byIndex[e.ID()].id
	}
	return 0
}

// Entity returns the entity that has an ID, or the zero entity.
func (m *Map) Entity(id netid.ID) ecs.Entity { return m.byID[id] }

// Bind pairs an ID with an entity. It returns the ID of a dead entity whose place this one has taken, or zero.
func (m *Map) Bind(id netid.ID, e ecs.Entity) (displaced netid.ID) {
	return m.BindAt(id, id.Index(), e)
}

// Slot returns the slot of an entity that has an ID.
func (m *Map) Slot(e ecs.Entity) uint32 { return m.byIndex[e.ID()].slot }

// BindAt is Bind for an entity whose slot in a server's store is not the index of its ID.
func (m *Map) BindAt(id netid.ID, slot uint32, e ecs.Entity) (displaced netid.ID) {
	if missing := int(e.ID()) + 1 - len(m.byIndex); missing > 0 {
		m.byIndex = append(m.byIndex, make([]binding, missing)...)
	}
	if m.byID == nil {
		m.byID = map[netid.ID]ecs.Entity{}
	}
	displaced = m.byIndex[e.ID()].id
	m.byIndex[e.ID()], m.byID[id] = binding{e, id, slot}, e
	return displaced
}

// Unbind forgets an ID.
func (m *Map) Unbind(id netid.ID) {
	if e, ok := m.byID[id]; ok && m.ID(e) == id {
		m.byIndex[e.ID()] = binding{}
	}
	delete(m.byID, id)
}
