package aether

import (
	"reflect"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
)

// Resource is the handle on a registered world resource.
type Resource[T any] struct {
	plugin     *Plugin
	registered *registry.Component
}

// ReplicateResource sends a world resource to every client, which applies each change as it arrives.
func ReplicateResource[T any](p *Plugin, given ...Option) *Resource[T] {
	t, _ := compile[T](p, given, false)
	return &Resource[T]{p, p.types.Register(&registry.Component{Component: store.Component{Type: t, Resource: true}})}
}

// RollbackResource keeps the history of a resource that is never sent, such as a
// random source. Since any entity may have used it, all predicted entities then replay together.
func RollbackResource[T any](p *Plugin) *Resource[T] {
	t := schema.Opaque(reflect.TypeFor[T]())
	return &Resource[T]{p, p.types.Register(&registry.Component{Component: store.Component{Type: t, Resource: true}, Local: true})}
}

// Get returns the resource, or nil if the world has none.
func (r *Resource[T]) Get() *T {
	value, _ := r.plugin.attached("Resource.Get").Resources().Get(r.registered.ResID).(*T)
	return value
}

// Set gives the resource a value, and adds it to the world if it must.
func (r *Resource[T]) Set(value T) {
	if r.Get() == nil {
		r.plugin.world.Resources().Add(r.registered.ResID, new(T))
	}
	*r.Get() = value
}
