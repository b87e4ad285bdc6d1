package capture

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/world"
)

// blobReader puts strings, collections and codecs' values into the store. It encodes a collection only when its digest has changed.
type blobReader struct {
	store    *store.Store
	encoder  schema.Encoder
	digester schema.Digester
	// read is what the present entity's rows have so far, since a private row repeats the public one's blobs.
	read []readBlob
}

type readBlob struct {
	field *schema.Field
	blob  *store.Blob
}

func newBlobReader(w *world.World, into *store.Store, env *schema.Env) blobReader {
	// A digest must issue no IDs, which it would do in a map's random order.
	known := func(e world.Entity) netid.ID {
		if w.Get(e, w.Tags.Network) == nil {
			return 0
		}
		return cmp.Or(w.IDs.ID(e), math.MaxUint64)
	}
	return blobReader{store: into, encoder: schema.Encoder{Env: env}, digester: schema.Digester{ID: known}}
}

// begin starts on an entity.
func (r *blobReader) begin() {
	clear(r.read)
	r.read = r.read[:0]
}

// intern returns the lane for a field of a value. That is the old one if the value is the same, or cannot be sent.
func (r *blobReader) intern(f *schema.Field, value unsafe.Pointer, lane int64) int64 {
	for _, read := range r.read {
		if read.field == f {
			return r.store.Intern(lane, f, read.blob.Payload)
		}
	}
	if digest := r.digester.Digest(f, value); digest == 0 || digest != r.store.Blob(lane).Digest {
		payload, err := r.encoder.Blob(f, value)
		if err != nil {
			r.encoder.Env.Fault(f)
			return lane
		}
		lane = r.store.Intern(lane, f, payload)
		r.store.Blob(lane).Digest = digest
	}
	if f.Element != nil {
		r.read = append(r.read, readBlob{f, r.store.Blob(lane)})
	}
	return lane
}
