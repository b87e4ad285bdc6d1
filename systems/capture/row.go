package capture

import (
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

func (c *Capture) captureOne(e world.Entity) {
	if c.world.Get(e, c.world.Tags.Network) != nil {
		c.locateOne(e)
		c.single.orient(c.world, e)
		c.captureRow(&c.single, 0, e, everything)
	}
}

func (c *Capture) locateOne(e world.Entity) {
	c.locate(&c.single, c.planFor(c.world.Mask(e)), func(id arche.ID) unsafe.Pointer { return c.world.GetUnchecked(e, id) })
}

func (c *Capture) captureRow(from *source, row int, e world.Entity, changed changes) {
	id := c.world.IDs.ID(e)
	var target netid.ID
	if changed&ruling != 0 {
		id = c.Identify(e)
		if from.relation != nil {
			target = c.Identify(c.world.Relations().GetUnchecked(e, from.relation.ID))
		}
	}
	if id == 0 {
		return
	}
	index := c.world.IDs.Slot(e)
	c.quantizer.stir(index)
	if changed&ruling != 0 {
		c.rule(from, row, id)
	}
	c.put(from, row, index, false, from.public, changed, target)
	if s := &c.entities[index]; s.fine {
		c.put(from, row, index, true, from.fine, changed, target)
	} else if s.private {
		c.put(from, row, index, true, from.coarse, changed, target)
	}
	if from.located >= 0 && changed&partBit(from.located) != 0 {
		c.scene.Place(index, from.position(c.world, row))
	} else if from.located < 0 && changed == everything {
		c.scene.Unplace(index)
	}
}

// put quantizes the parts that changed into an entity's row.
func (c *Capture) put(from *source, row int, index store.Slot, private bool, shape *store.Shape, changed changes, target netid.ID) {
	if !private {
		c.blobs.begin()
	}
	current := c.store.Current(index, private)
	old, held := current.Shape, current.Lanes
	c.lanes = buffer.Resize(c.lanes, shape.Lanes)
	lanes := c.lanes
	if old == shape {
		copy(lanes, held)
	} else {
		changed = everything
		carryOver(lanes, shape, held, old)
	}
	for i, component := range from.parts {
		if changed&partBit(i) == 0 {
			continue
		}
		part := shape.Part(&component.Component)
		if part == nil {
			continue
		}
		value, own := from.value(i, row), part.In(lanes)
		c.world.Keep(c.entities[index].entity, component.ID, component.Type, value)
		component.Pack(own, value, shape.Shift, &c.env)
		if component.HasBlobs || component.HasOwnerFields || component.Relation {
			c.finishPart(component, own, value, shape, target)
		}
	}
	c.store.Put(index, private, shape, lanes)
}

// carryOver starts a row of a new shape from the old one, for the values that cannot be packed to hold.
func carryOver(lanes []int64, shape *store.Shape, held []int64, old *store.Shape) {
	for i := range shape.Parts {
		part := &shape.Parts[i]
		if old != nil && old.Shift == shape.Shift && old.Mask.Has(part.Index) {
			copy(part.In(lanes), old.Part(part.Component).In(held))
		} else {
			part.Rest(part.In(lanes), shape.Shift)
		}
	}
}

func (c *Capture) finishPart(component *registry.Component, lanes []int64, value unsafe.Pointer, shape *store.Shape, target netid.ID) {
	for i := range component.Fields {
		switch f := &component.Fields[i]; {
		case !shape.Sends(f):
			// Others must not learn even that a secret changed.
			clear(lanes[f.Lane : f.Lane+f.Lanes()])
		case f.Kind == schema.Blob:
			lanes[f.Lane] = c.blobs.intern(f, value, lanes[f.Lane])
		}
	}
	if component.Relation {
		lanes[len(lanes)-1] = int64(target)
	}
}
