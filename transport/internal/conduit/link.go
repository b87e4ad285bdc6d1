package conduit

import (
	"context"
	"io"

	"github.com/aethernet-go/aether/transport"
)

const (
	// MaxWrite is the most bytes of one Write to a link's stream.
	MaxWrite = 16 << 10
	// DatagramOverhead is the most that a datagram adds to its payload. An
	// Unreliable one adds a single byte.
	DatagramOverhead = 5
)

// Link is an established, encrypted path to a peer. Stream and Close are required.
type Link struct {
	// Stream is reliable and ordered. One goroutine reads while one writes.
	// Write should block when the peer does not read.
	Stream io.ReadWriter
	// Express may be a second stream like it, on which a payload does not wait behind
	// Stream's. It is first written to when a payload needs it.
	Express io.ReadWriter
	// Datagrams is nil when either side has none.
	Datagrams Datagrams
	// Close frees the link and makes every blocked call return. It is called
	// once, on its own goroutine. The reason has normally crossed the stream
	// already; a link that can should also carry it to the peer.
	Close func(transport.Reason)
	// Explain may turn an error of the stream into a reason. Without it, an
	// error that wraps a transport.Reason gives that, and any other CauseLost.
	Explain func(error) transport.Reason
	// RemoteAddr may give the peer's current address.
	RemoteAddr func() string
	// Stats may give what the link measures. Fields left zero are filled in.
	Stats func() transport.Stats
	// Congestion may give the state of the link's congestion control, and must not
	// block. The link is then handed only the datagrams that it can send at once.
	Congestion func() Congestion
	// KeepsAlive says that the link has its own keep-alive and idle timeout.
	KeepsAlive bool
}

// Datagrams is the unreliable side of a link. It may lose, double and reorder.
type Datagrams interface {
	// SendDatagram may block, and must not keep the bytes. After an error the
	// payload is lost, or goes by stream if MaxDatagram has shrunk below it.
	SendDatagram([]byte) error
	// ReceiveDatagram blocks. The bytes need last only until the next call.
	// An error ends the reading of datagrams but not the connection.
	ReceiveDatagram() ([]byte, error)
	// MaxDatagram is asked once the handshake is done and after a failed send.
	MaxDatagram() int
}

// Opener establishes a link, on its own goroutine. The context ends with the
// connection, which includes a handshake that takes too long. An error that
// wraps a transport.Reason ends the connection with it; any other is CauseLost.
type Opener func(context.Context) (Link, error)
