// Package deque is a queue in a ring that grows, and so stops allocating once
// it has reached its working size.
package deque

// Deque holds values in the order pushed. The zero value is empty.
type Deque[T any] struct {
	ring          []T
	first, length int
}

// Len returns the number of values.
func (d *Deque[T]) Len() int { return d.length }

// At returns the value i places from the front, until the next Push.
func (d *Deque[T]) At(i int) *T { return &d.ring[(d.first+i)&(len(d.ring)-1)] }

// Push adds a value at the back.
func (d *Deque[T]) Push(v T) {
	if d.length == len(d.ring) {
		grown := make([]T, max(16, 2*len(d.ring)))
		n := copy(grown, d.ring[d.first:])
		copy(grown[n:], d.ring[:d.first])
		d.ring, d.first = grown, 0
	}
	*d.At(d.length) = v
	d.length++
}

// Pop removes and returns the front value.
func (d *Deque[T]) Pop() T {
	var zero T
	v := *d.At(0)
	*d.At(0) = zero
	d.Skip(1)
	return v
}

// Skip removes n values from the front, without releasing what they point to.
func (d *Deque[T]) Skip(n int) { d.first, d.length = (d.first+n)&(len(d.ring)-1), d.length-n }

// Clear removes every value.
func (d *Deque[T]) Clear() {
	clear(d.ring)
	d.first, d.length = 0, 0
}
