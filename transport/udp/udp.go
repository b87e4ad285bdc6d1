package udp

import (
	"errors"
	"runtime"

	"github.com/aethernet-go/aether/transport"
)

const scheme = "udp"

// Config holds the settings of a Transport. The zero value works.
type Config struct {
	// Addr is the host and port to bind, in place of the server's own. Set it
	// when the server also listens with QUIC, which cannot share the port.
	Addr string
	// PublicHost is the host, or host and port, that a listener's Addr gives to players.
	PublicHost string
	// InsecureSkipVerify accepts any certificate, unless the address pins one.
	// Whoever is on the path can then read and change the traffic.
	InsecureSkipVerify bool
}

// Transport listens and dials over plain UDP. It is safe on any goroutine.
type Transport struct {
	cfg Config
}

var _ transport.Transport = (*Transport)(nil)

// New returns a plain UDP transport.
func New(cfg Config) *Transport { return &Transport{cfg} }

// Schemes returns "udp".
func (*Transport) Schemes() []string { return []string{scheme} }

func checkPlatform() error {
	if runtime.GOOS == "js" {
		return errors.New("aether: a browser has no UDP sockets; use WebTransport, WebSocket or WebRTC")
	}
	return nil
}
