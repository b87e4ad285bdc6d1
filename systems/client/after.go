package client

import (
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// take handles a message from the server, or holds it until the screen shows the state that it must follow.
func (c *Client) take(code uint64, rest []byte) {
	switch m := c.world.Types.Message(code); {
	case code == wire.CodeAfter:
		state, code, rest, ok := wire.SplitAfter(rest)
		if m = c.world.Types.Message(code); ok && m != nil {
			c.held.Push(code, rest, m.Mode, state)
		} else {
			c.Connection.Malformed++
		}
	case m != nil && c.held.Blocks(m.Mode):
		c.held.Push(code, rest, m.Mode, wire.After{})
	case code == wire.CodeLevel && c.isInLevel(rest):
	case code == wire.CodeLevel && !c.held.Empty():
		c.Screen.turning.stale, c.Screen.turning.active = false, false // no more of this level will come
		c.held.Push(code, rest, transport.ReliableOrdered, wire.After{})
	default:
		c.handle(code, rest)
	}
}

// deliver hands the game the messages that need wait no longer.
func (c *Client) deliver() {
	c.inbox.Drain(c.take)
	c.held.Release(c.Screen.shows, c.handle)
	c.held.Account(&c.Connection.Channel)
}

func (s *Screen) shows(state wire.After) bool {
	if t := &s.turning; state.Tick != 0 && state.Tick < t.from {
		// The zone that the screen now follows has the old one's changes only from then.
		if t.active && !t.told {
			return false
		}
		state = wire.After{Tick: t.from, Until: max(t.from, t.syncedAt)}
	}
	return state.Tick == 0 || !s.lags() && s.Interpolator.Shows(state) && s.Predictor.Shows(state.Tick)
}

// deliverAll is for the end of a session, after which no more state will show.
func (c *Client) deliverAll() { c.held.Release(func(wire.After) bool { return true }, c.handle) }
