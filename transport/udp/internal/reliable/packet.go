package reliable

import (
	"encoding/binary"
	"errors"
)

// Sizes in bytes. With a DTLS record's 37, a packet fits the smallest IPv6 path.
const (
	MaxPacket   = 1195
	MaxDatagram = MaxPacket - numberedHeader

	ackHeader      = 14
	numberedHeader = ackHeader + 4
	fragmentHeader = numberedHeader + 4
	maxFragment    = MaxPacket - fragmentHeader
)

type kind uint8

const (
	kindAck      kind = iota // the header alone: not numbered, and never acknowledged
	kindPing                 // asks for an ack
	kindDatagram             // an unreliable payload
	kindFragment             // a piece of the stream
	kindClose                // a parting note: not numbered, and answered in kind
)

func (k kind) numbered() bool { return k != kindAck && k != kindClose }

// packet holds the low 32 bits of each counter, as the wire does.
type packet struct {
	kind     kind
	ackNext  uint32 // one past the newest packet received
	ackBits  uint32 // bit i: packet ackNext-1-i was received
	ackDelay uint8  // milliseconds since the newest one was
	consumed uint32 // fragments that the reader has finished with
	sequence uint32
	fragment uint32
	payload  []byte
}

var errMalformed = errors.New("a packet is malformed")

func (p *packet) appendTo(b []byte) []byte {
	b = append(b, byte(p.kind), p.ackDelay)
	b = binary.LittleEndian.AppendUint32(b, p.ackNext)
	b = binary.LittleEndian.AppendUint32(b, p.ackBits)
	b = binary.LittleEndian.AppendUint32(b, p.consumed)
	if p.kind.numbered() {
		b = binary.LittleEndian.AppendUint32(b, p.sequence)
	}
	if p.kind == kindFragment {
		b = binary.LittleEndian.AppendUint32(b, p.fragment)
	}
	return append(b, p.payload...)
}

func parse(b []byte) (packet, error) {
	if len(b) < ackHeader || len(b) > MaxPacket || kind(b[0]) > kindClose {
		return packet{}, errMalformed
	}
	p := packet{kind: kind(b[0]), ackDelay: b[1]}
	header := [...]int{ackHeader, numberedHeader, numberedHeader, fragmentHeader, ackHeader}[p.kind]
	if len(b) < header || p.kind <= kindPing && len(b) > header || p.kind == kindFragment && len(b) == header {
		return packet{}, errMalformed
	}
	p.ackNext = binary.LittleEndian.Uint32(b[2:])
	p.ackBits = binary.LittleEndian.Uint32(b[6:])
	p.consumed = binary.LittleEndian.Uint32(b[10:])
	if p.kind.numbered() {
		p.sequence = binary.LittleEndian.Uint32(b[ackHeader:])
	}
	if p.kind == kindFragment {
		p.fragment = binary.LittleEndian.Uint32(b[numberedHeader:])
	}
	p.payload = b[header:]
	return p, nil
}

// widen returns the counter nearest to near that has these low bits. A bad peer can make it negative.
func widen(low uint32, near int64) int64 { return near + int64(int32(low-uint32(near))) }
