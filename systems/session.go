package systems

import (
	"encoding/binary"
	"errors"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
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

	firstGameCode = 16
)

// Errors of sending a message.
var (
	ErrHidden = errors.New("aether: the message names an entity that the client may not see; show it to the client first, or leave it out")
	errRole   = errors.New("aether: this side cannot send that; a player uses Send, and a server SendTo or Broadcast")
)

// session is one side of what outlives connections between a client and a server.
type session struct {
	conn                     transport.Conn
	channel                  replication.Channel
	bytesSent, bytesReceived uint64
	// malformed counts the payloads that were ignored because they made no sense.
	malformed uint64
	unflushed bool
	scratch   []byte
}

func (s *session) write(mode transport.Mode, payload []byte) bool {
	if s.conn == nil || s.conn.Send(mode, payload) != nil {
		return false
	}
	s.bytesSent += uint64(len(payload))
	s.unflushed = true
	return true
}

func (s *session) writeNumbered(kind replication.Kind, payload []byte) bool {
	if kind == replication.KindUnordered {
		return s.write(transport.ReliableUnordered, payload)
	}
	return s.write(transport.ReliableOrdered, payload)
}

func (s *session) flush() {
	if !s.channel.Idle() {
		s.channel.Flush(s.writeNumbered)
	}
	if s.unflushed && s.conn != nil {
		s.conn.Flush()
	}
	s.unflushed = false
}

// post sends a message's code and the rest of its body. A reliable one hands pins back with its receipt.
func (s *session) post(mode transport.Mode, code uint64, rest []byte, pins []netid.ID) {
	s.scratch = append(binary.AppendUvarint(append(s.scratch[:0], byte(replication.KindLoose)), code), rest...)
	switch mode {
	case transport.ReliableOrdered:
		s.channel.Send(replication.KindOrdered, s.scratch[1:], pins)
	case transport.ReliableUnordered:
		s.channel.Send(replication.KindUnordered, s.scratch[1:], pins)
	default:
		s.write(mode, s.scratch)
	}
	if cap(s.scratch) > 16<<10 {
		s.scratch = nil
	}
}

// control sends one of the plugin's own messages.
func (s *session) control(code uint64, text string, numbers ...uint64) {
	s.post(transport.ReliableOrdered, code, WriteControl(text, numbers...), nil)
}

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

// message returns the game's message that has a code, or nil.
func (r *Registry) message(code uint64) *Message {
	if code < firstGameCode || code-firstGameCode >= uint64(len(r.messages)) {
		return nil
	}
	return r.messages[code-firstGameCode]
}

func violation(text string) transport.Reason {
	return transport.Reason{Cause: transport.CauseProtocol, Text: text}
}
