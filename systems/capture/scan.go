package capture

import (
	"unsafe"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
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
	source   source
	order    order
	// column is where its entities lay, and so its columns, which arche moves together.
	column *world.Entity
	// target is that of its relation, which all its entities share.
	target   world.Entity
	targetID netid.ID
}

// scan finds spawns, changes and despawns by comparison, since arche reports none.
func (c *Capture) scan() {
	c.scans++
	c.before, c.tables = c.tables, c.before[:0]
	c.world.Memory.Scan(&c.filter, c.scanTable)
	for _, t := range c.before {
		if t.scanned != c.scans {
			c.doubted = append(c.doubted, t.entities...)
			delete(c.tableOf, t.key)
		}
	}
	clear(c.before)
}

func (c *Capture) scanTable(from ecs.Table) {
	t := c.table(from)
	s := &t.source
	if t.scanned = c.scans; t.column != &from.Entities[0] || len(t.entities) != len(from.Entities) {
		t.column = &from.Entities[0]
		c.locate(s, t.plan, from.Column)
		t.follow(len(from.Entities))
		t.order.slots = buffer.Grow(t.order.slots, len(from.Entities))[:len(from.Entities)]
	}
	c.rows = buffer.Resize(c.rows, len(from.Entities))
	rows := c.rows
	clear(rows)
	c.compareEntities(t, from.Entities, rows)
	if s.relation != nil {
		target := c.world.Relations().GetUnchecked(from.Entities[0], s.relation.ID)
		if id := c.Identify(target); target != t.target || id != t.targetID {
			t.target, t.targetID = target, id
			for i := range rows {
				rows[i] = everything
			}
		}
		if s.orient(c.world, from.Entities[0]) {
			for i := range rows {
				rows[i] |= partBit(s.located)
			}
		}
	}
	for _, row := range c.quantizer.run(t, s, rows) {
		e := from.Entities[row]
		if c.captureRow(s, row, e, rows[row]|s.volatile); rows[row]&ruling != 0 {
			t.order.set(row, c.slotOf(e))
		}
	}
	if s.simple {
		c.bySlot = t.order.tidy(c.store.Slots(), c.bySlot)
	}
}

func (c *Capture) slotOf(e world.Entity) store.Slot {
	if c.world.IDs.ID(e) == 0 {
		return 0
	}
	return c.world.IDs.Slot(e)
}

// table finds an archetype's table, which mostly comes where it did in the last scan.
func (c *Capture) table(from ecs.Table) *table {
	if at := len(c.tables); at < len(c.before) && c.before[at].key == from.Key {
		c.tables = append(c.tables, c.before[at])
		return c.before[at]
	}
	t := c.tableOf[from.Key]
	if t == nil {
		t = &table{key: from.Key, plan: c.planFor(from.Mask())}
		t.parts, c.tableOf[from.Key] = make([]shadow, len(t.plan.parts)), t
	}
	c.tables = append(c.tables, t)
	return t
}

func (t *table) follow(rows int) {
	s := &t.source
	for i, component := range s.parts {
		if s.volatile&partBit(i) == 0 {
			t.parts[i].follow(s.columns[i], int(component.Size), rows)
		}
	}
	t.rules[0].follow(s.marker, int(unsafe.Sizeof(components.NetworkEntity{})), rows)
	t.rules[1].follow(s.relevance, int(unsafe.Sizeof(components.Relevance{})), rows)
	t.rules[2].follow(s.strategies, int(unsafe.Sizeof(components.Strategies{})), rows)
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
