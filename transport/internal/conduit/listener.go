package conduit

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/transport"
)

// briefLinger is how long a refusal or a shutdown waits for the peer to read its reason.
const briefLinger = time.Second

// Listener is the part of a transport.Listener that is the same for every
// socket. A transport embeds it, adds Addr, and frees its port after Close.
type Listener struct {
	name string
	cfg  transport.ListenConfig
	gate *gate.Gate

	mu     sync.Mutex
	conns  map[*conn]struct{}
	ready  []arrival
	closed bool
}

// arrival is an accepted connection. It counts as pending until the caller takes it.
type arrival struct {
	conn *conn
	pass gate.Pass
}

// NewListener checks cfg. name is the transport's, for Info.
func NewListener(name string, cfg transport.ListenConfig) (*Listener, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	return &Listener{name: name, cfg: cfg, gate: NewGate(cfg), conns: map[*conn]struct{}{}}, nil
}

// Config returns the listener's config with its defaults.
func (l *Listener) Config() transport.ListenConfig { return l.cfg }

// Serve admits the peer at remote (ip:port) and returns at once; open and the
// handshake run in the background, within the handshake timeout. Past a limit or
// after Close it never calls open, and returns a transport.Reason for the
// caller to pass on as best it can.
func (l *Listener) Serve(remote string, open Opener) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return Shutdown()
	}
	pass, err := l.gate.Enter(remote)
	if err != nil {
		l.cfg.Logger.Debug("refused a connection", "transport", l.name, "remote", remote, "reason", err)
		return Full(err)
	}
	c := newConn(transport.Info{Transport: l.name, RemoteAddr: remote}, l.cfg.IdleTimeout)
	c.mu.Lock()
	c.setDeadline(l.cfg.HandshakeTimeout, "the handshake took longer than "+l.cfg.HandshakeTimeout.String())
	c.mu.Unlock()
	l.conns[c] = struct{}{}
	context.AfterFunc(c.ctx, func() {
		pass.Leave()
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.conns, c)
	})
	go l.admit(arrival{c, pass}, open)
	return nil
}

func (l *Listener) admit(a arrival, open Opener) {
	c := a.conn
	if link, err := open(c.ctx); err != nil {
		c.end(Explain(err))
	} else if c.attach(link) && c.answer(l.cfg) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if !l.closed {
			l.ready = append(l.ready, a)
		}
		return
	}
	<-c.freed
	a.pass.Settle()
	l.cfg.Logger.Debug("a handshake failed", "transport", l.name, "remote", c.Info().RemoteAddr, "reason", c.Reason())
}

// Accept returns the next accepted connection, or nil when none waits.
func (l *Listener) Accept(time.Duration) transport.Conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.ready) == 0 {
		return nil
	}
	a := l.ready[0]
	l.ready = slices.Delete(l.ready, 0, 1)
	a.pass.Settle()
	return a.conn
}

// Close ends every connection with CauseShutdown, unless it has a reason
// already, and waits briefly for the peers to read it and the links to close.
func (l *Listener) Close() error {
	l.mu.Lock()
	conns := slices.Collect(maps.Keys(l.conns))
	l.closed, l.ready = true, nil
	l.mu.Unlock()
	for _, c := range conns {
		c.Close(Shutdown())
	}
	awaitFreed(conns)
	for _, c := range conns {
		c.end(Shutdown())
	}
	awaitFreed(conns)
	return nil
}

func awaitFreed(conns []*conn) {
	deadline := time.After(briefLinger)
	for _, c := range conns {
		select {
		case <-c.freed:
		case <-deadline:
			return
		}
	}
}

// NewGate returns a gate with a listener's limits.
func NewGate(cfg transport.ListenConfig) *gate.Gate {
	return gate.New(gate.Limits{Pending: cfg.MaxPending, PerAddress: cfg.MaxPerAddress, Connections: cfg.MaxConnections})
}

// Full turns a gate's refusal into the reason that the peer is given.
func Full(refusal error) transport.Reason {
	return transport.Reason{Cause: transport.CauseFull, Text: refusal.Error()}
}
