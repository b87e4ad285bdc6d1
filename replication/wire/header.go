package wire

import (
	"encoding/binary"

	"github.com/aethernet-go/aether/netid"
)

const (
	tickBits = 24
	// A snapshot gives the top one of those to Header.Short.
	shortBit     = 1 << (tickBits - 1)
	sequenceBits = 16
	// HeaderBytes is the size of a snapshot's kind, sequence number, tick and input lead.
	HeaderBytes = 7
	// StreamHeaderBytes bounds that and the length of the runs.
	StreamHeaderBytes = HeaderBytes + 2
	// NoInput is the lead of a client whose inputs have not arrived for a long time.
	NoInput = -128
	// MaxVisible bounds the entities that one client holds, and so their handles.
	MaxVisible = 1 << 20
	// MaxLarge bounds a snapshot of one entity or group that no datagram holds.
	MaxLarge = 4 << 20
)

// Header is what a snapshot says besides its entities.
type Header struct {
	Sequence uint16
	Tick     netid.Tick
	// InputLead is how far ahead of the tick the client's newest input is.
	InputLead int8
	// Streaming says that the client has a stream, of which a segment may follow the runs.
	Streaming bool
	// Short says that the server is holding back updates, so its silence about an entity does not mean that it rests.
	Short bool
}

// Append returns a snapshot of some runs, and of a segment if the client has a stream.
func (h Header) Append(payload, runs, segment []byte) []byte {
	kind := KindState
	if h.Streaming {
		kind = KindStream
	}
	low := h.Tick &^ shortBit
	if h.Short {
		low |= shortBit
	}
	payload = append(payload, byte(kind), byte(h.Sequence), byte(h.Sequence>>8), byte(low), byte(low>>8), byte(low>>16), byte(h.InputLead))
	if h.Streaming {
		payload = binary.AppendUvarint(payload, uint64(len(runs)))
	}
	return append(append(payload, runs...), segment...)
}

// SplitSnapshot undoes Append, for a snapshot whose tick is near the given one.
func SplitSnapshot(payload []byte, near netid.Tick) (h Header, runs, segment []byte, ok bool) {
	if len(payload) < HeaderBytes {
		return h, nil, nil, false
	}
	low := uint64(binary.LittleEndian.Uint32(payload[2:]) >> 8)
	h = Header{binary.LittleEndian.Uint16(payload[1:]), netid.Tick(unwrap(low&^shortBit, uint64(near), tickBits-1)), int8(payload[6]), Kind(payload[0]) == KindStream, low&shortBit != 0}
	if runs = payload[HeaderBytes:]; !h.Streaming {
		return h, runs, nil, true
	}
	length, n := binary.Uvarint(runs)
	if n <= 0 || length > uint64(len(runs)-n) {
		return h, nil, nil, false
	}
	return h, runs[n:][:length], runs[n:][length:], true
}

// unwrap returns the number nearest to near whose low bits are low.
func unwrap(low, near uint64, width int) uint64 {
	spare := 64 - width
	offset := int64((low-near)<<spare) >> spare
	if offset < 0 && uint64(-offset) > near {
		return low
	}
	return near + uint64(offset)
}
