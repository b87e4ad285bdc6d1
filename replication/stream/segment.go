package stream

import (
	"encoding/binary"

	"github.com/aethernet-go/aether/internal/buffer"
)

// A frame is cut into segments. Each goes on the wire as its serial, a byte of flags and its data.
// Parity goes as the first serial of its group with the top bit set, a count, a row, and the sum of the group's blocks.
const (
	parityBit = 1 << 15
	// blockHeader is the length and the flags that come before the data in a block, which is what parity covers.
	blockHeader  = 3
	parityHeader = 4
	// Overhead bounds the bytes that a segment or its parity adds to the data.
	Overhead = parityHeader + blockHeader
	// maxPending bounds the segments that wait to be decoded, on either side.
	maxPending = 4096
	maxData    = 1500
)

// The flags of a segment.
const (
	lastOfFrame = 1 << iota
	firstOfChain
)

// serial numbers segments, in 15 bits.
type serial uint16

func (s serial) plus(n int) serial { return (s + serial(n)) &^ parityBit }

// minus returns the shortest way from another serial to this one.
func (s serial) minus(other serial) int { return int(int16((s-other)<<1) >> 1) }

// block is a segment as parity covers it.
type block []byte

func (b block) flags() byte  { return b[2] }
func (b block) data() []byte { return b[blockHeader:] }

// blocks reuses their memory.
type blocks struct{ buffer.Free[block] }

// empty returns a block with room for some data. Small frames must not hold a datagram's memory each.
func (p *blocks) empty(size int) block {
	b, _ := p.Take()
	if cap(b) < Overhead+size {
		return make(block, 0, min(2*size+64, maxData)+Overhead)
	}
	return b[:0]
}

func (p *blocks) of(flags byte, data []byte) block {
	return append(append(binary.LittleEndian.AppendUint16(p.empty(len(data)), uint16(len(data))), flags), data...)
}
