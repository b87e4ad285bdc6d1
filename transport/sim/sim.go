package sim

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aethernet-go/aether/transport"
)

// Transport impairs both directions of each connection that it dials or accepts.
// Wrap one side only, or the impairments add up. A payload or a close moves only
// when the Conn is polled, so poll a dialed Conn until it is Disconnected.
type Transport struct {
	inner transport.Transport
	link  atomic.Pointer[Link] // the last valid one

	mu    sync.Mutex
	err   error
	conns []*conn
	made  uint64
}

// Wrap returns inner behind the link. Listen and Dial report a bad setting.
func Wrap(inner transport.Transport, link Link) *Transport {
	t := &Transport{inner: inner}
	t.link.Store(&Link{})
	if t.err = link.Validate(); t.err == nil {
		t.link.Store(&link)
	}
	return t
}

// SetLink changes the conditions of present and future connections, from any
// goroutine. A link that fails [Link.Validate] is logged, leaves present
// connections as they were, and makes Listen and Dial fail.
func (t *Transport) SetLink(link Link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err = link.Validate(); t.err != nil {
		slog.Error("the simulated link is unchanged", "error", t.err)
		return
	}
	t.link.Store(&link)
}

// Cut destroys the present connections as a network failure would: both ends
// get CauseLost, and what was in flight vanishes. It is safe on any goroutine.
func (t *Transport) Cut() {
	for _, c := range t.takeConns() {
		c.destroy(true)
	}
}

// Abandon ends the present connections with CauseLost at this end only. The
// other end is told nothing, and times out. It is safe on any goroutine.
func (t *Transport) Abandon() {
	for _, c := range t.takeConns() {
		c.destroy(false)
	}
}

// Schemes returns those of the wrapped transport.
func (t *Transport) Schemes() []string {
	if t.inner == nil {
		return nil
	}
	return t.inner.Schemes()
}

// Listen listens on the wrapped transport. During an outage it accepts nobody.
func (t *Transport) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	full, err := cfg.WithDefaults()
	if err = errors.Join(t.check(), err); err != nil {
		return nil, err
	}
	inner, err := t.inner.Listen(cfg)
	if err != nil {
		return nil, err
	}
	return &listener{Listener: inner, network: t, idle: full.IdleTimeout}, nil
}

// Dial dials on the wrapped transport. Connecting takes a round trip more.
func (t *Transport) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	full, err := cfg.WithDefaults()
	if err = errors.Join(t.check(), err); err != nil {
		return nil, err
	}
	cfg.Token = slices.Clone(cfg.Token)
	c := &conn{state: transport.Connecting, idle: full.IdleTimeout, patience: full.ConnectTimeout}
	c.dial = func() (transport.Conn, error) { return t.inner.Dial(cfg) }
	if !t.link.Load().down(0) {
		if c.inner, err = c.dial(); err != nil {
			return nil, err
		}
	}
	return t.adopt(c), nil
}

func (t *Transport) check() error {
	if t.inner == nil {
		return errors.New("aether: sim.Wrap was given a nil transport; pass the one to impair, such as local.New()")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

func (t *Transport) adopt(c *conn) *conn {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.made++
	c.link = &t.link
	c.out.seed(t.link.Load().Seed, 2*t.made)
	c.in.seed(t.link.Load().Seed, 2*t.made+1)
	t.conns = append(slices.DeleteFunc(t.conns, (*conn).ended), c)
	return c
}

func (t *Transport) takeConns() []*conn {
	t.mu.Lock()
	defer t.mu.Unlock()
	conns := t.conns
	t.conns = nil
	return conns
}

type listener struct {
	transport.Listener
	network *Transport
	idle    time.Duration
	conns   []*conn
}

// Unwrap lets host migration find the listener of an invite code.
func (l *listener) Unwrap() transport.Listener { return l.Listener }

func (l *listener) Accept(now time.Duration) transport.Conn {
	// A server may forget a connection once it has closed it.
	l.conns = slices.DeleteFunc(l.conns, func(c *conn) bool { return c.linger(now) })
	if l.network.link.Load().down(now) {
		return nil
	}
	inner := l.Listener.Accept(now)
	if inner == nil {
		return nil
	}
	c := &conn{inner: inner, state: transport.Connected, idle: l.idle, now: now, since: now, polled: true}
	l.conns = append(l.conns, l.network.adopt(c))
	return c
}

// Close has no more time to spend, so what is reliable and in flight arrives at once.
func (l *listener) Close() error {
	for _, c := range l.conns {
		c.shutDown()
	}
	l.conns = nil
	return l.Listener.Close()
}
