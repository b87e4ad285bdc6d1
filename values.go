package aether

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/world"
)

// Value is one replicated field as text, at the precision of the wire, for
// tools and tests. Two sides agree on a field when its text is equal. The text is not a stable format.
type Value struct {
	// Field is a path such as "Position.X", or the name of a component with no fields.
	Field, Text string
}

// Values describes an entity as it is in this world. The zero entity stands for the resources.
func (p *Plugin) Values(e ecs.Entity) []Value {
	switch w := p.attached("Values"); {
	case p.client != nil:
		return toValues(p.client.Screen.Values(e))
	case p.server != nil:
		return toValues(p.server.Values(e))
	default:
		return toValues(w.Describe(e, world.Audience{Shape: new(store.Shape), ID: w.IDs.ID}))
	}
}

// Unregistered names the components of an entity that were not registered, and so are never sent.
func (p *Plugin) Unregistered(e ecs.Entity) []string {
	return p.attached("Unregistered").Unregistered(e)
}

// ConfirmedValues describes, on a client, the newest state of an entity that the server has given, with its tick.
func (p *Plugin) ConfirmedValues(e ecs.Entity) ([]Value, Tick) {
	if p.client == nil {
		return nil, 0
	}
	values, tick := p.client.Screen.ConfirmedValues(e)
	return toValues(values), tick
}

// Values describes an entity of the server's world as the player should have it,
// without what is hidden from the player. It is nil if the entity is not in view.
func (c *Client) Values(e ecs.Entity) []Value { return toValues(c.player.Values(e)) }

func toValues(from []world.Value) []Value {
	if from == nil {
		return nil
	}
	values := make([]Value, len(from))
	for i, value := range from {
		values[i] = Value(value)
	}
	return values
}
