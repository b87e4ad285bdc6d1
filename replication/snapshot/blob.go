package snapshot

import (
	"bytes"
	"math"
	"slices"

	"github.com/aethernet-go/aether/internal/diff"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// A blob's data, and then its references if its type has any, are each written in one of three ways.
type coding uint8

const (
	same    coding = iota // as in the newest baseline
	patched               // from that
	spelled               // alone
)

// choose writes how some bits go, given the copies that they could take from the baseline.
func (e *rowEncoder) choose(known, changed bool) coding {
	switch {
	case e.out.Bool(known && !changed):
		return same
	case e.out.Bool(known && slices.ContainsFunc(e.copies, func(c diff.Copy) bool { return c.Length >= worthCopying })):
		return patched
	}
	return spelled
}

// worthCopying is the bits of one copy that pay for a patch's own numbers.
const worthCopying = 40

// blob writes a field's value for a client that has the state of the tick e.baseline. old, if set, is what it had then.
func (e *rowEncoder) blob(field *schema.Field, blob, old *store.Blob) {
	known, changed := true, true
	switch {
	case blob.Since != 0 && blob.Since <= e.baseline:
		changed = false
	case blob.Edits.Reaches(e.baseline):
		e.copies, changed = blob.Edits.Between(e.copies, e.baseline, blob.Since)
	case old != nil:
		e.copies = append(e.copies[:0], e.finder.Find(old.Value().Data, blob.Data, field.Unit())...)
	default:
		known = false
	}
	switch e.choose(known, changed) {
	case patched:
		diff.WriteData(&e.out, e.copies, blob.Data, field.Unit())
	case spelled:
		e.out.Block(blob.Data)
	}
	if !field.HoldsRefs() {
		return
	}
	// The references' log may span a time in which the entity lacked the field. The data's never does.
	if known = known && blob.RefEdits.Reaches(e.baseline); known {
		e.copies, changed = blob.RefEdits.Between(e.copies, e.baseline, math.MaxInt64)
	}
	switch e.choose(known, changed) {
	case patched:
		diff.Write(&e.out, e.copies, len(blob.Refs)*store.RefBits, store.RefBits, func(at, length int) {
			for _, id := range blob.Refs[at/store.RefBits:][:length/store.RefBits] {
				wire.WriteID(&e.out, id, e.server)
			}
		})
	case spelled:
		wire.WriteIDs(&e.out, blob.Refs, e.server)
	}
}

func (d *rowDecoder) coding() coding {
	switch {
	case d.in.Bool():
		return same
	case d.in.Bool():
		return patched
	}
	return spelled
}

// blob reads a field's value, and tries it, so that applying it later cannot fail. It returns nil if that takes an old one and there is none.
func (d *rowDecoder) blob(field *schema.Field, old *store.Blob) *store.Blob {
	var value schema.Payload
	data, refs := d.coding(), same
	switch {
	case data == spelled:
		value.Data = d.in.Block(nil, schema.MaxBytes)
	case old == nil:
		return nil
	case data == same:
		value.Data = old.Data
	default:
		value.Data = bytes.Clone(diff.ReadData(&d.in, &d.patched, old.Data, schema.MaxBytes, field.Unit()))
	}
	if field.HoldsRefs() {
		switch refs = d.coding(); {
		case refs == spelled:
			value.Refs = wire.ReadIDs(&d.in, nil, d.server)
		case old == nil:
			return nil
		case refs == same:
			value.Refs = old.Refs
		default:
			value.Refs = d.patchRefs(old.Refs)
		}
	}
	if data == same && refs == same {
		return old
	}
	d.allowed -= int64(len(value.Data) + len(value.Refs))
	if d.in.Failed() || d.allowed < 0 || field.Element == nil && len(value.Data) > field.MaxLen {
		d.in.Fail()
	} else if d.values.Check(field, value) != nil {
		d.in.Fail()
	}
	return &store.Blob{Payload: value}
}

func (d *rowDecoder) patchRefs(old []netid.ID) (refs []netid.ID) {
	diff.Read(&d.in, len(old), schema.MaxElements, func(length int) {
		for range length {
			refs = append(refs, wire.ReadID(&d.in, d.server))
		}
	}, func(from, length int) { refs = append(refs, old[from:from+length]...) })
	return refs
}
