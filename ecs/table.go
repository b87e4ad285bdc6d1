package ecs

import (
	"errors"
	"reflect"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/buffer"
)

// Memory reads what arche keeps to itself: the length and entity column of an
// archetype, which let a scan go by columns, and how many entities a world has held.
type Memory struct {
	world                          *arche.World
	last, access, column, entities uintptr
	// entry is the size of an element of entities.
	entry    uintptr
	sentinel arche.ResID
	query    arche.Query
}

// sentinel is a resource that only World.Reset removes.
type sentinel struct{}

// NewMemory finds the private fields by name, so another version of arche fails here and corrupts nothing.
func NewMemory(world *arche.World) (*Memory, error) {
	query := reflect.TypeFor[arche.Query]()
	last, hasLast := query.FieldByName("entityIndexMax")
	access, hasAccess := query.FieldByName("access")
	entities, hasEntities := reflect.TypeFor[arche.World]().FieldByName("entities")
	if hasLast && hasAccess && hasEntities && entities.Type.Kind() == reflect.Slice && last.Type.Kind() == reflect.Uint32 && access.Type.Kind() == reflect.Pointer {
		if column, ok := access.Type.Elem().FieldByName("entityPointer"); ok {
			m := &Memory{world: world, last: last.Offset, access: access.Offset, column: column.Offset,
				entities: entities.Offset, entry: entities.Type.Elem().Size(), sentinel: arche.ResourceID[sentinel](world)}
			m.WasReset()
			return m, nil
		}
	}
	return nil, errors.New("aether: this version of arche is not supported; require github.com/mlange-42/arche v0.15.3")
}

// Alive is World.Alive for an entity that may be from anywhere.
func (m *Memory) Alive(e arche.Entity) bool {
	held := len(*(*[]struct{})(unsafe.Add(unsafe.Pointer(m.world), m.entities)))
	return !e.IsZero() && int(e.ID()) < held && m.world.Alive(e)
}

// Get is World.Get, but nil for a dead entity.
func (m *Memory) Get(e arche.Entity, id arche.ID) unsafe.Pointer {
	if !m.Alive(e) {
		return nil
	}
	return m.world.GetUnchecked(e, id)
}

// Prefetch starts to fetch the world's note of where an entity lies.
func (m *Memory) Prefetch(e arche.Entity) {
	if all := *(*[]byte)(unsafe.Add(unsafe.Pointer(m.world), m.entities)); int(e.ID()) < len(all) {
		buffer.Prefetch(unsafe.Add(unsafe.Pointer(unsafe.SliceData(all)), uintptr(e.ID())*m.entry), 1)
	}
}

// WasReset reports whether the world was reset since the last call. Old entities then look like new ones.
func (m *Memory) WasReset() bool {
	if m.world.Resources().Has(m.sentinel) {
		return false
	}
	m.world.Resources().Add(m.sentinel, &sentinel{})
	return true
}

// Table is one archetype, for the length of a visit.
type Table struct {
	// Key is the same on each scan.
	Key      unsafe.Pointer
	Entities []arche.Entity
	query    *arche.Query
}

// Mask returns the table's components.
func (t Table) Mask() arche.Mask { return t.query.Mask() }

// Column returns the first of a component's values, which lie side by side, or nil.
func (t Table) Column(id arche.ID) unsafe.Pointer { return t.query.Get(id) }

// Scan visits each table that matches and has entities. The world is locked meanwhile.
func (m *Memory) Scan(filter arche.Filter, visit func(Table)) {
	q := &m.query
	*q = m.world.Query(filter)
	for more := q.Next(); more; {
		length := int(*(*uint32)(unsafe.Add(unsafe.Pointer(q), m.last))) + 1
		access := *(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(q), m.access))
		visit(Table{access, unsafe.Slice(*(**arche.Entity)(unsafe.Add(access, m.column)), length), q})
		more = q.Step(length)
	}
}
