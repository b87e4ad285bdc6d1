package local

import (
	"sync"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

// conn is one end of a pair. Send copies straight into the other end's inbox.
type conn struct {
	mu   *sync.Mutex // shared by the pair, and by nothing else
	peer *conn
	info transport.Info
	idle time.Duration

	inbox      mailbox.Mailbox
	receivable int // how many payloads the last Poll saw
	stats      transport.Stats
	reason     transport.Reason
	heard      time.Duration // the last Poll at which the peer was there
}

func newPair() (a, b *conn) {
	pair := &struct {
		mu   sync.Mutex
		a, b conn
	}{}
	a, b = &pair.a, &pair.b
	a.mu, a.peer, b.mu, b.peer = &pair.mu, b, &pair.mu, a
	a.heard, b.heard = never, never
	return a, b
}

const never = time.Duration(-1 << 63)

func (c *conn) open() bool { return c.reason.Cause == transport.CauseNone }

func (c *conn) Poll(now time.Duration) transport.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.peer.open() || c.heard == never {
		c.heard = now
	} else if c.open() && now-c.heard >= c.idle {
		c.reason = transport.Reason{Cause: transport.CauseTimeout, Text: "nothing arrived for " + c.idle.String()}
	}
	if c.receivable = c.inbox.Len(); c.receivable > 0 || c.open() {
		return transport.Connected
	}
	return transport.Disconnected
}

func (c *conn) Receive() ([]byte, transport.Mode, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.receivable == 0 {
		return nil, 0, false
	}
	c.receivable--
	payload, mode, ok := c.inbox.Take()
	c.stats.BytesReceived += uint64(len(payload))
	return payload, mode, ok
}

func (c *conn) Send(mode transport.Mode, payload []byte) error {
	if err := mailbox.Check(mode, payload); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.open() {
		return transport.ErrNotConnected
	}
	if !c.peer.inbox.Put(mode, payload) {
		return transport.ErrQueueFull
	}
	c.stats.PacketsSent++
	c.stats.BytesSent += uint64(len(payload))
	return nil
}

func (c *conn) Flush()               {}
func (c *conn) MaxDatagram() int     { return transport.MaxDatagram }
func (c *conn) Info() transport.Info { return c.info }

func (c *conn) Stats() transport.Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := c.stats
	stats.Dropped = c.peer.inbox.Dropped
	return stats
}

func (c *conn) Close(reason transport.Reason) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inbox.Clear()
	c.receivable = 0
	if c.open() {
		c.reason = conduit.Tidy(reason)
		if c.peer.open() {
			c.peer.reason = c.reason
		}
	}
}

// Abandon ends this end alone; the peer times out by its own clock. Package sim calls it.
func (c *conn) Abandon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open() {
		c.reason = transport.Reason{Cause: transport.CauseLost, Text: "the connection was abandoned"}
	}
}

func (c *conn) Reason() transport.Reason {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reason
}
