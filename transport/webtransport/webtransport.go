package webtransport

import (
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/quic"
)

const (
	name   = "webtransport"
	scheme = "https"
)

// Config holds the settings of a Transport. The zero value works.
type Config struct {
	// QUIC is the transport whose UDP port and PublicHost a server shares. Set it
	// when the server offers both. Without it, Listen binds the server's address alone.
	QUIC *quic.Transport
	// Origins lists the pages that may connect besides those on the server's own
	// host, such as "https://game.example.com", "*.example.com" or "*".
	Origins []string
	// InsecureSkipVerify makes a client outside a browser trust any certificate, so
	// that anyone on the path can pose as the server.
	InsecureSkipVerify bool
}

// Transport listens and dials over WebTransport. It is safe on any goroutine.
type Transport struct{ cfg Config }

// New returns a WebTransport transport.
func New(cfg Config) *Transport { return &Transport{cfg: cfg} }

// Schemes returns "https".
func (*Transport) Schemes() []string { return []string{scheme} }

// Dial connects to https://host:port. With the #sha256= fingerprint of the
// listener's address, a browser needs no certificate installed.
func (t *Transport) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	server, err := address.Parse(cfg.Addr, scheme)
	if err != nil {
		return nil, err
	}
	if server.Path == "" {
		server.Path = "/"
	}
	open, err := t.opener(server, cfg)
	if err != nil {
		return nil, err
	}
	return conduit.Dial(name, cfg, open)
}
