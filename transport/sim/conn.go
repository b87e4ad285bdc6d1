package sim

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

type conn struct {
	link           *atomic.Pointer[Link]
	dial           func() (transport.Conn, error)
	idle, patience time.Duration

	mu         sync.Mutex     // Cut and Abandon come from any goroutine
	inner      transport.Conn // nil while a dial waits out an outage
	innerState transport.State
	state      transport.State
	reason     transport.Reason
	in, out    pipe
	inbox      mailbox.Mailbox

	polled     bool
	now, start time.Duration
	since      time.Duration // while connecting, when the link came up; then, when it was last up
	closeDue   time.Duration // when our close, or else the peer's, has crossed the link
	peerClosed bool
}

func (c *conn) Poll(now time.Duration) transport.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.polled {
		c.polled, c.start, c.since = true, now, now
	}
	c.advance(now)
	if c.inbox.Len() > 0 {
		return transport.Connected
	}
	return c.state
}

func (c *conn) advance(now time.Duration) {
	c.now = max(c.now, now)
	link := c.link.Load()
	if c.state == transport.Connecting || c.state == transport.Handshaking {
		c.connect(link)
	}
	if c.state != transport.Connected && c.state != transport.Disconnecting {
		return
	}
	if !link.down(c.now) {
		c.since = c.now
	} else if c.now-c.since >= c.idle {
		c.end(transport.Reason{Cause: transport.CauseTimeout, Text: "nothing arrived for " + c.idle.String()}, true)
		return
	}
	c.pull(link)
	c.push(link)
	if c.state == transport.Connected {
		c.in.release(link, c.now, c.inbox.Put)
		if c.peerClosed && c.in.drained(c.now, c.closeDue) {
			c.end(c.inner.Reason(), true)
		}
	}
}

func (c *conn) connect(link *Link) {
	if link.down(c.now) {
		c.since = c.now
	} else if c.inner == nil {
		inner, err := c.dial()
		if err != nil {
			c.end(conduit.Explain(err), true)
			return
		}
		c.inner = inner
	}
	if c.inner != nil {
		c.pull(link)
	}
	switch answered := c.inner != nil && !link.down(c.now) && c.innerState != transport.Connecting; {
	case answered && c.innerState != transport.Handshaking && c.now-c.since >= 2*link.Latency:
		if c.state = transport.Connected; c.peerClosed && c.in.sequence == 0 {
			c.end(c.inner.Reason(), true)
		}
	case c.now-c.start >= c.patience:
		c.end(transport.Reason{Cause: transport.CauseTimeout,
			Text: "not connected after " + c.patience.String() + "; check that the server is running and that the simulated link is up"}, true)
	case answered:
		c.state = transport.Handshaking
	}
}

// pull puts what the wrapped connection has received on the link.
func (c *conn) pull(link *Link) {
	if c.peerClosed {
		return
	}
	c.innerState = c.inner.Poll(c.now)
	maxDatagram := c.inner.MaxDatagram()
	// With the link full, the wrapped connection pushes back on its peer.
	for c.in.fits(0) {
		payload, mode, ok := c.inner.Receive()
		if !ok {
			break
		}
		if c.state != transport.Disconnecting {
			c.in.put(link, c.now, mode, payload, maxDatagram)
		}
	}
	if c.innerState == transport.Disconnected {
		c.peerClosed, c.closeDue = true, c.now+link.Latency
	}
}

// push gives the wrapped connection what has crossed the link.
func (c *conn) push(link *Link) {
	c.out.release(link, c.now, c.forward)
	c.inner.Flush()
	if c.state == transport.Disconnecting && (c.out.drained(c.now, c.closeDue) || c.now-c.closeDue >= c.idle) {
		c.end(c.reason, true)
	}
}

func (c *conn) forward(mode transport.Mode, payload []byte) bool {
	return !errors.Is(c.inner.Send(mode, payload), transport.ErrQueueFull)
}

// end drops what is in flight. The first reason stands.
func (c *conn) end(reason transport.Reason, tellPeer bool) {
	if c.state == transport.Disconnected {
		return
	}
	if c.state = transport.Disconnected; c.reason.Cause == transport.CauseNone {
		c.reason = reason
	}
	c.in.clear()
	c.out.clear()
	if c.inner == nil {
		return
	}
	if tellPeer {
		c.inner.Close(reason)
	} else if quiet, ok := c.inner.(interface{ Abandon() }); ok {
		quiet.Abandon()
	} else {
		// A socket keeps itself alive, so play the timeout that its peer would reach.
		time.AfterFunc(c.idle, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.inner.Close(transport.Reason{Cause: transport.CauseTimeout, Text: "nothing arrived for " + c.idle.String()})
		})
	}
}

func (c *conn) destroy(tellPeer bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(transport.Reason{Cause: transport.CauseLost, Text: "the simulated link was cut"}, tellPeer)
}

// Abandon lets one simulated link wrap another.
func (c *conn) Abandon() { c.destroy(false) }

func (c *conn) ended() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state == transport.Disconnected
}

// linger moves a close along, and reports whether the connection has ended.
func (c *conn) linger(now time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == transport.Disconnecting {
		c.advance(now)
	}
	return c.state == transport.Disconnected
}

func (c *conn) shutDown() {
	c.Close(transport.Reason{Cause: transport.CauseShutdown, Text: "the server has stopped"})
	c.mu.Lock()
	defer c.mu.Unlock()
	if link := c.link.Load(); c.state == transport.Disconnecting {
		if !link.down(c.now) {
			c.out.release(link, math.MaxInt64, c.forward)
		}
		c.end(c.reason, !link.down(c.now))
	}
}

func (c *conn) Receive() ([]byte, transport.Mode, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.inbox.Take()
}

func (c *conn) Send(mode transport.Mode, payload []byte) error {
	if err := mailbox.Check(mode, payload); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state != transport.Connected {
		return transport.ErrNotConnected
	}
	if mode.Reliable() && !c.out.fits(len(payload)) {
		return transport.ErrQueueFull
	}
	c.out.put(c.link.Load(), c.now, mode, payload, c.inner.MaxDatagram())
	return nil
}

func (c *conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == transport.Connected {
		c.push(c.link.Load())
	}
}

func (c *conn) Close(reason transport.Reason) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inbox.Clear()
	switch c.state {
	case transport.Connected:
		link := c.link.Load()
		c.state, c.reason, c.closeDue = transport.Disconnecting, conduit.Tidy(reason), c.now+link.Latency
		c.push(link)
	case transport.Connecting, transport.Handshaking:
		c.end(conduit.Tidy(reason), true)
	}
}

func (c *conn) Reason() transport.Reason {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reason
}

func (c *conn) MaxDatagram() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inner == nil {
		return transport.MinDatagram
	}
	return c.inner.MaxDatagram()
}

func (c *conn) Info() transport.Info {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inner == nil {
		return transport.Info{}
	}
	return c.inner.Info()
}

func (c *conn) Stats() transport.Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inner == nil {
		return transport.Stats{}
	}
	stats, link := c.inner.Stats(), c.link.Load()
	stats.RTT += 2*link.Latency + link.Jitter
	stats.PacketsSent = c.out.sent
	stats.PacketsLost += c.out.lost
	stats.Dropped += c.inbox.Dropped
	return stats
}
