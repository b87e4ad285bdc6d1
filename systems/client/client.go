package client

import (
	"errors"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/snapshot"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/interpolate"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/predict"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// Config is a client's settings, with defaults filled in.
type Config struct {
	Version                              uint64
	Transports                           []transport.Transport
	Dial                                 transport.DialConfig
	ReconnectTimeout, InterpolationDelay time.Duration
	AdaptiveDelay                        bool
	// Secret is that of a session whose place to take back, or zero.
	Secret wire.Secret
}

// Client is the side that follows a server.
type Client struct {
	Connection *Connection
	Screen     *Screen
	Codec      *message.Codec
	// OnNote, if set, takes each payload of wire.KindHandover, and reports whether it was sound.
	OnNote func([]byte) bool

	world  *world.World
	player *player.Local
	match  *player.Match
	inputs *input.Set

	// reader is nil until the first welcome.
	reader   *snapshot.Reader
	inbox    message.Inbox
	held     message.Held
	pieces   []byte
	clock    clock
	feedback feedback
	writes   writes
	zones    zones
	// keepsLevel says that the client has moved, and the next level that it is told of may be the one that it is in.
	keepsLevel bool
	// term is the host's, and past what came from those before it.
	term uint32
	past session.Past
	// With attachments, these give the places of At and of Seen in the world.
	estimated, seen *world.Chain[world.Entity]
	// revise is the predictor's, which would allocate as a method value.
	revise func(world.Entity, netid.Tick)
}

// New returns a client that is disconnected.
func New(config *Config, w *world.World, local *player.Local, match *player.Match, inputs *input.Set, hooks *predict.Hooks) *Client {
	codec := message.NewCodec(w, func(e world.Entity) netid.ID { return w.IDs.ID(e) }, w.Entity)
	conn := &Connection{config: config, world: w, player: local, left: config.Secret, intent: wire.Return}
	c := &Client{Connection: conn, Screen: newScreen(w, local, match, codec, hooks), world: w, player: local, match: match, inputs: inputs, Codec: codec}
	c.clock = clock{config: config, world: w, input: &inputs.Delay}
	c.writes = writes{world: w, rows: c.Screen.rows, mirrors: c.Screen.Mirrors, codec: codec}
	c.revise = c.Screen.Predictor.Revise
	c.estimated, c.seen = c.chain(c.readAt), c.chain(c.readSeen)
	local.Say = func(code uint64, rest []byte) { conn.Post(transport.ReliableOrdered, code, rest, nil) }
	inputs.Start(codec, c.Screen.Owns)
	ecs.ClockOf(w.App).Guard(func() error {
		if c.reader == nil || conn.Ended {
			return nil
		}
		return errors.New("aether: a client in a match ticks at its server's rate; set the rate on the server, before clients join")
	})
	return c
}

// Clear takes an ended session out of the world, so that nothing of it reaches the next.
func (c *Client) Clear() {
	c.Connection.Ended = false
	c.Screen.Clear(true)
	c.Screen.Predictor.Counts, c.Screen.Interpolator.Time = predict.Counts{}, interpolate.Time{}
	c.reader, c.pieces, c.inbox, c.feedback = nil, nil, message.Inbox{}, feedback{}
	c.held, c.keepsLevel, c.Screen.turning = message.Held{}, false, turning{}
	c.past = session.Past{}
	c.zones.close()
	c.player.LeaveLevel()
	c.match.SetPaused(c.world.App, false, 0)
	*c.match = player.Match{}
	ecs.ClockOf(c.world.App).SetScale(1)
	c.inputs.Reset()
}

// Close leaves the match, for an app that runs no more frames.
func (c *Client) Close() {
	c.zones.close()
	c.Connection.Close()
}

// Playing reports whether the world holds a session with a server.
func (c *Client) Playing() bool { return c.reader != nil && !c.Connection.Ended }

// Apply commits what has arrived: the state first, and then the messages that may name it.
func (c *Client) Apply() {
	if c.Playing() {
		c.Screen.update()
		c.deliver()
		c.Screen.endTurn()
		c.Screen.expire(c.world.Ticks(c.clock.rtt))
	}
}

// Reconcile replays the predictions that missed.
func (c *Client) Reconcile() {
	if c.Playing() {
		c.inputs.Revise(c.Screen.Interpolator.Heard, c.revise)
		c.Screen.Predictor.Reconcile()
		c.Screen.finish()
	}
}

// Input samples the player's inputs for this tick.
func (c *Client) Input() {
	if c.reader != nil && c.world.Types.Leads() {
		c.inputs.Sample(func(frame *wire.InputFrame) {
			frame.Sight = c.Screen.sight(frame.Tick)
			c.feedback.add(frame.Tick).Set(frame)
		})
	}
}

// Record saves the prediction of this tick, and sends what the client has authority over.
func (c *Client) Record() {
	if c.reader == nil {
		return
	}
	c.Screen.Predictor.Record()
	c.Screen.finish()
	if conn := c.Connection; conn.welcomed && c.world.App.Tick()%netid.Tick(conn.Welcome.Interval) == 0 {
		c.writes.send(c.Screen.authoritative(), c.world.App.Tick()+c.inputDelay(), &conn.Session)
	}
}

func (c *Client) inputDelay() netid.Tick { return netid.Tick(c.inputs.Delay.Ticks()) }

// Interpolate draws the remote entities at render time.
func (c *Client) Interpolate() {
	if c.Playing() {
		c.Connection.Malformed += c.Screen.draw(c.clock.render, c.reader.Tick)
		// The inputs that wait were aimed at what was drawn before.
		c.Screen.replicas.KeepFrom -= min(c.Screen.replicas.KeepFrom, c.inputDelay())
	}
}

// Send sends the inputs, the acknowledgements and the messages of this frame.
func (c *Client) Send() {
	conn := c.Connection
	defer c.sendVisits()
	if !conn.welcomed {
		return
	}
	c.reader.Slack = c.clock.slack()
	if payload := c.feedback.write(c.reader.Ack, c.world.App.Tick(), c.world.App.Now(), conn.Conn.MaxDatagram()); payload != nil {
		conn.Write(transport.Unreliable, payload)
	}
	conn.Flush()
}

// SendMessage sends one of the game's messages to the server.
func (c *Client) SendMessage(m *registry.Message, value unsafe.Pointer) error {
	payload, err := c.Codec.Encode(m, value)
	if err != nil {
		return err
	}
	switch rest := c.Codec.Wrap(m, payload); {
	case !c.Connection.Open():
		return transport.ErrNotConnected
	case m.Mode.Reliable() && !c.Connection.Channel.Fits(1, len(rest)):
		return transport.ErrQueueFull
	case m.Mode.Reliable() || c.player.State() == transport.Connected:
		c.Connection.Post(m.Mode, m.Code, rest, nil)
	}
	return nil
}

// Stats is what a client has measured of its link.
type Stats struct {
	Snapshots, Lost uint64
	RTT             time.Duration
	// Lead is how far the tick is ahead of the newest state, and Render the time that is drawn.
	Lead, Render float64
}

// Stats returns the current figures.
func (c *Client) Stats() Stats {
	if c.reader == nil {
		return Stats{}
	}
	w := c.world
	stats := Stats{c.reader.Received, c.reader.Missed, c.clock.rtt, float64(w.App.Tick()) - w.Ticks(w.App.Now()) - c.clock.arrival(), c.Screen.Interpolator.Render}
	if conn := c.Connection.Conn; !w.Types.Leads() && conn != nil && conn.Stats().RTT > 0 {
		stats.RTT = conn.Stats().RTT
	}
	return stats
}
