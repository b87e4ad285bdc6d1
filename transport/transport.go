package transport

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/aethernet-go/aether/netid"
)

// Limits that every transport keeps.
const (
	// MaxDatagram is the most that [Conn.MaxDatagram] reports.
	MaxDatagram = 1200
	// MinDatagram is the least that [Conn.MaxDatagram] reports.
	MinDatagram = 900
	// MaxMessage is the largest payload of one [Conn.Send].
	MaxMessage = 1 << 20
	// MaxQueuedBytes bounds the reliable bytes that wait in one direction of a connection.
	MaxQueuedBytes = 2 << 20
	// MaxQueuedDatagrams bounds the unreliable payloads that wait in one
	// direction of a connection. Past it the oldest is dropped.
	MaxQueuedDatagrams = 256
	// MaxToken is the longest token in a handshake.
	MaxToken = 4096
)

// Errors of [Conn.Send].
var (
	ErrQueueFull    = errors.New("aether: the reliable queue is full; send less, or try again after the peer has read")
	ErrTooLarge     = errors.New("aether: the message is too large")
	ErrNotConnected = errors.New("aether: not connected")
)

// Transport is one way to reach a peer. It holds settings only, and may listen
// and dial any number of times.
type Transport interface {
	// Schemes lists the address schemes that Dial takes, such as "quic".
	Schemes() []string
	// Listen starts to accept clients.
	Listen(ListenConfig) (Listener, error)
	// Dial starts to connect and returns at once. An error means that trying
	// again cannot help; a failure on the network ends the Conn instead.
	Dial(DialConfig) (Conn, error)
}

// Listener hands out connections that have passed the handshake. No method
// waits on the network, except that Close lingers briefly.
type Listener interface {
	// Accept returns the next accepted connection, or nil when none waits.
	// now is the caller's clock, which starts anywhere and never goes back.
	Accept(now time.Duration) Conn
	// Addr returns an address, with its scheme, that a client can dial.
	Addr() string
	// Close ends every connection, lets their reasons reach the peers, and frees the port.
	Close() error
}

// Conn is one connection. One goroutine at a time uses it, and no method waits
// on the network. A frame calls Poll, then Receive until it is empty, then
// Send any number of times, then Flush.
type Conn interface {
	// Poll tells the connection the caller's time and returns its state.
	// It returns Disconnected only once all that arrived has been received.
	Poll(now time.Duration) State
	// Receive returns the next payload, which is valid until the next Receive or Poll.
	Receive() (payload []byte, mode Mode, ok bool)
	// Send queues a copy of payload. An unreliable payload above MaxDatagram
	// travels by stream, and is dropped if the stream is backed up.
	Send(mode Mode, payload []byte) error
	// Flush starts sending what is queued.
	Flush()
	// MaxDatagram returns the largest Unreliable payload that fits in one packet.
	MaxDatagram() int
	// Info describes the connection once it is Connected.
	Info() Info
	// Stats returns what the transport has measured.
	Stats() Stats
	// Close sends what is queued reliably, then the reason, in the background.
	Close(Reason)
	// Reason says why the connection is Disconnected.
	Reason() Reason
}

// Info is what the handshake established.
type Info struct {
	Client     netid.ClientID
	ServerTick netid.Tick // as the server's reply gave it
	Transport  string     // a short fixed name, such as "quic"
	RemoteAddr string
}

// Stats counts a connection's traffic. What a transport cannot measure is zero.
type Stats struct {
	RTT                      time.Duration
	BytesSent, BytesReceived uint64
	PacketsSent, PacketsLost uint64
	// Dropped counts unreliable payloads that were discarded as stale, or by a full queue.
	Dropped uint64
	// Room is how many bytes of unreliable payload congestion control takes now,
	// and negative when it takes none. More than that waits briefly, then is dropped.
	Room int
	// Relayed says that the traffic now goes through a relay, and not straight to the peer.
	Relayed bool
}

// Credentials are what a client claims in the handshake.
type Credentials struct {
	Client     netid.ClientID
	Token      []byte
	RemoteAddr string
}

// Authenticator accepts a client by returning nil. The error's text is sent to
// the client. It may be slow and may run on any goroutine, several at once, so
// it must not touch the world.
type Authenticator func(context.Context, Credentials) error

// ListenConfig is what a server gives each of its transports. Zero fields take their defaults.
type ListenConfig struct {
	// Addr is the host and port to bind, unless the transport was given its own.
	Addr string
	// CertPath and KeyPath name PEM files. Without them a certificate is self-signed.
	CertPath, KeyPath string
	// Authenticate checks each handshake. Nil accepts every claim.
	Authenticate Authenticator
	// Tick returns the server's tick. It is safe on any goroutine.
	Tick func() netid.Tick
	// HandshakeTimeout is 10 s by default, and IdleTimeout 30 s.
	HandshakeTimeout, IdleTimeout time.Duration
	// MaxPending bounds the handshakes in progress (256), and MaxPerAddress the
	// connections from one IP address (64; loopback is exempt unless this is set).
	MaxPending, MaxPerAddress int
	// MaxConnections bounds the listener's connections, pending ones included (4,096).
	MaxConnections int
	Logger         *slog.Logger
}

// DialConfig is what a client gives a transport. Zero fields take their defaults.
type DialConfig struct {
	// Addr is host:port, or a URL whose scheme picks the transport.
	Addr   string
	Client netid.ClientID
	Token  []byte
	// CertPath names a PEM file of certificates to trust, beside the system's.
	CertPath string
	// ConnectTimeout is 10 s by default, and IdleTimeout 30 s.
	ConnectTimeout, IdleTimeout time.Duration
	Logger                      *slog.Logger
}
