package apply

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Mirror ties one of the server's entities or resources to what stands for it in a client's world.
type Mirror struct {
	// A predicted spawn has no ID and no replica until the server's arrives.
	ID       netid.ID
	Replica  *replica.Replica
	Entity   world.Entity
	Resource *registry.Component

	Strategy         wire.Strategy
	Owned, Authority bool
	// Born is the first state to draw, Floor the oldest from which to take more than motion, and Shown the last taken.
	Born, Floor, Shown netid.Tick
	// Jumped is the tick of the client's own last teleport of it.
	Jumped netid.Tick
	// Moving and Woken are the interpolator's, and Written the predictor's: the last tick in which predicted code wrote to it.
	Moving, Woken bool
	Written       netid.Tick
	// Shows counts the times that a state was written over it.
	Shows uint32
	Gone  bool
	// Copied says that its newest states come from a zone which had only a ghost of it, and confirm no prediction.
	Copied bool
	// Trusted is the tick before which its states are such too.
	Trusted netid.Tick

	// has is the components that the server gave it.
	has       store.Mask
	told      player.Told
	teleports registry.Teleported
	// blobs are the ones in the world, as shape lists them, and named the entities that it refers to.
	shape   *store.Shape
	blobs   []*store.Blob
	named   []netid.ID
	index   int
	touched bool
}

// State returns the state that the world holds of it.
func (m *Mirror) State() *replica.State { return m.Replica.Shown(m.Shown) }

// Writes reports whether the client's own value of a component stands, and not the server's.
func (m *Mirror) Writes(c *registry.Component) bool { return m.Authority && c.Accepts != nil }

// Mirrors keeps a client's world in step with its replicas.
type Mirrors struct {
	Attached Attached

	world  *world.World
	rows   *world.Rows
	player *player.Local
	// jumped is told of each entity that the server has teleported.
	jumped func(world.Entity)

	all      []*Mirror
	byID     map[netid.ID]*Mirror
	byEntity []*Mirror
	// resources has the mirror that each resource comes from.
	resources map[*registry.Component]*Mirror
	// touched have news for the game, and lost were told of in a world that was since reset.
	touched []*Mirror
	lost    []player.Told
	links   links
	audited int
	scopes  scopes
}

// New returns the mirrors of an empty world.
func New(w *world.World, rows *world.Rows, local *player.Local, jumped func(world.Entity)) *Mirrors {
	ms := &Mirrors{world: w, rows: rows, player: local, jumped: jumped, scopes: newScopes(w),
		byID: map[netid.ID]*Mirror{}, resources: map[*registry.Component]*Mirror{}, links: links{to: map[netid.ID]map[*Mirror]bool{}}}
	w.OnReset(ms.forgetWorld)
	return ms
}

// ByID returns the mirror of an entity of the server's, or nil.
func (ms *Mirrors) ByID(id netid.ID) *Mirror { return ms.byID[id] }

// Of returns the mirror of an entity of the world, or nil.
func (ms *Mirrors) Of(e world.Entity) *Mirror {
	if all := ms.byEntity; int(e.ID()) < len(all) && all[e.ID()] != nil && all[e.ID()].Entity == e {
		return all[e.ID()]
	}
	return nil
}

// OfResource returns the mirror that a resource comes from, or nil.
func (ms *Mirrors) OfResource(c *registry.Component) *Mirror { return ms.resources[c] }

// All returns every mirror, in an order that repeats from run to run.
func (ms *Mirrors) All() []*Mirror { return slices.Clone(ms.all) }

// Present reports whether a mirror is in the world. The game may have removed it.
func (ms *Mirrors) Present(m *Mirror) bool {
	return !m.Gone && (m.Resource != nil || ms.world.Alive(m.Entity))
}

// Add returns a mirror of nothing yet.
func (ms *Mirrors) Add() *Mirror {
	m := &Mirror{index: len(ms.all)}
	ms.all = append(ms.all, m)
	return m
}

// Bind makes a mirror stand for a replica.
func (ms *Mirrors) Bind(m *Mirror, r *replica.Replica) {
	m.ID, m.Replica, m.Born, ms.byID[r.ID] = r.ID, r, r.Since, m
	if resource := r.Newest().Shape.Resource(); resource != nil {
		m.Resource = ms.world.Types.Replicated[resource.Index]
	}
	ms.name(m)
}

// Create gives a mirror a new entity.
func (ms *Mirrors) Create(m *Mirror) {
	ms.player.Farewell(&m.told, nil)
	ms.vacate(m)
	m.Entity, m.has, m.shape = ms.world.NewEntity(ms.world.Tags.Network), store.Mask{}, nil
	ms.byEntity = buffer.Grow(ms.byEntity, int(m.Entity.ID())+1)
	ms.byEntity[m.Entity.ID()] = m
	ms.name(m)
	ms.Touch(m)
}

