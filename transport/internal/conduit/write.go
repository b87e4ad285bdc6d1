package conduit

import (
	"cmp"
	"encoding/binary"
	"io"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

// outbound is the sending half of a conn, under its lock.
type outbound struct {
	main, express lane
	datagrams     perishable // each is a kind and a body
	datagramLimit int        // zero without datagrams
	sequence      uint32
	pacer         pacer
}

// unordered returns the lane for payloads that need not wait for ordered ones.
func (c *conn) unordered() *lane {
	if c.link.Express == nil {
		return &c.main
	}
	return &c.express
}

func (c *conn) setDatagramLimit(limit int) {
	if c.datagramLimit = limit; limit <= transport.MinDatagram {
		c.datagramLimit = 0
	}
}

func (c *conn) queue(mode transport.Mode, payload []byte) error {
	if mode.Reliable() {
		if c.main.cost()+c.express.cost()+mailbox.Cost(len(payload)) > transport.MaxQueuedBytes {
			return transport.ErrQueueFull
		}
		l := &c.main
		// A large one would hold up the small ones that the express stream is for.
		if mode == transport.ReliableUnordered && len(payload) <= MaxWrite {
			l = c.unordered()
		}
		l.pushReliable(byte(mode), payload)
		return nil
	}
	var scratch [DatagramOverhead]byte
	head := append(scratch[:0], byte(mode))
	if mode == transport.UnreliableSequenced {
		c.sequence++
		head = binary.LittleEndian.AppendUint32(head, c.sequence)
	}
	queue := &c.datagrams
	if len(payload) > transport.MaxDatagram || len(head)+len(payload) > c.datagramLimit {
		queue = &c.unordered().streamed
	}
	c.stats.Dropped += queue.push(head, payload)
	return nil
}

// sendRoom is [transport.Stats.Room].
func (c *conn) sendRoom() int {
	switch {
	case c.state != transport.Connected:
		return 0
	case c.datagramLimit == 0:
		return cmp.Or(c.unordered().window.room()-c.unordered().streamed.Bytes(), -1)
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
		c.stats.Dropped += c.unordered().streamed.push(nil, datagram)
		c.flushLane(c.unordered())
	}
}

// flushLane has a lane written. The caller holds the lock.
func (c *conn) flushLane(l *lane) {
	if !l.started {
		l.started = true
		stream := c.link.Stream
		if l == &c.express {
			stream = c.link.Express
		}
		go c.writeStream(l, stream)
	}
	wake(l.wake)
}

func (c *conn) writeStream(l *lane, stream io.Writer) {
	var batch []byte
	for c.await(l.wake) {
		batch = c.nextBatch(l, batch[:0])
		for rest := batch; len(rest) > 0; {
			chunk := rest[:min(len(rest), MaxWrite)]
			if _, err := stream.Write(chunk); err != nil {
				c.failSoon(err)
				return
			}
			rest = rest[len(chunk):]
			c.mu.Lock()
			c.stats.BytesSent += uint64(len(chunk))
			c.pacer.streamed(len(chunk))
			l.progress(len(rest), c.age())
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

func (c *conn) nextBatch(l *lane, spare []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state != transport.Connected {
		return l.takeReliable(spare) // Nothing follows the goodbye.
	}
	batch, dropped := l.take(spare, c.age())
	c.stats.Dropped += dropped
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
