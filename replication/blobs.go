package replication

import (
	"bytes"
	"slices"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

type retiredBlob struct {
	handle int64
	at     netid.Tick
}

// Intern returns the lane for a blob's value: old, if that holds the same.
func (s *Store) Intern(old int64, value schema.Payload) int64 {
	if blob := s.blobs[old]; old != 0 && bytes.Equal(blob.Data, value.Data) && slices.Equal(blob.Refs, value.Refs) {
		return old
	}
	blob := &Blob{schema.Payload{Data: bytes.Clone(value.Data), Refs: slices.Clone(value.Refs)}, s.tick}
	if n := len(s.vacantBlobs); n > 0 {
		handle := s.vacantBlobs[n-1]
		s.vacantBlobs, s.blobs[handle] = s.vacantBlobs[:n-1], blob
		return handle
	}
	s.blobs = append(s.blobs, blob)
	return int64(len(s.blobs) - 1)
}

// retireBlobs lets go of the blobs that the next row does not keep, once history no longer reaches them.
func (s *Store) retireBlobs(r *record, next *Shape, lanes []int64) {
	for _, old := range r.shape.Blobs {
		handle := r.lanes[old.Lane]
		kept := next != nil && slices.ContainsFunc(next.Blobs, func(b BlobLane) bool { return lanes[b.Lane] == handle })
		if !kept && handle != 0 {
			s.retired.Push(retiredBlob{handle, s.tick})
		}
	}
}
