package conduit

import (
	"bufio"
	"encoding/binary"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

// inbound is the receiving half of a conn, under its lock.
type inbound struct {
	inbox      mailbox.Mailbox
	receivable int           // how many payloads the last Poll saw
	newest     uint32        // the latest sequence number delivered
	heard      time.Duration // when the peer last sent anything
	accepted   bool          // the handshake succeeded
	trusted    bool          // datagrams may be kept: a client keeps those that overtake the reply
	stalled    bool          // the stream waits for room in the inbox
}

// countingReader notes each read, so that a long frame on a slow link is not silence.
type countingReader struct{ c *conn }

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.c.link.Stream.Read(p)
	r.c.mu.Lock()
	r.c.note(n)
	r.c.mu.Unlock()
	return n, err
}

func (c *conn) newReader() *bufio.Reader { return bufio.NewReader(countingReader{c}) }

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
		if !c.handleFrame(kind, body) {
			return
		}
	}
}

func (c *conn) handleFrame(kind byte, body []byte) (more bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch kind {
	case kindClose:
		c.endLocked(ParseReason(body))
	case kindPing:
		// Only the latest is answered, so a flood of pings queues nothing.
		c.pong, c.pongDue = [pingSize]byte(body), true
		wake(c.wakeStream)
	case kindPong:
		if rtt, ok := c.window.acknowledge(body, c.age()); ok {
			c.stats.RTT = rtt
		}
	default:
		// Not reading on is what pushes back on the sender.
		for c.state == transport.Connected && !c.deliver(kind, body) {
			c.stalled = true
			c.room.Wait()
			c.stalled, c.heard = false, c.age()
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
