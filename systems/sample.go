package systems

import (
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// sampler reads portable state straight from the world, secrets and all.
type sampler struct {
	*Core
	components []*Component
	types      []*replication.StateType
	shift      uint
	env        *schema.Env
	exporter   *replication.Exporter
	layouts    map[layoutKey]*layout
	before     []int64
}

// layoutKey holds an entity's components, or else the resources that exist.
type layoutKey struct {
	entity    arche.Mask
	resources replication.Mask
}

type layout struct {
	replication.StateLayout
	parts        []*Component
	lanes, blobs int
}

// sample is an entity as it was last read.
type sample struct {
	layout *layout
	replication.StateValues
	round uint32
}

func newSampler(c *Core, components []*Component, shift uint) *sampler {
	s := &sampler{Core: c, components: components, shift: shift, layouts: map[layoutKey]*layout{}}
	s.env = &schema.Env{ID: c.ID, Fault: func(*schema.Field) {}}
	s.exporter = replication.NewExporter(s.env)
	for _, component := range components {
		s.types = append(s.types, replication.Describe(component.Type, component.Resource, shift))
	}
	return s
}

func (s *sampler) stamp(frame *replication.StateFrame) {
	frame.Tick, frame.TickRate, frame.Level, frame.Paused, frame.Types = s.App.Tick(), s.App.TickRate(), s.level, s.Paused(), s.types
	if s.Plays {
		frame.Viewer = s.Dial.Client
	}
}

// layoutOf returns an entity's layout. The zero entity stands for the resources.
func (s *sampler) layoutOf(e Entity) *layout {
	var key layoutKey
	if !e.IsZero() {
		key.entity = s.World.Mask(e)
	}
	for i := 0; e.IsZero() && i < len(s.components); i++ {
		if component := s.components[i]; component.Resource && s.resource(component) != nil {
			key.resources.Set(component.Index)
		}
	}
	if l := s.layouts[key]; l != nil {
		return l
	}
	l := new(layout)
	for i, component := range s.components {
		if component.Resource && !key.resources.Has(component.Index) || !component.Resource && !key.entity.Get(component.ID) {
			continue
		}
		l.Types, l.parts, l.lanes = append(l.Types, s.types[i]), append(l.parts, component), l.lanes+component.Lanes
		for _, field := range s.types[i].Fields {
			if field.HasBlob() {
				l.blobs++
			}
		}
	}
	s.layouts[key] = l
	return l
}

// read brings a sample up to date, and lists it in the frame if it has changed.
func (s *sampler) read(frame *replication.StateFrame, held *sample, id netid.ID, e Entity) {
	l := s.layoutOf(e)
	changed := held.layout != l
	if changed {
		held.layout, held.Lanes, held.Blobs = l, make([]int64, l.lanes), make([]replication.StateBlob, l.blobs)
		lanes := held.Lanes
		for _, component := range l.parts {
			component.Rest(lanes, s.shift)
			lanes = lanes[component.Lanes:]
		}
	}
	s.before = append(s.before[:0], held.Lanes...)
	rest := held.StateValues
	for _, component := range l.parts {
		if component.Relation {
			rest.Lanes[component.Lanes-1] = int64(s.env.ID(s.World.Relations().GetUnchecked(e, component.ID)))
		}
		var blobChanged bool
		rest, blobChanged = s.exporter.Update(rest, component.Type, s.valueOf(e, component), s.shift)
		changed = changed || blobChanged
	}
	if changed || !slices.Equal(s.before, held.Lanes) {
		frame.Add(id, &l.StateLayout, replication.StateValues{Lanes: held.Lanes, Blobs: slices.Clone(held.Blobs)})
	}
}

func (c *Core) valueOf(e Entity, component *Component) unsafe.Pointer {
	if component.Resource {
		return c.resource(component)
	}
	return c.Memory.Get(e, component.ID)
}

// networked appends the entities that replicate.
func (c *Core) networked(all []Entity) []Entity {
	filter := arche.All(c.tags.network)
	for query := c.World.Query(&filter); query.Next(); {
		all = append(all, query.Entity())
	}
	return all
}
