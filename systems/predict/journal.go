package predict

import (
	"bytes"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// journal records what predicted code changes among the replicated entities and resources that
// the client does not predict, so that a replay can undo it. It finds the changes by comparison.
type journal struct {
	world   *world.World
	mirrors *apply.Mirrors
	filter  arche.MaskFilter
	scope   arche.Mask

	opened    bool
	copies    map[unsafe.Pointer]*tableCopy
	order     []*tableCopy
	resources []savedResource
	digester  schema.Digester
	entries   []entry
	// written are the mirrors on which the client's own changes stand, until the server has had time to make them too.
	written []*apply.Mirror
}

// tableCopy is an archetype as it was before predicted code ran.
type tableCopy struct {
	mask     arche.Mask
	entities []world.Entity
	columns  []saved
	capacity int
	same     bool
	link     link
}

// link is an entity's relation, if it has one, and the target.
type link struct {
	relation *registry.Component
	target   world.Entity
}

type saved struct {
	*registry.Component
	value unsafe.Pointer
}

// savedResource has a digest, if that covers it, which spares comparing its collections element by element.
type savedResource struct {
	saved
	covered bool
	digest  uint64
}

// differs reports whether a resource's value is not the saved one, and returns its digest.
func (j *journal) differs(r *savedResource, value unsafe.Pointer) (digest uint64, differs bool) {
	if r.covered {
		digest = j.digester.Value(r.Type, value)
	}
	return digest, (!r.covered || digest != r.digest) && r.Difference(r.value, value) != ""
}

// entry is how a mirror stood before a tick changed it.
type entry struct {
	mirror *apply.Mirror
	tick   netid.Tick
	shows  uint32
	mask   arche.Mask
	values []saved
	link   link
}

func newJournal(w *world.World, mirrors *apply.Mirrors) *journal {
	j := &journal{world: w, mirrors: mirrors, filter: arche.All(w.Tags.Network).Without(w.Tags.Predicted), copies: map[unsafe.Pointer]*tableCopy{}}
	for _, c := range w.Types.Components {
		if !c.Resource {
			j.scope.Set(c.ID, true)
		} else if !c.Local {
			j.resources = append(j.resources, savedResource{saved: saved{c, c.New()}, covered: c.HasBlobs && c.Covered()})
		}
	}
	return j
}

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// open copies all that predicted code should leave alone.
func (j *journal) open() {
	j.opened, j.order = true, j.order[:0]
	j.world.Memory.Scan(&j.filter, j.copyTable)
	for i := range j.resources {
		r := &j.resources[i]
		if value := j.world.Value(world.Entity{}, r.Component); value != nil {
			digest, differs := j.differs(r, value)
			if r.digest = digest; differs {
				r.Clone(r.value, value)
			}
		}
	}
}

func (j *journal) copyTable(from ecs.Table) {
	t, rows := j.copies[from.Key], len(from.Entities)
	if mask := from.Mask(); t == nil || t.capacity < rows || t.mask != mask {
		t = &tableCopy{mask: mask, capacity: rows + rows/2}
		for _, c := range j.world.Types.Components {
			if c.Resource || !mask.Get(c.ID) {
				continue
			}
			if c.Size > 0 {
				t.columns = append(t.columns, saved{c, c.NewArray(t.capacity)})
			}
			if c.Relation {
				t.link.relation = c
			}
		}
		j.copies[from.Key] = t
	}
	t.entities, t.same, j.order = append(t.entities[:0], from.Entities...), false, append(j.order, t)
	if t.link.relation != nil {
		t.link.target = j.world.Target(from.Entities[0], t.link.relation)
	}
	for _, c := range t.columns {
		column, size := from.Column(c.ID), uintptr(rows)*c.Size
		if !c.HasPointers {
			copy(bytesAt(c.value, size), bytesAt(column, size))
		} else if !bytes.Equal(bytesAt(c.value, size), bytesAt(column, size)) {
			for at := uintptr(0); at < size; at += c.Size {
				c.Copy(unsafe.Add(c.value, at), unsafe.Add(column, at))
			}
		}
	}
}

// close notes what has changed since open.
func (j *journal) close(tick netid.Tick) {
	if !j.opened || j.world.IsLocked() {
		return
	}
	j.opened = false
	j.world.Memory.Scan(&j.filter, j.compareTable)
	for _, t := range j.order {
		for row := 0; !t.same && row < len(t.entities); row++ {
			j.compareRow(t, row, tick)
		}
	}
	for _, r := range j.resources {
		m, value := j.mirrors.OfResource(r.Component), j.world.Value(world.Entity{}, r.Component)
		if m == nil || value == nil {
			continue
		}
		if _, differs := j.differs(&r, value); differs {
			j.add(entry{mirror: m, tick: tick, values: []saved{r.clone(0)}})
		}
	}
}

func (s saved) clone(row int) saved {
	own := saved{s.Component, s.New()}
	s.Clone(own.value, unsafe.Add(s.value, uintptr(row)*s.Size))
	return own
}

func (j *journal) compareTable(now ecs.Table) {
	if t := j.copies[now.Key]; t != nil && slices.Equal(t.entities, now.Entities) {
		t.same = !slices.ContainsFunc(t.columns, func(c saved) bool {
			size := uintptr(len(t.entities)) * c.Size
			return !bytes.Equal(bytesAt(c.value, size), bytesAt(now.Column(c.ID), size))
		})
	}
}

func (j *journal) compareRow(t *tableCopy, row int, tick netid.Tick) {
	m := j.mirrors.Of(t.entities[row])
	if m == nil || !j.mirrors.Present(m) {
		return
	}
	e := entry{mirror: m, tick: tick, mask: t.mask, link: t.link}
	for _, c := range t.columns {
		if value := j.world.GetUnchecked(m.Entity, c.ID); !m.Writes(c.Component) &&
			(value == nil || !bytes.Equal(bytesAt(value, c.Size), bytesAt(unsafe.Add(c.value, uintptr(row)*c.Size), c.Size))) {
			e.values = append(e.values, c.clone(row))
		}
	}
	mask := j.world.Mask(m.Entity)
	moved := t.link.relation != nil && j.world.Target(m.Entity, t.link.relation) != j.world.Living(t.link.target)
	if differing := mask.Xor(&t.mask); len(e.values) > 0 || moved || differing.ContainsAny(&j.scope) {
		j.add(e)
	}
}

func (j *journal) add(e entry) {
	e.shows = e.mirror.Shows
	j.entries = append(j.entries, e)
	j.note(e.mirror, e.tick)
}

func (j *journal) note(m *apply.Mirror, tick netid.Tick) {
	if m.Written == 0 {
		j.written = append(j.written, m)
	}
	m.Written = max(m.Written, tick, 1)
}

// after reports whether anything was changed later than a tick.
func (j *journal) after(tick netid.Tick) bool {
	return len(j.entries) > 0 && j.entries[len(j.entries)-1].tick > tick
}

// undo takes back what was changed later than a tick.
func (j *journal) undo(tick netid.Tick) {
	for j.after(tick) {
		j.truncate(len(j.entries) - 1)
	}
}

// truncate takes back all but the first entries.
func (j *journal) truncate(keep int) {
	for _, e := range slices.Backward(j.entries[keep:]) {
		if j.mirrors.Present(e.mirror) && e.mirror.Strategy != wire.Predict {
			j.revert(&e)
		}
	}
	j.entries = slices.Delete(j.entries, keep, len(j.entries))
}

func (j *journal) revert(e *entry) {
	// Where the server's values have been written since, they stand.
	m, w := e.mirror, j.world
	overwritten := m.Shows != e.shows
	if m.Resource == nil && overwritten {
		w.Toggle(m.Entity, w.Tags.Disabled, e.mask.Get(w.Tags.Disabled))
	} else if m.Resource == nil {
		j.mirrors.Exchange(m.Entity, e.mask, j.scope)
		if e.link.relation != nil {
			w.Relate(m.Entity, e.link.relation, e.link.target)
		}
	}
	for _, c := range e.values {
		if value := w.Value(m.Entity, c.Component); value != nil && (!overwritten || c.Local) {
			c.Copy(value, c.value)
			w.Keep(m.Entity, c.ID, c.Type, value)
		}
	}
}

// expire forgets the entries that no replay can reach, and hands over the mirrors whose changes are due.
func (j *journal) expire(now netid.Tick, due func(*apply.Mirror) bool, putBack func(*apply.Mirror)) {
	j.entries = slices.DeleteFunc(j.entries, func(e entry) bool { return e.tick+historyTicks < now })
	j.written = slices.DeleteFunc(j.written, func(m *apply.Mirror) bool {
		if present := j.mirrors.Present(m) && m.Strategy != wire.Predict; present && !due(m) {
			return false
		} else if present && m.Resource == nil {
			j.world.Toggle(m.Entity, j.world.Tags.Disabled, false)
		}
		m.Written = 0
		putBack(m)
		return true
	})
}
