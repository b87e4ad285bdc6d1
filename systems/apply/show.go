package apply

import (
	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Parts chooses among an entity's replicated components.
type Parts uint8

// The choices.
const (
	Predicted Parts = 1 << iota
	Others
	All = Predicted | Others
	// Verify compares the strings and collections in the world with the state's, where they are otherwise trusted to be as they were left.
	Verify = 4
)

func (p Parts) holds(c *registry.Component) bool {
	if c.Predicts() {
		return p&Predicted != 0
	}
	return p&Others != 0
}

// scopes has, for each choice of parts, the components that the server decides on.
type scopes struct {
	managed     [All + 1]arche.Mask
	known       []arche.ID
	add, remove []arche.ID
	relations   arche.Mask
}

func newScopes(w *world.World) scopes {
	s := scopes{known: []arche.ID{w.Tags.Predicted, w.Tags.Interpolated, w.Tags.Dormant}}
	s.managed[Others], s.managed[All] = arche.All(s.known...), arche.All(s.known...)
	for _, c := range w.Types.Components {
		if c.Resource {
			continue
		}
		s.known = append(s.known, c.ID)
		s.relations.Set(c.ID, c.Relation)
		for choice := Predicted; choice <= All && !c.Local; choice++ {
			s.managed[choice].Set(c.ID, choice.holds(c))
		}
	}
	return s
}

// Show writes a state into the world, and spawns the entity if it must.
func (ms *Mirrors) Show(m *Mirror, state *replica.State, choice Parts) {
	if m.Gone || !ms.claim(m, state) {
		return
	}
	if !ms.Present(m) {
		ms.Create(m)
		choice |= All
	}
	if choice&Others != 0 && !ms.adopt(m, state) {
		return
	}
	// What the client writes itself is newer than any state, so only a component that it lacks takes the server's value.
	var written arche.Mask
	if m.Authority {
		written = ms.world.Mask(m.Entity)
	}
	if ms.restructure(m, state, choice) {
		choice |= Verify
	}
	for i := range state.Shape.Parts {
		if c := ms.world.Types.Of(&state.Shape.Parts[i]); choice.holds(c) && (!m.Writes(c) || !written.Get(c.ID)) {
			ms.Write(m, c, &state.Row, choice&Verify != 0)
		}
	}
}

// claim reports whether a state may be shown. One of a resource that the server has since removed and added again may not.
func (ms *Mirrors) claim(m *Mirror, state *replica.State) bool {
	if m.Resource == nil {
		return true
	}
	current := ms.resources[m.Resource]
	if current != nil && current != m && current.Shown > state.Tick {
		return false
	}
	if current != m {
		m.shape = nil // the world has another's strings and collections
	}
	ms.resources[m.Resource] = m
	return true
}

// adopt makes a state the one that is shown, and reports whether the entity survived the game's hearing of what it loses.
func (ms *Mirrors) adopt(m *Mirror, state *replica.State) bool {
	if shape := state.Shape; m.has != shape.Mask {
		keep := shape.Mask
		for i, c := range ms.world.Types.Replicated {
			if m.Strategy == wire.Predict && c.Predicts() {
				keep.Set(i)
			}
		}
		ms.player.Retract(&m.told, keep, ms.recall(m))
		ms.world.NoticeReset()
		m.has = shape.Mask
		ms.Touch(m)
	}
	if teleports := ms.rows.Teleports(&state.Row); teleports != m.teleports {
		// The server's own teleport wins over a client's authority.
		m.Authority, m.teleports = m.Authority && teleports.Forced == m.teleports.Forced, teleports
		if !m.Authority {
			ms.jumped(m.Entity)
		}
	}
	m.Shown, m.Shows = state.Tick, m.Shows+1
	if state.Shape.HasRefs || len(m.named) > 0 {
		ms.links.set(m, &state.Row)
		if parent := ms.rows.Parent(&state.Row); parent != 0 {
			ms.Attached.Summon(ms.byID[parent])
		}
	}
	return ms.Present(m)
}

// Jumps reports whether a teleport lies between a state and the one that is shown.
func (ms *Mirrors) Jumps(m *Mirror, state *replica.State) bool {
	return ms.rows.Teleports(&state.Row) != m.teleports
}

// restructure adds and removes components to match a state, and reports whether it added any.
func (ms *Mirrors) restructure(m *Mirror, state *replica.State, choice Parts) bool {
	w := ms.world
	if m.Resource != nil {
		return w.Value(m.Entity, m.Resource) == nil && w.EnsureResource(m.Resource) != nil
	}
	var want arche.Mask
	for i := range state.Shape.Parts {
		want.Set(w.Types.Of(&state.Shape.Parts[i]).ID, true)
	}
	want.Set(w.Tags.Predicted, m.Strategy == wire.Predict)
	want.Set(w.Tags.Interpolated, m.Strategy == wire.Interpolate)
	want.Set(w.Tags.Dormant, state.Pace == wire.FrozenPace)
	added := ms.Exchange(m.Entity, want, ms.scopes.managed[choice&All])
	if added {
		ms.Touch(m)
	}
	return added
}

// Exchange makes an entity's components equal want, as far as scope goes, and reports whether it added any.
func (ms *Mirrors) Exchange(e world.Entity, want, scope arche.Mask) bool {
	s, have := &ms.scopes, ms.world.Mask(e)
	differing := have.Xor(&want)
	differing = differing.And(&scope)
	if differing.IsZero() {
		return false
	}
	if gained := differing.And(&want); gained.ContainsAny(&s.relations) {
		// An entity holds one relation, so any other goes.
		other := have.And(&s.relations)
		differing, want = differing.Or(&other), want.And(new(other.Not()))
	}
	s.add, s.remove = s.add[:0], s.remove[:0]
	for _, id := range s.known {
		if differing.Get(id) && want.Get(id) {
			s.add = append(s.add, id)
		} else if differing.Get(id) {
			s.remove = append(s.remove, id)
		}
	}
	// In two steps, so that one relation can take another's place.
	if len(s.remove) > 0 {
		ms.world.Remove(e, s.remove...)
	}
	if len(s.add) > 0 {
		ms.world.Add(e, s.add...)
	}
	return len(s.add) > 0
}

// Write writes one component of a row, if the entity has it.
func (ms *Mirrors) Write(m *Mirror, c *registry.Component, row *store.Row, verify bool) {
	value, part := ms.world.Value(m.Entity, c), row.Shape.Part(&c.Component)
	if value == nil {
		return
	}
	ms.rows.Unpack(value, part, row)
	if ms.world.Types.Attached(c) {
		ms.world.Resolve(value, ms.rows.Parent(row))
	}
	if c.HasBlobs && m.shape != row.Shape {
		m.shape, m.blobs = row.Shape, make([]*store.Blob, len(row.Blobs))
	}
	for i := part.FirstBlob; i < part.EndBlob; i++ {
		field, blob := row.Shape.Blobs[i].Field, row.Blobs[i]
		if m.blobs[i] != blob || verify && !ms.rows.Holds(value, field, blob) {
			ms.rows.Assign(value, field, blob.Payload)
			ms.world.Keep(m.Entity, c.ID, c.Type, value)
			m.blobs[i] = blob
		}
	}
	ms.relate(m, c, row)
}
