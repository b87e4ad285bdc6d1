package client

import (
	"errors"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/snapshot"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// maxReceives bounds the payloads that one frame takes from the server.
const maxReceives = 4096

// Receive takes what the server has sent, and steers the clocks.
func (c *Client) Receive() {
	conn := c.Connection
	c.world.Sweep()
	if conn.Ended {
		c.Clear()
	}
	c.Screen.Predictor.Effects.Zoned = conn.zoned
	if conn.silent != nil {
		if payload := conn.revive(); payload != nil {
			c.sort(payload)
		}
	}
	if c.player.State() == transport.Reconnecting {
		conn.retry()
	}
	if conn.Conn != nil {
		c.poll()
	} else if c.player.State() == transport.Disconnecting {
		conn.lose(transport.Reason{})
	}
	if len(c.zones.visits) > 0 {
		c.pollVisits()
	}
	if c.reader != nil {
		c.steer()
	}
}

func (c *Client) poll() {
	conn, link, now := c.Connection, c.Connection.Conn, c.world.App.Now()
	state := link.Poll(now)
	if state == transport.Handshaking && c.player.State() == transport.Connecting {
		c.player.SetState(transport.Handshaking, transport.Reason{})
	}
	if state == transport.Connected && !conn.greeted && conn.Open() {
		conn.greet(nil)
	}
	// A callback may have replaced the connection. A full inbox leaves the rest for the next frame.
	for i := 0; i < maxReceives && conn.Conn == link && c.inbox.Fits(transport.MaxMessage); i++ {
		payload, _, ok := link.Receive()
		if !ok {
			break
		}
		c.sort(payload)
	}
	switch {
	case conn.Conn != link:
	case state == transport.Disconnected:
		// The game hears the server's last words before it hears that they were the last.
		c.Apply()
		if conn.Open() && !link.Reason().Cause.Retryable() {
			c.deliverAll()
		}
		if conn.Conn == link {
			conn.lose(link.Reason())
		}
	case conn.greeted && !conn.welcomed && conn.Open() && now-conn.greetedAt > conn.config.Dial.ConnectTimeout:
		reason := transport.Reason{Cause: transport.CauseTimeout, Text: "the server did not answer the hello"}
		link.Close(reason)
		conn.lose(reason)
	case conn.Channel.Overrun():
		conn.End(message.Violation("the server does not take its reliable messages"))
	default:
		conn.listen()
	}
}

func (c *Client) sort(payload []byte) {
	conn := c.Connection
	conn.Received, conn.silence = conn.Received+uint64(len(payload)), 0
	if !conn.greeted || !conn.Open() {
		return
	}
	if len(payload) == 0 {
		conn.Malformed++
		return
	}
	switch wire.Kind(payload[0]) {
	case wire.KindHeartbeat:
	case wire.KindWelcome:
		if conn.accept(payload) {
			c.start()
		}
	case wire.KindState, wire.KindStream:
		if conn.welcomed {
			c.receiveState(payload, false)
		}
	case wire.KindAside:
		if conn.welcomed {
			c.receiveState(payload[1:], true)
		}
	case wire.KindHome:
		// The session has been away, and what was sent meanwhile may have been dropped.
		conn.Channel.Resume()
	case wire.KindHandover:
		if c.OnNote != nil && !c.OnNote(payload) {
			conn.Malformed++
		}
	case wire.KindInputs:
		if conn.welcomed && !c.inputs.Hear(payload, c.reader.Tick) {
			conn.Malformed++
		}
	default:
		c.sortMessage(payload)
	}
}

func (c *Client) sortMessage(payload []byte) {
	conn := c.Connection
	var err error
	switch wire.Kind(payload[0]) {
	case wire.KindReceipt:
		err = conn.Channel.Receipt(payload, nil)
	case wire.KindOrdered, wire.KindUnordered:
		if payload, err = conn.Channel.Receive(payload); payload != nil {
			c.keep(payload)
		}
	case wire.KindLoose:
		if conn.welcomed {
			c.keep(payload[1:])
		}
	default:
		conn.Malformed++
	}
	if err != nil {
		conn.End(message.Violation(err.Error()))
	}
}

// start follows a welcome.
func (c *Client) start() {
	conn, welcome := c.Connection, &c.Connection.Welcome
	resumed := c.player.State() == transport.Reconnecting
	switch {
	case conn.moving != staying:
		c.arrive(welcome)
	case resumed && welcome.Term != c.term:
		c.changeHost(welcome)
	case resumed:
		c.reader.Resume(welcome.Tick)
		c.Screen.doubtSilence(welcome.Tick, true)
		conn.Channel.Resume()
	default:
		c.zones.last = wire.Pass{}
		_ = ecs.ClockOf(c.world.App).SetRate(welcome.TickRate) // the connection has checked it
		c.Codec.Server, c.Screen.replicas = welcome.Server, replica.NewSet(welcome.Interval)
		c.reader = snapshot.NewReader(c.Screen.replicas, c.world.Types.Schema, welcome.Server, welcome.Tick)
	}
	c.term = welcome.Term
	c.clock.start(welcome, conn.greetedAt, resumed)
	if !resumed {
		c.Screen.Interpolator.Render = c.clock.render
	}
	c.player.SetState(transport.Connected, transport.Reason{})
}

func (c *Client) receiveState(payload []byte, aside bool) {
	missed, time := c.reader.Missed, &c.Screen.Interpolator.Time
	header, err := c.reader.Read(payload)
	if !c.sound(err) {
		return
	}
	if c.zones.home != nil {
		c.hearHome(header.Tick, aside)
	}
	time.Complete = c.reader.Complete()
	if c.reader.Missed > missed {
		time.Missed = header.Tick
	}
	if outage := c.reader.Missed > missed+1; outage || header.Short {
		c.Screen.doubtSilence(header.Tick, outage)
	}
	if header.Tick > time.Heard {
		time.Heard = header.Tick
		c.clock.hear(header, &c.feedback)
		c.Screen.Predictor.Hear(header.Tick, header.InputLead < 0 && header.InputLead != wire.NoInput)
	}
}

// steer keeps the tick where inputs arrive in time.
func (c *Client) steer() {
	app, predictor := c.world.App, c.Screen.Predictor
	if moved := c.clock.steer(c.feedback.burst()); moved != 0 {
		predictor.Resync()
		if moved < 0 {
			c.feedback.restart()
		}
	} else if clock := ecs.ClockOf(app); clock.Dropped() > 0 {
		// A slow frame runs only so many ticks. The rest get their inputs all the same, and are simulated as a replay.
		predictor.Redo(app.Tick())
		for range clock.Dropped() {
			clock.Skip()
			c.Input()
		}
	}
}

func (c *Client) keep(body []byte) {
	code, rest, ok := wire.SplitBody(body)
	if ok && code == wire.CodeInherited {
		ok = c.past.Unwrap(rest, func(code uint64, rest []byte) bool {
			c.inbox.Push(code, rest)
			return true
		})
	} else if ok {
		c.inbox.Push(code, rest)
	}
	if !ok {
		c.Connection.Malformed++
	}
}

// sound reports whether a snapshot was stored.
func (c *Client) sound(err error) bool {
	switch {
	case errors.Is(err, snapshot.ErrTooMuch):
		c.Connection.End(message.Violation(err.Error()))
	case errors.Is(err, wire.ErrMalformed):
		c.Connection.Malformed++
	}
	return err == nil
}

// handle acts on a message from the server, after the state that came with it is in the world.
func (c *Client) handle(code uint64, rest []byte) {
	c.world.NoticeReset()
	if c.Connection.Ended {
		return
	}
	ok := true
	switch m := c.world.Types.Message(code); {
	case code == wire.CodePiece || code == wire.CodeLastPiece:
		c.receivePiece(rest, code == wire.CodeLastPiece)
	case code == wire.CodePass:
		ok = c.takePass(rest)
	case m == nil:
		ok = c.obey(code, rest)
	case m.Effect:
		ok = c.Screen.receiveEffect(m, rest)
	default:
		ok = c.Codec.Deliver(m, 0, rest)
	}
	if !ok {
		c.Connection.Malformed++
	}
}

func (c *Client) obey(code uint64, rest []byte) bool {
	count := 2
	if code == wire.CodeSynced {
		count = 1
	}
	text, numbers, ok := wire.ParseControl(rest, count)
	switch {
	case !ok:
	case code == wire.CodeLevel && c.keepLevel(numbers[0], text):
		c.reader.Reset(netid.Tick(numbers[1]))
	case code == wire.CodeLevel:
		c.Screen.Clear(false)
		c.Screen.turning.active, c.Screen.turning.told = false, false
		c.reader.Reset(netid.Tick(numbers[1]))
		c.pieces = nil
		if !c.Connection.Ended {
			c.match.Level = text
			c.player.EnterLevel(numbers[0], text)
		}
	case code == wire.CodeSynced:
		c.synced(netid.Tick(numbers[0]))
	case code == wire.CodePause:
		if c.match.SetPaused(c.world.App, numbers[0] == 1, netid.Tick(numbers[1])) {
			world.Emit(c.player.OnPause, c.match.Paused)
		}
	case code == wire.CodeOverrule:
		c.Screen.overrule(netid.ID(numbers[0]), numbers[1])
	default:
		return false
	}
	return ok
}

func (c *Client) receivePiece(data []byte, last bool) {
	c.pieces = append(c.pieces, data...)
	if len(c.pieces) > wire.MaxLarge {
		c.Connection.End(message.Violation("the server sent an entity above the size limit"))
		return
	}
	if !last {
		return
	}
	header, err := c.reader.ReadLarge(c.pieces)
	stored := uint64(0)
	if c.sound(err) {
		stored = 1
	}
	c.pieces = nil
	c.Connection.Control(wire.CodePieceAck, "", uint64(header.Sequence), stored)
	c.Screen.update()
}
