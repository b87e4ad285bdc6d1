package systems

import (
	"cmp"
	"maps"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// mirror ties one of the server's entities or resources to what stands for it in a client's world.
type mirror struct {
	// A predicted spawn has no ID and no replica until the server's arrives.
	id       netid.ID
	replica  *replication.Replica
	entity   Entity
	resource *Component

	strategy         replication.Strategy
	owned, authority bool
	// born is the first state to draw, floor the oldest from which to take more than motion, and shown the last taken.
	born, floor, shown netid.Tick
	// hidden is the tick at which the client predicted the despawn of an entity that it does not predict.
	hidden netid.Tick

	// has is the components that the server gave it, and told those that the game has heard of.
	has, told           replication.Mask
	toldSpawn, toldMine bool

	blobs      []heldBlob
	refs       []Entity
	prediction *prediction

	moving, linked, touched, writes, gone bool
}

// heldBlob keeps a decoded value alive, because arche hides what its components point to from the collector.
type heldBlob struct {
	field *schema.Field
	from  *replication.Blob
	value unsafe.Pointer
	// whole is set, in place of field, for a copy of a whole component.
	whole *Component
}

// keep holds what a component points to now, in place of what it did at the last call.
func (m *mirror) keep(component *Component, value unsafe.Pointer) {
	held := heldBlob{whole: component, value: component.New()}
	component.Copy(held.value, value)
	m.blobs = append(slices.DeleteFunc(m.blobs, func(old heldBlob) bool { return old.whole == component }), held)
}

// mirrors keeps a client's world in step with its replicas.
type mirrors struct {
	*Client
	byID     map[netid.ID]*mirror
	byEntity []*mirror
	// moving are being interpolated, linked name other entities, touched have news for
	// the game, writing are under this client's authority, and hiding have a predicted despawn.
	moving, linked, touched, writing, hiding []*mirror
	// relink says that an entity has come or gone, so references may have to follow.
	relink bool

	// revive are to be applied again, and current is the mirror that each resource comes from.
	revive  []*replication.Replica
	current map[int]*mirror
	writer
}

func (ms *mirrors) init(c *Client) {
	ms.Client, ms.byID, ms.current = c, map[netid.ID]*mirror{}, map[int]*mirror{}
	ms.writer.init(c.Core)
}

func (c *Client) mirrorOf(e Entity) *mirror {
	if all := c.mirrors.byEntity; int(e.ID()) < len(all) && all[e.ID()] != nil && all[e.ID()].entity == e {
		return all[e.ID()]
	}
	return nil
}

// present reports whether the mirror is in the world. The game may have removed it.
func (ms *mirrors) present(m *mirror) bool {
	return !m.gone && (m.resource != nil || ms.Memory.Alive(m.entity))
}

func (ms *mirrors) create(m *mirror) {
	ms.ids.Unbind(m.id)
	*m = mirror{id: m.id, replica: m.replica, strategy: m.strategy, owned: m.owned, authority: m.authority,
		born: m.born, floor: m.floor, prediction: m.prediction,
		moving: m.moving, linked: m.linked, touched: m.touched, writes: m.writes,
		entity: ms.World.NewEntity(ms.tags.network)}
	for len(ms.byEntity) <= int(m.entity.ID()) {
		ms.byEntity = append(ms.byEntity, nil)
	}
	ms.byEntity[m.entity.ID()] = m
	ms.bind(m)
	ms.touch(m)
}

func (ms *mirrors) bind(m *mirror) {
	if marker := (*netid.ID)(ms.Memory.Get(m.entity, ms.tags.network)); marker != nil && m.id != 0 {
		*marker, ms.relink = m.id, true
		ms.ids.Bind(m.id, m.entity)
	}
}

// destroy tells the game first, while it can still read the entity.
func (ms *mirrors) destroy(m *mirror) {
	if m.gone {
		return
	}
	if ms.present(m) {
		ms.announceRemoved(m.entity, m.told, replication.Mask{}, m.toldSpawn)
	}
	if m.resource != nil && ms.World.Resources().Has(m.resource.ResID) && ms.current[m.resource.Index] == m {
		ms.World.Resources().Remove(m.resource.ResID)
	} else if ms.mirrorOf(m.entity) == m {
		if ms.byEntity[m.entity.ID()] = nil; ms.Memory.Alive(m.entity) {
			ms.removeEntity(m.entity)
		}
	}
	ms.predictor.stop(m)
	ms.ids.Unbind(m.id)
	delete(ms.byID, m.id)
	m.gone, m.blobs, ms.relink = true, nil, true
}

// all returns the mirrors in an order that repeats from run to run.
func (ms *mirrors) all() []*mirror {
	return slices.SortedFunc(maps.Values(ms.byID), func(a, b *mirror) int { return cmp.Compare(a.id, b.id) })
}

func (ms *mirrors) clear() {
	ms.predictor.dropSpawns()
	for _, m := range ms.all() {
		ms.destroy(m)
	}
	ms.moving, ms.linked, ms.touched, ms.writing, ms.hiding = nil, nil, nil, nil, nil
}

func (ms *mirrors) forgetWorld() {
	ms.byEntity = nil
	for _, m := range ms.all() {
		ms.predictor.stop(m)
		m.entity, m.told, m.strategy, m.shown = Entity{}, replication.Mask{}, replication.Automatic, 0
		ms.revive = append(ms.revive, m.replica)
	}
	ms.predictor.dropSpawns()
}

func (ms *mirrors) touch(m *mirror) {
	if !m.touched {
		m.touched, ms.touched = true, append(ms.touched, m)
	}
}

// finish ends a batch of changes: references are made good, and only then does the game hear of anything new.
func (ms *mirrors) finish() {
	if ms.relink {
		ms.relink = false
		ms.linked = slices.DeleteFunc(ms.linked, func(m *mirror) bool {
			m.linked = ms.present(m) && ms.followRefs(m)
			return !m.linked
		})
	}
	for i := 0; i < len(ms.touched); i++ {
		m := ms.touched[i]
		if m.touched = false; !ms.present(m) {
			continue
		}
		told, spawned := m.told, !m.toldSpawn
		m.told, m.toldSpawn = m.has, true
		if ms.announceAdded(m.entity, told, m.has, spawned); m.toldMine != m.owned && ms.present(m) {
			m.toldMine = m.owned
			ms.announceOwner(m.entity, m.owned)
		}
	}
	clear(ms.touched)
	ms.touched = ms.touched[:0]
}

// summon brings entities into the world ahead of their render time, because something names them.
func (c *Client) summon(ids []netid.ID) {
	if c.mirrors.hasten(ids) {
		c.mirrors.finish()
	}
}

func (ms *mirrors) hasten(ids []netid.ID) (hastened bool) {
	for _, id := range ids {
		if m := ms.byID[id]; m != nil && m.strategy == replication.Interpolate && m.entity.IsZero() {
			ms.draw(m, true)
			hastened = true
		}
	}
	return hastened
}

func (ms *mirrors) summonAll() {
	for _, m := range ms.moving {
		if !m.gone && m.strategy == replication.Interpolate && m.entity.IsZero() && m.replica.Gone == 0 {
			ms.draw(m, true)
		}
	}
	ms.finish()
}
