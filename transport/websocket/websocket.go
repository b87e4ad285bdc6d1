package websocket

import (
	"fmt"
	"strings"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

const (
	name = "websocket"
	// maxCloseText is the most that a close frame holds.
	maxCloseText = 123
)

// Config holds the settings of a Transport. The zero value binds the server's
// address over TCP. It serves wss when the server has a certificate, and
// otherwise plain ws, which clients accept on loopback only.
type Config struct {
	// Addr is the host and TCP port to bind, in place of the server's.
	Addr string
	// PublicHost is the host, or host and port, that the listener's address gives.
	PublicHost string
	// MountedAt is the ws or wss URL at which the game's own HTTP server serves
	// this Transport as a handler. Listen then binds nothing.
	MountedAt string
	// SelfSigned serves wss without a certificate file. Native clients trust it by
	// the fingerprint in the listener's address; browsers cannot.
	SelfSigned bool
	// Origins lists the pages that may connect besides those on the server's own
	// host, such as "https://game.example.com", "*.example.com" or "*".
	Origins []string
	// InsecureSkipVerify makes a client take plain ws beyond loopback and, outside
	// a browser, any certificate. Anyone on the path can then pose as the server.
	InsecureSkipVerify bool
}

// Transport listens and dials over WebSocket. Outside a browser it is also an
// http.Handler. It is safe on any goroutine.
type Transport struct {
	cfg   Config
	mount //nolint:unused // in a browser
}

// New returns a WebSocket transport.
func New(cfg Config) *Transport { return &Transport{cfg: cfg} }

// Schemes returns "wss" and "ws".
func (*Transport) Schemes() []string { return []string{"wss", "ws"} }

// Dial connects to a wss or ws URL. A bare host:port means ws on loopback
// without a certificate to check, and wss otherwise.
func (t *Transport) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	server, err := address.Parse(cfg.Addr, t.Schemes()...)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(cfg.Addr, "://") && server.Loopback() && server.Pin == nil && cfg.CertPath == "" {
		server.Scheme = "ws"
	}
	if server.Scheme == "ws" && server.Pin != nil {
		return nil, fmt.Errorf("aether: %s has no certificate to match the fingerprint; use wss", server.URL())
	}
	if server.Scheme == "ws" && !server.Loopback() && !t.cfg.InsecureSkipVerify && !servedThePage(server) {
		return nil, fmt.Errorf("aether: %s is not encrypted; use wss, or set InsecureSkipVerify in websocket.Config", server.URL())
	}
	open, err := t.opener(server, cfg)
	if err != nil {
		return nil, err
	}
	return conduit.Dial(name, cfg, open)
}
