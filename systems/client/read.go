package client

import (
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// At writes an entity's component as of the tick that is being simulated.
func (c *Client) At(dst unsafe.Pointer, component *registry.Component, e world.Entity) bool {
	_, ok := c.readAt(dst, component, e)
	return ok
}

func (c *Client) readAt(dst unsafe.Pointer, component *registry.Component, e world.Entity) (*replica.State, bool) {
	s, tick := c.Screen, c.world.App.Tick()
	switch m := s.Mirrors.Of(e); {
	case s.Predictor.Predicts(m) && component.Predicts():
		return nil, s.Predictor.At(dst, component, m)
	case m == nil || m.Replica == nil || component.Local || m.Writes(component):
		return nil, c.world.Current(dst, component, e)
	default:
		return m.Replica.Shown(tick), s.Interpolator.Ahead(dst, component, m.Replica, tick, c.Connection.Welcome.Interval)
	}
}

// Seen writes what was on screen when this tick's input was made. An attached place is given in the world.
func (c *Client) Seen(dst unsafe.Pointer, component *registry.Component, e world.Entity) bool {
	if c.world.Types.Attached(component) {
		return c.seen.Place(dst, e)
	}
	_, ok := c.readSeen(dst, component, e)
	return ok
}

func (c *Client) readSeen(dst unsafe.Pointer, component *registry.Component, e world.Entity) (*replica.State, bool) {
	s, tick := c.Screen, c.world.App.Tick()
	m, frame := s.Mirrors.Of(e), c.feedback.frame(tick)
	switch {
	case s.predictsLocally(m) && !component.Local && frame != nil:
		// The server takes it for interpolated, and the prediction must agree with the server.
	case s.Predictor.Predicts(m):
		return c.readAt(dst, component, e)
	case m == nil || component.Local || m.Writes(component) || !c.world.App.Replaying() && c.inputDelay() == 0 || frame == nil:
		return nil, c.world.Current(dst, component, e)
	case m.Strategy == wire.Direct:
		state := m.Replica.Shown(tick - netid.Tick(frame.Direct))
		return state, s.rows.Decode(dst, component, &state.Row)
	}
	render := float64(tick) - frame.Interpolated
	at := max(render-m.Replica.Delay.At(render), 0)
	return m.Replica.Shown(netid.Tick(at)), s.Interpolator.At(dst, component, m.Replica, at)
}
