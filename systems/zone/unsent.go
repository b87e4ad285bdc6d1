package zone

import (
	"cmp"
	"fmt"
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// unsent moves the fields of replicated components that are not replicated, where the game has asked for that.
// It warns of all else that an entity would lose.
type unsent struct {
	bodies *bodies
	// parts follow a body's components.
	parts []unsentPart
	// known are the components that move, or are the plugin's own.
	known arche.Mask
	// doubts are the gaps that do not move, and have not been warned of.
	doubts  []doubt
	indices []int
}

type unsentPart struct {
	*schema.Type
	id    arche.ID
	index int
}

type doubt struct {
	schema.Gap
	of *registry.Component
}

// newUnsent must come before the types are hashed.
func newUnsent(b *bodies, carried []*schema.Type) *unsent {
	u, w := &unsent{bodies: b, known: b.managed.Or(&b.world.Ghosts)}, b.world
	u.known.Set(w.Tags.Network, true)
	for _, t := range slices.SortedFunc(slices.Values(carried), func(a, b *schema.Type) int { return cmp.Compare(a.Name, b.Name) }) {
		u.parts = append(u.parts, unsentPart{t, w.Types.TypeID(t.GoType), b.types.Add("unsent "+t.Name, t)})
	}
	for _, c := range b.components[:b.carried] {
		if !c.Resource && !slices.ContainsFunc(u.parts, func(p unsentPart) bool { return p.id == c.ID }) {
			for _, gap := range c.Gaps() {
				u.doubts = append(u.doubts, doubt{gap, c})
			}
		}
	}
	return u
}

// whole returns all that moves of one of the zone's own entities.
func (u *unsent) whole(e world.Entity, id netid.ID, epoch uint64) border.Body {
	b, mask, body := u.bodies, u.bodies.world.Mask(e), u.bodies.whole(e, id, epoch)
	u.warn(e, mask)
	if !slices.ContainsFunc(u.parts, func(p unsentPart) bool { return mask.Get(p.id) }) {
		return body
	}
	u.indices = u.indices[:0]
	for _, part := range body.Layout.Parts {
		u.indices = append(u.indices, part.Type)
	}
	for _, p := range u.parts {
		if mask.Get(p.id) {
			more := b.value(p.index, b.world.Get(e, p.id))
			u.indices, body.Lanes, body.Blobs = append(u.indices, p.index), append(body.Lanes, more.Lanes...), append(body.Blobs, more.Blobs...)
		}
	}
	body.Layout = b.types.Layout(u.indices...)
	return body
}

// write follows the writing of a body's components.
func (u *unsent) write(e world.Entity, from *border.Body) {
	for _, p := range u.parts {
		if value := u.bodies.world.Get(e, p.id); value != nil && u.bodies.open(p.index, value, from) {
			u.bodies.world.Keep(e, p.id, p.Type, value)
		}
	}
}

func (u *unsent) warn(e world.Entity, mask arche.Mask) {
	w := u.bodies.world
	if !u.known.Contains(&mask) {
		for _, id := range w.Ids(e) {
			if info, _ := arche.ComponentInfo(w.World, id); !u.known.Get(id) {
				u.known.Set(id, true)
				w.Log.Warn(fmt.Sprintf("aether: a component is not registered, so an entity loses it in another zone and in a checkpoint; call aether.Carry[%s]",
					info.Type.Name()), "component", info.Type.String())
			}
		}
	}
	u.doubts = slices.DeleteFunc(u.doubts, func(d doubt) bool {
		lost := mask.Get(d.of.ID) && d.Holds(w.Get(e, d.of.ID))
		if lost {
			w.Log.Warn(fmt.Sprintf("aether: a field is not replicated, so an entity loses it in another zone and in a checkpoint; call aether.Carry[%s]",
				d.of.GoType.Name()), "field", d.of.Name+"."+d.Path())
		}
		return lost
	})
}
