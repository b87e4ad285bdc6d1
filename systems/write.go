package systems

import (
	"reflect"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// parts chooses among an entity's replicated components.
type parts uint8

const (
	predictedParts parts = 1 << iota
	otherParts
	allParts = predictedParts | otherParts
)

func (p parts) holds(c *Component) bool {
	if c.predicts() {
		return p&predictedParts != 0
	}
	return p&otherParts != 0
}

// writer is the memory that writing rows into the world reuses.
type writer struct {
	// managed has, for each choice of parts, the components that the server decides on.
	managed     [allParts + 1]arche.Mask
	known       []arche.ID
	add, remove []arche.ID
	named       []netid.ID
}

func (w *writer) init(c *Core) {
	w.known = []arche.ID{c.tags.predicted, c.tags.interpolated, c.tags.dormant}
	tags := arche.All(w.known...)
	w.managed[otherParts], w.managed[allParts] = tags, tags
	for _, component := range c.registered {
		if component.Resource {
			continue
		}
		w.known = append(w.known, component.ID)
		for choice := predictedParts; choice <= allParts && !component.Local; choice++ {
			w.managed[choice].Set(component.ID, choice.holds(component))
		}
	}
}

// show writes a state into the world, and spawns the entity if it must.
func (ms *mirrors) show(m *mirror, state *replication.State, choice parts) {
	shape := state.Shape
	if ms.superseded(m, state) {
		return
	}
	if !ms.present(m) {
		ms.create(m)
		choice = allParts
	}
	if choice&otherParts != 0 {
		if !ms.noteShape(m, shape) {
			return
		}
		ms.noteTeleport(m, state)
		m.shown = state.Tick
	}
	// What the client writes itself is newer than any state, so only a component that it lacks takes the server's value.
	var written arche.Mask
	if m.authority {
		written = ms.World.Mask(m.entity)
	}
	fresh := ms.restructure(m, state, choice)
	if shape.HasRefs() && choice&otherParts != 0 {
		fresh = ms.resolveRefs(m, state) || fresh
		if !m.linked {
			m.linked, ms.linked = true, append(ms.linked, m)
		}
	}
	ms.writeParts(m, state, choice, fresh, &written)
}

// superseded reports whether a state is of a resource that the server has since removed and added again.
func (ms *mirrors) superseded(m *mirror, state *replication.State) bool {
	if m.resource == nil {
		return false
	}
	current := ms.current[m.resource.Index]
	return current != nil && current != m && !current.gone && current.shown > state.Tick
}

// forgetSecrets clears an owner's fields from a predicted entity, which a state that matches does not rewrite.
func (ms *mirrors) forgetSecrets(m *mirror, shape *replication.Shape) {
	for i := range shape.Parts {
		if component := ms.component(&shape.Parts[i]); component.HasOwnerFields {
			if value := ms.Memory.Get(m.entity, component.ID); value != nil {
				clearSecrets(value, component.Type, shape)
			}
		}
	}
}

// noteShape tells the game of the components that are about to go, and reports whether the entity survived that.
func (ms *mirrors) noteShape(m *mirror, shape *replication.Shape) bool {
	if m.has == shape.Mask && m.told == m.has {
		return true
	}
	told := m.told
	for i := range m.told {
		m.told[i] &= shape.Mask[i]
	}
	m.has = shape.Mask
	ms.touch(m)
	ms.announceRemoved(m.entity, told, shape.Mask, false)
	return ms.present(m)
}

func (ms *mirrors) noteTeleport(m *mirror, state *replication.State) {
	if count := ms.teleports(state); count != 0 {
		if old := (*teleported)(ms.Memory.Get(m.entity, ms.teleported.ID)); old == nil || int64(old.Count)+1 != count {
			ms.smoothing.snap(m.entity)
		}
	}
}

// teleports returns a number that differs between two states if a teleport lies between them.
func (c *Core) teleports(state *replication.State) int64 { return c.teleportsIn(&state.Row) }

func (c *Core) teleportsIn(row *replication.Row) int64 {
	if lanes := c.teleported.in(row); lanes != nil {
		return lanes[0] + 1
	}
	return 0
}

// restructure adds and removes components to match a state, and reports whether it added any.
func (ms *mirrors) restructure(m *mirror, state *replication.State, choice parts) bool {
	if r := m.resource; r != nil {
		ms.current[r.Index] = m
		if ms.resource(r) != nil {
			return false
		}
		if ms.World.Resources().Has(r.ResID) {
			ms.World.Resources().Remove(r.ResID)
		}
		ms.World.Resources().Add(r.ResID, reflect.New(r.GoType).Interface())
		return true
	}
	var want arche.Mask
	for i := range state.Shape.Parts {
		want.Set(ms.component(&state.Shape.Parts[i]).ID, true)
	}
	want.Set(ms.tags.predicted, m.strategy == replication.Predict)
	want.Set(ms.tags.interpolated, m.strategy == replication.Interpolate)
	want.Set(ms.tags.dormant, state.Pace == replication.FrozenPace)
	return ms.exchange(m.entity, want, ms.managed[choice])
}

// exchange makes an entity's components equal want, as far as scope goes, and reports whether it added any.
func (ms *mirrors) exchange(e Entity, want, scope arche.Mask) bool {
	have := ms.World.Mask(e)
	differing := have.Xor(&want)
	if differing = differing.And(&scope); differing.IsZero() {
		return false
	}
	ms.add, ms.remove = ms.add[:0], ms.remove[:0]
	for _, id := range ms.known {
		if differing.Get(id) && want.Get(id) {
			ms.add = append(ms.add, id)
		} else if differing.Get(id) {
			ms.remove = append(ms.remove, id)
		}
	}
	// In two steps, so that one relation can take another's place.
	if len(ms.remove) > 0 {
		ms.World.Remove(e, ms.remove...)
	}
	if len(ms.add) > 0 {
		ms.World.Add(e, ms.add...)
	}
	return len(ms.add) > 0
}

func (ms *mirrors) writeParts(m *mirror, state *replication.State, choice parts, fresh bool, written *arche.Mask) {
	for i := range state.Shape.Parts {
		part := &state.Shape.Parts[i]
		if component := ms.component(part); choice.holds(component) && (component.Accepts == nil || !written.Get(component.ID)) {
			// Predicted code may have changed what it was given.
			ms.writePart(m, component, &state.Row, fresh || m.prediction != nil && component.predicts())
		}
	}
}

func (ms *mirrors) writePart(m *mirror, component *Component, row *replication.Row, fresh bool) {
	value, part := ms.Memory.Get(m.entity, component.ID), row.Shape.Part(&component.Component)
	if component.Resource {
		value = ms.resource(component)
	}
	if value == nil {
		return
	}
	ms.unpack(value, part, row)
	for i := part.FirstBlob; i < len(row.Blobs) && row.Shape.Blobs[i].Component == part.Component; i++ {
		field := row.Shape.Blobs[i].Field
		at := slices.IndexFunc(m.blobs, func(held heldBlob) bool { return held.field == field })
		if at < 0 {
			at, m.blobs = len(m.blobs), append(m.blobs, heldBlob{field: field})
		}
		if held := &m.blobs[at]; fresh || held.from != row.Blobs[i] {
			decoded := ms.decodeBlob(field, row.Blobs[i])
			field.Assign(value, decoded)
			held.from, held.value = row.Blobs[i], decoded
		}
	}
	if component.Relation && !component.Resource {
		lanes := part.In(row.Lanes)
		if target := ms.Entity(netid.ID(lanes[len(lanes)-1])); ms.World.Relations().Get(m.entity, component.ID) != target {
			ms.World.Relations().Set(m.entity, component.ID, target)
		}
	}
}

// unpack writes a part's numbers and references, and zeroes the fields that are another's secret.
func (c *Core) unpack(value unsafe.Pointer, part *replication.Part, row *replication.Row) {
	part.Unpack(value, part.In(row.Lanes), row.Shape.Shift, c.rows.Env)
	clearSecrets(value, part.Type, row.Shape)
}

func clearSecrets(value unsafe.Pointer, t *schema.Type, shape *replication.Shape) {
	for i := 0; t.HasOwnerFields && !shape.Owner && i < len(t.Fields); i++ {
		if t.Fields[i].Owner {
			t.Fields[i].Clear(value)
		}
	}
}

func (c *Core) decodeBlob(field *schema.Field, blob *replication.Blob) unsafe.Pointer {
	value, err := c.rows.Blob(field, blob.Payload)
	if err != nil {
		// The reader has tried the same bytes, so only a codec that is not repeatable gets here.
		c.fault(field)
	}
	return value
}

// resolveRefs notes which entities a state's references stand for, and reports whether that has changed.
func (ms *mirrors) resolveRefs(m *mirror, state *replication.State) (changed bool) {
	ms.named = state.AppendRefs(ms.named[:0])
	changed = len(m.refs) != len(ms.named)
	m.refs = slices.Grow(m.refs[:0], len(ms.named))[:len(ms.named)]
	for i, id := range ms.named {
		if e := ms.Entity(id); m.refs[i] != e {
			m.refs[i], changed = e, true
		}
	}
	return changed
}

// followRefs rewrites the references whose targets have come or gone, and reports whether there are any to watch.
func (ms *mirrors) followRefs(m *mirror) bool {
	state := m.replica.States[max(0, m.replica.Before(m.shown))]
	if state.Shape.HasRefs() && !ms.superseded(m, state) && ms.resolveRefs(m, state) {
		for i := range state.Shape.Parts {
			component := ms.component(&state.Shape.Parts[i])
			if component.HasRefs && (m.prediction == nil || !component.predicts()) && (!m.authority || component.Accepts == nil) {
				ms.writePart(m, component, &state.Row, true)
			}
		}
		// One that has come to rest must not be carried on, since nothing would bring it back.
		if m.strategy == replication.Interpolate && m.moving {
			ms.blend(m)
		}
	}
	return state.Shape.HasRefs()
}
