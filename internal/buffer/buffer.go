// Package buffer holds small containers that reuse their memory.
package buffer

import (
	"math/bits"
	"slices"
)

// Grow returns s with at least length elements, of which the new ones are zero.
func Grow[T any](s []T, length int) []T {
	if len(s) < length {
		return append(s, make([]T, length-len(s))...)
	}
	return s
}

// Resize returns s with exactly length elements, whose values are left over from earlier use.
func Resize[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

// Bitmap is a set of small numbers that stays in the processor's nearest cache.
type Bitmap []uint64

// Has reports whether the set holds a number, for which it must have room.
func (b Bitmap) Has(n uint32) bool { return b[n>>6]>>(n&63)&1 != 0 }

// Set adds a number.
func (b Bitmap) Set(n uint32) { b[n>>6] |= 1 << (n & 63) }

// Clear removes a number.
func (b Bitmap) Clear(n uint32) { b[n>>6] &^= 1 << (n & 63) }

// AppendBits appends the numbers that one word of a bitmap holds.
func AppendBits(list []uint32, word int, set uint64) []uint32 {
	for ; set != 0; set &= set - 1 {
		list = append(list, uint32(word<<6+bits.TrailingZeros64(set)))
	}
	return list
}

// Marks is a set of small numbers that is emptied at no cost.
type Marks struct {
	stamps []uint32
	stamp  uint32
}

// Reset empties the set, and makes room for the numbers below size.
func (m *Marks) Reset(size int) {
	m.stamps = Grow(m.stamps, size)
	m.stamp++
	if m.stamp == 0 {
		clear(m.stamps)
		m.stamp++
	}
}

// Has reports whether the set holds a number.
func (m *Marks) Has(n uint32) bool { return m.stamps[n] == m.stamp }

// Add adds a number, and reports whether it is new.
func (m *Marks) Add(n uint32) bool {
	had := m.Has(n)
	m.stamps[n] = m.stamp
	return !had
}

// Free is a stack of values to use again.
type Free[T any] []T

// Put adds a value.
func (f *Free[T]) Put(value T) { *f = append(*f, value) }

// Take removes the value that was put last, if there is one.
func (f *Free[T]) Take() (value T, ok bool) {
	if n := len(*f); n > 0 {
		value, *f = (*f)[n-1], (*f)[:n-1]
		return value, true
	}
	return value, false
}
