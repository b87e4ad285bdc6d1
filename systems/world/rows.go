package world

import (
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
)

// Rows turns quantized rows into a world's values, and compares the two.
type Rows struct {
	world    *World
	decoder  schema.Decoder
	encoder  schema.Encoder
	digester schema.Digester
	lanes    []int64
}

// NewRows returns the decoder for a world.
func NewRows(w *World) *Rows {
	env := &schema.Env{Entity: w.Entity, ID: func(e Entity) netid.ID { return w.IDs.ID(e) }, Fault: func(*schema.Field) {}}
	return &Rows{world: w, decoder: schema.Decoder{Env: env}, encoder: schema.Encoder{Env: env}, digester: schema.Digester{ID: env.ID}}
}

// Unpack writes a part's numbers and references, and zeroes the fields that are another's secret.
func (r *Rows) Unpack(value unsafe.Pointer, part *store.Part, row *store.Row) {
	part.Unpack(value, part.In(row.Lanes), row.Shape.Shift, r.decoder.Env)
	ClearSecrets(value, part.Type, row.Shape)
}

// UnpackLanes writes a value's numbers and references.
func (r *Rows) UnpackLanes(value unsafe.Pointer, t *schema.Type, lanes []int64, shift uint) {
	t.Unpack(value, lanes, shift, r.decoder.Env)
}

// ClearSecrets zeroes the fields that rows of a shape do not carry.
func ClearSecrets(value unsafe.Pointer, t *schema.Type, shape *store.Shape) {
	for i := 0; t.HasOwnerFields && !shape.Owner && i < len(t.Fields); i++ {
		if t.Fields[i].Owner {
			t.Fields[i].Clear(value)
		}
	}
}

// Assign writes one blob into a value.
func (r *Rows) Assign(value unsafe.Pointer, field *schema.Field, payload schema.Payload) {
	decoded, err := r.decoder.Blob(field, payload)
	if err != nil {
		// The reader has tried the same bytes, so only a codec that is not repeatable gets here.
		r.world.Log.Fault(field)
	}
	field.Assign(value, decoded)
}

// Holds reports whether a value's field is what a blob says.
func (r *Rows) Holds(value unsafe.Pointer, field *schema.Field, blob *store.Blob) bool {
	digest := r.digester.Digest(field, value)
	if digest != 0 && digest == blob.Digest {
		return true
	}
	if own, err := r.encoder.Blob(field, value); err != nil || !own.Equal(blob.Payload) {
		return false
	}
	blob.Digest = digest
	return true
}

// Decode writes a component from a row, and reports whether the row has it.
func (r *Rows) Decode(dst unsafe.Pointer, c *registry.Component, row *store.Row) bool {
	part := row.Shape.Part(&c.Component)
	if part == nil {
		return false
	}
	r.Unpack(dst, part, row)
	for i := part.FirstBlob; i < part.EndBlob; i++ {
		r.Assign(dst, row.Shape.Blobs[i].Field, row.Blobs[i].Value())
	}
	return true
}

// DecodeBetween is Decode for a time a fraction of the way from one row to another.
func (r *Rows) DecodeBetween(dst unsafe.Pointer, c *registry.Component, a, b *store.Row, fraction float64) bool {
	base := a
	if fraction >= 1 {
		base = b
	}
	if !r.Decode(dst, c, base) {
		return false
	}
	if a != b && c.Smooth && r.Teleports(a) == r.Teleports(b) && !r.Crosses(c, a, b) {
		r.Mix(dst, c, a, b, fraction)
	}
	return true
}

// Mix writes a component's interpolated fields, a fraction of the way from one row to another.
func (r *Rows) Mix(value unsafe.Pointer, c *registry.Component, a, b *store.Row, fraction float64) {
	from, to := a.Shape.Part(&c.Component), b.Shape.Part(&c.Component)
	if from == nil || to == nil {
		return
	}
	if c.Mix != nil {
		c.Copy(c.Scratch[0], value)
		c.Copy(c.Scratch[1], value)
	}
	r.Unpack(c.Scratch[0], from, a)
	r.Unpack(c.Scratch[1], to, b)
	c.Interpolate(value, c.Scratch[0], c.Scratch[1], fraction)
}

// Bends reports whether a component's curve may run through three rows that follow each other.
// Their other components do not matter, since a client may not be sent them all.
func (r *Rows) Bends(c *registry.Component, earlier, a, b *store.Row) bool {
	runsOn := func(a, b *store.Row) bool {
		return a.Shape.Mask.Has(c.Index) && b.Shape.Mask.Has(c.Index) && a.Shape.Shift == b.Shape.Shift && r.Teleports(a) == r.Teleports(b) && !r.Crosses(c, a, b)
	}
	return runsOn(earlier, a) && runsOn(a, b)
}

// Curve is Mix for a Curved component and rows that Bend. The earlier one is so many times b's distance before a.
func (r *Rows) Curve(value unsafe.Pointer, c *registry.Component, earlier, a, b *store.Row, before, fraction float64) {
	if slices.Equal(c.In(a), c.In(b)) {
		r.Mix(value, c, a, b, fraction)
		return
	}
	for i, row := range [...]*store.Row{a, b, earlier} {
		r.Unpack(c.Scratch[i], row.Shape.Part(&c.Component), row)
	}
	c.Curve(value, c.Scratch[2], c.Scratch[0], c.Scratch[1], before, fraction)
}

// Teleports returns the teleports that a row has counted.
func (r *Rows) Teleports(row *store.Row) (t registry.Teleported) {
	if lanes := r.world.Types.Teleported.In(row); lanes != nil {
		t.Count, t.Forced = uint8(lanes[0]), uint8(lanes[1])
	}
	return t
}

// Compare returns the field of a value that is furthest past its tolerance from a row's, and by how much, or nil.
func (r *Rows) Compare(c *registry.Component, value unsafe.Pointer, row *store.Row) (*schema.Field, float64) {
	part, shape := row.Shape.Part(&c.Component), row.Shape
	// A value that is not a number must not pass for the confirmed one.
	r.lanes = buffer.Resize(r.lanes, c.Lanes)
	c.Rest(r.lanes, shape.Shift)
	c.Pack(r.lanes, value, shape.Shift, r.encoder.Env)
	if c.Relation {
		r.lanes[c.Lanes-1] = int64(c.Target(row)) // no value holds it
	}
	field, size := c.Compare(r.lanes, part.In(row.Lanes), shape.Shift, shape.Owner)
	for i := part.FirstBlob; field == nil && i < part.EndBlob; i++ {
		if !r.Holds(value, shape.Blobs[i].Field, row.Blobs[i]) {
			field, size = shape.Blobs[i].Field, 1
		}
	}
	if field != nil && c.Agrees != nil {
		c.Copy(c.Scratch[0], value)
		r.Decode(c.Scratch[0], c, row)
		if c.Agrees(value, c.Scratch[0]) {
			return nil, 0
		}
	}
	return field, size
}
