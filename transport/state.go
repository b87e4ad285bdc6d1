package transport

import "fmt"

// Mode says what a payload is promised.
type Mode uint8

// The delivery modes.
const (
	// Unreliable may be lost, doubled or reordered.
	Unreliable Mode = iota
	// UnreliableSequenced may be lost, but never arrives twice or after a later one.
	UnreliableSequenced
	// ReliableUnordered arrives once, in any order.
	ReliableUnordered
	// ReliableOrdered arrives once, in the order sent.
	ReliableOrdered
)

// Reliable reports whether a payload always arrives.
func (m Mode) Reliable() bool { return m >= ReliableUnordered }

// String returns the mode's name.
func (m Mode) String() string {
	return name(m, "Unreliable", "UnreliableSequenced", "ReliableUnordered", "ReliableOrdered")
}

// State is where a connection is in its life. A [Conn] is never Reconnecting:
// the plugin reports that while it dials a new one.
type State uint8

// The connection states.
const (
	Disconnected State = iota
	Connecting
	Handshaking
	Connected
	Reconnecting
	Disconnecting
)

// String returns the state's name.
func (s State) String() string {
	return name(s, "Disconnected", "Connecting", "Handshaking", "Connected", "Reconnecting", "Disconnecting")
}

// Cause is the kind of a disconnect. Its values are on the wire.
type Cause uint8

// The causes of a disconnect.
const (
	CauseNone      Cause = iota // still connected
	CauseLeft                   // the client closed the connection
	CauseLost                   // the network failed, or nobody answered
	CauseTimeout                // the peer was silent for too long
	CauseRejected               // the authenticator or the game refused the client
	CauseVersion                // the peers speak different protocols or schemas
	CauseKicked                 // the game removed the client
	CauseShutdown               // the server stopped
	CauseProtocol               // the peer broke the protocol or a limit
	CauseUntrusted              // the server's certificate failed its check
	CauseReplaced               // a newer connection took over the player
	CauseFull                   // the server has no room
)

// Retryable reports whether a new connection may carry on where this one ended.
func (c Cause) Retryable() bool { return c == CauseLost || c == CauseTimeout }

// String returns the cause in a few words.
func (c Cause) String() string {
	return name(c, "none", "left", "lost", "timeout", "rejected", "version mismatch", "kicked",
		"shutdown", "protocol violation", "untrusted", "replaced", "server full")
}

// MaxReasonText is the most bytes of a reason's text that reach the peer.
const MaxReasonText = 512

// Reason says why a connection ended. Text may come from the peer, so show it as text only.
type Reason struct {
	Cause Cause
	Text  string
}

// Error returns the cause, and then the text if there is one.
func (r Reason) Error() string {
	if r.Text == "" {
		return r.Cause.String()
	}
	return r.Cause.String() + ": " + r.Text
}

func name[T ~uint8](value T, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("unknown(%d)", uint8(value))
}
