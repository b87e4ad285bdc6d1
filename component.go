package aether

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
)

// Component is the handle on a registered component. A game that needs none of its methods can drop it.
type Component[T any] struct {
	plugin     *Plugin
	registered *registry.Component
	filter     filter
	scratch    T
}

// Replicate sends a component of every entity that has components.NetworkEntity.
// The `net` tags of its fields set their precision.
func Replicate[T any](p *Plugin, given ...Option) *Component[T] {
	t, o := compile[T](p, given, true)
	return &Component[T]{plugin: p, registered: p.types.Register(&registry.Component{
		Component: store.Component{Type: t, OwnerOnly: o.ownerOnly, Coarse: o.coarse},
		NoPredict: o.noPredict, NoInterpolate: o.noInterpolate, Independent: o.independent, Curved: o.curved,
	})}
}

// Rollback keeps the history of a component that is never sent, such as a
// timer, so that a replay starts from the value that it had then.
func Rollback[T any](p *Plugin) *Component[T] {
	return &Component[T]{plugin: p, registered: p.types.Register(&registry.Component{
		Component: store.Component{Type: schema.Opaque(reflect.TypeFor[T]())}, Local: true,
	})}
}

// ID returns the component's ID in the app's world.
func (c *Component[T]) ID() ecs.ID {
	c.plugin.attached("Component.ID")
	return c.registered.ID
}

// Get returns an entity's component, or nil if it has none or is dead. As in
// arche, the pointer is good until entities or components are added or removed.
func (c *Component[T]) Get(e ecs.Entity) *T {
	return (*T)(c.plugin.attached("Component.Get").Get(e, c.registered.ID))
}

// Each visits the entities with this component that a predicted system should
// simulate now. It is a query through [Plugin.Filter], so on a client it passes
// over remote entities: draw with a plain query.
func (c *Component[T]) Each(visit func(ecs.Entity, *T)) {
	id := c.ID()
	c.filter.plugin = c.plugin
	c.filter.include.Set(id, true)
	for query := c.plugin.world.Query(&c.filter); query.Next(); {
		visit(query.Entity(), (*T)(query.Get(id)))
	}
}

// read has into write a value of T, without allocating one.
func (c *Component[T]) read(what string, into func(p *Plugin, dst unsafe.Pointer) bool) (T, bool) {
	var zero T
	c.plugin.attached(what)
	c.scratch = zero
	if !into(c.plugin, unsafe.Pointer(&c.scratch)) {
		return zero, false
	}
	return c.scratch, true
}

// Visual returns the value to draw: blended between ticks, and with corrections
// and changes of strategy eased out. Smoothing starts with the first call for an entity.
func (c *Component[T]) Visual(e ecs.Entity) (T, bool) {
	return c.read("Component.Visual", func(p *Plugin, dst unsafe.Pointer) bool { return p.smoothing.Visual(dst, c.registered, e) })
}

// Confirmed returns the newest value from the server and its tick, which is zero if there is none.
func (c *Component[T]) Confirmed(e ecs.Entity) (T, Tick) { return c.ConfirmedByID(c.plugin.ID(e)) }

// ConfirmedByID is Confirmed for an entity that may have arrived and not yet reached its render time.
func (c *Component[T]) ConfirmedByID(id NetworkID) (value T, tick Tick) {
	value, _ = c.read("Component.Confirmed", func(p *Plugin, dst unsafe.Pointer) bool {
		if p.client != nil {
			tick = p.client.Screen.Confirmed(dst, c.registered, id)
		} else if p.world.Current(dst, c.registered, p.Entity(id)) {
			tick = max(p.world.App.Tick(), 1)
		}
		return tick != 0
	})
	return value, tick
}

// At lets predicted code read an entity that it does not simulate, as of the end
// of the tick that is being simulated. A client carries the newest states forward to estimate it.
func (c *Component[T]) At(e ecs.Entity) (T, bool) {
	return c.read("Component.At", func(p *Plugin, dst unsafe.Pointer) bool {
		if p.client != nil {
			return p.client.At(dst, c.registered, e)
		}
		return p.world.Current(dst, c.registered, e)
	})
}

// SeenBy returns the component of e as it was on the screen of the player who
// owns by, when that player made this tick's input. It is false if that player could not see it.
func (c *Component[T]) SeenBy(by, e ecs.Entity) (T, bool) {
	return c.read("Component.SeenBy", func(p *Plugin, dst unsafe.Pointer) bool {
		if p.client != nil {
			return p.client.Seen(dst, c.registered, e)
		}
		return p.server != nil && p.server.SeenBy(dst, c.registered, by, e)
	})
}

// OnAdd calls f for the local player when an entity gets this component, and when it spawns with it.
func (c *Component[T]) OnAdd(f func(ecs.Entity)) {
	listen(c.plugin, &c.registered.OnAdd, f, f == nil)
}

// OnRemove calls f for the local player when an entity loses this component or
// despawns with it: just before on a client, and just after on a host.
func (c *Component[T]) OnRemove(f func(ecs.Entity)) {
	listen(c.plugin, &c.registered.OnRemove, f, f == nil)
}

// configurable reports whether a function may still be given to the component.
func (c *Component[T]) configurable(method string, isNil bool) bool {
	if c.registered.Local || isNil {
		c.plugin.types.Refuse(fmt.Errorf("aether: %s.%s needs a function and a replicated component; pass one, and register with Replicate", c.registered.Name, method))
		return false
	}
	return c.plugin.types.Open(c.registered.Name + "." + method)
}

// VisibleTo has the server ask, for each snapshot, player and entity in view, whether the player gets this component.
func (c *Component[T]) VisibleTo(visible func(*Client, ecs.Entity) bool) {
	if c.configurable("VisibleTo", visible == nil) {
		c.registered.Visible = func(id ClientID, e ecs.Entity) bool { return visible(clientOf(c.plugin.server.Viewer(id)), e) }
	}
}

// Tolerate lets a prediction stand, though a field is past its tolerance, if agrees returns true.
func (c *Component[T]) Tolerate(agrees func(predicted, confirmed *T) bool) {
	if c.configurable("Tolerate", agrees == nil) {
		c.registered.Agrees = func(a, b unsafe.Pointer) bool { return agrees((*T)(a), (*T)(b)) }
	}
}

// InterpolateWith replaces the blend of the component's fields. A fraction above 1 extrapolates. Leave strings and slices as they are in dst.
func (c *Component[T]) InterpolateWith(blend func(dst, from, to *T, fraction float64)) {
	if c.configurable("InterpolateWith", blend == nil) {
		c.registered.Mix = func(dst, a, b unsafe.Pointer, fraction float64) { blend((*T)(dst), (*T)(a), (*T)(b), fraction) }
	}
}

// Writable lets the client that an entity's components.Authority names write this
// component. The server calls accept on each update, which may change the value or refuse it.
func (c *Component[T]) Writable(accept func(from *Client, e ecs.Entity, value *T) bool) {
	if c.configurable("Writable", accept == nil) {
		c.registered.Accepts = func(id ClientID, e ecs.Entity, value unsafe.Pointer) bool {
			return accept(c.plugin.Client(id), e, (*T)(value))
		}
	}
}
