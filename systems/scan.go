package systems

import (
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
)

// table is what the last scan saw of one archetype.
type table struct {
	key      unsafe.Pointer
	plan     *plan
	scanned  uint64
	entities []Entity
	parts    []shadow
	rules    [3]shadow
}

// scan finds spawns, changes and despawns by comparison, since arche reports none.
func (c *capture) scan() {
	c.scans++
	c.Memory.Scan(&c.filter, c.scanTable)
	c.tables = slices.DeleteFunc(c.tables, func(t *table) bool {
		if t.scanned == c.scans {
			return false
		}
		c.doubted = append(c.doubted, t.entities...)
		delete(c.tableOf, t.key)
		return true
	})
}

func (c *capture) scanTable(from ecs.Table) {
	t := c.tableOf[from.Key]
	if t == nil {
		t = &table{key: from.Key, plan: c.planFor(from.Mask())}
		t.parts = make([]shadow, len(t.plan.parts))
		c.tableOf[from.Key], c.tables = t, append(c.tables, t)
	}
	t.scanned = c.scans
	s := &c.scanning
	c.locate(s, t.plan, from.Column)

	c.rows = slices.Grow(c.rows[:0], len(from.Entities))[:len(from.Entities)]
	rows := c.rows
	clear(rows)
	c.compareEntities(t, from.Entities, rows)
	for i, component := range s.parts {
		mark := partBit(i)
		if component == c.owner {
			mark = everything
		}
		if s.volatile&partBit(i) == 0 {
			t.parts[i].compare(s.columns[i], int(component.Size), rows, mark)
		}
	}
	t.rules[0].compare(s.marker, int(unsafe.Sizeof(components.NetworkEntity{})), rows, ruling)
	t.rules[1].compare(s.relevance, int(unsafe.Sizeof(components.Relevance{})), rows, ruling)
	t.rules[2].compare(s.strategies, int(unsafe.Sizeof(components.Strategies{})), rows, everything)
	for row, changed := range rows {
		if changed |= s.volatile; changed != 0 {
			c.captureRow(s, row, from.Entities[row], changed)
		}
	}
}

// compareEntities marks the rows that hold another entity now, and doubts the ones that they held.
func (c *capture) compareEntities(t *table, now []Entity, rows []changes) {
	if len(now) == len(t.entities) && bytesOf(now) == bytesOf(t.entities) {
		return
	}
	for i, e := range now {
		if i >= len(t.entities) || t.entities[i] != e {
			rows[i] = everything
		}
	}
	for i, e := range t.entities {
		if i >= len(now) || now[i] != e {
			c.doubted = append(c.doubted, e)
		}
	}
	t.entities = append(t.entities[:0], now...)
}

func bytesOf(entities []Entity) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(entities))), len(entities)*int(unsafe.Sizeof(Entity{})))
}
