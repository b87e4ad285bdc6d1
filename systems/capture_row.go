package systems

import (
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

func (c *capture) captureOne(e Entity) {
	if c.Memory.Get(e, c.tags.network) != nil {
		c.locate(&c.single, c.planFor(c.World.Mask(e)), func(id arche.ID) unsafe.Pointer { return c.World.GetUnchecked(e, id) })
		c.captureRow(&c.single, 0, e, everything)
	}
}

func (c *capture) captureRow(from *source, row int, e Entity, changed changes) {
	id := c.ids.ID(e)
	var target netid.ID
	if changed&ruling != 0 {
		if id = c.identify(e); from.relation != nil {
			target = c.identify(c.World.Relations().GetUnchecked(e, from.relation.ID))
		}
	}
	if id == 0 {
		return
	}
	index := id.Index()
	if changed&ruling != 0 {
		c.rule(from, row, id, target)
	}
	if c.put(from, row, index, false, from.public, changed, target) && len(c.AfterCapture) > 0 {
		c.changed = append(c.changed, index)
	}
	if c.mayBePrivate(from) {
		if s := &c.slots[index]; s.fine {
			c.put(from, row, index, true, from.fine, changed, target)
		} else if s.private {
			c.put(from, row, index, true, from.coarse, changed, target)
		}
	}
	if from.located >= 0 && changed&partBit(from.located) != 0 {
		c.Store.Place(index, c.Locate(from.value(from.located, row)))
	} else if from.located < 0 && changed == everything {
		c.Store.Unplace(index)
	}
}

func (c *capture) mayBePrivate(from *source) bool {
	return from.owner != nil || from.strategies != nil || len(c.forced) > 0
}

// put quantizes the parts that changed into an entity's row, and reports whether the row did.
func (c *capture) put(from *source, row int, index replication.Slot, private bool, shape *replication.Shape, changed changes, target netid.ID) bool {
	old, held := c.Store.Current(index, private)
	c.lanes = slices.Grow(c.lanes[:0], shape.Lanes)[:shape.Lanes]
	lanes := c.lanes
	if old == shape {
		copy(lanes, held)
	} else {
		changed = everything
		if carryOver(lanes, shape, held, old); !private {
			c.noteShape(index, old, shape)
		}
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
		component.Pack(own, value, shape.Shift, &c.env)
		if component.HasBlobs || component.HasOwnerFields || component.Relation {
			c.finishPart(component, own, value, shape, target)
		}
	}
	return c.Store.Put(index, private, shape, lanes)
}

// carryOver starts a row of a new shape from the old one, for the values that cannot be packed to hold.
func carryOver(lanes []int64, shape *replication.Shape, held []int64, old *replication.Shape) {
	for i := range shape.Parts {
		part := &shape.Parts[i]
		if old != nil && old.Shift == shape.Shift && old.Mask.Has(part.Index) {
			copy(part.In(lanes), old.Part(part.Component).In(held))
		} else {
			part.Rest(part.In(lanes), shape.Shift)
		}
	}
}

func (c *capture) finishPart(component *Component, lanes []int64, value unsafe.Pointer, shape *replication.Shape, target netid.ID) {
	for i := range component.Fields {
		switch f := &component.Fields[i]; {
		case !shape.Sends(f):
			// Others must not learn even that a secret changed.
			clear(lanes[f.Lane : f.Lane+f.Lanes()])
		case f.Kind == schema.Blob:
			if payload, err := c.blobs.Blob(f, value); err != nil {
				c.fault(f)
			} else {
				lanes[f.Lane] = c.Store.Intern(lanes[f.Lane], payload)
			}
		}
	}
	if component.Relation {
		lanes[len(lanes)-1] = int64(target)
	}
}
