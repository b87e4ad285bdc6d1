package state

import (
	"fmt"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// sampler reads portable state straight from the world, secrets and all.
type sampler struct {
	world      *world.World
	components []*registry.Component
	types      []*replication.StateType
	shift      uint
	env        *schema.Env
	exporter   *replication.Exporter
	layouts    map[layoutKey]*layout
	before     []int64
	// value finds a component of an entity.
	value func(world.Entity, *registry.Component) unsafe.Pointer
}

// layoutKey holds an entity's components, or else the resources that exist.
type layoutKey struct {
	entity    arche.Mask
	resources store.Mask
}

type layout struct {
	replication.StateLayout
	parts        []*registry.Component
	lanes, blobs int
}

// sample is an entity as it was last read.
type sample struct {
	layout *layout
	replication.StateValues
	digests []uint64
	round   uint32
}

func naming(id func(world.Entity) netid.ID) *schema.Env {
	return &schema.Env{ID: id, Fault: func(*schema.Field) {}}
}

// knownIDs issues no IDs, which would miss the capture that has just ended.
func knownIDs(w *world.World) *schema.Env {
	return naming(func(e world.Entity) netid.ID { return w.IDs.ID(e) })
}

func newSampler(w *world.World, components []*registry.Component, shift uint, env *schema.Env) *sampler {
	s := &sampler{world: w, components: components, shift: shift, env: env, exporter: replication.NewExporter(env), layouts: map[layoutKey]*layout{}, value: w.Value}
	for _, component := range components {
		s.types = append(s.types, replication.Describe(component.Type, component.Resource, shift))
	}
	return s
}

// newSaver returns a sampler at the fine step, and a function that names a field which it could not hold.
func newSaver(w *world.World, components []*registry.Component, id func(world.Entity) netid.ID) (_ *sampler, lost func() error) {
	var tooLong *schema.Field
	env := &schema.Env{ID: id, Fault: func(f *schema.Field) {
		if f.Kind == schema.Blob {
			tooLong = f
		}
	}}
	return newSampler(w, components, schema.FineBits, env), func() error {
		for _, c := range components {
			for i := range c.Fields {
				if &c.Fields[i] == tooLong {
					return fmt.Errorf("aether: %s is over its limit, and would be lost; shorten it, or raise its maxlen", c.Path(tooLong))
				}
			}
		}
		return nil
	}
}

func (s *sampler) stamp(frame *replication.StateFrame, match *player.Match, viewer netid.ClientID) {
	frame.Tick, frame.TickRate, frame.Types = s.world.App.Tick(), s.world.App.TickRate(), s.types
	frame.Level, frame.Paused, frame.Viewer = match.Level, match.Paused, viewer
}

// layoutOf returns an entity's layout. The zero entity stands for the resources.
func (s *sampler) layoutOf(e world.Entity) *layout {
	var key layoutKey
	if !e.IsZero() {
		key.entity = s.world.Mask(e)
	}
	for i := 0; e.IsZero() && i < len(s.components); i++ {
		if component := s.components[i]; component.Resource && s.world.Value(e, component) != nil {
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
		l.blobs += countBlobs(s.types[i])
	}
	s.layouts[key] = l
	return l
}

func countBlobs(t *replication.StateType) (blobs int) {
	for _, field := range t.Fields {
		if field.HasBlob() {
			blobs++
		}
	}
	return blobs
}

// read brings a sample up to date, and lists it in the frame if it has changed.
func (s *sampler) read(frame *replication.StateFrame, held *sample, id netid.ID, e world.Entity) {
	if s.update(held, e) {
		frame.Add(id, &held.layout.StateLayout, replication.StateValues{Lanes: held.Lanes, Blobs: slices.Clone(held.Blobs)})
	}
}

// update brings a sample up to date, and reports whether it has changed.
func (s *sampler) update(held *sample, e world.Entity) bool {
	l := s.layoutOf(e)
	changed := held.layout != l
	if changed {
		held.layout, held.Lanes, held.Blobs = l, make([]int64, l.lanes), make([]replication.StateBlob, l.blobs)
		held.digests = nil
		lanes := held.Lanes
		for _, component := range l.parts {
			component.Rest(lanes, s.shift)
			lanes = lanes[component.Lanes:]
		}
	}
	if !changed && held.digests == nil {
		// A sample that is read only once has no use for them.
		held.digests = make([]uint64, l.blobs)
	}
	s.before = append(s.before[:0], held.Lanes...)
	rest := held.StateValues
	for _, component := range l.parts {
		if component.Relation {
			rest.Lanes[component.Lanes-1] = int64(s.env.ID(s.world.Relations().GetUnchecked(e, component.ID)))
		}
		var blobChanged bool
		rest, blobChanged = s.exporter.Update(rest, held.digests[max(0, len(held.digests)-len(rest.Blobs)):], component.Type, s.value(e, component), s.shift)
		changed = changed || blobChanged
	}
	return changed || !slices.Equal(s.before, held.Lanes)
}
