package state

import (
	"bytes"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
)

// Estate follows all that Export would return, for heirs who have the same schema. It compares each table's
// columns with a copy, and reads only the rows that differ, or whose bytes do not say all there is.
type Estate struct {
	server *server.Server
	reader *sampler
	filter arche.Mask
	tables map[unsafe.Pointer]*estateTable
	order  []*estateTable
	// left are the IDs that have lost their rows since the last call of Changes, and came those that have new ones.
	left      []netid.ID
	came      map[netid.ID]bool
	resources sample
	out       bitio.Writer
}

type estateTable struct {
	key     unsafe.Pointer
	columns []estateColumn
	rows    []estateRow
	// entities are those of the rows, and stale lists the rows that differ.
	entities []world.Entity
	stale    []int
	scanned  bool
	// A row can change with its bytes the same: when another entity gets an ID if it refers, and at any time if it is indirect.
	refers, indirect bool
}

type estateColumn struct {
	id   arche.ID
	size int
	copy []byte
}

type estateRow struct {
	id netid.ID
	sample
}

// NewEstate returns the estate of a server.
func NewEstate(s *server.Server, w *world.World) *Estate {
	e := &Estate{server: s, reader: newSampler(w, Saved(w), schema.FineBits, naming(s.ID)), filter: arche.All(w.Tags.Network),
		tables: map[unsafe.Pointer]*estateTable{}, came: map[netid.ID]bool{}}
	w.OnReset(e.dropUnscanned)
	return e
}

// Changes yields the record of each entity that may have changed since the last call, and nil for each that has gone.
// The resources are under ID zero. A record is valid until the next, and the loop must run to its end.
func (e *Estate) Changes(yield func(uint64, []byte) bool) {
	w := e.reader.world
	w.NoticeReset()
	w.Memory.Scan(&e.filter, e.scan)
	e.dropUnscanned()
	clear(e.came)
	for _, t := range e.order {
		for _, at := range t.stale {
			if row, id := &t.rows[at], e.server.ID(t.entities[at]); id != row.id {
				e.left, e.came[id], *row = append(e.left, row.id), true, estateRow{id: id}
			}
		}
	}
	for _, id := range e.left {
		if id != 0 && !e.came[id] {
			yield(uint64(id), nil)
		}
	}
	e.left = e.left[:0]
	if e.reader.update(&e.resources, world.Entity{}) {
		yield(0, e.encode(&e.resources))
	}
	for _, t := range e.order {
		if t.indirect || t.refers && len(e.came) > 0 {
			t.markAll()
		}
		for _, at := range t.stale {
			if row := &t.rows[at]; row.id != 0 && e.reader.update(&row.sample, t.entities[at]) {
				yield(uint64(row.id), e.encode(&row.sample))
			}
		}
	}
}

func (e *Estate) encode(s *sample) []byte {
	e.out.Reset()
	e.out.Sized(uint64(len(s.layout.Types)))
	for _, t := range s.layout.Types {
		e.out.Sized(uint64(slices.Index(e.reader.types, t)))
	}
	writeValues(&e.out, s.StateValues)
	return e.out.Bytes()
}

func (e *Estate) scan(now ecs.Table) {
	t := e.tables[now.Key]
	if t == nil {
		t = e.newTable(now)
		e.tables[now.Key], e.order = t, append(e.order, t)
	}
	count := len(now.Entities)
	kept := min(count, len(t.rows))
	e.dropRows(t, kept)
	t.rows, t.stale, t.scanned = append(t.rows, make([]estateRow, count-kept)...), t.stale[:0], true
	if !slices.Equal(t.entities, now.Entities) {
		for at, entity := range now.Entities {
			if at >= kept || t.entities[at] != entity {
				t.stale = append(t.stale, at)
			}
		}
		t.entities = append(t.entities[:0], now.Entities...)
	}
	for i := range t.columns {
		t.stale = t.columns[i].compare(now, kept, t.stale)
	}
	slices.Sort(t.stale)
	t.stale = slices.Compact(t.stale)
}

func (e *Estate) newTable(now ecs.Table) *estateTable {
	// The marker holds the ID, which is new if the entity has stopped replicating for a while.
	t := &estateTable{key: now.Key, columns: []estateColumn{{id: e.reader.world.Tags.Network, size: int(unsafe.Sizeof(components.NetworkEntity{}))}}}
	mask := now.Mask()
	for _, c := range e.reader.components {
		if !c.Resource && mask.Get(c.ID) {
			t.columns = append(t.columns, estateColumn{id: c.ID, size: int(c.Size)})
			t.refers, t.indirect = t.refers || c.HasRefs, t.indirect || c.HasBlobs || c.Relation
		}
	}
	return t
}

func (e *Estate) dropRows(t *estateTable, from int) {
	for i := from; i < len(t.rows); i++ {
		e.left = append(e.left, t.rows[i].id)
	}
	t.rows = slices.Delete(t.rows, from, len(t.rows))
}

// dropUnscanned forgets the tables that the scan has not met, and between scans all.
func (e *Estate) dropUnscanned() {
	e.order = slices.DeleteFunc(e.order, func(t *estateTable) bool {
		if t.scanned {
			t.scanned = false
			return false
		}
		e.dropRows(t, 0)
		delete(e.tables, t.key)
		return true
	})
}

func (t *estateTable) markAll() {
	t.stale = t.stale[:0]
	for at := range t.rows {
		t.stale = append(t.stale, at)
	}
}

// compare appends those of the first rows that differ from the copy, and brings that up to date.
func (c *estateColumn) compare(table ecs.Table, rows int, stale []int) []int {
	if c.size == 0 {
		return stale
	}
	now := unsafe.Slice((*byte)(table.Column(c.id)), c.size*len(table.Entities))
	if bytes.Equal(now, c.copy) {
		return stale
	}
	for at := range rows {
		if !bytes.Equal(now[at*c.size:][:c.size], c.copy[at*c.size:][:c.size]) {
			stale = append(stale, at)
		}
	}
	c.copy = append(c.copy[:0], now...)
	return stale
}
