package snapshot

import (
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/compat"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// converter gives a worker each row as the clients of another schema have it. The same row always
// gives the same result, so the store's history holds their baselines too.
type converter struct {
	*compat.Rows
	lanes  []int64
	rows   [4]store.Row
	absent store.Blob
}

// Convert has the workers write for the clients of another schema, and for no others.
func (s *Shared) Convert(by *compat.Mapping) {
	for _, w := range s.workers {
		w.converter = &converter{Rows: compat.NewRows(s.store.Schema, by)}
	}
}

// numbers converts the lanes of an update's row or of one of its baselines, and takes some bits off the coarse ones.
func (c *converter) numbers(i int, shape *store.Shape, lanes []int64, dropped uint8) *store.Row {
	row, layout := &c.rows[i], c.Layout(shape)
	if row.Shape, row.Blobs = layout.To, row.Blobs[:0]; dropped == 0 {
		row.Lanes = layout.Lanes(row.Lanes, lanes)
	} else {
		c.lanes = layout.Lanes(c.lanes, lanes)
		row.Lanes = row.Shape.Coarsen(row.Lanes[:0], c.lanes, dropped)
	}
	return row
}

// quick is rowEncoder.quick.
func (c *converter) quick(e *rowEncoder, now *store.Past, from *[3]store.Past, b wire.Basis) (word uint64, size uint) {
	row := c.numbers(0, now.Shape, now.Lanes, b.DroppedBits())
	for i := range from {
		c.numbers(i+1, now.Shape, from[i].Lanes, b.DroppedBits())
	}
	return e.quick(row.Shape, row.Lanes, c.rows[1].Lanes, c.rows[2].Lanes, c.rows[3].Lanes, b)
}

// whole is rowEncoder.whole.
func (c *converter) whole(e *rowEncoder, id netid.ID, from *store.Row) {
	row := c.numbers(0, from.Shape, from.Lanes, 0)
	for i := range row.Shape.Blobs {
		blob, _ := c.Blob(c.Layout(from.Shape), from, nil, i, e.baseline)
		row.Blobs = append(row.Blobs, blob)
	}
	e.whole(id, row)
}

// delta is rowEncoder.delta. It converts only the blobs that have changed, since no others are read.
func (c *converter) delta(e *rowEncoder, from, base *store.Row, b1, b2 []int64, b wire.Basis, rested netid.Tick) {
	layout, dropped := c.Layout(from.Shape), b.DroppedBits()
	row, b0 := c.numbers(0, from.Shape, from.Lanes, dropped), c.numbers(1, from.Shape, base.Lanes, dropped)
	for i, blob := range row.Shape.Blobs {
		now, before := &c.absent, &c.absent
		if row.Lanes[blob.Lane] != b0.Lanes[blob.Lane] {
			now, before = c.Blob(layout, from, base, i, e.baseline)
		}
		row.Blobs, b0.Blobs = append(row.Blobs, now), append(b0.Blobs, before)
	}
	if b1 != nil {
		b1, b2 = c.numbers(2, from.Shape, b1, dropped).Lanes, c.numbers(3, from.Shape, b2, dropped).Lanes
	}
	e.delta(row, b0, b1, b2, b, rested)
}
