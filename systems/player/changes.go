package player

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Changes tells the game of the values in its world that differ from the last frame's, at the precision of the wire.
// It compares the world itself, so it is the same for every role and strategy, and a replay between two frames does not show.
type Changes struct {
	world    *world.World
	watches  []*watch
	encoder  schema.Encoder
	digester schema.Digester
}

// watch is one component or resource.
type watch struct {
	*registry.Component
	callbacks []func(e world.Entity, was, now unsafe.Pointer)
	all       []*shown
	byEntity  map[world.Entity]*shown
	blank     unsafe.Pointer
}

// shown is a value as the game last heard of it.
type shown struct {
	entity world.Entity
	// value and spare take turns.
	value, spare unsafe.Pointer
	encoded      schema.Payload
	// glimpse is a shallow copy of the value that was last looked at, and digest sums up its collections.
	glimpse unsafe.Pointer
	digest  uint64
	// adds counts OnAdd less OnRemove. After a reset, a new entity may equal an old one whose OnRemove is yet to come.
	adds  int
	stale bool
}

// NewChanges returns a list that watches nothing.
func NewChanges(w *world.World) *Changes {
	// A reference is compared as an entity, since a predicted spawn gets its ID later.
	identity := func(e world.Entity) netid.ID { return netid.ID(e.Generation())<<32 | netid.ID(e.ID()) }
	cs := &Changes{world: w, encoder: schema.Encoder{Env: &schema.Env{ID: identity, Fault: func(*schema.Field) {}}}}
	w.OnReset(func() {
		for _, watch := range cs.watches {
			for _, s := range watch.all {
				s.stale = !watch.Resource
			}
		}
	})
	return cs
}

// Watch calls f with each change of a component or resource. With running, the game has heard of the entities that are there.
func (cs *Changes) Watch(c *registry.Component, running bool, f func(e world.Entity, was, now unsafe.Pointer)) {
	at := slices.IndexFunc(cs.watches, func(w *watch) bool { return w.Component == c })
	if at < 0 {
		at, cs.watches = len(cs.watches), append(cs.watches, cs.newWatch(c, running))
	}
	cs.watches[at].callbacks = append(cs.watches[at].callbacks, f)
}

func (cs *Changes) newWatch(c *registry.Component, running bool) *watch {
	w := &watch{Component: c, byEntity: map[world.Entity]*shown{}, blank: c.New()}
	if c.Resource {
		cs.add(w, world.Entity{}, running)
		return w
	}
	// First, so that what the game's own OnAdd writes counts as a change.
	c.OnAdd = slices.Insert(slices.Clip(c.OnAdd), 0, func(e world.Entity) { cs.add(w, e, true) })
	c.OnRemove = append(c.OnRemove, func(e world.Entity) {
		if s := w.byEntity[e]; s != nil {
			s.adds--
		}
	})
	if running {
		for _, e := range cs.world.With(nil, c.ID) {
			if cs.world.IDs.ID(e) != 0 {
				cs.add(w, e, true)
			}
		}
	}
	return w
}

// add starts from an entity's value in the world, or from the zero value.
func (cs *Changes) add(w *watch, e world.Entity, inWorld bool) {
	s := w.byEntity[e]
	if s == nil {
		s = &shown{entity: e, value: w.New(), spare: w.New(), glimpse: w.New()}
		w.all, w.byEntity[e] = append(w.all, s), s
	}
	s.adds, s.stale = s.adds+1, false
	if inWorld {
		if value := cs.world.Value(e, w.Component); value != nil {
			w.Clone(s.value, value)
		}
	}
	cs.untouched(w, s, s.value)
	cs.differs(w, s, s.value)
}

// untouched reports whether a value's memory is as at the last call, which is much quicker to tell than whether it differs.
func (cs *Changes) untouched(w *watch, s *shown, value unsafe.Pointer) bool {
	same, digest := bytesOf(value, w.Size) == bytesOf(s.glimpse, w.Size), uint64(0)
	if !same {
		w.Copy(s.glimpse, value)
	}
	for i := 0; w.HasBlobs && i < len(w.Fields); i++ {
		if f := &w.Fields[i]; f.Element != nil {
			digest = 31*digest + cs.digester.Digest(f, value)
		} else if f.Kind == schema.Blob && (f.Codec != nil || f.GoType.Kind() != reflect.String) {
			return false
		}
	}
	same, s.digest = same && digest == s.digest, digest
	return same
}

// differs reports whether a value is not the one that was last encoded, and makes it that.
func (cs *Changes) differs(w *watch, s *shown, value unsafe.Pointer) bool {
	now, err := cs.encoder.Value(w.Type, value, 0)
	if err != nil || now.Equal(s.encoded) {
		return false // one that is too large is held at its last value for the other players too
	}
	s.encoded = schema.Payload{Data: append(s.encoded.Data[:0], now.Data...), Refs: append(s.encoded.Refs[:0], now.Refs...)}
	return true
}

// Announce tells the game of this frame's changes.
func (cs *Changes) Announce() {
	// A callback may add to either list.
	for i := 0; i < len(cs.watches); i++ {
		w := cs.watches[i]
		w.all = slices.DeleteFunc(w.all, func(s *shown) bool {
			gone := s.adds <= 0 || !w.Resource && !s.stale && !cs.world.Alive(s.entity)
			if gone {
				delete(w.byEntity, s.entity)
			}
			return gone
		})
		for j := 0; j < len(w.all); j++ {
			cs.compare(w, w.all[j])
		}
	}
}

func (cs *Changes) compare(w *watch, s *shown) {
	value := cs.world.Value(s.entity, w.Component)
	if value == nil && w.Resource {
		value = w.blank
	}
	if value == nil || s.stale || s.adds <= 0 || cs.untouched(w, s, value) || !cs.differs(w, s, value) {
		return
	}
	s.value, s.spare = s.spare, s.value
	w.Clone(s.value, value)
	for _, callback := range w.callbacks {
		callback(s.entity, s.spare, s.value)
	}
	cs.world.NoticeReset()
}

func bytesOf(value unsafe.Pointer, size uintptr) string { return unsafe.String((*byte)(value), size) }
