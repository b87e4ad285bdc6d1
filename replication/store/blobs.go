package store

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/internal/diff"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// Blob is the value of a string, collection or codec. That never changes once made.
type Blob struct {
	// Payload may be empty in a past row of a server's store. Value has it then.
	schema.Payload
	// Since is when a server's store took it in.
	Since netid.Tick
	// Edits, if set, tells how Data came from the field's earlier values, and RefEdits the same for the Refs of one client.
	Edits, RefEdits *diff.Log
	// Digest is that of the last value in the world that was found to encode to it, or zero.
	Digest uint64

	undo *undo
}

// undo is all that history keeps of a value that differs little from the next.
type undo struct {
	of    *blobs
	next  int64
	patch []byte
}

// RefBits is the size of a reference to package diff.
const RefBits = 64

// RefBytes returns the memory of some references, for package diff.
func RefBytes(refs []netid.ID) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(refs))), len(refs)*RefBits/8)
}

// Value returns the payload, which it rebuilds if history holds it as a patch.
func (b *Blob) Value() schema.Payload {
	var patches [][]byte
	for ; b.undo != nil; b = b.undo.of.byHandle[b.undo.next] {
		patches = append(patches, b.undo.patch)
	}
	if patches == nil {
		return b.Payload
	}
	var in bitio.Reader
	var out [2]struct{ data, refs bitio.Writer }
	data, refs := b.Data, RefBytes(b.Refs)
	for i, patch := range slices.Backward(patches) {
		in.Reset(patch)
		data = diff.ReadData(&in, &out[i&1].data, data, schema.MaxBytes, 1)
		refs = diff.ReadData(&in, &out[i&1].refs, refs, schema.MaxElements*RefBits/8, RefBits)
	}
	value := schema.Payload{Data: data, Refs: make([]netid.ID, len(refs)*8/RefBits)}
	copy(RefBytes(value.Refs), refs)
	return value
}

// blobs holds the blobs that rows name by handle.
type blobs struct {
	byHandle []*Blob
	// costs has what history pays for each, once it is retired.
	costs   []int
	vacant  buffer.Free[int64]
	retired deque.Deque[retiredBlob]
	// past is the bytes of the retired ones, which only history needs.
	past int

	finder  diff.Finder
	inverse []diff.Copy
	patch   bitio.Writer
}

type retiredBlob struct {
	handle int64
	at     netid.Tick
}

// Blob returns the blob that a lane names.
func (s *Store) Blob(lane int64) *Blob { return s.blobs.byHandle[lane] }

// Intern returns the lane for a field's value: old, if that holds the same. If not, the row that has old must be replaced.
func (s *Store) Intern(old int64, field *schema.Field, value schema.Payload) int64 {
	b := &s.blobs
	if old != 0 && b.byHandle[old].Equal(value) {
		return old
	}
	handle, reused := b.vacant.Take()
	if !reused {
		handle, b.byHandle, b.costs = int64(len(b.byHandle)), append(b.byHandle, nil), append(b.costs, 0)
	}
	b.byHandle[handle], b.costs[handle] = &Blob{Payload: value.Clone(), Since: s.tick}, value.Size()
	if old != 0 {
		b.succeed(old, handle, field.Unit())
	}
	return handle
}

// smallBlob is the size up to which a patch saves too little to be worth rebuilding from.
const smallBlob = 128

// succeed notes how one blob came from another, and keeps of the old one only what the new one lacks.
func (b *blobs) succeed(from, to int64, unit int) {
	old, next := b.byHandle[from], b.byHandle[to]
	if old.Edits == nil {
		old.Edits = diff.NewLog(old.Since)
	}
	copies := b.finder.Find(old.Data, next.Data, unit)
	old.Edits.Add(next.Since, copies, len(next.Data))
	next.Edits, b.costs[from] = old.Edits, old.Size()+diff.Cost(copies)
	if old.Size() <= smallBlob {
		return
	}
	b.patch.Reset()
	b.inverse = diff.Invert(b.inverse[:0], copies)
	diff.WriteData(&b.patch, b.inverse, old.Data, 1)
	diff.WriteData(&b.patch, b.finder.Find(RefBytes(next.Refs), RefBytes(old.Refs), RefBits), RefBytes(old.Refs), RefBits)
	if patch := b.patch.Bytes(); len(patch) < old.Size()/2 {
		// Another blob, since a frozen entity may hold on to the old one.
		b.byHandle[from] = &Blob{Since: old.Since, Edits: old.Edits, undo: &undo{b, to, bytes.Clone(patch)}}
		b.costs[from] += smallBlob + len(patch) - old.Size()
	}
}

// retire queues the blobs that the next row does not keep.
func (b *blobs) retire(r *record, next *Shape, lanes []int64, tick netid.Tick) {
	for _, old := range r.shape.Blobs {
		handle := r.lanes[old.Lane]
		kept := next != nil && slices.ContainsFunc(next.Blobs, func(b BlobLane) bool { return lanes[b.Lane] == handle })
		if !kept && handle != 0 {
			b.retired.Push(retiredBlob{handle, tick})
			b.past += b.costs[handle]
		}
	}
}

// expire lets go of the blobs that no row from the tick before oldest on names.
func (b *blobs) expire(oldest netid.Tick) {
	for b.retired.Len() > 0 && b.retired.At(0).at+1 < oldest {
		gone := b.retired.Pop()
		b.byHandle[gone.handle].Edits.Trim(gone.at)
		b.past -= b.costs[gone.handle]
		b.byHandle[gone.handle] = nil
		b.vacant.Put(gone.handle)
	}
}
