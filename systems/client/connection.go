package client

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

const (
	// A lost connection is tried again after firstBackoff, and then after twice as long each time.
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 2 * time.Second
	// maxAttempt bounds one try, since a handshake that began in an outage is slow to notice its end.
	maxAttempt = 3 * time.Second
	// maxSilence is 25 of a server's heartbeats. A frame counts for at most longFrame of it, since a client that stalls hears nothing either.
	maxSilence = 2500 * time.Millisecond
	longFrame  = 250 * time.Millisecond
)

// Connection keeps a client's session with a server, over as many connections as it takes.
type Connection struct {
	message.Session
	Welcome wire.Welcome
	// Ended says that the world still holds a session that is over.
	Ended bool

	config *Config
	world  *world.World
	player *player.Local

	// left is the secret of an earlier session, and intent what to do with it.
	left              wire.Secret
	intent            wire.Intent
	greeted, welcomed bool
	described, zoned  bool
	moving            moving
	greetedAt         time.Duration
	lostAt, retryAt   time.Duration
	backoff, silence  time.Duration
	// silent is a connection that has gone quiet. It may yet speak before a new one is made.
	silent transport.Conn
	out    bitio.Writer
}

// Open reports whether there is a session, or one on its way, that will take messages.
func (c *Connection) Open() bool {
	return c.player.State() != transport.Disconnected && c.player.State() != transport.Disconnecting
}

func (c *Connection) dial(addr string) (transport.Conn, error) {
	config := c.config.Dial
	config.Addr = cmp.Or(addr, config.Addr)
	conn, err := transport.Dial(c.config.Transports, config)
	if err == nil {
		c.config.Dial = config
	}
	return conn, err
}

// Connect starts a new session, at the configured address if addr is empty.
func (c *Connection) Connect(addr string) error {
	before := c.config.Dial.Addr
	conn, err := c.dial(addr)
	if err != nil {
		return err
	}
	// The same server may not have heard yet that the old session is over.
	if c.Welcome.Secret != (wire.Secret{}) {
		c.left, c.intent = c.Welcome.Secret, wire.Replace
	}
	if before != c.config.Dial.Addr && c.intent == wire.Replace {
		c.left = wire.Secret{}
	}
	c.Disconnect()
	c.player.SetState(transport.Disconnected, transport.Reason{Cause: transport.CauseLeft})
	c.Session, c.Welcome, c.Ended, c.moving, c.zoned = message.Session{}, wire.Welcome{}, true, staying, false
	c.adopt(conn)
	c.player.SetState(transport.Connecting, transport.Reason{})
	return nil
}

// Reconnect moves the session to a new connection, at the same address if addr is empty.
func (c *Connection) Reconnect(addr string) error {
	state := c.player.State()
	if state != transport.Connected && state != transport.Reconnecting || c.Welcome.TickRate == 0 || c.Ended {
		return errors.New("aether: there is no session to carry on; call Connect")
	}
	conn, err := c.dial(addr)
	if err != nil {
		return err
	}
	reason := transport.Reason{Cause: transport.CauseLost, Text: "the client is moving to a new connection"}
	c.hangUp(reason)
	if state == transport.Connected {
		c.lostAt, c.backoff = c.world.App.Now(), firstBackoff
	}
	c.adopt(conn)
	c.player.SetState(transport.Reconnecting, reason)
	return nil
}

func (c *Connection) adopt(conn transport.Conn) {
	c.Conn, c.greeted, c.described, c.welcomed, c.silence = conn, false, false, false, 0
}

func (c *Connection) hangUp(reason transport.Reason) {
	if c.Conn != nil {
		c.Conn.Close(reason)
	}
	c.dropSilent(reason)
}

func (c *Connection) dropSilent(reason transport.Reason) {
	if c.silent != nil {
		c.silent.Close(reason)
		c.silent = nil
	}
}

// Disconnect leaves the match.
func (c *Connection) Disconnect() {
	if !c.Open() {
		return
	}
	reason := transport.Reason{Cause: transport.CauseLeft}
	if c.welcomed {
		c.Flush()
	}
	c.hangUp(reason)
	c.welcomed = false
	c.player.SetState(transport.Disconnecting, reason)
}

// Close gives the farewell a moment to leave before the process does.
func (c *Connection) Close() {
	c.Disconnect()
	const patience, pause = 200, time.Millisecond
	for i := 0; c.Conn != nil && i < patience; i++ {
		for more := true; more; {
			_, _, more = c.Conn.Receive()
		}
		// A browser sends it by itself, and may not be blocked.
		if c.Conn.Poll(c.world.App.Now()+time.Duration(i)*20*pause) == transport.Disconnected || runtime.GOOS == "js" {
			break
		}
		time.Sleep(pause)
	}
	c.Conn = nil
	c.player.SetState(transport.Disconnected, transport.Reason{Cause: transport.CauseLeft})
}

// End gives up the session.
func (c *Connection) End(reason transport.Reason) {
	c.hangUp(reason)
	c.adopt(nil)
	c.Ended = true
	c.player.SetState(transport.Disconnected, reason)
}

