package zone

import (
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
)

type state uint8

const (
	owned state = iota
	ghost
	// A stub is an entity out of reach that something refers to. It has only the tag, and comes to life again as the same entity.
	stub
	dropped
)

const unknown = -1

// stubFor is the ticks for which a stub outlasts its last use, so that late mail still finds its way.
const stubFor = 3600

// member is what a zone knows of an entity that has been near a border. The others have none.
type member struct {
	id     netid.ID
	entity world.Entity
	epoch  uint64
	state  state
	// zone is its owner's, if that is another.
	zone int
	// used is the tick at which it was last named.
	used netid.Tick

	// An owned one is shown as its subject.
	subject *subject

	// A ghost follows a track of an incarnation of its zone, which may have ended. holder is its place among the ghosts.
	holder      uint32
	incarnation uint64
	endedAt     netid.Tick
}

// members finds entities by their IDs in the whole world.
type members struct {
	world    *world.World
	server   *server.Server
	tag      arche.ID
	byID     map[netid.ID]*member
	byEntity []*member
	// onDeath is told of each that dies, and onStub of each ID that is new.
	onDeath, onStub func(*member)
}

func newMembers(w *world.World, s *server.Server, tag arche.ID) *members {
	return &members{world: w, server: s, tag: tag, byID: map[netid.ID]*member{}}
}

func (ms *members) now() netid.Tick { return ms.world.App.Tick() }

func (ms *members) of(e world.Entity) *member {
	if int(e.ID()) < len(ms.byEntity) {
		if m := ms.byEntity[e.ID()]; m != nil && m.entity == e && m.state != dropped {
			return m
		}
	}
	return nil
}

// ID returns an entity's ID, or zero for one that is dead or does not replicate.
func (ms *members) ID(e world.Entity) netid.ID {
	if m := ms.of(e); m != nil && m.state != owned && ms.world.Alive(e) {
		m.used = ms.now()
		return m.id
	}
	return ms.server.ID(e)
}

// Entity returns the entity that has an ID, which is a stub if the zone has no more of it.
func (ms *members) Entity(id netid.ID) world.Entity {
	if id == 0 {
		return world.Entity{}
	}
	if e := ms.world.Entity(id); !e.IsZero() {
		return e
	}
	return ms.world.Living(ms.find(id).entity)
}

func (ms *members) find(id netid.ID) *member {
	m := ms.byID[id]
	if e := ms.world.Entity(id); m == nil && !e.IsZero() {
		return ms.own(e, id)
	}
	if m == nil {
		m = &member{id: id, state: stub, zone: unknown}
		ms.byID[id] = m
		ms.onStub(m)
	}
	if m.used = ms.now(); m.state != owned && !ms.world.Alive(m.entity) {
		ms.bind(m, ms.world.NewEntity(ms.tag))
	}
	return m
}

// own returns the member of one of the zone's own entities.
func (ms *members) own(e world.Entity, id netid.ID) *member {
	m := ms.of(e)
	if m == nil {
		m = &member{id: id}
		ms.byID[id] = m
		ms.bind(m, e)
	}
	return m
}

func (ms *members) bind(m *member, e world.Entity) {
	ms.byEntity = buffer.Grow(ms.byEntity, int(e.ID())+1)
	m.entity, ms.byEntity[e.ID()] = e, m
}

func (ms *members) drop(m *member) {
	if m.state != stub {
		ms.onDeath(m)
	}
	if m.subject != nil {
		m.subject.Fate = border.Died
	}
	m.state, m.subject = dropped, nil
	delete(ms.byID, m.id)
}

// strip makes a ghost a stub.
func (ms *members) strip(m *member) {
	m.state, m.used = stub, ms.now()
	if ms.world.Alive(m.entity) {
		ms.world.Toggle(m.entity, ms.tag, true)
		ms.world.Remove(m.entity, slices.DeleteFunc(ms.world.Ids(m.entity), func(id arche.ID) bool { return id == ms.tag })...)
	}
}

// sweep follows a pass over every reference. It removes the stubs that nothing has named lately.
func (ms *members) sweep() {
	for _, m := range ms.byEntity {
		if m != nil && m.state == stub && m.used < ms.now()-min(ms.now(), stubFor) {
			if ms.drop(m); ms.world.Alive(m.entity) {
				ms.world.RemoveEntity(m.entity)
			}
		}
	}
}
