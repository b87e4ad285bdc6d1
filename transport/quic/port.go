//go:build !js

package quic

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	quicgo "github.com/quic-go/quic-go"

	"github.com/aethernet-go/aether/internal/certs"
	"github.com/aethernet-go/aether/internal/quiclink"
	"github.com/aethernet-go/aether/transport"
)

// sockets is what a Transport has open.
type sockets struct {
	mu        sync.Mutex
	endpoints []*endpoint
	clients   map[*quiclink.Client]struct{}
}

// Port is one protocol's share of a UDP port.
type Port struct {
	owner    *Transport
	endpoint *endpoint
	alpn     string
	source   *certs.Source
	serve    func(*quicgo.Conn)
}

// ListenALPN serves another protocol, such as "h3", on the port that Listen
// binds for the same address, whichever is called first. serve gets each
// connection on its own goroutine, and owns it.
func (t *Transport) ListenALPN(cfg transport.ListenConfig, alpn string, serve func(*quicgo.Conn)) (*Port, error) {
	if alpn == "" || serve == nil {
		return nil, errors.New("aether: ListenALPN needs a protocol name and a function to serve it")
	}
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
