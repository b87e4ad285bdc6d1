package capture

import (
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// table is what the last scan saw of one archetype.
type table struct {
	key      unsafe.Pointer
	plan     *plan
	scanned  uint64
	entities []world.Entity
	parts    []shadow
	rules    [3]shadow
}

// scan finds spawns, changes and despawns by comparison, since arche reports none.
func (c *Capture) scan() {
	c.scans++
	c.world.Memory.Scan(&c.filter, c.scanTable)
	c.tables = slices.DeleteFunc(c.tables, func(t *table) bool {
		if t.scanned == c.scans {
			return false
		}
		c.doubted = append(c.doubted, t.entities...)
		delete(c.tableOf, t.key)
		return true
	})
}

func (c *Capture) scanTable(from ecs.Table) {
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
		if s.volatile&partBit(i) == 0 {
			t.parts[i].follow(s.columns[i], int(component.Size), len(rows))
		}
	}
	t.rules[0].follow(s.marker, int(unsafe.Sizeof(components.NetworkEntity{})), len(rows))
	t.rules[1].follow(s.relevance, int(unsafe.Sizeof(components.Relevance{})), len(rows))
	t.rules[2].follow(s.strategies, int(unsafe.Sizeof(components.Strategies{})), len(rows))
	for _, row := range c.quantizer.run(t, s, rows) {
		c.captureRow(s, row, from.Entities[row], rows[row]|s.volatile)
	}
}

// compare marks what has changed in some rows.
func (t *table) compare(first int, rows []changes, owner *registry.Component) {
	for i, component := range t.plan.parts {
		mark := partBit(i)
		if component == owner {
			mark = everything
		}
		t.parts[i].compare(first, rows, mark)
	}
	t.rules[0].compare(first, rows, ruling)
	t.rules[1].compare(first, rows, ruling)
	t.rules[2].compare(first, rows, everything)
}

// compareEntities marks the rows that hold another entity now, and doubts the ones that they held.
func (c *Capture) compareEntities(t *table, now []world.Entity, rows []changes) {
	old, both := t.entities, min(len(t.entities), len(now))
	for start := 0; start < both; start += chunkRows {
		end := min(start+chunkRows, both)
		if bytesOf(now[start:end]) == bytesOf(old[start:end]) {
			continue
		}
		for i := start; i < end; i++ {
			if old[i] != now[i] {
				c.doubted = append(c.doubted, old[i])
				old[i], rows[i] = now[i], everything
			}
		}
	}
	for i := both; i < len(now); i++ {
		rows[i] = everything
	}
	c.doubted = append(c.doubted, old[both:]...)
	t.entities = append(old[:both], now[both:]...)
}

func bytesOf(entities []world.Entity) string {
	return unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(entities))), len(entities)*int(unsafe.Sizeof(world.Entity{})))
}
