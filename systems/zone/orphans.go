package zone

import (
	"maps"
	"reflect"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// graveFor is the ticks for which a zone remembers a death, for what was on its way to the entity.
const graveFor = 600

// legacy is the component in which an orphan takes what it has inherited to other zones, and into checkpoints.
type legacy struct {
	Inherited interest.Legacy
	// With says that its anchor was its Relevance.With, and not the target of its relation.
	With bool
}

func legacyComponent(w *world.World) *registry.Component {
	goType := reflect.TypeFor[legacy]()
	return &registry.Component{Component: store.Component{Type: w.Types.Compile(goType, schema.Options{Name: "aether.Legacy"})}, ID: w.Types.TypeID(goType)}
}

// orphans keeps hidden in every zone what an entity's dead leader hid in one.
type orphans struct {
	*env
	ghosts *ghosts
	c      *registry.Component
	copies arche.Mask
	graves map[netid.ID]grave
	// risen are stubs that stand for the dead.
	risen []*member
}

type grave struct {
	will *interest.Legacy
	at   netid.Tick
}

func newOrphans(e *env, gs *ghosts) *orphans {
	c := e.bodies.components[e.bodies.carried-1]
	o := &orphans{env: e, ghosts: gs, c: c, copies: arche.All(c.ID, e.members.tag, e.world.Tags.Network), graves: map[netid.ID]grave{}}
	e.scene.UseLegacies()
	e.capture.Anchor, e.world.OnGhostMoved, e.members.onDeath, e.members.onStub = o.anchor, o.excuse, o.bury, o.raise
	return o
}

func (o *orphans) of(e world.Entity) *legacy { return (*legacy)(o.world.Get(e, o.c.ID)) }

func (o *orphans) bury(m *member) {
	if o.store.Holds(m.id) {
		o.graves[m.id] = grave{o.scene.Will(o.store.Slot(m.id)), o.world.App.Tick()}
	}
}

func (o *orphans) raise(m *member) {
	if _, dead := o.graves[m.id]; dead {
		o.risen = append(o.risen, m)
	}
}

// sweep follows a checkpoint.
func (o *orphans) sweep() {
	maps.DeleteFunc(o.graves, func(_ netid.ID, g grave) bool { return g.at+graveFor < o.world.App.Tick() })
}

// excuse follows the library's own change to a ghost.
func (o *orphans) excuse(e world.Entity) {
	if m := o.members.of(e); m != nil && o.ghosts.all[m.holder].form != nil {
		o.ghosts.guard.update(&o.ghosts.all[m.holder], border.Everything)
	}
}

// leader returns the entity that another goes with, which may be dead, and whether that is by Relevance.With.
func (o *orphans) leader(e world.Entity) (leader world.Entity, with bool) {
	if rules := (*components.Relevance)(o.world.Get(e, o.world.Tags.Relevance)); rules != nil && !rules.With.IsZero() {
		return rules.With, true
	}
	if c := o.relation(e); c != nil {
		leader = o.world.Relations().Get(e, c.ID)
	}
	return leader, false
}

func (o *orphans) relation(e world.Entity) *registry.Component {
	if f := o.bodies.formFor(o.world.Mask(e), false); f.relation >= 0 && !f.components[f.relation].Independent {
		return f.components[f.relation]
	}
	return nil
}

func (o *orphans) inherit(e world.Entity, l *interest.Legacy) {
	if id := o.world.IDs.ID(e); o.store.Alive(id) {
		o.scene.Inherit(o.store.Slot(id), l)
		o.server.ApplyLegacy(o.store.Slot(id))
	}
}

// settle follows a send. It gives the zone's own new orphans the component, and takes it from those that the game has adopted.
func (o *orphans) settle() {
	changed := o.scene.ChangedLegacies()
	o.server.Settle(changed)
	for _, slot := range changed {
		if e := o.capture.Entity(slot); o.world.Alive(e) && !o.world.IsGhost(e) {
			o.mark(e, o.scene.Legacy(slot))
		}
	}
}

func (o *orphans) mark(e world.Entity, l *interest.Legacy) {
	if o.world.Toggle(e, o.c.ID, l != nil); l != nil {
		_, with := o.leader(e)
		*o.of(e) = legacy{*l, with}
		o.world.Keep(e, o.c.ID, o.c.Type, unsafe.Pointer(o.of(e)))
	}
}

// anticipate marks the orphans of deaths that no send has captured yet, for a checkpoint.
func (o *orphans) anticipate(e world.Entity) {
	id := o.world.IDs.ID(e)
	if !o.store.Alive(id) {
		return
	}
	if anchor := o.scene.Traits(o.store.Slot(id)).Anchor; o.store.Alive(anchor) && o.world.Entity(anchor).IsZero() {
		if leader, _ := o.leader(e); !leader.IsZero() && !o.world.Alive(leader) {
			o.mark(e, o.scene.Will(o.store.Slot(anchor)))
		}
	}
}

// take follows an entity's arrival. An orphan gets a dead leader, as it had, so that the game can tell it to have none.
func (o *orphans) take(e world.Entity) {
	l := o.of(e)
	if l == nil {
		return
	}
	if leader, _ := o.leader(e); !leader.IsZero() {
		o.world.Toggle(e, o.c.ID, false)
		return
	}
	inherited, with, dead := l.Inherited, l.With, o.world.NewEntity()
	if rules := (*components.Relevance)(o.world.Get(e, o.world.Tags.Relevance)); with && rules != nil {
		rules.With = dead
	} else if c := o.relation(e); c != nil {
		o.world.Relate(e, c, dead)
	}
	o.world.RemoveEntity(dead)
	o.inherit(e, &inherited)
}

// advance follows the ghosts, before a tick.
func (o *orphans) advance() {
	for _, m := range o.risen {
		o.lay(m)
	}
	o.risen = o.risen[:0]
	for query := o.world.Query(&o.copies); query.Next(); {
		e := query.Entity()
		if l := o.of(e).Inherited; l.Anchor() != o.scene.Legacy(o.store.Slot(o.world.IDs.ID(e))).Anchor() {
			if leader, _ := o.leader(e); o.world.Get(leader, o.world.Tags.Network) == nil {
				o.inherit(e, &l)
			}
		}
	}
}

// lay removes the stub of a dead entity, which something that was on its way has named, and orphans what goes with it.
func (o *orphans) lay(m *member) {
	if m.state != stub {
		delete(o.graves, m.id) // a crash has brought it back
		return
	}
	led := o.world.With(nil, o.world.Tags.Relevance)
	for _, c := range o.bodies.components {
		if c.Relation && !c.Resource {
			led = o.world.Children(led, m.entity, c)
		}
	}
	for _, e := range led {
		if leader, _ := o.leader(e); leader == m.entity && o.graves[m.id].will != nil {
			o.inherit(e, o.graves[m.id].will)
		}
	}
	o.members.drop(m)
	o.world.RemoveEntity(m.entity)
}

// anchor is the capture's. It returns the ID that an entity goes with, given the one that was found.
func (o *orphans) anchor(e world.Entity, slot store.Slot, found netid.ID) netid.ID {
	held := o.scene.Legacy(slot)
	if held == nil && found != 0 && !o.world.Entity(found).IsZero() {
		return found
	}
	leader, _ := o.leader(e)
	switch m := o.members.of(leader); {
	case held != nil && o.world.Get(leader, o.world.Tags.Network) != nil:
		o.inherit(e, nil) // its leader is back within reach
	case !o.world.IsGhost(e):
	case held != nil && o.of(e) != nil:
		return held.Anchor()
	case m != nil && m.state == stub && found != m.id:
		// Nothing is known here of who may see its leader.
		o.inherit(e, &interest.Legacy{Forebears: []interest.Forebear{{ID: m.id, OwnerOnly: true}}})
		return m.id
	}
	return found
}
