package bitio

import (
	"encoding/binary"
	"math/bits"
)

// Reader reads what a Writer wrote. After bad input or the end it returns
// zeros and Failed reports it, so a parser checks once rather than at each read.
type Reader struct {
	buf    []byte
	at     int
	failed bool
}

// Reset starts to read buf.
func (r *Reader) Reset(buf []byte) { *r = Reader{buf: buf} }

// Failed reports whether any read was past the end or malformed.
func (r *Reader) Failed() bool { return r.failed }

// Fail marks the input as malformed.
func (r *Reader) Fail() { r.failed, r.at = true, len(r.buf)*8 }

// Left returns the number of unread bits.
func (r *Reader) Left() int { return len(r.buf)*8 - r.at }

// Done reports whether all was read without failure, but for padding.
func (r *Reader) Done() bool { return !r.failed && r.Left() < 8 && r.peek() == 0 }

// peek returns at least 57 bits, zero past the end.
func (r *Reader) peek() uint64 {
	rest := r.buf[r.at>>3:]
	if len(rest) >= 8 {
		return binary.LittleEndian.Uint64(rest) >> (r.at & 7)
	}
	var tail [8]byte
	copy(tail[:], rest)
	return binary.LittleEndian.Uint64(tail[:]) >> (r.at & 7)
}

// Peek returns the next 57 bits or more, and zeros past the end.
func (r *Reader) Peek() uint64 { return r.peek() }

// Skip passes over bits.
func (r *Reader) Skip(width uint) {
	if r.at += int(width); r.at > len(r.buf)*8 {
		r.Fail()
	}
}

// Read returns the next width bits, up to 64.
func (r *Reader) Read(width uint) uint64 {
	if int(width) > r.Left() {
		r.Fail()
		return 0
	}
	if width > 56 {
		low := r.Read(32)
		return low | r.Read(width-32)<<32
	}
	v := r.peek() & (1<<width - 1)
	r.at += int(width)
	return v
}

// Bool returns the next bit.
func (r *Reader) Bool() bool { return r.Read(1) == 1 }

// Small reads what Writer.Small wrote.
func (r *Reader) Small() uint64 {
	n := uint(bits.TrailingZeros64(r.peek()))
	if n > 32 {
		r.Fail()
		return 0
	}
	r.Read(n + 1)
	return (1<<n | r.Read(n)) - 1
}

// Sized reads what Writer.Sized wrote.
func (r *Reader) Sized() uint64 {
	n := r.Small()
	if n > 64 {
		r.Fail()
		return 0
	}
	if n <= 1 {
		return n
	}
	return 1<<(n-1) | r.Read(uint(n-1))
}

// Count reads a Sized number of items that each take at least itemBits, and
// fails if it is above limit or the input cannot hold them.
func (r *Reader) Count(limit, itemBits int) int {
	n := r.Sized()
	if n > uint64(limit) || n*uint64(itemBits) > uint64(r.Left()) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Rice reads what Writer.Rice wrote.
func (r *Reader) Rice(k uint) uint64 {
	next := r.peek()
	quotient := uint(bits.TrailingZeros64(next))
	if quotient < riceLimit {
		if size := int(quotient + 1 + k); size <= 56 && size <= r.Left() {
			r.at += size
			return uint64(quotient)<<(k&63) | next>>(quotient+1)&(1<<(k&63)-1)
		}
		return uint64(quotient)<<k | r.Read(quotient+1+k)>>(quotient+1)
	}
	low := r.Read(riceLimit+k) >> riceLimit
	return (r.Sized()+riceLimit)<<k | low
}

// Fill reads len(dst) bytes.
func (r *Reader) Fill(dst []byte) {
	for ; len(dst) >= 8; dst = dst[8:] {
		binary.LittleEndian.PutUint64(dst, r.Read(64))
	}
	for i := range dst {
		dst[i] = byte(r.Read(8))
	}
}

// Block reads what Writer.Block wrote, up to limit bytes, into dst's memory if it fits.
func (r *Reader) Block(dst []byte, limit int) []byte {
	n := r.Count(limit, 8)
	if cap(dst) < n {
		dst = make([]byte, n)
	}
	r.Fill(dst[:n])
	return dst[:n]
}
