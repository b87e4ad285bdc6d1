package systems

import (
	"cmp"
	"errors"
	"runtime"
	"time"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// A lost connection is tried again after firstBackoff, and then after twice as long each time.
const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 2 * time.Second
	// maxAttempt bounds one try, since a handshake that began in an outage is slow to notice its end.
	maxAttempt = 3 * time.Second
)

// Client is the side that follows a server.
type Client struct {
	*Core
	session
	// Reader is nil until the first welcome.
	Reader *replication.Reader
	Counts ClientCounts

	welcome           Welcome
	left              Secret
	greeted, welcomed bool
	greetedAt         time.Duration
	lostAt, retryAt   time.Duration
	backoff           time.Duration
	// stale says that the world still holds a session that has ended.
	stale  bool
	pieces []byte

	sync      synchronizer
	outgoing  outgoing
	mirrors   mirrors
	predictor predictor
	effects   effects
}

// ClientCounts counts how prediction has gone.
type ClientCounts struct{ Confirmed, Corrected, Replayed, Resyncs uint64 }

func newClient(core *Core) *Client {
	c := &Client{Core: core}
	core.encoder.Env = &schema.Env{ID: core.ID, Fault: core.fault}
	core.decoder.Env = core.rows.Env
	c.mirrors.init(c)
	c.predictor.init(c)

	c.system(ecs.EarlyUpdate, first, "receive", c.receive)
	c.system(ecs.EarlyUpdate, first, "apply", c.apply)
	c.system(ecs.EarlyUpdate, first, "reconcile", c.predictor.reconcile)
	c.system(ecs.FixedUpdate, first, "input", c.sampleInputs)
	c.system(ecs.FixedUpdate, last, "record", c.predictor.recordTick)
	c.system(ecs.Update, first, "interpolate", c.interpolate)
	c.system(ecs.LateUpdate, last, "send", c.send)
	return c
}

// Conn returns the present connection, or nil.
func (s *session) Conn() transport.Conn { return s.conn }

// open reports whether there is a session, or one on its way, that will take messages.
func (c *Client) open() bool {
	return c.player.state != transport.Disconnected && c.player.state != transport.Disconnecting
}

// Connect starts a new session, at the configured address if addr is empty.
func (c *Client) Connect(addr string) error {
	config := c.Dial
	config.Addr = cmp.Or(addr, config.Addr)
	conn, err := transport.Dial(c.Transports, config)
	if err != nil {
		return err
	}
	// The same server may not have heard yet that the old session is over.
	if c.left = cmp.Or(c.welcome.Secret, c.left); config.Addr != c.Dial.Addr {
		c.left = Secret{}
	}
	c.Dial = config
	c.Disconnect()
	c.setState(transport.Disconnected, transport.Reason{Cause: transport.CauseLeft})
	c.session, c.welcome, c.stale = session{}, Welcome{}, true
	c.adopt(conn)
	c.setState(transport.Connecting, transport.Reason{})
	return nil
}

// Reconnect moves the session to a new connection, at the same address if addr is empty.
func (c *Client) Reconnect(addr string) error {
	if state := c.player.state; state != transport.Connected && state != transport.Reconnecting || c.Reader == nil {
		return errors.New("aether: there is no session to carry on; call Connect")
	}
	config := c.Dial
	config.Addr = cmp.Or(addr, config.Addr)
	conn, err := transport.Dial(c.Transports, config)
	if err != nil {
		return err
	}
	reason := transport.Reason{Cause: transport.CauseLost, Text: "the client is moving to a new connection"}
	if c.conn != nil {
		c.conn.Close(reason)
	}
	if c.player.state == transport.Connected {
		c.lostAt, c.backoff = c.App.Now(), firstBackoff
	}
	c.Dial = config
	c.adopt(conn)
	c.setState(transport.Reconnecting, reason)
	return nil
}

func (c *Client) adopt(conn transport.Conn) { c.conn, c.greeted, c.welcomed = conn, false, false }

// Disconnect leaves the match.
func (c *Client) Disconnect() {
	if !c.open() {
		return
	}
	reason := transport.Reason{Cause: transport.CauseLeft}
	if c.welcomed {
		c.flush()
	}
	if c.conn != nil {
		c.conn.Close(reason)
	}
	c.welcomed = false
	c.setState(transport.Disconnecting, reason)
}

