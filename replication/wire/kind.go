package wire

import (
	"encoding/binary"
	"errors"

	"github.com/aethernet-go/aether/internal/bitio"
)

// Revision rises with any change to what the bits mean, the predictor included.
const Revision = 5

// Kind is the first byte of every payload.
type Kind uint8

// The kinds of payload.
const (
	KindState     Kind = iota // server to client: a snapshot
	KindFeedback              // client to server: acknowledgements and inputs
	KindLoose                 // an unreliable message
	KindOrdered               // a numbered reliable message
	KindUnordered             // the same, delivered as it arrives
	KindReceipt               // how many of those have arrived
	KindHello
	KindWelcome
	KindHeartbeat // server to a client that gets no snapshots yet
	KindStream    // a snapshot to a client that has a stream
	KindInputs    // server to client: other players' inputs
	KindAside     // before a snapshot from a zone that does not play the client's session
	KindHome      // from a zone that does, as of a tick
	KindHandover  // a note of host migration
)

// The first number of a message's body says what it is.
const (
	CodeLevel     = iota // the level's serial, the last tick of the one before, and its name
	CodeReady            // the serial of the level that the client has loaded
	CodeSynced           // the client has all that it saw when it became ready
	CodePause            // whether, and from which tick
	CodePiece            // part of a large snapshot
	CodeLastPiece        // its last part
	CodePieceAck         // its serial, and whether it was stored
	CodeWrite            // a component's value, from a client with authority
	CodeOverrule         // the server did not take that value as it was
	CodeAfter            // the state that a message waits for, and its body
	CodePass             // where a zone is, and a token for it
	CodeInherited        // the term of an earlier host, and a numbered message of that term

	FirstGameCode = 16
)

// ErrMalformed is a payload that no sound peer sends.
var ErrMalformed = errors.New("malformed packet")

// WriteControl returns the rest of the body of one of the plugin's own messages.
func WriteControl(text string, numbers ...uint64) []byte {
	var w bitio.Writer
	for _, n := range numbers {
		w.Sized(n)
	}
	w.Block([]byte(text))
	return w.Bytes()
}

// ParseControl undoes WriteControl, for a message of count numbers.
func ParseControl(rest []byte, count int) (text string, numbers [2]uint64, ok bool) {
	var in bitio.Reader
	in.Reset(rest)
	for i := range count {
		numbers[i] = in.Sized()
	}
	text = string(in.Block(nil, MaxLevelName))
	return text, numbers, in.Done()
}

// SplitBody returns a message's code and the rest.
func SplitBody(body []byte) (code uint64, rest []byte, ok bool) {
	code, n := binary.Uvarint(body)
	return code, body[max(n, 0):], n > 0
}
