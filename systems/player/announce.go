package player

import (
	"unsafe"

	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Told is what the game has heard of one entity. Every callback about an entity goes through one, and so has its partner.
type Told struct {
	Entity         world.Entity
	Components     store.Mask
	spawned, owned bool
}

// Recall writes the last value of a component that an entity has lost, and returns its target if it is a relation.
type Recall func(*registry.Component, unsafe.Pointer) world.Entity

// Announce tells the game of an entity, of those of some components that it has, and of its owner, as far as they are news.
func (l *Local) Announce(t *Told, e world.Entity, has store.Mask, owned bool) {
	w := l.world
	if !t.spawned && w.Alive(e) {
		t.Entity, t.spawned = e, true
		world.Emit(l.OnSpawn, e)
	}
	// A callback may take away a component, or the entity.
	for i := 0; has != t.Components && i < len(w.Types.Replicated); i++ {
		if c := w.Types.Replicated[i]; has.Has(i) && !t.Components.Has(i) && t.spawned && w.Get(e, c.ID) != nil {
			t.Components.Set(i)
			world.Emit(c.OnAdd, e)
		}
	}
	if t.spawned && t.owned != owned && w.Alive(e) {
		t.owned = owned
		for _, callback := range l.OnOwnership {
			callback(e, owned)
		}
	}
}

// Retract tells the game that an entity loses all components but some. If a living one has lost a
// component already and there is a recall, it holds what that writes for the length of the callback.
func (l *Local) Retract(t *Told, keep store.Mask, recall Recall) {
	w := l.world
	for i := 0; t.Components != keep && i < len(w.Types.Replicated); i++ {
		if !t.Components.Has(i) || keep.Has(i) {
			continue
		}
		t.Components.Clear(i)
		c, e := w.Types.Replicated[i], t.Entity
		if recall == nil || len(c.OnRemove) == 0 || !w.Alive(e) || w.Has(e, c.ID) {
			world.Emit(c.OnRemove, e)
			continue
		}
		putBack := w.MakeRoom(e, c)
		w.Relate(e, c, recall(c, w.Ensure(e, c.ID)))
		world.Emit(c.OnRemove, e)
		if w.Alive(e) {
			w.Toggle(e, c.ID, false)
			putBack()
		}
	}
}

// Farewell tells the game that an entity goes, if it has heard of it.
func (l *Local) Farewell(t *Told, recall Recall) {
	l.Retract(t, store.Mask{}, recall)
	was := *t
	*t = Told{}
	if was.spawned {
		world.Emit(l.OnDespawn, was.Entity)
	}
}