// close gives the farewell a moment to leave before the process does.
func (c *Client) close() {
	c.Disconnect()
	const patience, pause = 200, time.Millisecond
	for i := 0; c.conn != nil && i < patience; i++ {
		for more := true; more; {
			_, _, more = c.conn.Receive()
		}
		// A browser sends it by itself, and may not be blocked.
		if c.conn.Poll(c.App.Now()+time.Duration(i)*20*pause) == transport.Disconnected || runtime.GOOS == "js" {
			break
		}
		time.Sleep(pause)
	}
	c.conn = nil
	c.setState(transport.Disconnected, transport.Reason{Cause: transport.CauseLeft})
}

// end gives up the session.
func (c *Client) end(reason transport.Reason) {
	if c.conn != nil {
		c.conn.Close(reason)
	}
	c.adopt(nil)
	c.stale = true
	c.setState(transport.Disconnected, reason)
}

// lose follows the end of a connection with a new one, if that can help.
func (c *Client) lose(reason transport.Reason) {
	now, state := c.App.Now(), c.player.state
	c.adopt(nil)
	switch {
	case state == transport.Disconnecting:
		c.end(transport.Reason{Cause: transport.CauseLeft})
	case state == transport.Reconnecting && (reason.Cause.Retryable() || reason.Cause == transport.CauseFull):
		// The client's ID spreads the tries of players who all lost the same server.
		c.retryAt = now + c.backoff + c.backoff*time.Duration(c.Dial.Client%16)/64
		c.backoff = min(2*c.backoff, maxBackoff)
	case state == transport.Connected && reason.Cause.Retryable() && c.window() > 0:
		c.lostAt, c.retryAt, c.backoff = now, now, firstBackoff
		c.setState(transport.Reconnecting, reason)
	default:
		c.end(reason)
	}
}

func (c *Client) window() time.Duration { return min(c.ReconnectTimeout, c.welcome.Window) }

func (c *Client) retry() {
	now := c.App.Now()
	if c.conn == nil && now-c.lostAt > c.window() || now-c.lostAt > c.window()+maxAttempt {
		reason := c.player.reason
		reason.Text = "no new connection was made in time: " + reason.Error()
		c.end(reason)
		return
	}
	if c.conn != nil || now < c.retryAt {
		return
	}
	config := c.Dial
	config.ConnectTimeout = min(config.ConnectTimeout, maxAttempt)
	conn, err := transport.Dial(c.Transports, config)
	if c.adopt(conn); err != nil {
		c.lose(transport.Reason{Cause: transport.CauseLost, Text: err.Error()})
	}
}

func (c *Client) greet() {
	hello := Hello{Hash: c.Hash(), Secret: cmp.Or(c.welcome.Secret, c.left), Resume: c.player.state == transport.Reconnecting}
	if !hello.Resume {
		c.setState(transport.Handshaking, transport.Reason{})
		var err error
		if hello.Join, err = c.joinPayload(); err != nil {
			c.end(rejection(err.Error()))
			return
		}
	}
	c.greeted, c.greetedAt = true, c.App.Now()
	c.write(transport.ReliableOrdered, hello.Write(&c.out))
}

func (c *Client) receiveWelcome(payload []byte) {
	var welcome Welcome
	resumed := c.player.state == transport.Reconnecting
	switch {
	case c.welcomed || !welcome.Parse(payload):
		c.end(violation("the server's welcome is malformed"))
		return
	case welcome.Manifest != nil:
		c.end(transport.Reason{Cause: transport.CauseVersion, Text: c.manifest.difference(welcome.Manifest)})
		return
	case resumed:
		c.Reader.Resume(welcome.Tick)
		c.channel.Resume()
	default:
		_ = c.App.SetTickRate(welcome.TickRate) // Parse has checked it
		c.Reader = replication.NewReader(c.Schema, welcome.Server, welcome.Interval, welcome.Tick)
	}
	c.welcome, c.welcomed = welcome, true
	c.sync.start(c, resumed)
	c.setState(transport.Connected, transport.Reason{})
}

// clear takes an ended session out of the world, so that nothing of it reaches the next.
func (c *Client) clear() {
	c.stale = false
	c.mirrors.clear()
	c.Reader, c.pieces, c.level = nil, nil, ""
	c.player = player{state: c.player.state, reason: c.player.reason}
	c.sync, c.outgoing, c.effects, c.Counts = synchronizer{}, outgoing{}, effects{}, ClientCounts{}
	c.predictor.forgetShared()
	c.setPaused(false, 0)
	c.pause = pause{}
	ecs.ClockOf(c.App).SetScale(1)
	for _, in := range c.inputs {
		in.reset()
	}
}

// forgetWorld starts again from the replicas, after the game has reset the world.
func (c *Client) forgetWorld() {
	c.mirrors.forgetWorld()
	c.predictor.forgetShared()
}
