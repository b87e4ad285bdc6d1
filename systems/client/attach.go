package client

import (
	"errors"
	"unsafe"

	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// reading writes a component, and returns the state that it took it from, which is nil for the client's own value.
type reading func(dst unsafe.Pointer, c *registry.Component, e world.Entity) (*replica.State, bool)

// chain returns the chain of the places that a reading gives.
func (c *Client) chain(read reading) *world.Chain[world.Entity] {
	return world.NewChain(c.world, func(dst unsafe.Pointer, e world.Entity) (world.Entity, bool) {
		state, ok := read(dst, c.world.Types.Attachment.Place, e)
		if m := c.Screen.Mirrors.Of(e); state == nil && m != nil {
			return c.Screen.Predictor.ParentAt(m), ok
		} else if state == nil {
			return c.world.Parent(e), ok
		}
		parent := c.Screen.rows.Parent(&state.Row)
		if !ok {
			return c.world.Entity(parent), false
		}
		return c.world.Resolve(dst, parent), true
	})
}

// Places returns the places as the game should see them now: predicted code needs them as of its tick, as the server has them.
func (c *Client) Places() *world.Chain[world.Entity] {
	if c.Screen.Predictor.Simulating() {
		return c.estimated
	}
	return c.world.Places()
}

// SetParent predicts a change of parent. That of an entity under the client's authority waits for the server.
func (c *Client) SetParent(e, parent world.Entity) error {
	m := c.Screen.Mirrors.Of(e)
	switch {
	case m != nil && !c.Screen.Predictor.Simulating():
		return errors.New("aether: SetParent was called on a client outside predicted code; call it from AddPredicted, or on the server")
	case m == nil || !m.Writes(c.world.Types.Attachment.Place) && c.world.Types.Attachment.Place.Predicts():
		c.world.SetParent(e, parent, c.Places())
	}
	return nil
}
