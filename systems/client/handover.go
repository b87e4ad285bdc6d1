package client

import (
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// Welcomed reports whether the present connection has a session on it.
func (c *Connection) Welcomed() bool { return c.welcomed }

// Follow carries the session over to a connection that is already made, and from then on dials addr unless that is empty.
// A host who has summoned the client needs no hello.
func (c *Connection) Follow(conn transport.Conn, addr string, summoned bool) {
	reason := transport.Reason{Cause: transport.CauseLost, Text: "the match has a new host"}
	c.hangUp(reason)
	if addr != "" {
		c.config.Dial.Addr = addr
	}
	c.lostAt, c.backoff = c.world.App.Now(), firstBackoff
	c.adopt(conn)
	// Such a welcome does not time a round trip, so the old one stands.
	c.greeted, c.greetedAt = summoned, c.lostAt-c.config.Dial.ConnectTimeout/2
	c.player.SetState(transport.Reconnecting, reason)
}

// changeHost follows the welcome of a host who has inherited the session.
func (c *Client) changeHost(welcome *wire.Welcome) {
	conn, inputs := c.Connection, c.feedback
	old := conn.Channel
	conn.Channel = session.Channel{}
	c.past.Retire(uint64(c.term), &old, &conn.Channel)
	c.held.Renumber()
	c.arrive(welcome)
	// The new host knows which inputs the old one took, so all that are still held go again.
	c.feedback, c.feedback.arrived, c.feedback.epoch = inputs, 0, 0
	c.player.Rejoin(c.player.Level())
}

// isInLevel reports whether the rest of a wire.CodeLevel is a new host's word for the level that the client is in already.
func (c *Client) isInLevel(rest []byte) bool {
	_, numbers, ok := wire.ParseControl(rest, 2)
	return ok && c.term != 0 && numbers[0] == c.player.Level()
}
