package store

import (
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// ShapeKey says what a row holds: which components, whether at a predicting
// client's finer step, and whether with the fields that only an owner gets.
type ShapeKey struct {
	Mask        Mask
	Fine, Owner bool
}

// Shape is the layout of an entity's row of lanes.
type Shape struct {
	ShapeKey
	Parts []Part
	Lanes int
	Shift uint
	Blobs []BlobLane
	// Wire lists the lanes that are sent, and Refs those that name entities.
	Wire  []Lane
	Masks LaneMasks
	Refs  []int
	// Stepped lists the lanes that are never blended.
	Stepped []int32
	// Coarse lists those that a far entity sends with fewer bits.
	Coarse []Lane
	// HasRefs counts the entities in blobs too.
	HasRefs bool
	// Conditional has the Bit of each component that the game shows per client.
	Conditional uint32

	index  int
	partOf []int16
}

// Part is one component's place in a row.
type Part struct {
	*Component
	Lane               int
	FirstBlob, EndBlob int // in Shape.Blobs
	First, End         int // in Shape.Wire
}

// In returns the part's lanes of a row.
func (p *Part) In(lanes []int64) []int64 { return lanes[p.Lane : p.Lane+p.Lanes] }

// BlobLane is where a row holds a string, collection or custom value.
type BlobLane struct {
	Component *Component
	Field     *schema.Field
	Lane      int
}

// Row is an entity's state at one tick.
type Row struct {
	Shape *Shape
	Lanes []int64
	Blobs []*Blob // as Shape.Blobs lists them
}

// AppendRefs appends the entities that the row names, zero ones too.
func (r *Row) AppendRefs(ids []netid.ID) []netid.ID {
	for _, lane := range r.Shape.Refs {
		ids = append(ids, netid.ID(r.Lanes[lane]))
	}
	for _, blob := range r.Blobs {
		ids = append(ids, blob.Refs...)
	}
	return ids
}

// Payload returns what a row holds of a Blob field, which is empty if it lacks it.
func (r *Row) Payload(c *Component, f *schema.Field) schema.Payload {
	if at := r.Shape.BlobOf(c, f); at >= 0 {
		return r.Blobs[at].Value()
	}
	return schema.Payload{}
}

// Part returns a component's place, or nil if the shape lacks it.
func (s *Shape) Part(c *Component) *Part {
	if !s.Mask.Has(c.Index) {
		return nil
	}
	return &s.Parts[s.partOf[c.Index]]
}

// Resource returns the resource that rows of the shape hold, or nil for an entity's.
func (s *Shape) Resource() *Component {
	if len(s.Parts) == 1 && s.Parts[0].Resource {
		return s.Parts[0].Component
	}
	return nil
}

// Sends reports whether rows of the shape carry a field.
func (s *Shape) Sends(f *schema.Field) bool { return s.Owner || !f.Owner }

// BlobOf returns the place of a field among Blobs, or -1.
func (s *Shape) BlobOf(c *Component, f *schema.Field) int {
	for i, blob := range s.Blobs {
		if blob.Component == c && blob.Field == f {
			return i
		}
	}
	return -1
}

// Build makes a shape that the schema does not remember.
func (s *Schema) Build(key ShapeKey) *Shape {
	shape := &Shape{ShapeKey: key, partOf: make([]int16, len(s.Components))}
	if key.Fine {
		shape.Shift = schema.FineBits
	}
	for _, c := range s.Components {
		if !key.Mask.Has(c.Index) {
			continue
		}
		part := Part{Component: c, Lane: shape.Lanes, FirstBlob: len(shape.Blobs), First: len(shape.Wire)}
		for i := range c.Fields {
			if shape.Sends(&c.Fields[i]) {
				shape.addField(c, i)
			}
		}
		part.End, part.EndBlob = len(shape.Wire), len(shape.Blobs)
		for _, l := range shape.Wire[part.First:] {
			if c.Coarse && l.Class == Smooth && Coarsens(l.Field) {
				shape.Coarse = append(shape.Coarse, l)
			}
		}
		shape.partOf[c.Index] = int16(len(shape.Parts))
		shape.Parts = append(shape.Parts, part)
		shape.Lanes += c.Lanes
		shape.Conditional |= c.Bit
	}
	shape.Masks.set(shape.Wire)
	for _, l := range shape.Wire {
		if l.Class != Smooth && l.Class != Dropped || l.Field.Snap {
			shape.Stepped = append(shape.Stepped, l.Index)
		}
	}
	return shape
}

// Sound reports whether a world can hold the shape: one resource alone, or components with at most one relation.
func (s *Shape) Sound() bool {
	relations := 0
	for _, part := range s.Parts {
		if part.Resource && len(s.Parts) > 1 {
			return false
		}
		if part.Relation {
			relations++
		}
	}
	return relations <= 1
}
