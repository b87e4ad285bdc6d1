package aether

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Attachments is the handle on places that are relative to parents.
type Attachments[T any] struct{ place *Component[T] }

// Attach makes a component a place relative to the entity's parent, which is the target of a relation.
// toWorld turns a place that is relative to a parent's into one beside it, and toLocal undoes that.
// Interest, viewpoints and the component's SeenBy then use the place in the world.
func Attach[T, R any](place *Component[T], parent *Component[R], toWorld, toLocal func(parent, place T) T) *Attachments[T] {
	inPlace := func(convert func(parent, place T) T) func(place, parent unsafe.Pointer) {
		return func(place, parent unsafe.Pointer) { *(*T)(place) = convert(*(*T)(parent), *(*T)(place)) }
	}
	if types := place.plugin.types; parent == nil || toWorld == nil || toLocal == nil {
		types.Refuse(errors.New("aether: Attach was given nil; pass a relation's handle and both functions"))
	} else {
		types.Attach(&registry.Attachment{Place: place.registered, Parent: parent.registered, ToWorld: inPlace(toWorld), ToLocal: inPlace(toLocal)})
	}
	return &Attachments[T]{place}
}

func (p *Plugin) places() *world.Chain[ecs.Entity] {
	if p.client != nil {
		return p.client.Places()
	}
	return p.world.Places()
}

// World returns an entity's place in the world. In predicted code, what is not predicted is estimated as by [Component.At].
func (a *Attachments[T]) World(e ecs.Entity) (T, bool) {
	return a.place.read("Attachments.World", func(p *Plugin, dst unsafe.Pointer) bool {
		return p.types.Attachment != nil && p.places().Place(dst, e)
	})
}

// Visual returns the place in the world to draw: on the parent as that is drawn, and with no jump when the parent changes.
func (a *Attachments[T]) Visual(e ecs.Entity) (T, bool) {
	return a.place.read("Attachments.Visual", func(p *Plugin, dst unsafe.Pointer) bool {
		return p.types.Attachment != nil && p.smoothing.InWorld(dst, e)
	})
}

// SetParent attaches an entity to another, or with the zero entity detaches it, and keeps its place in the world.
// Call it on a server or from predicted code. Inside a query it waits for the system's end.
func (a *Attachments[T]) SetParent(e, parent ecs.Entity) error {
	p := a.place.plugin
	w := p.attached("SetParent")
	if p.types.Attachment == nil {
		return p.types.Err()
	}
	if err := w.CheckParent(e, parent); err != nil {
		return err
	}
	if p.client != nil {
		return p.client.SetParent(e, parent)
	}
	w.SetParent(e, parent, w.Places())
	return nil
}

// DespawnTree is [Plugin.Despawn] for an entity and all that this relation puts below it.
func (c *Component[T]) DespawnTree(root ecs.Entity) {
	w := c.plugin.attached("DespawnTree")
	if !c.registered.Relation {
		w.Log.ReportOnce("tree "+c.registered.Name, fmt.Errorf("aether: %s is not a relation, so DespawnTree did nothing; call it on the relation's handle", c.registered.Name))
		return
	}
	w.Later(root, func(root ecs.Entity) {
		for _, e := range slices.Backward(w.Tree(root, c.registered)) {
			c.plugin.Despawn(e)
		}
	})
}