func (ms *Mirrors) name(m *Mirror) {
	if marker := (*netid.ID)(ms.world.Get(m.Entity, ms.world.Tags.Network)); marker != nil && m.ID != 0 {
		*marker = m.ID
		ms.world.IDs.Bind(m.ID, m.Entity)
		ms.links.changed = append(ms.links.changed, m.ID)
	}
}

func (ms *Mirrors) vacate(m *Mirror) {
	ms.world.IDs.Unbind(m.ID)
	if ms.Of(m.Entity) == m {
		ms.byEntity[m.Entity.ID()] = nil
	}
}

// Destroy tells the game first, while it can still read the entity.
func (ms *Mirrors) Destroy(m *Mirror) {
	if m.Gone {
		return
	}
	ms.player.Farewell(&m.told, ms.recall(m))
	ms.world.NoticeReset()
	if m.Resource != nil && ms.resources[m.Resource] == m {
		ms.world.RemoveResource(m.Resource)
		delete(ms.resources, m.Resource)
	} else if ms.world.Alive(m.Entity) {
		ms.world.Destroy(m.Entity)
	}
	ms.vacate(m)
	ms.links.set(m, nil)
	if ms.byID[m.ID] == m {
		delete(ms.byID, m.ID)
	}
	last := ms.all[len(ms.all)-1]
	ms.all[m.index], last.index, ms.all[len(ms.all)-1] = last, m.index, nil
	ms.all, ms.links.changed, m.Gone = ms.all[:len(ms.all)-1], append(ms.links.changed, m.ID), true
}

// Clear destroys every entity, and with resources those too.
func (ms *Mirrors) Clear(resources bool) {
	all := ms.All()
	slices.SortStableFunc(all, func(a, b *Mirror) int { return cmp.Compare(a.ID, b.ID) })
	for _, m := range all {
		if m.Resource == nil || resources {
			ms.Destroy(m)
		}
	}
	ms.Finish()
}

func (ms *Mirrors) forgetWorld() {
	ms.byEntity = nil
	for _, m := range ms.all {
		ms.lost = append(ms.lost, m.told)
		m.Entity, m.told, m.Shown, m.shape = world.Entity{}, player.Told{}, 0, nil
	}
}

// Touch has the next Finish tell the game what is new of a mirror.
func (ms *Mirrors) Touch(m *Mirror) {
	if !m.touched {
		m.touched, ms.touched = true, append(ms.touched, m)
	}
}

// Finish ends a batch of changes: references are made good, and only then does the game hear of anything new.
func (ms *Mirrors) Finish() {
	for i := 0; i < len(ms.lost); i++ {
		ms.player.Farewell(&ms.lost[i], nil)
	}
	ms.lost = nil
	ms.relink()
	for i := 0; i < len(ms.touched); i++ {
		m := ms.touched[i]
		m.touched = false
		// What the predictor simulates, it announces.
		if m.Resource == nil && m.Strategy != wire.Predict && ms.Present(m) {
			ms.Announce(m, nil)
		}
	}
	clear(ms.touched)
	ms.touched = ms.touched[:0]
}

// Announce tells the game how an entity stands. One that is predicted has the components
// that the world says, and recall gives the last value of one that it has lost.
func (ms *Mirrors) Announce(m *Mirror, recall player.Recall) {
	has := m.has
	if recall == nil {
		recall = ms.recall(m)
	} else {
		mask := ms.world.Mask(m.Entity)
		for i, c := range ms.world.Types.Replicated {
			if c.Resource || !c.Predicts() && m.Replica != nil {
				continue
			}
			has.Clear(i)
			if mask.Get(c.ID) {
				has.Set(i)
			}
		}
	}
	ms.player.Retract(&m.told, has, recall)
	ms.player.Announce(&m.told, m.Entity, has, m.Owned)
}

// Retract tells the game that an entity, which is about to be destroyed, loses its components.
func (ms *Mirrors) Retract(m *Mirror, recall player.Recall) {
	ms.player.Retract(&m.told, store.Mask{}, recall)
}

// recall gives the server's last value of a component that the game's own code has removed.
func (ms *Mirrors) recall(m *Mirror) player.Recall {
	return func(c *registry.Component, value unsafe.Pointer) world.Entity {
		if m.Replica == nil {
			return world.Entity{}
		}
		ms.rows.Decode(value, c, &m.State().Row)
		return ms.world.Entity(c.Target(&m.State().Row))
	}
}

// Each mirror is audited within auditFrames, unless that would take over maxAudits in a frame.
const auditFrames, maxAudits = 30, 256

// Audit hands check the next few mirrors, and so in time all. That is how a wrong write by the client's own code is put back.
func (ms *Mirrors) Audit(check func(*Mirror)) {
	for n := min((len(ms.all)+auditFrames-1)/auditFrames, maxAudits); n > 0 && len(ms.all) > 0; n-- {
		ms.audited = (ms.audited + 1) % len(ms.all)
		check(ms.all[ms.audited])
	}
}
