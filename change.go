package aether

import (
	"fmt"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/registry"
)

// OnChange calls f for the local player, at most once a frame, when an entity's component differs from what it last showed.
// That is between its OnAdd and its OnRemove. A replay that ends on the same value calls nothing.
func (c *Component[T]) OnChange(f func(e ecs.Entity, was, now T)) {
	c.plugin.watch(c.registered, f == nil, func(e ecs.Entity, was, now unsafe.Pointer) { f(e, *(*T)(was), *(*T)(now)) })
}

// OnChange is [Component.OnChange] for a resource. One that the world lacks counts as the zero value.
func (r *Resource[T]) OnChange(f func(was, now T)) {
	r.plugin.watch(r.registered, f == nil, func(_ ecs.Entity, was, now unsafe.Pointer) { f(*(*T)(was), *(*T)(now)) })
}

func (p *Plugin) watch(c *registry.Component, isNil bool, f func(e ecs.Entity, was, now unsafe.Pointer)) {
	switch {
	case isNil || c.Local:
		p.types.Refuse(fmt.Errorf("aether: %s.OnChange needs a function and a replicated type; pass one, and register with Replicate or ReplicateResource", c.Name))
	case p.HasPlayer():
		p.changes.Watch(c, p.client != nil || p.server != nil, f)
	}
}
