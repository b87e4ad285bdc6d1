package wire

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

const (
	tickBits     = 24
	sequenceBits = 16
	// HeaderBytes is the size of a snapshot's kind, sequence number, tick and input lead.
	HeaderBytes = 7
	// AckSpan is how many snapshots one acknowledgement covers.
	AckSpan = 64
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
}

// Write starts a snapshot in w.
func (h Header) Write(w *bitio.Writer) {
	w.Reset()
	w.Write(uint64(KindState), 8)
	w.Write(uint64(h.Sequence), sequenceBits)
	w.Write(uint64(h.Tick)&(1<<tickBits-1), tickBits)
	w.Write(uint64(uint8(h.InputLead)), 8)
}

// ReadHeader starts to read a snapshot whose tick is near the given one.
func ReadHeader(in *bitio.Reader, payload []byte, near netid.Tick) Header {
	in.Reset(payload)
	in.Read(8)
	return Header{
		Sequence:  uint16(in.Read(sequenceBits)),
		Tick:      netid.Tick(unwrap(in.Read(tickBits), uint64(near), tickBits)),
		InputLead: int8(in.Read(8)),
	}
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

// Ack names the snapshots that a client has stored: the newest, and a bit for it and each before it.
type Ack struct {
	Newest  uint16
	Earlier uint64
}
