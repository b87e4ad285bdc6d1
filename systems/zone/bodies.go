package zone

import (
	"cmp"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/registry"
	portable "github.com/aethernet-go/aether/systems/state"
	"github.com/aethernet-go/aether/systems/world"
)

// Registered is what a game has registered for zones alone.
type Registered struct {
	// Carried are the components that are not replicated, and move with their entities.
	Carried []*schema.Type
	// Unsent are the fields that are not replicated, and move, of components that are.
	Unsent []*schema.Type
	Mail   []*Mail
	// PerPlayer are the values that move with players.
	PerPlayer []*schema.Type
}

// bodies reads entities into bodies, and writes bodies into entities.
type bodies struct {
	world *world.World
	types border.Types
	// components are the first of the types. From carried on they are not part of a ghost.
	components []*registry.Component
	carried    int
	join       int
	// managed are those of entities, and shown those of ghosts.
	managed, shown arche.Mask

	forms    map[*border.Layout]*form
	byMask   [2]map[arche.Mask]*form
	env      schema.Env
	encoder  schema.Encoder
	decoder  schema.Decoder
	digester schema.Digester
}

// form is a layout of components.
type form struct {
	*border.Layout
	components []*registry.Component
	mask       arche.Mask
	// located, teleported and relation are the places of those among the parts, or -1.
	located, teleported, relation int
	// plain says that it has only numbers, in an entity's own memory.
	plain bool
}

func newBodies(w *world.World, names *members, registered *Registered) *bodies {
	b := &bodies{world: w, components: append(portable.Saved(w), legacyComponent(w)), forms: map[*border.Layout]*form{}, byMask: [2]map[arche.Mask]*form{{}, {}}}
	b.carried = len(b.components)
	for _, t := range slices.SortedStableFunc(slices.Values(registered.Carried), func(a, b *schema.Type) int { return cmp.Compare(a.Name, b.Name) }) {
		c := &registry.Component{ID: w.Types.TypeID(t.GoType)}
		c.Type, b.components = t, append(b.components, c)
	}
	for i, c := range b.components {
		if c.Resource {
			b.types.Add("resource "+c.Name, c.Type)
		} else {
			b.types.Add("component "+c.Name, c.Type)
			b.managed.Set(c.ID, true)
			b.shown.Set(c.ID, i < b.carried)
		}
	}
	if w.Types.Join != nil {
		b.join = b.types.Add("join", w.Types.Join)
	}
	slices.SortStableFunc(registered.Mail, func(a, b *Mail) int { return cmp.Compare(a.Type.Name, b.Type.Name) })
	for _, m := range registered.Mail {
		m.index = b.types.Add("mail "+m.Type.Name, m.Type)
	}
	b.env = schema.Env{ID: names.ID, Entity: names.Entity, Fault: func(f *schema.Field) {
		w.Log.WarnOnce("zones "+f.Name, "aether: a field is NaN, infinite, out of range or too long, and cannot cross to another zone as it is", "field", f.Name)
	}}
	b.encoder.Env, b.decoder.Env, b.digester.ID = &b.env, &b.env, names.ID
	return b
}

func (b *bodies) formOf(layout *border.Layout) *form {
	if f := b.forms[layout]; f != nil {
		return f
	}
	f := &form{Layout: layout, located: -1, teleported: -1, relation: -1, plain: true}
	for i, part := range layout.Parts {
		if part.Type >= len(b.components) {
			break
		}
		c := b.components[part.Type]
		f.plain = f.plain && !c.Resource && !c.Relation && !c.HasPointers && !c.HasRefs && !c.HasBlobs
		switch {
		case c == b.world.Types.Located:
			f.located = i
		case c == b.world.Types.Teleported:
			f.teleported = i
		case c.Relation && !c.Resource:
			f.relation = i
		}
		if f.components = append(f.components, c); !c.Resource {
			f.mask.Set(c.ID, true)
		}
	}
	b.forms[layout] = f
	return f
}

// formFor returns the form of an entity's components: those of a ghost, or all that move.
func (b *bodies) formFor(mask arche.Mask, all bool) *form {
	cache, count := b.byMask[0], b.carried
	if all {
		cache, count = b.byMask[1], len(b.components)
	}
	if cache[mask] == nil {
		var indices []int
		for i, c := range b.components[:count] {
			if !c.Resource && mask.Get(c.ID) {
				indices = append(indices, i)
			}
		}
		cache[mask] = b.formOf(b.types.Layout(indices...))
	}
	return cache[mask]
}

// ahead is how many turns of a loop lie between the steps by which it fetches what a later turn needs.
const ahead = 4

// prefetch starts to fetch the components of an entity.
func (b *bodies) prefetch(e world.Entity, f *form) {
	for i := 0; f != nil && i < len(f.components); i++ {
		buffer.Prefetch(b.world.Get(e, f.components[i].ID), 1)
	}
}

// at returns a component of a living entity that has it, or a resource.
func (b *bodies) at(e world.Entity, c *registry.Component) unsafe.Pointer {
	if c.Resource {
		return b.world.Value(e, c)
	}
	return b.world.GetUnchecked(e, c.ID)
}

// whole returns all that moves of an entity.
func (b *bodies) whole(e world.Entity, id netid.ID, epoch uint64) border.Body {
	return b.read(e, b.formFor(b.world.Mask(e), true), border.Body{ID: id, Epoch: epoch})
}

