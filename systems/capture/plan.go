package capture

import (
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
)

// plan is how the entities of one archetype are captured.
type plan struct {
	// parts are the replicated components, in the order of the wire.
	parts []*registry.Component
	// public is the row for anyone; coarse and fine are the private ones.
	public, coarse, fine *store.Shape
	// secrets says that some of it is for an owner alone, and simple that it has neither those nor references nor pointers.
	secrets, simple bool
	// volatile has the bits of the parts that can change while their own bytes do not.
	volatile changes
	relation *registry.Component
	located  int
}

// changes has a bit for each part of a plan whose bytes changed. Later parts share the last but one.
type changes uint64

const (
	// ruling is for the components that decide who sees an entity.
	ruling     changes = 1 << 63
	everything changes = 1<<64 - 1
)

func partBit(i int) changes { return 1 << min(i, 62) }

func (c *Capture) planFor(mask arche.Mask) *plan {
	if p := c.plans[mask]; p != nil {
		return p
	}
	var parts []*registry.Component
	for _, component := range c.world.Types.Replicated {
		if !component.Resource && mask.Get(component.ID) {
			parts = append(parts, component)
		}
	}
	c.plans[mask] = c.newPlan(parts)
	return c.plans[mask]
}

func (c *Capture) newPlan(parts []*registry.Component) *plan {
	p := &plan{parts: parts, located: -1, simple: true}
	var public, private store.ShapeKey
	for i, component := range parts {
		private.Mask.Set(component.Index)
		if !component.OwnerOnly {
			public.Mask.Set(component.Index)
		}
		p.secrets = p.secrets || component.OwnerOnly || component.HasOwnerFields
		p.simple = p.simple && !component.HasPointers
		if component.HasBlobs || slices.ContainsFunc(component.Stored(), func(f schema.Field) bool { return f.Kind == schema.Ref }) {
			p.volatile |= partBit(i)
		}
		if component.Relation {
			p.relation = component
		}
		if component == c.world.Types.Located {
			p.located = i
		}
	}
	private.Owner, p.simple = p.secrets, p.simple && !p.secrets && p.volatile == 0
	p.public, p.coarse = c.store.Schema.Shape(public), c.store.Schema.Shape(private)
	private.Fine = true
	p.fine = c.store.Schema.Shape(private)
	return p
}

// source is where the values of a table, or of one entity, lie.
type source struct {
	*plan
	columns                              []unsafe.Pointer
	marker, owner, relevance, strategies unsafe.Pointer
	origin                               origin
}

func (c *Capture) locate(s *source, p *plan, column func(arche.ID) unsafe.Pointer) {
	s.plan, s.columns = p, s.columns[:0]
	for _, component := range p.parts {
		s.columns = append(s.columns, column(component.ID))
	}
	s.marker, s.owner = column(c.world.Tags.Network), column(c.world.Types.Owner.ID)
	s.relevance, s.strategies = column(c.world.Tags.Relevance), column(c.world.Tags.Strategies)
}

func (s *source) value(part, row int) unsafe.Pointer {
	return unsafe.Add(s.columns[part], uintptr(row)*s.parts[part].Size)
}

// cell returns a row of a column that may be absent.
func cell[T any](column unsafe.Pointer, row int) *T {
	if column == nil {
		return nil
	}
	return &unsafe.Slice((*T)(column), row+1)[row]
}
