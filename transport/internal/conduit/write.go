package conduit

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

// outbound is the sending half of a conn, under its lock.
type outbound struct {
	frames           []byte // reliable frames that the writer has not taken
	framesCost       int
	writingCost      int           // of the reliable frames that the writer still holds
	writing          bool          // the writer holds bytes that the link has not taken
	progressed       time.Duration // when it last took any, or was first offered them
	datagrams        perishable    // each is a kind and a body
	streamed         perishable    // likewise, but these go by stream
	datagramLimit    int           // zero without datagrams
	sequence         uint32
	window           window
	pacer            pacer
	pingDue, pongDue bool
	pong             [pingSize]byte
}

func (c *conn) setDatagramLimit(limit int) {
	if c.datagramLimit = limit; limit <= transport.MinDatagram {
		c.datagramLimit = 0
	}
}

func (c *conn) queue(mode transport.Mode, payload []byte) error {
	if mode.Reliable() {
		cost := mailbox.Cost(len(payload))
		if c.framesCost+c.writingCost+cost > transport.MaxQueuedBytes {
			return transport.ErrQueueFull
		}
		c.framesCost += cost
		c.frames = appendFrame(c.frames, byte(mode), payload)
		return nil
	}
	var scratch [DatagramOverhead]byte
	head := append(scratch[:0], byte(mode))
	if mode == transport.UnreliableSequenced {
		c.sequence++
		head = binary.LittleEndian.AppendUint32(head, c.sequence)
	}
	lane := &c.datagrams
	if len(payload) > transport.MaxDatagram || len(head)+len(payload) > c.datagramLimit {
		lane = &c.streamed
	}
	c.stats.Dropped += lane.push(head, payload)
	return nil
}

// sendRoom is [transport.Stats.Room].
func (c *conn) sendRoom() int {
	switch {
	case c.state != transport.Connected:
		return 0
	case c.datagramLimit == 0:
		return cmp.Or(c.window.room()-c.streamed.Bytes(), -1)
	case c.link.Congestion != nil:
		return cmp.Or(c.pacer.room(c.link.Congestion(), c.age())-c.datagrams.Bytes(), -1)
	}
	return 0
}

func (c *conn) writeDatagrams() {
	for c.await(c.wakeDatagrams) {
		for datagram, held := c.nextDatagram(); datagram != nil || held; datagram, held = c.nextDatagram() {
			if held {
				time.Sleep(pacerPoll)
			} else if err := c.link.Datagrams.SendDatagram(datagram); err != nil {
				c.reroute(datagram, c.link.Datagrams.MaxDatagram())
			}
		}
	}
}

// nextDatagram returns one to send, or says whether any is held for lack of room.
func (c *conn) nextDatagram() (datagram []byte, held bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.datagrams.Len() == 0 {
		return nil, false
	}
	paced, now := c.link.Congestion != nil, c.age()
	if paced && c.pacer.room(c.link.Congestion(), now) <= 0 {
		c.stats.Dropped += c.datagrams.dropStale(now)
		return nil, true
	}
	datagram = c.datagrams.pop()
	if paced {
		c.pacer.hand(len(datagram), now)
	}
	c.stats.PacketsSent++
	c.stats.BytesSent += uint64(len(datagram))
	return datagram, false
}

// reroute sends by stream a datagram that the path has become too narrow for.
func (c *conn) reroute(datagram []byte, limit int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.setDatagramLimit(limit)
	c.pacer.forget()
	if len(datagram) > limit {
		c.stats.Dropped += c.streamed.push(nil, datagram)
		wake(c.wakeStream)
	}
}

func (c *conn) writeStream() {
	var batch []byte
	for c.await(c.wakeStream) {
		batch = c.nextBatch(batch[:0])
		for rest := batch; len(rest) > 0; {
			chunk := rest[:min(len(rest), MaxWrite)]
			if _, err := c.link.Stream.Write(chunk); err != nil {
				c.failSoon(err)
				return
			}
			rest = rest[len(chunk):]
			c.mu.Lock()
			c.stats.BytesSent += uint64(len(chunk))
			c.pacer.streamed(len(chunk))
			c.writingCost = min(c.writingCost, len(rest))
			c.writing, c.progressed = len(rest) > 0, c.age()
			c.mu.Unlock()
		}
		if cap(batch) > 4*MaxWrite {
			batch = nil
		}
	}
}

// failSoon gives the reader a moment first, as it may hold the peer's reason.
func (c *conn) failSoon(err error) {
	select {
	case <-c.ctx.Done():
	case <-time.After(briefLinger):
		c.fail(err)
	}
}

// nextBatch takes all that waits for the stream, and leaves spare to be filled next.
func (c *conn) nextBatch(spare []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	batch := c.frames
	c.frames, c.writingCost, c.framesCost = spare, c.framesCost, 0
	if c.state != transport.Connected {
		return batch // Nothing follows the goodbye.
	}
	for backedUp := c.window.full(); c.streamed.Len() > 0; {
		if payload := c.streamed.pop(); backedUp {
			c.stats.Dropped++
		} else {
			batch = appendFrame(batch, payload[0], payload[1:])
		}
	}
	if c.pongDue {
		batch = appendFrame(batch, kindPong, c.pong[:])
	}
	if c.window.wrote(len(batch)) || c.pingDue {
		ping := c.window.ping(c.age())
		batch = appendFrame(batch, kindPing, ping[:])
	}
	c.pingDue, c.pongDue = false, false
	c.writing, c.progressed = len(batch) > 0, c.age()
	return batch
}

func (c *conn) await(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	case <-c.ctx.Done():
		return false
	}
}
