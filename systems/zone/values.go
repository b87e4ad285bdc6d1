package zone

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/server"
)

// values packs what the game keeps of a player into one body: the join payload, and each of Registered.PerPlayer.
type values struct {
	bodies *bodies
	layout *border.Layout
	// of returns a player's value, for each part of the layout.
	of []func(*server.Player) unsafe.Pointer
}

// newValues must come before the types are hashed.
func newValues(b *bodies, perPlayer []*schema.Type) *values {
	v := &values{bodies: b}
	var indices []int
	if b.world.Types.Join != nil {
		indices, v.of = append(indices, b.join), append(v.of, func(p *server.Player) unsafe.Pointer { return p.Joined })
	}
	for _, t := range slices.SortedFunc(slices.Values(perPlayer), func(a, b *schema.Type) int { return cmp.Compare(a.Name, b.Name) }) {
		indices, v.of = append(indices, b.types.Add("player "+t.Name, t)), append(v.of, func(p *server.Player) unsafe.Pointer { return p.Value(t) })
	}
	if len(indices) > 0 {
		v.layout = b.types.Layout(indices...)
	}
	return v
}

func (v *values) pack(p *server.Player) border.Body {
	if v.layout == nil {
		return border.Body{}
	}
	body := border.Body{Layout: v.layout, Lanes: make([]int64, v.layout.Lanes), Blobs: make([]schema.Payload, v.layout.Blobs)}
	v.bodies.rest(&body)
	for i, of := range v.of {
		part := &v.layout.Parts[i]
		v.bodies.packPart(&body, part, v.bodies.types.List[part.Type], of(p), nil)
	}
	return body
}

func (v *values) unpack(p *server.Player, from *border.Body) {
	for i, of := range v.of {
		v.bodies.open(v.layout.Parts[i].Type, of(p), from)
	}
}
