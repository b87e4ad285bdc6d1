package conduit

import (
	"bufio"
	"encoding/binary"
	"io"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

// inbound is the receiving half of a conn, under its lock.
type inbound struct {
	inbox       mailbox.Mailbox
	receivable  int           // how many payloads the last Poll saw
	newest      uint32        // the latest sequence number delivered
	heard       time.Duration // when the peer last sent anything
	pinged      time.Duration // when it was last asked to
	accepted    bool          // the handshake succeeded
	trusted     bool          // datagrams may be kept: a client keeps those that overtake the reply
	stalled     int           // how many streams wait for room in the inbox
	expressOpen bool          // more may come on the express stream
}

// countingReader notes each read, so that a long frame on a slow link is not silence.
type countingReader struct {
	c      *conn
	stream io.Reader
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	r.c.mu.Lock()
	r.c.note(n)
	r.c.mu.Unlock()
	return n, err
}

func (c *conn) newReader() *bufio.Reader { return bufio.NewReader(countingReader{c, c.link.Stream}) }

func (c *conn) note(received int) {
	c.stats.BytesReceived += uint64(received)
	if !c.link.KeepsAlive {
		c.heard = c.age()
	}
}

func (c *conn) readStream(stream *bufio.Reader) {
	frames := frameReader{stream: stream}
	for {
		kind, body, err := frames.next()
		if err != nil {
			c.fail(err)
			return
		}
		if !c.handleFrame(&c.main, kind, body) {
			return
		}
	}
}

// readExpress leaves a failure of the link to the main stream, which may still hold the peer's reason.
func (c *conn) readExpress() {
	frames := frameReader{stream: bufio.NewReaderSize(countingReader{c, c.link.Express}, 512)}
	kind, body, err := frames.next()
	for err == nil && kind != kindFence && c.handleFrame(&c.express, kind, body) {
		kind, body, err = frames.next()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if reason, ours := err.(transport.Reason); ours { //nolint:errorlint // A wrapped one came through the link.
		c.endLocked(reason)
	}
	c.expressOpen = false
	c.room.Broadcast()
}

// handleFrame takes a frame from the stream that l writes to.
func (c *conn) handleFrame(l *lane, kind byte, body []byte) (more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch kind {
	case kindClose:
		c.endLocked(ParseReason(body))
	case kindPing:
		// Only the latest is answered, so a flood of pings queues nothing.
		if c.state == transport.Connected {
			l.pong, l.pongDue = [pingSize]byte(body), true
			c.flushLane(l)
		}
	case kindPong:
		if rtt, ok := l.window.acknowledge(body, c.age()); ok {
			c.stats.RTT = rtt
		}
	case kindFence:
		for c.state == transport.Connected && c.expressOpen {
			c.room.Wait()
		}
	default:
		// Not reading on is what pushes back on the sender.
		for c.state == transport.Connected && !c.deliver(kind, body) {
			c.stalled++
			c.room.Wait()
			c.stalled--
			c.heard = c.age()
		}
	}
	return c.state != transport.Disconnected
}

func (c *conn) readDatagrams() {
	for {
		datagram, err := c.link.Datagrams.ReceiveDatagram()
		if err != nil {
			return
		}
		c.handleDatagram(datagram)
	}
}

func (c *conn) handleDatagram(d []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.note(len(d))
	open := c.state == transport.Connected || c.state == transport.Handshaking && c.trusted
	if open && len(d) > 0 && d[0] <= kindSequenced && validBody(d[0], len(d)-1) {
		c.deliver(d[0], d[1:])
	}
}

// deliver returns false when a reliable payload does not fit yet.
func (c *conn) deliver(kind byte, body []byte) bool {
	if kind == kindSequenced {
		sequence := binary.LittleEndian.Uint32(body)
		if int32(sequence-c.newest) <= 0 {
			return true
		}
		c.newest, body = sequence, body[sequenceSize:]
	}
	return c.inbox.Put(transport.Mode(kind), body)
}
