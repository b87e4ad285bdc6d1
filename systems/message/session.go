package message

import (
	"encoding/binary"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// Session is one side of what outlives connections between a client and a server.
type Session struct {
	Conn           transport.Conn
	Channel        session.Channel
	Sent, Received uint64
	// Malformed counts the payloads that were ignored because they made no sense.
	Malformed uint64
	// InOrder keeps the unordered messages from overtaking anything.
	InOrder   bool
	unflushed bool
	scratch   []byte
}

// Write hands a payload to the connection, and reports whether it took it.
func (s *Session) Write(mode transport.Mode, payload []byte) bool {
	if s.Conn == nil || s.Conn.Send(mode, payload) != nil {
		return false
	}
	s.Sent += uint64(len(payload))
	s.unflushed = true
	return true
}

func (s *Session) writeNumbered(kind wire.Kind, payload []byte) bool {
	if kind == wire.KindUnordered && !s.InOrder {
		return s.Write(transport.ReliableUnordered, payload)
	}
	return s.Write(transport.ReliableOrdered, payload)
}

// Flush starts to send all that is queued.
func (s *Session) Flush() {
	if !s.Channel.Idle() {
		s.Channel.Flush(s.writeNumbered)
	}
	if s.unflushed && s.Conn != nil {
		s.Conn.Flush()
	}
	s.unflushed = false
}

// Post sends a message's code and the rest of its body. A reliable one hands pins back with its receipt.
func (s *Session) Post(mode transport.Mode, code uint64, rest []byte, pins []netid.ID) {
	s.scratch = append(binary.AppendUvarint(append(s.scratch[:0], byte(wire.KindLoose)), code), rest...)
	switch mode {
	case transport.ReliableOrdered:
		s.Channel.Send(wire.KindOrdered, s.scratch[1:], pins)
	case transport.ReliableUnordered:
		s.Channel.Send(wire.KindUnordered, s.scratch[1:], pins)
	default:
		s.Write(mode, s.scratch)
	}
	if cap(s.scratch) > 16<<10 {
		s.scratch = nil
	}
}

// Control sends one of the plugin's own messages.
func (s *Session) Control(code uint64, text string, numbers ...uint64) {
	s.Post(transport.ReliableOrdered, code, wire.WriteControl(text, numbers...), nil)
}

// Violation is the reason to end a session whose peer broke the protocol.
func Violation(text string) transport.Reason {
	return transport.Reason{Cause: transport.CauseProtocol, Text: text}
}

// Rejection is the reason to refuse a player.
func Rejection(text string) transport.Reason {
	return transport.Reason{Cause: transport.CauseRejected, Text: text}
}
