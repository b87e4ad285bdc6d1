package world

import (
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/buffer"
)

// tracker finds the entities that gain or lose a component, by comparing each table with a copy.
type tracker[T any] struct {
	world          *World
	id             arche.ID
	filter         arche.Mask
	added, removed func(Entity, T)

	tables map[unsafe.Pointer]*tableOf[T]
	order  []*tableOf[T]
	scans  uint64
	// known has, by index, the entities that added was told of.
	known []Entity
	// final has the values of those that were destroyed since the last scan.
	final  map[Entity]T
	came   []Entity
	went   []parting[T]
	closed bool
}

type tableOf[T any] struct {
	key      unsafe.Pointer
	entities []Entity
	values   []T
	scanned  uint64
}

type parting[T any] struct {
	entity Entity
	last   T
}

// Track calls added and removed after each system that has given an entity a component or taken it, and removed for all when the app closes.
func Track[T any](w *World, id arche.ID, added, removed func(Entity, T)) {
	t := &tracker[T]{world: w, id: id, filter: arche.All(id), added: added, removed: removed, tables: map[unsafe.Pointer]*tableOf[T]{}, final: map[Entity]T{}}
	visit := t.visit
	w.App.AddHook(ecs.Hook{After: func(ecs.SystemInfo) {
		if w.NoticeReset(); !t.closed {
			t.scan(visit)
			t.tell()
		}
	}})
	w.OnReset(t.forget)
	w.onDestroy = append(w.onDestroy, func(e Entity) {
		if value := (*T)(w.Get(e, id)); value != nil && t.knows(e) {
			t.final[e] = *value
		}
	})
	w.App.OnClose(func() {
		t.closed = true
		t.forget()
		t.tell()
	})
}

func (t *tracker[T]) knows(e Entity) bool { return int(e.ID()) < len(t.known) && t.known[e.ID()] == e }

func (t *tracker[T]) scan(visit func(ecs.Table)) {
	t.scans++
	t.world.Memory.Scan(&t.filter, visit)
	t.order = slices.DeleteFunc(t.order, func(table *tableOf[T]) bool {
		if table.scanned != t.scans {
			t.leave(table, false)
			delete(t.tables, table.key)
		}
		return table.scanned != t.scans
	})
}

func (t *tracker[T]) visit(now ecs.Table) {
	table := t.tables[now.Key]
	if table == nil {
		table = &tableOf[T]{key: now.Key}
		t.tables[now.Key], t.order = table, append(t.order, table)
	}
	if !slices.Equal(table.entities, now.Entities) {
		t.leave(table, false)
		table.entities = append(table.entities[:0], now.Entities...)
		for _, e := range now.Entities {
			if !t.knows(e) {
				t.came = append(t.came, e)
			}
		}
	}
	clear(table.values[min(len(table.values), len(now.Entities)):])
	table.scanned, table.values = t.scans, append(table.values[:0], unsafe.Slice((*T)(now.Column(t.id)), len(now.Entities))...)
}

// leave notes those of a table's old entities that have lost the component, or all.
func (t *tracker[T]) leave(table *tableOf[T], all bool) {
	for row, e := range table.entities {
		if !t.knows(e) || !all && t.world.Get(e, t.id) != nil {
			continue
		}
		last, destroyed := t.final[e]
		if !destroyed {
			last = table.values[row]
		}
		delete(t.final, e)
		t.known[e.ID()], t.went = Entity{}, append(t.went, parting[T]{e, last})
	}
}

func (t *tracker[T]) forget() {
	for _, table := range t.order {
		t.leave(table, true)
	}
	clear(t.tables)
	t.order, t.came = nil, nil
}

// tell calls the game, which may change the world again.
func (t *tracker[T]) tell() {
	for i := 0; i < len(t.went); i++ {
		t.removed(t.went[i].entity, t.went[i].last)
	}
	clear(t.went)
	t.went = t.went[:0]
	for i := 0; i < len(t.came); i++ {
		e := t.came[i]
		if value := (*T)(t.world.Get(e, t.id)); value != nil {
			t.known = buffer.Grow(t.known, int(e.ID())+1)
			t.known[e.ID()] = e
			t.added(e, *value)
		}
	}
	t.came = t.came[:0]
}
