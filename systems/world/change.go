package world

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/registry"
)

// Spawn makes a replicated entity that a client owns, or with zero the server.
func (w *World) Spawn(owner netid.ClientID, ids []arche.ID) Entity {
	e := w.NewEntity(w.Tags.Network)
	w.Furnish(e, owner, ids)
	return e
}

// Furnish gives an entity an owner, and components at their zero values.
func (w *World) Furnish(e Entity, owner netid.ClientID, ids []arche.ID) {
	for _, id := range ids {
		if value := w.Get(e, id); value == nil {
			w.Add(e, id)
		} else if info, _ := arche.ComponentInfo(w.World, id); id != w.Tags.Network {
			reflect.NewAt(info.Type, value).Elem().SetZero()
		}
	}
	w.SetOwner(e, owner)
}

// SetOwner writes an entity's owner: at once, unless the component must be added inside a query.
func (w *World) SetOwner(e Entity, id netid.ClientID) {
	if owner := (*components.NetworkOwner)(w.Get(e, w.Types.Owner.ID)); owner != nil {
		owner.Client = id
	} else if id != 0 {
		w.Later(e, func(e Entity) { (*components.NetworkOwner)(w.Ensure(e, w.Types.Owner.ID)).Client = id })
	}
}

// Ensure returns a living entity's component, which it adds if it must.
func (w *World) Ensure(e Entity, id arche.ID) unsafe.Pointer {
	w.Toggle(e, id, true)
	return w.GetUnchecked(e, id)
}

// Toggle has a living entity hold a component or lack it.
func (w *World) Toggle(e Entity, id arche.ID, on bool) {
	w.one[0] = id
	if has := w.Has(e, id); on && !has {
		w.Add(e, w.one[:]...)
	} else if has && !on {
		w.Remove(e, w.one[:]...)
	}
}

// EnsureResource returns a resource, which it adds if it must.
func (w *World) EnsureResource(c *registry.Component) unsafe.Pointer {
	if w.Value(Entity{}, c) == nil {
		w.RemoveResource(c)
		w.Resources().Add(c.ResID, reflect.New(c.GoType).Interface())
	}
	return w.Value(Entity{}, c)
}

// RemoveResource removes a resource if the world has it.
func (w *World) RemoveResource(c *registry.Component) {
	if w.Resources().Has(c.ResID) {
		w.Resources().Remove(c.ResID)
	}
}

// Destroy removes a living entity. It spares arche one that is its own relation target, on which it panics.
func (w *World) Destroy(e Entity) {
	Emit(w.onDestroy, e)
	w.orphan(e)
	for _, c := range w.Types.Replicated {
		if c.Relation && w.Has(e, c.ID) && w.Relations().Get(e, c.ID) == e {
			w.Relations().Set(e, c.ID, Entity{})
		}
	}
	w.RemoveEntity(e)
}

// ForgetDead zeroes a value's references to dead entities, and reports whether its own bytes changed.
func (w *World) ForgetDead(t *schema.Type, value unsafe.Pointer) (found bool) {
	for i := range t.Stored() {
		switch f := &t.Fields[i]; {
		case f.Kind == schema.Ref && !w.Alive(*(*Entity)(f.In(value))):
			found = found || !(*Entity)(f.In(value)).IsZero()
			*(*Entity)(f.In(value)) = Entity{}
		case f.HoldsRefs():
			w.walker.Each(f, value, func(element unsafe.Pointer) bool { return w.ForgetDead(f.Element, element) })
		}
	}
	return found
}

// SpawnKeyed makes a replicated entity for the owner of by, whose client may have predicted it under that key.
// It starts in an instance, and stays there unless init names another room.
func (w *World) SpawnKeyed(by Entity, instance, key uint32, init func(Entity), ids []arche.ID) {
	owner, stamp := w.OwnerOf(by), registry.SpawnKey{Tick: w.App.Tick(), Key: key}
	w.App.Defer(func() {
		e := w.Spawn(owner, ids)
		if owner != 0 {
			*(*registry.SpawnKey)(w.Ensure(e, w.Types.SpawnKey.ID)) = stamp
		}
		w.PutInRoom(e, instance)
		if init != nil {
			init(e)
			w.PutInRoom(e, instance)
		}
	})
}

// PutInRoom gives an entity a room, if it lives and has none.
func (w *World) PutInRoom(e Entity, room uint32) {
	if room != 0 && w.Alive(e) {
		rules := (*components.Relevance)(w.Ensure(e, w.Tags.Relevance))
		rules.Room = cmp.Or(rules.Room, room)
	}
}

// Later makes a change to an entity once no query is open, if it still lives then.
func (w *World) Later(e Entity, change func(Entity)) {
	w.App.Defer(func() {
		if w.Alive(e) {
			change(e)
		}
	})
}

// Teleport counts a jump of an entity on a server. forced is false for one that a client with authority made.
func (w *World) Teleport(e Entity, forced bool) {
	w.Later(e, func(e Entity) {
		moved := []Entity{e}
		if a := w.Types.Attachment; a != nil {
			// What it carries jumps too, and may have another parent by the next snapshot.
			moved = slices.DeleteFunc(w.Tree(e, a.Parent), func(each Entity) bool { return each != e && w.IsGhost(each) })
		}
		step := 1 + 2*w.TeleportSalt // odd, so that a count comes round only after 256
		for _, each := range moved {
			count := (*registry.Teleported)(w.Ensure(each, w.Types.Teleported.ID))
			count.Count += step
			if forced && each == e {
				count.Forced += step
			}
		}
	})
}
