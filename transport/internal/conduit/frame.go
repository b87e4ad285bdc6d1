package conduit

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/aethernet-go/aether/transport"
)

// A frame is a 4-byte length, then that many bytes: a kind and a body. A
// datagram is a kind and a body. Kinds 0 to 3 are the delivery modes.
const (
	kindUnreliable = byte(transport.Unreliable)
	kindSequenced  = byte(transport.UnreliableSequenced) // the body starts with a sequence number
	kindOrdered    = byte(transport.ReliableOrdered)
	kindClose      = 4 // cause, then text
	kindPing       = 5
	kindPong       = 6 // the body of the ping
	kindFence      = 7 // empty; it ends the express stream, and the main one waits for that

	sequenceSize = 4
	pingSize     = 12
	maxFrame     = 1 + sequenceSize + transport.MaxMessage
)

func appendFrame(b []byte, kind byte, body []byte) []byte {
	b = binary.LittleEndian.AppendUint32(b, uint32(1+len(body)))
	return append(append(b, kind), body...)
}

// validBody reports whether a body of that size suits the kind.
func validBody(kind byte, size int) bool {
	switch {
	case kind == kindSequenced:
		return size >= sequenceSize && size <= sequenceSize+transport.MaxMessage
	case kind <= kindOrdered:
		return size <= transport.MaxMessage
	case kind == kindClose:
		return size >= 1 && size <= 1+transport.MaxReasonText
	case kind == kindFence:
		return size == 0
	default:
		return kind <= kindPong && size == pingSize
	}
}

// frameReader parses a stream into frames.
type frameReader struct {
	stream io.Reader
	head   [5]byte
	body   []byte
}

// next returns a frame whose body suits its kind and lasts until the next call.
func (r *frameReader) next() (kind byte, body []byte, err error) {
	if _, err := io.ReadFull(r.stream, r.head[:4]); err != nil {
		return 0, nil, err
	}
	length := binary.LittleEndian.Uint32(r.head[:])
	if length == 0 || length > maxFrame {
		return 0, nil, Violation(fmt.Sprintf("a frame has %d bytes, outside 1 to %d", length, maxFrame))
	}
	if _, err := io.ReadFull(r.stream, r.head[4:]); err != nil {
		return 0, nil, err
	}
	kind, size := r.head[4], int(length-1)
	if !validBody(kind, size) {
		return 0, nil, Violation(fmt.Sprintf("a frame of kind %d cannot have %d bytes", kind, length))
	}
	if cap(r.body) > 4*MaxWrite {
		r.body = nil
	}
	// Memory follows the bytes that arrive, not the length that is claimed.
	for r.body = r.body[:0]; len(r.body) < size; {
		have := len(r.body)
		more := min(size-have, max(have, MaxWrite))
		r.body = slices.Grow(r.body, more)[:have+more]
		if _, err := io.ReadFull(r.stream, r.body[have:]); err != nil {
			return 0, nil, err
		}
	}
	return kind, r.body, nil
}
