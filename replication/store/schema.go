package store

import (
	"sync"

	"github.com/aethernet-go/aether/internal/schema"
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
	Resource, OwnerOnly, Conditional, Coarse bool

	// Index is its place on the wire, Stat that of its first field among all
	// fields, and Bit its bit in a mask of hidden components.
	Index, Stat int
	Bit         uint32
}

// Mask is a set of components, by index.
type Mask [MaxComponents / 64]uint64

// Has reports whether the set holds a component.
func (m *Mask) Has(index int) bool { return m[index>>6]>>(index&63)&1 != 0 }

// Meets reports whether two sets have a component in common.
func (m *Mask) Meets(other *Mask) bool {
	var common uint64
	for i := range m {
		common |= m[i] & other[i]
	}
	return common != 0
}

// Set adds a component.
func (m *Mask) Set(index int) { m[index>>6] |= 1 << (index & 63) }

// Clear removes a component.
func (m *Mask) Clear(index int) { m[index>>6] &^= 1 << (index & 63) }

// Schema is the list of components that both sides agree on, and the shapes made of them.
type Schema struct {
	Components []*Component
	// Fields counts the fields of all components.
	Fields int
	// Coarse says that any is.
	Coarse bool

	mutex  sync.Mutex
	shapes map[ShapeKey]*Shape
}

// NewSchema numbers the components in the order given.
func NewSchema(components []*Component) *Schema {
	s := &Schema{Components: components, shapes: map[ShapeKey]*Shape{}}
	bit := uint32(1)
	for i, c := range components {
		c.Index, c.Stat = i, s.Fields
		s.Fields, s.Coarse = s.Fields+len(c.Fields), s.Coarse || c.Coarse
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
		shape = s.Build(key)
		s.shapes[key] = shape
	}
	return shape
}

// In returns the component's lanes of a row, or nil.
func (c *Component) In(row *Row) []int64 {
	if part := row.Shape.Part(c); part != nil {
		return part.In(row.Lanes)
	}
	return nil
}
