package local

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

const scheme = "local"

// Transport is a network of its own: give the same one to the server and its
// clients. An address is any name. While there is one listener, every name reaches it.
type Transport struct {
	mu        sync.Mutex
	listeners []*listener
	dials     int
}

// New returns an empty network.
func New() *Transport { return &Transport{} }

// Schemes returns "local".
func (*Transport) Schemes() []string { return []string{scheme} }

// Listen takes the name in cfg.Addr. Every peer is in this process, so
// MaxPending, MaxPerAddress and MaxConnections do not apply.
func (t *Transport) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	l := &listener{network: t, name: nameOf(cfg.Addr), cfg: cfg}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.named(l.name) != nil {
		return nil, fmt.Errorf("aether: the local address %q is in use; close its listener, or choose another name", l.name)
	}
	t.listeners = append(t.listeners, l)
	return l, nil
}

// Dial connects at once, running the server's authenticator on this goroutine.
func (t *Transport) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	client, server := newPair()
	l, from := t.route(nameOf(cfg.Addr))
	if l == nil {
		client.Close(transport.Reason{Cause: transport.CauseLost,
			Text: fmt.Sprintf("nothing listens at %q; check that the server has started, on the same local.Transport", cfg.Addr)})
		return client, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	claim := transport.Credentials{Client: cfg.Client, Token: slices.Clone(cfg.Token), RemoteAddr: from}
	if refusal, ok := conduit.Authenticate(ctx, l.cfg, claim); !ok {
		server.Close(refusal)
		return client, nil
	}
	client.info = transport.Info{Client: cfg.Client, ServerTick: l.cfg.Tick(), Transport: scheme, RemoteAddr: l.name}
	server.info = client.info
	server.info.RemoteAddr = from
	client.idle, server.idle = cfg.IdleTimeout, l.cfg.IdleTimeout
	l.add(server)
	return client, nil
}

func (t *Transport) route(name string) (to *listener, from string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dials++
	if to = t.named(name); len(t.listeners) == 1 {
		to = t.listeners[0]
	}
	return to, fmt.Sprintf("local-%d", t.dials)
}

func (t *Transport) named(name string) *listener {
	for _, l := range t.listeners {
		if l.name == name {
			return l
		}
	}
	return nil
}

func nameOf(addr string) string { return strings.TrimPrefix(addr, scheme+"://") }

type listener struct {
	network *Transport
	name    string
	cfg     transport.ListenConfig

	mu           sync.Mutex
	ready, conns []*conn
	closed       bool
}

func (l *listener) add(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		c.Close(conduit.Shutdown())
		return
	}
	if len(l.conns) == cap(l.conns) {
		l.conns = slices.DeleteFunc(l.conns, func(c *conn) bool { return c.Reason().Cause != transport.CauseNone })
	}
	l.ready, l.conns = append(l.ready, c), append(l.conns, c)
}

func (l *listener) Accept(time.Duration) transport.Conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.ready) == 0 {
		return nil
	}
	c := l.ready[0]
	l.ready = slices.Delete(l.ready, 0, 1)
	return c
}

func (l *listener) Addr() string { return scheme + "://" + l.name }

func (l *listener) Close() error {
	l.network.mu.Lock()
	l.network.listeners = slices.DeleteFunc(l.network.listeners, func(other *listener) bool { return other == l })
	l.network.mu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.conns {
		c.Close(conduit.Shutdown())
	}
	l.closed, l.ready, l.conns = true, nil, nil
	return nil
}
