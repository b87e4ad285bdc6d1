package conduit

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

// conn is a transport.Conn over a Link. The caller's methods only touch queues;
// a goroutine for each direction of each stream and of the datagrams does the waiting.
type conn struct {
	ctx    context.Context // ends with the connection
	cancel context.CancelFunc
	freed  chan struct{} // closed once the link is
	born   time.Time
	idle   time.Duration

	wakeDatagrams chan struct{}

	mu     sync.Mutex
	room   sync.Cond // a stream's reader may go on
	link   Link
	state  transport.State
	reason transport.Reason
	info   transport.Info
	stats  transport.Stats
	timer  *time.Timer // the handshake's deadline, then checkPeer, then the linger
	inbound
	outbound
}

func newConn(info transport.Info, idle time.Duration) *conn {
	c := &conn{
		freed: make(chan struct{}), born: time.Now(), idle: idle, info: info, state: transport.Connecting,
		wakeDatagrams: make(chan struct{}, 1), outbound: outbound{main: newLane(), express: newLane()},
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.room.L = &c.mu
	return c
}

func (c *conn) Poll(time.Duration) transport.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.accepted {
		return c.state
	}
	c.receivable = c.inbox.Len()
	if c.receivable > 0 {
		return transport.Connected
	}
	return c.state
}

func (c *conn) Receive() ([]byte, transport.Mode, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Stopping at what Poll saw keeps a flood from holding the caller's loop.
	if c.receivable == 0 {
		return nil, 0, false
	}
	c.receivable--
	c.room.Broadcast()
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
	return c.queue(mode, payload)
}

func (c *conn) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.datagrams.Len() > 0 {
		c.stats.Dropped += c.datagrams.dropStale(c.age())
		wake(c.wakeDatagrams)
	}
	for _, l := range [...]*lane{&c.main, &c.express} {
		if l.waiting() {
			c.stats.Dropped += l.streamed.dropStale(c.age())
			c.flushLane(l)
		}
	}
}

func (c *conn) MaxDatagram() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.datagramLimit == 0 {
		return transport.MaxDatagram
	}
	return min(c.datagramLimit-1, transport.MaxDatagram)
}

func (c *conn) Info() transport.Info {
	c.mu.Lock()
	defer c.mu.Unlock()
	info := c.info
	if c.link.RemoteAddr != nil {
		info.RemoteAddr = c.link.RemoteAddr()
	}
	return info
}

func (c *conn) Stats() transport.Stats {
	c.mu.Lock()
	own, measure := c.stats, c.link.Stats
	own.Dropped += c.inbox.Dropped
	own.Room = c.sendRoom()
	c.mu.Unlock()
	if measure == nil {
		return own
	}
	s := measure()
	s.RTT = cmp.Or(s.RTT, own.RTT)
	s.BytesSent = cmp.Or(s.BytesSent, own.BytesSent)
	s.BytesReceived = cmp.Or(s.BytesReceived, own.BytesReceived)
	s.PacketsSent = cmp.Or(s.PacketsSent, own.PacketsSent)
	s.Dropped += own.Dropped
	s.Room = own.Room
	return s
}

// Close queues the reason. The peer closes the link on reading it, which shows
// that all before it arrived; a peer that does not is cut off after the idle timeout.
func (c *conn) Close(reason transport.Reason) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inbox.Clear()
	c.receivable = 0
	c.sayGoodbye(Tidy(reason), c.idle)
}

func (c *conn) sayGoodbye(reason transport.Reason, linger time.Duration) {
	switch c.state {
	case transport.Connected:
		c.state, c.reason = transport.Disconnecting, reason
		if c.express.started || c.express.waiting() {
			c.express.pushReliable(kindFence, nil)
			c.main.pushReliable(kindFence, nil)
			c.flushLane(&c.express)
		}
		c.main.pushReliable(kindClose, AppendReason(nil, reason))
		c.setTimer(linger, func() { c.end(reason) })
		c.room.Broadcast()
		c.flushLane(&c.main)
		wake(c.wakeDatagrams)
	case transport.Connecting, transport.Handshaking:
		c.endLocked(reason)
	}
}

func (c *conn) Reason() transport.Reason {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reason
}

// attach takes over a link, or closes it if the connection has ended meanwhile.
func (c *conn) attach(link Link) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == transport.Disconnected {
		go link.Close(c.reason)
		return false
	}
	c.link, c.state = link, transport.Handshaking
	if link.Datagrams != nil {
		go c.readDatagrams()
	}
	return true
}

// establish makes the connection Connected. The caller holds the lock.
func (c *conn) establish() {
	c.state, c.accepted, c.heard = transport.Connected, true, c.age()
	c.main.pingDue = !c.link.KeepsAlive // for a first round-trip time
	c.setTimer(c.idle/4, c.checkPeer)
	if c.link.Datagrams != nil {
		c.setDatagramLimit(c.link.Datagrams.MaxDatagram())
		go c.writeDatagrams()
	}
	if c.link.Express != nil {
		c.expressOpen = true
		go c.readExpress()
	}
	c.flushLane(&c.main)
}

// checkPeer drops a peer that has stopped reading or sending, and keeps any other alive.
func (c *conn) checkPeer() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch now := c.age(); {
	case c.state != transport.Connected:
		return
	// The silence is not the peer's while our own inbox is full, or if it answered
	// the last ping: a hidden tab runs this timer only once a minute.
	case !c.link.KeepsAlive && now-c.heard > c.idle && c.stalled == 0 && c.heard <= c.pinged:
		c.endLocked(transport.Reason{Cause: transport.CauseTimeout, Text: "nothing arrived for " + c.idle.String()})
		return
	case max(c.main.stalledFor(now), c.express.stalledFor(now)) > c.idle:
		c.endLocked(transport.Reason{Cause: transport.CauseTimeout, Text: "the receiver has read nothing for " + c.idle.String()})
		return
	case !c.link.KeepsAlive:
		c.main.pingDue, c.pinged = true, now
		c.flushLane(&c.main)
	}
	c.timer.Reset(c.idle / 4)
}

func (c *conn) setTimer(after time.Duration, f func()) {
	if c.timer != nil {
		c.timer.Stop()
	}
	c.timer = time.AfterFunc(after, f)
}

// fail ends the connection for an error of its stream.
func (c *conn) fail(err error) {
	reason, ours := err.(transport.Reason) //nolint:errorlint // A wrapped one came through the link, which explains it.
	switch {
	case ours:
	case c.link.Explain != nil:
		reason = c.link.Explain(err)
	default:
		reason = Explain(err)
	}
	c.end(reason)
}

func (c *conn) end(reason transport.Reason) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLocked(reason)
}

// endLocked drops the link at once. The first reason stands.
func (c *conn) endLocked(reason transport.Reason) {
	if c.state == transport.Disconnected {
		return
	}
	if c.reason.Cause == transport.CauseNone {
		c.reason = reason
	}
	c.state, c.main.frames, c.express.frames = transport.Disconnected, nil, nil
	c.timer.Stop()
	c.room.Broadcast()
	closeLink, reason := c.link.Close, Tidy(c.reason)
	go func() {
		if closeLink != nil {
			closeLink(reason)
		}
		c.cancel()
		close(c.freed)
	}()
}

func (c *conn) age() time.Duration { return time.Since(c.born) }

func wake(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
