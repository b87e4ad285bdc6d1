package world

import (
	"fmt"
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
)

// MaxDepth is the most parents that a place can have above it.
const MaxDepth = 256

// ErrCycle is for parents that lead to no root.
var ErrCycle = fmt.Errorf("aether: the parents of an attached entity form a cycle, or are over %d deep; detach one of them", MaxDepth)

// Link writes an entity's place relative to its parent, and returns that parent, or zero. ok is false if it has no place.
type Link[K comparable] func(dst unsafe.Pointer, of K) (parent K, ok bool)

// Chain finds places in the world, from one source of relative places: the world itself, a past screen, an estimate.
// An entity with no place adds nothing to those below it. A link may not use its own chain.
type Chain[K comparable] struct {
	world         *World
	link          Link[K]
	above, origin unsafe.Pointer
	ends          [2]unsafe.Pointer
}

// NewChain returns a chain, or nil if the game has no attachments.
func NewChain[K comparable](w *World, link Link[K]) *Chain[K] {
	a := w.Types.Attachment
	if a == nil {
		return nil
	}
	return &Chain[K]{w, link, a.Place.New(), a.Place.New(), [...]unsafe.Pointer{a.Place.New(), a.Place.New()}}
}

// Lift turns a place that is relative to a parent into the place in the world.
func (c *Chain[K]) Lift(place unsafe.Pointer, parent K) { c.climb(place, parent, true) }

// Origin writes the place in the world that a parent's children are relative to. It returns false if there is none.
func (c *Chain[K]) Origin(dst unsafe.Pointer, parent K) bool { return c.climb(dst, parent, false) }

func (c *Chain[K]) climb(place unsafe.Pointer, parent K, has bool) bool {
	var none K
	a := c.world.Types.Attachment
	for depth, ok := 0, false; parent != none; depth++ {
		if depth == MaxDepth {
			c.world.Log.ReportOnce("cycle", ErrCycle)
			break
		}
		if parent, ok = c.link(c.above, parent); ok && has {
			a.ToWorld(place, c.above)
		} else if has = has || ok; ok {
			a.Place.Copy(place, c.above)
		}
	}
	return has
}

// Place writes an entity's place in the world, and reports whether it has one.
func (c *Chain[K]) Place(dst unsafe.Pointer, of K) bool {
	parent, ok := c.link(dst, of)
	if ok {
		c.Lift(dst, parent)
	}
	return ok
}

// Rebase makes a place that is relative to one parent relative to another.
func (c *Chain[K]) Rebase(place unsafe.Pointer, from, to K) {
	if from == to {
		return
	}
	if c.Lift(place, from); c.Origin(c.origin, to) {
		c.world.Types.Attachment.ToLocal(place, c.origin)
	}
}

// Parent returns the ID that a row's place is relative to, or zero.
func (r *Rows) Parent(row *store.Row) netid.ID {
	if a := r.world.Types.Attachment; a != nil {
		return a.Parent.Target(row)
	}
	return 0
}

// Crosses reports whether a component is relative to another parent in one row than in the next.
func (r *Rows) Crosses(c *registry.Component, a, b *store.Row) bool {
	return r.world.Types.Attached(c) && r.Parent(a) != r.Parent(b)
}

// Cross is Mix for a place whose rows may be relative to other parents than the result is.
func (r *Rows) Cross(place unsafe.Pointer, parent netid.ID, a, b *store.Row, fraction float64, chain *Chain[netid.ID]) {
	c := r.world.Types.Attachment.Place
	for i, row := range [...]*store.Row{a, b} {
		if c.Copy(chain.ends[i], place); !r.Decode(chain.ends[i], c, row) {
			return
		}
		chain.Rebase(chain.ends[i], r.Parent(row), parent)
	}
	c.Interpolate(place, chain.ends[0], chain.ends[1], fraction)
}
