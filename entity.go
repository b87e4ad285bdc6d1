package aether

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems"
)

// Spawn makes a replicated entity that the server owns, with the given components.
// It panics on a client and, like World.NewEntity, inside a query; [Plugin.SpawnPredicted] works in both.
func (p *Plugin) Spawn(ids ...ecs.ID) ecs.Entity { return spawn(p.attached("Spawn"), 0, ids) }

func spawn(core *systems.Core, owner ClientID, ids []ecs.ID) ecs.Entity {
	switch {
	case !core.Serves:
		panic("aether: Spawn was called on a client; check IsServer, or use SpawnPredicted")
	case core.World.IsLocked():
		panic("aether: Spawn was called inside a query; call it through app.Defer, or use SpawnPredicted")
	}
	return core.SpawnOwned(owner, ids)
}

// Set gives an entity a component of any type, such as components.Relevance, and adds it if it must.
// Inside a query it waits for the system's end. A dead entity is left alone.
func Set[T any](p *Plugin, e ecs.Entity, value T) {
	core := p.attached("Set")
	core.App.Defer(func() {
		if !core.Memory.Alive(e) {
			return
		}
		id := ecs.ComponentID[T](core.World)
		if !core.World.Has(e, id) {
			core.World.Add(e, id)
		}
		*(*T)(core.World.Get(e, id)) = value
	})
}

// ID returns an entity's network ID, or zero if it has none.
func (p *Plugin) ID(e ecs.Entity) NetworkID { return p.core.ID(e) }

// Entity returns the entity that has a network ID here, or the zero entity.
func (p *Plugin) Entity(id NetworkID) ecs.Entity { return p.core.Entity(id) }
