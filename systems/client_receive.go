package systems

import (
	"errors"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// maxClientReceives bounds the payloads that one frame takes from the server.
const maxClientReceives = 4096

func (c *Client) receive() {
	if c.stale {
		c.clear()
	}
	if c.player.state == transport.Reconnecting {
		c.retry()
	}
	if c.conn != nil {
		c.poll()
	} else if c.player.state == transport.Disconnecting {
		c.lose(transport.Reason{})
	}
	if c.Reader != nil {
		c.sync.steer(c)
	}
}

func (c *Client) poll() {
	conn, now := c.conn, c.App.Now()
	state := conn.Poll(now)
	if state == transport.Handshaking && c.player.state == transport.Connecting {
		c.setState(transport.Handshaking, transport.Reason{})
	}
	if state == transport.Connected && !c.greeted && c.open() {
		c.greet()
	}
	// A callback may have replaced the connection. A full inbox leaves the rest for the next frame.
	for i := 0; i < maxClientReceives && c.conn == conn && c.player.inbox.fits(transport.MaxMessage); i++ {
		payload, _, ok := conn.Receive()
		if !ok {
			break
		}
		if c.bytesReceived += uint64(len(payload)); c.greeted && c.open() {
			c.sort(payload)
		}
	}
	switch {
	case c.conn != conn:
	case state == transport.Disconnected:
		// The game hears the server's last words before it hears that they were the last.
		if c.apply(); c.conn == conn {
			c.lose(conn.Reason())
		}
	case c.greeted && !c.welcomed && c.open() && now-c.greetedAt > c.Dial.ConnectTimeout:
		reason := transport.Reason{Cause: transport.CauseTimeout, Text: "the server did not answer the hello"}
		conn.Close(reason)
		c.lose(reason)
	case c.channel.Overrun():
		c.end(violation("the server does not take its reliable messages"))
	}
}

func (c *Client) sort(payload []byte) {
	if len(payload) == 0 {
		c.malformed++
		return
	}
	switch replication.Kind(payload[0]) {
	case replication.KindWelcome:
		c.receiveWelcome(payload)
	case replication.KindState:
		if c.welcomed {
			header, err := c.Reader.Read(payload)
			if c.sound(err) {
				c.sync.hear(c, header)
			}
		}
	case replication.KindReceipt:
		if err := c.channel.Receipt(payload, nil); err != nil {
			c.end(violation(err.Error()))
		}
	case replication.KindOrdered, replication.KindUnordered:
		if body, err := c.channel.Receive(payload); err != nil {
			c.end(violation(err.Error()))
		} else if body != nil {
			c.keep(body)
		}
	case replication.KindLoose:
		if c.welcomed {
			c.keep(payload[1:])
		}
	default:
		c.malformed++
	}
}

func (c *Client) keep(body []byte) {
	if code, rest, ok := SplitBody(body); ok {
		c.player.inbox.push(code, rest)
	} else {
		c.malformed++
	}
}

// sound reports whether a snapshot was stored.
func (c *Client) sound(err error) bool {
	switch {
	case errors.Is(err, replication.ErrTooMuch):
		c.end(violation(err.Error()))
	case errors.Is(err, replication.ErrMalformed):
		c.malformed++
	}
	return err == nil
}

// handle acts on a message from the server, after the state that came with it is in the world.
func (c *Client) handle(code uint64, rest []byte) {
	if c.noticeReset(); c.stale {
		return
	}
	ok := true
	switch message := c.message(code); {
	case code == CodePiece || code == CodeLastPiece:
		c.receivePiece(rest, code == CodeLastPiece)
	case message == nil:
		ok = c.obey(code, rest)
	case message.Effect:
		ok = c.receiveEffect(message, rest)
	default:
		ok = message.deliver(nil, rest)
	}
	if !ok {
		c.malformed++
	}
}

func (c *Client) obey(code uint64, rest []byte) bool {
	count := 2
	if code == CodeSynced {
		count = 0
	}
	text, numbers, ok := ParseControl(rest, count)
	switch {
	case !ok:
	case code == CodeLevel:
		c.mirrors.clear()
		c.Reader.Reset(netid.Tick(numbers[1]))
		if c.pieces, c.effects = nil, (effects{}); !c.stale {
			c.enterLevel(numbers[0], text)
		}
	case code == CodeSynced:
		c.mirrors.summonAll()
		c.becomeSynced()
	case code == CodePause:
		if c.setPaused(numbers[0] == 1, netid.Tick(numbers[1])) {
			emit(c.Events.Pause, c.pause.on)
		}
	case code == CodeOverrule:
		c.overrule(netid.ID(numbers[0]), numbers[1])
	default:
		return false
	}
	return ok
}

func (c *Client) receivePiece(data []byte, last bool) {
	if c.pieces = append(c.pieces, data...); len(c.pieces) > replication.MaxLarge {
		c.end(violation("the server sent an entity above the size limit"))
		return
	}
	if !last {
		return
	}
	header, err := c.Reader.ReadLarge(c.pieces)
	stored := uint64(0)
	if c.pieces = nil; c.sound(err) {
		stored = 1
	}
	c.control(CodePieceAck, "", uint64(header.Sequence), stored)
	c.mirrors.update()
}
