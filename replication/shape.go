package replication

import (
	"sync"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

const (
	// MaxComponents bounds the registered components and resources.
	MaxComponents = 256
	// MaxConditional bounds those whose visibility the game decides per client.
	MaxConditional = 24
)

// Component is a replicated type: a component of entities, or a world resource.
type Component struct {
	*schema.Type
	Resource, OwnerOnly, Conditional bool

	// Index is its place on the wire, Stat that of its first field among all
	// fields, and Bit its bit in a mask of hidden components.
	Index, Stat int
	Bit         uint32
}

// Mask is a set of components, by index.
type Mask [MaxComponents / 64]uint64

// Has reports whether the set holds a component.
func (m *Mask) Has(index int) bool { return m[index>>6]>>(index&63)&1 != 0 }

// Set adds a component.
func (m *Mask) Set(index int) { m[index>>6] |= 1 << (index & 63) }

// Clear removes a component.
func (m *Mask) Clear(index int) { m[index>>6] &^= 1 << (index & 63) }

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

	index       int
	wire        []lane
	masks       laneMasks
	refs        []int
	hasRefs     bool
	conditional uint32
	partOf      []int16
}

// Part is one component's place in a row.
type Part struct {
	*Component
	Lane       int
	FirstBlob  int
	first, end int // in Shape.wire
}

// In returns the part's lanes of a row.
func (p *Part) In(lanes []int64) []int64 { return lanes[p.Lane : p.Lane+p.Lanes] }

// BlobLane is where a row holds a string, slice or custom value.
type BlobLane struct {
	Component *Component
	Field     *schema.Field
	Lane      int
}

// Blob is one such value. It never changes once made.
type Blob struct {
	schema.Payload
	since netid.Tick
}

// Row is an entity's state at one tick.
type Row struct {
	Shape *Shape
	Lanes []int64
	Blobs []*Blob // as Shape.Blobs lists them
}

// AppendRefs appends the entities that the row names, zero ones too.
func (r *Row) AppendRefs(ids []netid.ID) []netid.ID {
	for _, lane := range r.Shape.refs {
		ids = append(ids, netid.ID(r.Lanes[lane]))
	}
	for _, blob := range r.Blobs {
		ids = append(ids, blob.Refs...)
	}
	return ids
}

type laneClass uint8

const (
	discrete laneClass = iota // bools and enums
	counter                   // other integers
	smooth                    // floats
	dropped                   // which component a rotation leaves out; three smooth lanes follow
	reference
	opaque
)

// lane is one lane that goes on the wire.
type lane struct {
	index int32
	class laneClass
	width uint8
	// turns says that the lane is one of a rotation's three, and akin that the lane before it is in the same unit.
	turns, akin bool
	lo, hi      int64
	group       int32
	stat        int32
	blob        int32
	field       *schema.Field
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

// HasRefs reports whether rows of the shape can name entities.
func (s *Shape) HasRefs() bool { return s.hasRefs }

// Sends reports whether rows of the shape carry a field.
func (s *Shape) Sends(f *schema.Field) bool { return s.Owner || !f.Owner }

func (s *Shape) blobOf(c *Component, f *schema.Field) int {
	for i, blob := range s.Blobs {
		if blob.Component == c && blob.Field == f {
			return i
		}
	}
	return -1
}

// Schema is the list of components that both sides agree on, and the shapes made of them.
type Schema struct {
	Components []*Component
	// Fields counts the fields of all components.
	Fields int

	mutex  sync.Mutex
	shapes map[ShapeKey]*Shape
}

// NewSchema numbers the components in the order given.
func NewSchema(components []*Component) *Schema {
	s := &Schema{Components: components, shapes: map[ShapeKey]*Shape{}}
	bit := uint32(1)
	for i, c := range components {
		c.Index, c.Stat = i, s.Fields
		s.Fields += len(c.Fields)
		if c.Conditional {
			c.Bit, bit = bit, bit<<1
		}
	}
	return s
}

// Shape returns the one Shape for a key. It is safe on any goroutine.
func (s *Schema) Shape(key ShapeKey) *Shape {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	shape := s.shapes[key]
	if shape == nil {
		shape = s.build(key)
		s.shapes[key] = shape
	}
	return shape
}

func (s *Schema) build(key ShapeKey) *Shape {
	shape := &Shape{ShapeKey: key, partOf: make([]int16, len(s.Components))}
	if key.Fine {
		shape.Shift = schema.FineBits
	}
	for _, c := range s.Components {
		if !key.Mask.Has(c.Index) {
			continue
		}
		part := Part{Component: c, Lane: shape.Lanes, FirstBlob: len(shape.Blobs), first: len(shape.wire)}
		for i := range c.Fields {
			if shape.Sends(&c.Fields[i]) {
				shape.addField(c, i)
			}
		}
		part.end = len(shape.wire)
		shape.partOf[c.Index] = int16(len(shape.Parts))
		shape.Parts = append(shape.Parts, part)
		shape.Lanes += c.Lanes
		shape.conditional |= c.Bit
	}
	shape.masks.set(shape.wire)
	return shape
}

func (s *Shape) addField(c *Component, i int) {
	f := &c.Fields[i]
	lo, hi, width := f.Bounds(s.Shift)
	l := lane{index: int32(s.Lanes + f.Lane), class: smooth, width: uint8(width), lo: lo, hi: hi,
		group: int32(f.Group), stat: int32(c.Stat + i), field: f}
	switch {
	case f.Kind == schema.Bool || f.Enum:
		l.class = discrete
	case f.Kind == schema.Integer:
		l.class = counter
	case f.Kind == schema.Ref:
		l.class, s.hasRefs = reference, true
		s.refs = append(s.refs, int(l.index))
	case f.Kind == schema.Blob:
		l.class, l.blob = opaque, int32(len(s.Blobs))
		s.Blobs = append(s.Blobs, BlobLane{c, f, int(l.index)})
		s.hasRefs = s.hasRefs || f.Element != nil && f.Element.HasRefs
	case f.Kind == schema.Rotation:
		which := l
		which.class, which.width, which.lo, which.hi = dropped, 2, 0, 3
		s.wire = append(s.wire, which)
		for i := range 3 {
			l.index, l.turns, l.akin = l.index+1, true, i > 0
			s.wire = append(s.wire, l)
		}
		return
	}
	if i > 0 && s.Sends(&c.Fields[i-1]) {
		before := &c.Fields[i-1]
		l.akin = f.Kind == schema.Fixed && before.Kind == schema.Fixed && before.Scale == f.Scale
	}
	s.wire = append(s.wire, l)
}
