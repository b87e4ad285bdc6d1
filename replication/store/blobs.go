package store

import (
	"slices"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// blobs holds the strings, slices and custom values that rows name by handle.
type blobs struct {
	byHandle []*Blob
	vacant   buffer.Free[int64]
	retired  deque.Deque[retiredBlob]
	// past is the bytes of the retired ones, which only history needs.
	past int
}

type retiredBlob struct {
	handle int64
	at     netid.Tick
}

// Intern returns the lane for a blob's value: old, if that holds the same.
func (s *Store) Intern(old int64, value schema.Payload) int64 {
	b := &s.blobs
	if old != 0 && b.byHandle[old].Equal(value) {
		return old
	}
	handle, reused := b.vacant.Take()
	if !reused {
		handle, b.byHandle = int64(len(b.byHandle)), append(b.byHandle, nil)
	}
	b.byHandle[handle] = &Blob{value.Clone(), s.tick}
	return handle
}

// retire queues the blobs that the next row does not keep.
func (b *blobs) retire(r *record, next *Shape, lanes []int64, tick netid.Tick) {
	for _, old := range r.shape.Blobs {
		handle := r.lanes[old.Lane]
		kept := next != nil && slices.ContainsFunc(next.Blobs, func(b BlobLane) bool { return lanes[b.Lane] == handle })
		if !kept && handle != 0 {
			b.retired.Push(retiredBlob{handle, tick})
			b.past += b.byHandle[handle].Size()
		}
	}
}

// expire lets go of the blobs that no row from the tick before oldest on names.
func (b *blobs) expire(oldest netid.Tick) {
	for b.retired.Len() > 0 && b.retired.At(0).at+1 < oldest {
		handle := b.retired.Pop().handle
		b.past -= b.byHandle[handle].Size()
		b.byHandle[handle] = nil
		b.vacant.Put(handle)
	}
}
