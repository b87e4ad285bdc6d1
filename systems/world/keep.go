package world

import (
	"reflect"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
)

// keeper holds a typed copy of each component with pointers that the plugin has written or seen.
// arche moves components as raw bytes, so the collector can miss what only they point to.
type keeper struct {
	types    map[arche.ID]*schema.Type
	byEntity [][]kept
	next     int
}

type kept struct {
	entity Entity
	id     arche.ID
	value  unsafe.Pointer
}

// Keep holds what an entity's component points to now, until the next call or until the component is gone.
func (w *World) Keep(e Entity, id arche.ID, t *schema.Type, value unsafe.Pointer) {
	if !t.HasPointers || e.IsZero() {
		return
	}
	w.kept.byEntity = buffer.Grow(w.kept.byEntity, int(e.ID())+1)
	list := &w.kept.byEntity[e.ID()]
	at := slices.IndexFunc(*list, func(k kept) bool { return k.id == id })
	if at < 0 {
		at, *list = len(*list), append(*list, kept{id: id, value: t.New()})
	}
	(*list)[at].entity = e
	t.Copy((*list)[at].value, value)
}

// Put gives a living entity a component of any type.
func Put[T any](w *World, e Entity, value T) {
	w.NoticeReset()
	id := arche.ComponentID[T](w.World)
	if w.kept.types[id] == nil {
		if w.kept.types == nil {
			w.kept.types = map[arche.ID]*schema.Type{}
		}
		w.kept.types[id] = schema.Opaque(reflect.TypeFor[T]())
	}
	place := w.Ensure(e, id)
	*(*T)(place) = value
	w.Keep(e, id, w.kept.types[id], place)
}

// Sweep lets go of some of the copies whose components are gone. It gets round them all in 64 calls.
func (w *World) Sweep() {
	k := &w.kept
	for range (len(k.byEntity) + 63) / 64 {
		k.next = (k.next + 1) % len(k.byEntity)
		k.byEntity[k.next] = slices.DeleteFunc(k.byEntity[k.next], func(k kept) bool { return w.Get(k.entity, k.id) == nil })
	}
}
