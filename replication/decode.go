package replication

import (
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// decoder reads one entity's update. It mirrors encoder, and reports bad input by failing its reader.
type decoder struct {
	in      bitio.Reader
	trend   trend
	guesses []guess
	server  uint16
	values  schema.Decoder
	// made counts the bytes of blobs that the packet has made, which a delta can do cheaply.
	made int
}

func (d *decoder) form() form {
	f := expected
	for f < whole && !d.in.Bool() {
		f++
	}
	return f
}

func (d *decoder) identity(components int) (netid.ID, ShapeKey) {
	id := readID(&d.in, d.server)
	key := ShapeKey{Fine: d.in.Bool(), Owner: d.in.Bool()}
	next := uint64(0)
	for range min(d.in.Small(), MaxComponents+1) {
		if next += d.in.Small(); next >= uint64(components) {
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

// whole reads the lanes of a row that stands alone. It returns false if a blob is to be kept and kept lacks it.
func (d *decoder) whole(row, kept *Row) bool {
	clear(row.Lanes)
	for i := range row.Shape.wire {
		switch l := &row.Shape.wire[i]; l.class {
		case reference:
			row.Lanes[l.index] = int64(readID(&d.in, d.server))
		case opaque:
			if !d.in.Bool() {
				d.blob(row, l, d.in.Block(nil, schema.MaxBytes))
				continue
			}
			at := -1
			if kept != nil {
				at = kept.Shape.blobOf(row.Shape.Blobs[l.blob].Component, l.field)
			}
			if at < 0 {
				return false
			}
			d.blob(row, l, kept.Blobs[at].Data)
		default:
			row.Lanes[l.index] = schema.ReadLane(&d.in, l.lo, uint(l.width))
		}
	}
	d.check(row)
	return true
}

// blob reads the references that go with data, and tries the value, so that applying it later cannot fail.
func (d *decoder) blob(row *Row, l *lane, data []byte) {
	blob := &Blob{Payload: schema.Payload{Data: data, Refs: readIDs(&d.in, nil, d.server)}}
	row.Blobs[l.blob] = blob
	if d.made += len(data); d.in.Failed() || d.made > MaxLarge || l.field.Element == nil && len(data) > l.field.MaxLen {
		d.in.Fail()
	} else if _, err := d.values.Blob(l.field, blob.Payload); err != nil {
		d.in.Fail()
	}
}

func (d *decoder) check(row *Row) {
	for i := range row.Shape.wire {
		l := &row.Shape.wire[i]
		v := row.Lanes[l.index]
		if l.class < reference && (v < l.lo || v > l.hi) || l.field.Kind == schema.Exact && !l.field.Finite(v) {
			d.in.Fail()
		}
	}
}

func (d *decoder) delta(row, b0 *Row, b1, b2 []int64, b basis, f form) {
	wire := row.Shape.wire
	d.guesses = slices.Grow(d.guesses[:0], len(wire))[:len(wire)]
	guesses := d.guesses
	copy(row.Lanes, b0.Lanes)
	copy(row.Blobs, b0.Blobs)
	d.trend.set(b)
	d.trend.predict(guesses, wire, b0.Lanes, b1, b2)
	if f != expected {
		for i := range row.Shape.Parts {
			part := &row.Shape.Parts[i]
			d.changes(wire[part.first:part.end], guesses[part.first:part.end], row)
		}
	}
	var raised uint
	for i, g := range guesses {
		if !wire[i].akin {
			raised = 0
		}
		if g.rice == still {
			continue
		}
		miss := d.in.Rice(max(uint(g.rice), raised))
		raised = surprise(miss, uint(g.rice))
		row.Lanes[wire[i].index] = g.value + bitio.Unzigzag(miss)
	}
	d.check(row)
}

func (d *decoder) changes(wire []lane, guesses []guess, row *Row) {
	groups := stillGroups(wire, guesses)
	if groups == 0 || !d.in.Bool() {
		return
	}
	for len(wire) > 0 {
		end, count := stillGroup(wire, guesses)
		if count > 0 && (groups == 1 || d.in.Bool()) {
			for i := range end {
				if guesses[i].rice == still {
					d.change(wire[i:], guesses[i:], row, count == 1)
				}
			}
		}
		wire, guesses = wire[end:], guesses[end:]
	}
}

func (d *decoder) change(wire []lane, guesses []guess, row *Row, alone bool) {
	l := &wire[0]
	value, old := &row.Lanes[l.index], guesses[0].value
	switch l.class {
	case discrete, dropped:
		if *value = old ^ 1; !alone || l.width > 1 {
			*value = int64(d.in.Read(uint(l.width)))
		}
		if l.class == dropped && *value != old {
			reframe((*[4]guess)(guesses), *value, wire[1].hi)
		}
	case reference:
		*value = int64(readID(&d.in, d.server))
	case opaque:
		if alone || d.in.Bool() {
			d.blob(row, l, readXOR(&d.in, nil, row.Blobs[l.blob].Data, schema.MaxBytes))
		}
	default:
		*value = old + bitio.Unzigzag(d.in.Sized())
	}
}
