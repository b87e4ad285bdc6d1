package bitio

import (
	"encoding/binary"
	"math/bits"
)

// Writer appends bits to a buffer that it reuses. The zero value is ready.
type Writer struct {
	buf     []byte
	pending uint64
	filled  uint
}

// Reset empties the writer and keeps its buffer.
func (w *Writer) Reset() { w.buf, w.pending, w.filled = w.buf[:0], 0, 0 }

// Len returns the number of bits written.
func (w *Writer) Len() int { return len(w.buf)*8 + int(w.filled) }

// Write appends v, which must fit in width bits, up to 64.
func (w *Writer) Write(v uint64, width uint) {
	w.pending |= v << (w.filled & 63)
	w.filled += width
	if w.filled >= 64 {
		w.buf = binary.LittleEndian.AppendUint64(w.buf, w.pending)
		w.filled -= 64
		w.pending = v >> (width - w.filled)
	}
}

// Bool appends one bit and returns it.
func (w *Writer) Bool(b bool) bool {
	var v uint64
	if b {
		v = 1
	}
	w.Write(v, 1)
	return b
}

// Small appends v in the Elias gamma code, which suits values near zero. v is below 2^32.
func (w *Writer) Small(v uint64) {
	v++
	n := uint(bits.Len64(v)) - 1
	w.Write(1<<n, n+1)
	w.Write(v&^(1<<n), n)
}

// SmallLen returns the bits that Small takes for v.
func SmallLen(v uint64) int { return 2*bits.Len64(v+1) - 1 }

// Sized appends v behind its length, which suits values of any magnitude.
func (w *Writer) Sized(v uint64) {
	n := uint(bits.Len64(v))
	w.Small(uint64(n))
	if n > 1 {
		w.Write(v&^(1<<(n-1)), n-1)
	}
}

// riceLimit is the quotient at which the Rice code escapes to Sized.
const riceLimit = 6

// Rice appends v in a Rice code with k low bits, at most MaxRice.
func (w *Writer) Rice(v uint64, k uint) {
	quotient, low := v>>(k&63), v&(1<<(k&63)-1)
	if quotient < riceLimit {
		w.Write((low<<1|1)<<quotient, uint(quotient)+1+k)
		return
	}
	w.Write(low<<riceLimit, riceLimit+k)
	w.Sized(quotient - riceLimit)
}

// RiceLimit is the first quotient that does not take the short form.
const RiceLimit = riceLimit

// MaxRice is the largest parameter of the Rice code.
const MaxRice = 56

// Append appends the first width bits of src.
func (w *Writer) Append(src []byte, width int) {
	for ; width >= 64; src, width = src[8:], width-64 {
		w.Write(binary.LittleEndian.Uint64(src), 64)
	}
	for ; width > 0; src, width = src[1:], width-8 {
		n := uint(min(width, 8))
		w.Write(uint64(src[0])&(1<<n-1), n)
	}
}

// Block appends a length and then src.
func (w *Writer) Block(src []byte) {
	w.Sized(uint64(len(src)))
	w.Append(src, len(src)*8)
}

// Word returns all that was written, which must be under 64 bits.
func (w *Writer) Word() uint64 { return w.pending }

// Bytes returns what was written, padded with zero bits. It is valid until the next write.
func (w *Writer) Bytes() []byte {
	whole := len(w.buf)
	all := binary.LittleEndian.AppendUint64(w.buf, w.pending)
	w.buf = all[:whole]
	return all[:whole+int(w.filled+7)/8]
}

// Zigzag maps 0, -1, 1, -2 and so on to 0, 1, 2, 3.
func Zigzag(v int64) uint64 { return uint64(v<<1) ^ uint64(v>>63) }

// Unzigzag undoes Zigzag.
func Unzigzag(v uint64) int64 { return int64(v>>1) ^ -int64(v&1) }
