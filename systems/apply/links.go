package apply

import (
	"cmp"
	"slices"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Attached is what the mirrors of attached entities need of whoever draws them.
type Attached struct {
	// Summon brings a parent, which may be nil, into the world. Without it a place means nothing.
	Summon func(*Mirror)
	// Rebased is told of a mirror whose place was written again, because its parent came or went.
	Rebased func(*Mirror)
}

// links finds the mirrors that refer to an entity, so that they can follow when it comes or goes.
type links struct {
	to      map[netid.ID]map[*Mirror]bool
	changed []netid.ID
	named   []netid.ID
	found   []*Mirror
}

// set notes whom a mirror refers to: those that a row names, or with nil none.
func (l *links) set(m *Mirror, row *store.Row) {
	l.named = l.named[:0]
	if row != nil {
		l.named = row.AppendRefs(l.named)
	}
	if slices.Equal(l.named, m.named) {
		return
	}
	for _, id := range m.named {
		delete(l.to[id], m)
		if len(l.to[id]) == 0 {
			delete(l.to, id)
		}
	}
	m.named = append(m.named[:0], l.named...)
	for _, id := range m.named {
		if id == 0 {
			continue
		}
		if l.to[id] == nil {
			l.to[id] = map[*Mirror]bool{}
		}
		l.to[id][m] = true
	}
}

// relink rewrites the references whose targets have come or gone.
func (ms *Mirrors) relink() {
	l := &ms.links
	for _, id := range l.changed {
		for m := range l.to[id] {
			l.found = append(l.found, m)
		}
	}
	// In order, so that a run repeats.
	slices.SortFunc(l.found, func(a, b *Mirror) int { return cmp.Compare(a.index, b.index) })
	for _, m := range slices.Compact(l.found) {
		if ms.Present(m) && (m.Resource == nil || ms.resources[m.Resource] == m) {
			ms.rewriteRefs(m, &m.State().Row)
		}
	}
	clear(l.found)
	l.changed, l.found = l.changed[:0], l.found[:0]
}

func (ms *Mirrors) rewriteRefs(m *Mirror, row *store.Row) {
	for i := range row.Shape.Parts {
		part := &row.Shape.Parts[i]
		c := ms.world.Types.Of(part)
		value := ms.world.Value(m.Entity, c)
		switch {
		case !c.HasRefs || value == nil:
			continue
		case m.Writes(c) || m.Strategy == wire.Predict && c.Predicts():
			ms.world.ForgetDead(c.Type, value)
			ms.world.Relate(m.Entity, c, ms.world.Target(m.Entity, c))
			continue
		}
		for i := range c.Stored() {
			if f := &c.Fields[i]; f.Kind == schema.Ref && row.Shape.Sends(f) {
				*(*world.Entity)(f.In(value)) = ms.world.Entity(netid.ID(part.In(row.Lanes)[f.Lane]))
			}
		}
		for i := part.FirstBlob; i < part.EndBlob; i++ {
			if len(row.Blobs[i].Refs) > 0 {
				ms.rows.Assign(value, row.Shape.Blobs[i].Field, row.Blobs[i].Payload)
				ms.world.Keep(m.Entity, c.ID, c.Type, value)
			}
		}
		ms.relate(m, c, row)
		if a := ms.world.Types.Attachment; a != nil && c == a.Parent {
			ms.replace(m, a.Place, row)
		}
	}
}

// replace writes a place again whose parent has come or gone.
func (ms *Mirrors) replace(m *Mirror, place *registry.Component, row *store.Row) {
	if !m.Writes(place) && row.Shape.Mask.Has(place.Index) {
		ms.Write(m, place, row, false)
		ms.Attached.Rebased(m)
	}
}

// relate points a relation at its target.
func (ms *Mirrors) relate(m *Mirror, c *registry.Component, row *store.Row) {
	if c.Relation && !c.Resource {
		ms.world.Relate(m.Entity, c, ms.world.Entity(c.Target(row)))
	}
}
