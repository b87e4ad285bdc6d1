package quic

import "net"

const scheme = "quic"

// Config holds the settings of a Transport. The zero value works.
type Config struct {
	// Addr is the host and port to bind, in place of the server's.
	Addr string
	// PublicHost is the host, or host and port, at which players reach this
	// machine. It goes into the listener's invite address.
	PublicHost string
	// InsecureSkipVerify makes a client trust any certificate, so that anyone on
	// the path can pose as the server. A fingerprint in the address still holds.
	InsecureSkipVerify bool
	// DisableDatagrams sends everything by stream. WebTransport cannot share such a transport.
	DisableDatagrams bool
	// ListenPacket opens each socket, in place of net.ListenPacket, and the
	// transport closes it. Only a *net.UDPConn gets batched system calls.
	ListenPacket func(network, address string) (net.PacketConn, error)
}

// Transport listens and dials over QUIC. It is safe on any goroutine.
type Transport struct {
	cfg Config
	sockets
}

// New returns a QUIC transport.
func New(cfg Config) *Transport { return &Transport{cfg: cfg, sockets: newSockets(cfg)} }

// Schemes returns "quic".
func (*Transport) Schemes() []string { return []string{scheme} }
