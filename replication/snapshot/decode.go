package snapshot

import (
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// rowDecoder reads one entity's update. It mirrors rowEncoder, and reports bad input by failing its reader.
type rowDecoder struct {
	in      bitio.Reader
	trend   trend
	guesses []guess
	guessed batches
	coarse  []int64
	server  uint16
	values  schema.Decoder
	patched bitio.Writer
	// allowed is the bytes of blobs that the packet may still make, which a delta can do cheaply.
	allowed int64
}

func (d *rowDecoder) form() form {
	f := expected
	for f < whole && !d.in.Bool() {
		f++
	}
	return f
}

func (d *rowDecoder) identity(components int) (netid.ID, store.ShapeKey) {
	id := wire.ReadID(&d.in, d.server)
	key := store.ShapeKey{Fine: d.in.Bool(), Owner: d.in.Bool()}
	next := uint64(0)
	for range min(d.in.Small(), store.MaxComponents+1) {
		next += d.in.Small()
		if next >= uint64(components) {
			d.in.Fail()
			break
		}
		key.Mask.Set(int(next))
		next++
	}
	if id == 0 {
		d.in.Fail()
	}
	return id, key
}

// whole reads the lanes of a row that stands alone. It returns false if a blob draws on one that kept lacks.
func (d *rowDecoder) whole(row, kept *store.Row) bool {
	clear(row.Lanes)
	for i := range row.Shape.Wire {
		switch l := &row.Shape.Wire[i]; l.Class {
		case store.Reference:
			row.Lanes[l.Index] = int64(wire.ReadID(&d.in, d.server))
		case store.Opaque:
			var old *store.Blob
			if kept != nil {
				if at := kept.Shape.BlobOf(row.Shape.Blobs[l.Blob].Component, l.Field); at >= 0 {
					old = kept.Blobs[at]
				}
			}
			if row.Blobs[l.Blob] = d.blob(l.Field, old); row.Blobs[l.Blob] == nil {
				return false
			}
		default:
			row.Lanes[l.Index] = schema.ReadLane(&d.in, l.Lo, uint(l.Width))
		}
	}
	d.check(row)
	return true
}

func (d *rowDecoder) check(row *store.Row) {
	for i := range row.Shape.Wire {
		if l := &row.Shape.Wire[i]; l.Class < store.Reference && !l.Holds(row.Lanes[l.Index]) {
			d.in.Fail()
		}
	}
}

func (d *rowDecoder) delta(row, b0 *store.Row, b1, b2 []int64, b wire.Basis, f form) {
	shape, bits, coarse := row.Shape, b.DroppedBits(), *b0
	if bits != 0 {
		d.coarse = shape.Coarsen(shape.Coarsen(shape.Coarsen(d.coarse[:0], b0.Lanes, bits), b1, bits), b2, bits)
		coarse.Lanes, b1, b2 = d.coarse[:shape.Lanes], d.coarse[shape.Lanes:2*shape.Lanes], d.coarse[2*shape.Lanes:]
	}
	quick, sound := false, false
	if f == expected {
		quick, sound = d.quick(row, &coarse, b1, b2, b)
	}
	if !quick {
		d.plain(row, &coarse, b1, b2, b, f)
	}
	if bits != 0 {
		shape.Refine(row.Lanes, bits)
	}
	if !sound {
		d.check(row)
	}
}

func (d *rowDecoder) plain(row, b0 *store.Row, b1, b2 []int64, b wire.Basis, f form) {
	layout := row.Shape.Wire
	d.guesses = slices.Grow(d.guesses[:0], len(layout))[:len(layout)]
	guesses := d.guesses
	copy(row.Lanes, b0.Lanes)
	copy(row.Blobs, b0.Blobs)
	d.trend.set(b)
	d.trend.predict(guesses, layout, b0.Lanes, b1, b2)
	if f != expected {
		for i := range row.Shape.Parts {
			part := &row.Shape.Parts[i]
			d.changes(layout[part.First:part.End], guesses[part.First:part.End], row)
		}
	}
	var raised uint
	for i, g := range guesses {
		if !layout[i].Akin {
			raised = 0
		}
		if g.rice == still {
			continue
		}
		miss := d.in.Rice(max(uint(g.rice), raised))
		raised = surprise(miss, uint(g.rice))
		row.Lanes[layout[i].Index] = g.value + bitio.Unzigzag(miss)
	}
}

func (d *rowDecoder) changes(layout []store.Lane, guesses []guess, row *store.Row) {
	groups := stillGroups(layout, guesses)
	if groups == 0 || !d.in.Bool() {
		return
	}
	for len(layout) > 0 {
		end, count := stillGroup(layout, guesses)
		if count > 0 && (groups == 1 || d.in.Bool()) {
			for i := range end {
				if guesses[i].rice == still {
					d.change(layout[i:], guesses[i:], row, count == 1)
				}
			}
		}
		layout, guesses = layout[end:], guesses[end:]
	}
}

func (d *rowDecoder) change(layout []store.Lane, guesses []guess, row *store.Row, alone bool) {
	l := &layout[0]
	value, old := &row.Lanes[l.Index], guesses[0].value
	switch l.Class {
	case store.Discrete, store.Dropped:
		*value = old ^ 1
		if !alone || l.Width > 1 {
			*value = int64(d.in.Read(uint(l.Width)))
		}
		if l.Class == store.Dropped && *value != old {
			reframe((*[4]guess)(guesses), *value, layout[1].Hi)
		}
	case store.Reference:
		*value = int64(wire.ReadID(&d.in, d.server))
	case store.Opaque:
		if alone || d.in.Bool() {
			row.Blobs[l.Blob] = d.blob(l.Field, row.Blobs[l.Blob])
		}
	default:
		*value = old + bitio.Unzigzag(d.in.Sized())
	}
}