func (b *bodies) resources() border.Body {
	var indices []int
	for i, c := range b.components {
		if c.Resource && b.world.Value(world.Entity{}, c) != nil {
			indices = append(indices, i)
		}
	}
	return b.read(world.Entity{}, b.formOf(b.types.Layout(indices...)), border.Body{})
}

func (b *bodies) read(e world.Entity, f *form, into border.Body) border.Body {
	into.Layout, into.Lanes, into.Blobs = f.Layout, make([]int64, f.Lanes), make([]schema.Payload, f.Blobs)
	b.rest(&into)
	b.pack(&into, e, f, nil)
	return into
}

func (b *bodies) rest(body *border.Body) {
	for _, part := range body.Layout.Parts {
		b.types.List[part.Type].Rest(body.Lanes[part.Lane:part.End], schema.FineBits)
	}
}

// pack brings a body up to date. With digests, it encodes only the collections that have changed.
func (b *bodies) pack(into *border.Body, e world.Entity, f *form, digests []uint64) {
	for i, c := range f.components {
		b.packPart(into, &f.Parts[i], c.Type, b.at(e, c), digests)
	}
	if f.relation >= 0 {
		into.Lanes[f.Parts[f.relation].End-1] = int64(b.env.ID(b.world.Target(e, f.components[f.relation])))
	}
}

func (b *bodies) packPart(into *border.Body, part *border.Part, t *schema.Type, value unsafe.Pointer, digests []uint64) {
	t.Pack(into.Lanes[part.Lane:part.End], value, schema.FineBits, &b.env)
	for i, at := 0, part.Blob-1; t.HasBlobs && i < len(t.Fields); i++ {
		field := &t.Fields[i]
		if field.Kind != schema.Blob {
			continue
		}
		if at++; digests != nil {
			digest := b.digester.Digest(field, value)
			if digest != 0 && digest == digests[at] {
				continue
			}
			digests[at] = digest
		}
		if payload, err := b.encoder.Blob(field, value); err != nil {
			b.env.Fault(field)
		} else if !payload.Equal(into.Blobs[at]) {
			into.Blobs[at] = payload.Clone()
		}
	}
}

// lane returns a lane that lies so far before the end of a part, or zero if there is no such part.
func (f *form) lane(of *border.Body, part, back int) int64 {
	if part < 0 {
		return 0
	}
	return of.Lanes[f.Parts[part].End-back]
}

// restructure gives an entity the components of a form, and no others of those that move.
func (b *bodies) restructure(e world.Entity, f *form) {
	mask := b.world.Mask(e)
	var add, remove []arche.ID
	for _, c := range b.components {
		if has, wants := mask.Get(c.ID), f.mask.Get(c.ID); !c.Resource && has && !wants {
			remove = append(remove, c.ID)
		} else if !c.Resource && wants && !has {
			add = append(add, c.ID)
		}
	}
	if !mask.Get(b.world.Tags.Network) {
		add = append(add, b.world.Tags.Network)
	}
	if len(remove) > 0 {
		b.world.Remove(e, remove...)
	}
	if f.relation >= 0 && !mask.Get(f.components[f.relation].ID) {
		b.world.MakeRoom(e, f.components[f.relation])
	}
	if len(add) > 0 {
		b.world.Add(e, add...)
	}
}

// write writes some parts of a body into an entity that has their components, or into the resources.
func (b *bodies) write(e world.Entity, f *form, from *border.Body, parts uint64) {
	for i, c := range f.components {
		if parts&border.PartBit(i) == 0 {
			continue
		}
		if c.Resource {
			b.world.EnsureResource(c)
		}
		value := b.at(e, c)
		if b.unpack(value, &f.Parts[i], from); c.HasPointers {
			b.world.Keep(e, c.ID, c.Type, value)
		}
		if f.relation >= 0 && b.world.Types.Attached(c) && f.components[f.relation] == b.world.Types.Attachment.Parent {
			b.world.Resolve(value, netid.ID(f.lane(from, f.relation, 1))) // its parent may have died here
		}
		if i == f.relation {
			b.world.Relate(e, c, b.env.Entity(netid.ID(f.lane(from, i, 1))))
		}
	}
}

func (b *bodies) unpack(value unsafe.Pointer, part *border.Part, from *border.Body) {
	t := b.types.List[part.Type]
	t.Unpack(value, from.Lanes[part.Lane:part.End], schema.FineBits, &b.env)
	for i, at := 0, part.Blob; t.HasBlobs && i < len(t.Fields); i++ {
		if field := &t.Fields[i]; field.Kind == schema.Blob {
			decoded, err := b.decoder.Blob(field, from.Blobs[at])
			if at++; err != nil {
				b.env.Fault(field)
			}
			field.Assign(value, decoded)
		}
	}
}

// value returns the body of one value that is no component.
func (b *bodies) value(index int, value unsafe.Pointer) border.Body {
	layout := b.types.Layout(index)
	body := border.Body{Layout: layout, Lanes: make([]int64, layout.Lanes), Blobs: make([]schema.Payload, layout.Blobs)}
	b.rest(&body)
	b.packPart(&body, &layout.Parts[0], b.types.List[index], value, nil)
	return body
}

// open undoes value, and reports whether the body was of that type.
func (b *bodies) open(index int, value unsafe.Pointer, from *border.Body) bool {
	if from.Layout == nil || from.Layout.Part(index) == nil {
		return false
	}
	b.unpack(value, from.Layout.Part(index), from)
	return true
}
