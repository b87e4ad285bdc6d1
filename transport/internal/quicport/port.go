//go:build !js

package quicport

import (
	"cmp"
	"slices"
	"sync"

	quicgo "github.com/quic-go/quic-go"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/quiclink"
)

// Settings are the part of a QUIC transport's config that a listening socket needs.
type Settings struct {
	Addr, PublicHost string
	DisableDatagrams bool
	ListenPacket     quiclink.ListenPacket
}

// Pool holds a transport's listening sockets. It exports no field or method, so a public type can embed it.
type Pool struct {
	cfg       Settings
	mu        sync.Mutex
	endpoints []*endpoint
}

// NewPool returns a pool with no sockets.
func NewPool(settings Settings) Pool { return Pool{cfg: settings} }

// Owner is a type that embeds a Pool.
type Owner interface{ pool() *Pool }

func (t *Pool) pool() *Pool { return t }

// SettingsOf returns the settings of the owner's sockets.
func SettingsOf(owner Owner) Settings { return owner.pool().cfg }

// Port is one protocol's share of a UDP port.
type Port struct {
	owner    *Pool
	endpoint *endpoint
	alpn     string
	source   *certs.Source
	serve    func(*quicgo.Conn)
}

// Listen serves a protocol, such as "h3", on the owner's socket for an address, which
// the first protocol opens. serve gets each connection on its own goroutine, and owns it.
func Listen(owner Owner, cfg transport.ListenConfig, alpn string, serve func(*quicgo.Conn)) (*Port, error) {
	t := owner.pool()
	cfg.Addr = cmp.Or(t.cfg.Addr, cfg.Addr)
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	lifetime := certs.Lasting
	if alpn == "h3" {
		lifetime = certs.ForBrowsers
	}
	p := &Port{owner: t, alpn: alpn, serve: serve}
	if p.source, err = certs.NewSource(cfg, lifetime); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range t.endpoints {
		if e.addr == cfg.Addr && e.port(alpn) == nil {
			p.endpoint = e
			break
		}
	}
	if p.endpoint == nil {
		if p.endpoint, err = openEndpoint(t.cfg, cfg); err != nil {
			return nil, err
		}
		t.endpoints = append(t.endpoints, p.endpoint)
	}
	p.endpoint.add(p)
	return p, nil
}

// Addr returns the port's invite address under the given scheme.
func (p *Port) Addr(scheme string) string {
	return p.source.Invite(scheme, p.endpoint.socket.Conn.LocalAddr(), p.owner.cfg.PublicHost).String()
}

// Close stops serving the protocol. The last one to close frees the port.
func (p *Port) Close() error {
	t := p.owner
	t.mu.Lock()
	defer t.mu.Unlock()
	if !p.endpoint.remove(p) {
		return nil
	}
	t.endpoints = slices.DeleteFunc(t.endpoints, func(e *endpoint) bool { return e == p.endpoint })
	return p.endpoint.close()
}