// lose follows the end of a connection with a new one, if that can help.
func (c *Connection) lose(reason transport.Reason) {
	now, state := c.world.App.Now(), c.player.State()
	c.adopt(nil)
	switch {
	case state == transport.Disconnecting:
		c.End(transport.Reason{Cause: transport.CauseLeft})
	case state == transport.Reconnecting && reason.Text == wire.Adrift && c.moving != returning:
		c.startAfresh()
	case state == transport.Reconnecting && (reason.Cause.Retryable() || reason.Cause == transport.CauseFull || c.zoned && reason.Cause == transport.CauseShutdown):
		// The client's ID spreads the tries of players who all lost the same server.
		c.retryAt = now + c.backoff + c.backoff*time.Duration(c.player.ID%16)/64
		c.backoff = min(2*c.backoff, maxBackoff)
	case state == transport.Connected && reason.Cause.Retryable() && c.window() > 0:
		c.lostAt, c.retryAt, c.backoff = now, now, firstBackoff
		c.player.SetState(transport.Reconnecting, reason)
	default:
		c.End(reason)
	}
}

func (c *Connection) window() time.Duration { return min(c.config.ReconnectTimeout, c.Welcome.Window) }

// listen starts to look for another way to a server whose heartbeats have stopped.
func (c *Connection) listen() {
	c.silence += min(c.world.App.Delta(), longFrame)
	if c.welcomed && c.silence > maxSilence+time.Duration(c.Welcome.Interval)*c.world.App.Step() && c.window() > 0 {
		c.silent = c.Conn
		c.lose(transport.Reason{Cause: transport.CauseTimeout, Text: "the server has gone silent"})
	}
}

// revive goes back to the silent connection if that has spoken, and returns what it said.
func (c *Connection) revive() []byte {
	// While it is open, the time in which to give up has not begun.
	c.lostAt = c.world.App.Now()
	if c.silent.Poll(c.lostAt) == transport.Disconnected {
		reason := c.silent.Reason()
		c.silent = nil
		if !reason.Cause.Retryable() && reason.Cause != transport.CauseReplaced {
			c.End(reason)
		}
		return nil
	}
	c.silent.Flush()
	if c.greeted {
		return nil // the server is about to move the session
	}
	payload, _, ok := c.silent.Receive()
	if ok {
		conn := c.silent
		c.silent = nil
		c.hangUp(transport.Reason{Cause: transport.CauseLost})
		c.Conn, c.greeted, c.welcomed = conn, true, true
		c.player.SetState(transport.Connected, transport.Reason{})
	}
	return payload
}

func (c *Connection) retry() {
	now := c.world.App.Now()
	if c.Conn == nil && now-c.lostAt > c.window() || now-c.lostAt > c.window()+maxAttempt {
		reason := c.player.Reason()
		reason.Text = "no new connection was made in time: " + reason.Error()
		c.End(reason)
		return
	}
	if c.Conn != nil || now < c.retryAt {
		return
	}
	config := c.config.Dial
	config.ConnectTimeout = min(config.ConnectTimeout, maxAttempt)
	conn, err := transport.Dial(c.config.Transports, config)
	c.adopt(conn)
	if err != nil {
		c.lose(transport.Reason{Cause: transport.CauseLost, Text: err.Error()})
	}
}

// greet says hello, with a description of the schema if the server has asked for one.
func (c *Connection) greet(description []byte) {
	hello := wire.Hello{Version: c.config.Version, Schema: description, Hash: c.world.Types.Manifest.Hash, Secret: c.Welcome.Secret, Intent: wire.Resume}
	if c.player.State() != transport.Reconnecting {
		c.player.SetState(transport.Handshaking, transport.Reason{})
		hello.Secret, hello.Intent = c.left, c.intent
	} else if c.moving == returning {
		hello.Intent = wire.Return
	} else if c.zoned {
		hello.Intent, c.moving = wire.Follow, following
	}
	if hello.Intent == wire.Replace || hello.Intent == wire.Return {
		var err error
		if hello.Join, err = c.player.JoinPayload(); err != nil {
			c.End(message.Rejection(err.Error()))
			return
		}
	}
	c.greeted, c.greetedAt = true, c.world.App.Now()
	c.Write(transport.ReliableOrdered, hello.Write(&c.out))
	if c.Conn != nil {
		c.Conn.Flush()
	}
}

func (c *Connection) describe() {
	description := c.world.Types.Description().Write()
	if c.described = true; len(description) <= wire.MaxSchemaBytes {
		c.greet(description)
		return
	}
	c.End(transport.Reason{Cause: transport.CauseVersion, Text: fmt.Sprintf(
		"the schemas differ, and this client's takes %d bytes to describe where the limit is %d; update the game", len(description), wire.MaxSchemaBytes)})
}

// accept takes the server's answer to a hello, and reports whether it was a welcome.
func (c *Connection) accept(payload []byte) bool {
	var welcome wire.Welcome
	switch {
	case c.welcomed || !welcome.Parse(payload) || welcome.TickRate > ecs.MaxTickRate:
		c.End(message.Violation("the server's welcome is malformed"))
	case slices.Equal(welcome.Manifest, c.world.Types.Manifest.Question()) && !c.described:
		c.describe()
	case welcome.Manifest != nil:
		c.End(transport.Reason{Cause: transport.CauseVersion, Text: c.world.Types.Manifest.Difference(welcome.Manifest)})
	default:
		c.dropSilent(transport.Reason{Cause: transport.CauseLost})
		c.Welcome, c.welcomed = welcome, true
	}
	return c.welcomed
}
