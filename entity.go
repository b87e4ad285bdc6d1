package aether

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/world"
)

// Spawn makes a replicated entity that the server owns, with the given components.
// It panics on a client and, like World.NewEntity, inside a query; [Plugin.SpawnPredicted] works in both.
func (p *Plugin) Spawn(ids ...ecs.ID) ecs.Entity {
	w := p.attached("Spawn")
	if !p.IsServer() {
		panic("aether: Spawn was called on a client; check IsServer, or use SpawnPredicted")
	}
	return spawn(w, 0, ids)
}

func spawn(w *world.World, owner ClientID, ids []ecs.ID) ecs.Entity {
	if w.IsLocked() {
		panic("aether: Spawn was called inside a query; call it through app.Defer, or use SpawnPredicted")
	}
	return w.Spawn(owner, ids)
}

// Set gives an entity a component of any type, such as components.Relevance, and adds it if it must.
// Inside a query it waits for the system's end. A dead entity is left alone.
func Set[T any](p *Plugin, e ecs.Entity, value T) {
	w := p.attached("Set")
	w.Later(e, func(e ecs.Entity) { world.Put(w, e, value) })
}

// ID returns an entity's network ID, or zero if it has none.
func (p *Plugin) ID(e ecs.Entity) NetworkID {
	if p.server != nil {
		return p.server.ID(e)
	}
	p.world.NoticeReset()
	return p.world.IDs.ID(e)
}

// Entity returns the entity that has a network ID here, or the zero entity.
func (p *Plugin) Entity(id NetworkID) ecs.Entity {
	p.world.NoticeReset()
	return p.world.Entity(id)
}
