package capture

import (
	"slices"
	"sync/atomic"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/internal/workers"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/world"
)

const (
	// A table of fewRows is not worth the chunks.
	fewRows = 8
	// chunkRows is how many rows of a table a worker takes at a time.
	chunkRows = 128
	// comparePerWorker and rewritePerWorker are the rows that repay one more core.
	comparePerWorker = 768
	rewritePerWorker = 512
	// nearSlots is the longest step through the store that the processor foresees.
	nearSlots = 4
)

// quantizer compares a table with its shadow, and captures its plain changes, on all cores. A
// plain row holds the same entity as before, and only numbers that anyone may see.
type quantizer struct {
	world *world.World
	store *store.Store
	scene *interest.Scene
	pool  *workers.Pool
	// stirred is nil unless someone has asked for it.
	stirred buffer.Bitmap

	table  *table
	from   *source
	rows   []changes
	chunks []*chunk
	count  int32
	// dealt says that the chunks rewrite other rows than they compared.
	dealt bool
	next  atomic.Int32
	// others are the rows that changed and are not plain.
	others                 []int
	compareJob, rewriteJob func(worker int)
}

// chunk is one worker's task. Workers leave what they may not touch here, for the app's goroutine.
type chunk struct {
	first   int
	rows    []changes
	plain   int
	rewrite store.Rewrite
	env     schema.Env
	done    atomic.Bool

	// scattered are the slots that are not near that of the row before.
	scattered []store.Slot
	fetched   uint64
	rewritten []rewrittenRow
	others    []int
	faults    []*schema.Field
}

type rewrittenRow struct {
	slot    store.Slot
	row     uint32
	outcome store.Outcome
}

func newQuantizer(w *world.World, into *store.Store, scene *interest.Scene, pool *workers.Pool) *quantizer {
	q := &quantizer{world: w, store: into, scene: scene, pool: pool}
	q.compareJob, q.rewriteJob = q.compareChunks, q.rewriteChunks
	return q
}

// run returns the rows that are left to capture one by one.
func (q *quantizer) run(t *table, from *source, rows []changes) []int {
	q.table, q.from, q.rows, q.others = t, from, rows, q.others[:0]
	if len(rows) < fewRows {
		t.compare(0, rows, q.world.Types.Owner)
		return q.listAll()
	}
	q.count = int32((len(q.rows) + chunkRows - 1) / chunkRows)
	for len(q.chunks) < int(q.count) {
		c := &chunk{first: len(q.chunks) * chunkRows}
		c.env.Fault = func(field *schema.Field) { c.faults = append(c.faults, field) }
		q.chunks = append(q.chunks, c)
	}
	q.spread(1+len(q.rows)/comparePerWorker, q.compareJob)

	plain := 0
	for _, c := range q.chunks[:q.count] {
		plain += c.plain
	}
	if plain == 0 || !q.store.CanRewrite(t.plan.public, plain) {
		if plain > 0 {
			return q.listAll()
		}
		for _, c := range q.chunks[:q.count] {
			q.others = append(q.others, c.others...)
		}
		return q.others
	}
	if q.dealt = t.order.sorted != nil && plain > len(rows)/4; q.dealt {
		q.deal()
	}
	for _, c := range q.chunks[:q.count] {
		c.done.Store(false)
		if c.plain > 0 {
			c.rewrite = q.store.Reserve(t.plan.public, c.plain)
		}
	}
	q.spread(1+plain/rewritePerWorker, q.rewriteJob)
	return q.others
}

func (q *quantizer) listAll() []int {
	for row, changed := range q.rows {
		if changed|q.from.volatile != 0 {
			q.others = append(q.others, row)
		}
	}
	return q.others
}

func (q *quantizer) spread(count int, job func(int)) {
	q.next.Store(0)
	q.pool.Run(count, job)
}

func (q *quantizer) claim() *chunk {
	if index := q.next.Add(1) - 1; index < q.count {
		return q.chunks[index]
	}
	return nil
}

func (q *quantizer) compareChunks(int) {
	for c := q.claim(); c != nil; c = q.claim() {
		c.rows, c.others = q.rows[c.first:min(c.first+chunkRows, len(q.rows))], c.others[:0]
		q.table.compare(c.first, c.rows, q.world.Types.Owner)
		plain, volatile := 0, q.table.plan.volatile
		for i, changed := range c.rows {
			if changed|volatile == 0 {
				continue
			}
			if q.from.simple && changed&ruling == 0 {
				plain++
			} else {
				c.others = append(c.others, c.first+i)
			}
		}
		c.plain = plain
	}
}

// rewriteChunks has the app's goroutine settle chunks in order, so that a run repeats, and rewrite only when none is ready.
func (q *quantizer) rewriteChunks(worker int) {
	if worker != 0 {
		for c := q.claim(); c != nil; c = q.claim() {
			q.rewrite(c)
		}
		return
	}
	for _, c := range q.chunks[:q.count] {
		for wait := workers.Spinner(0); !c.done.Load(); {
			if q.next.Load() >= q.count {
				wait.Pause()
			} else if other := q.claim(); other != nil {
				q.rewrite(other)
			}
		}
		q.settle(c)
	}
}

func isPlain(changed changes) bool { return changed != 0 && changed&ruling == 0 }

// deal shares the plain rows out among the chunks, in the order of their slots.
func (q *quantizer) deal() {
	o, at := &q.table.order, 0
	for _, c := range q.chunks[:q.count] {
		list := c.rewritten[:0]
		for ; len(list) < chunkRows && at < max(len(o.sorted), len(q.rows)); at++ {
			row := uint32(at)
			if at < len(o.sorted) {
				row = o.sorted[at]
			}
			if int(row) < len(q.rows) && isPlain(q.rows[row]) {
				list = append(list, rewrittenRow{slot: o.slots[row], row: row})
			}
		}
		c.rewritten, c.plain = list, len(list)
	}
}

// list finds a chunk's plain rows, unless they were dealt, and fetches the scattered ones together.
func (q *quantizer) list(c *chunk) {
	if !q.dealt {
		c.rewritten = slices.Grow(c.rewritten[:0], c.plain)
		for row := c.first; row < c.first+len(c.rows) && c.plain > 0; row++ {
			if isPlain(q.rows[row]) {
				c.rewritten = append(c.rewritten, rewrittenRow{slot: q.table.order.slots[row], row: uint32(row)})
			}
		}
	}
	c.scattered = c.scattered[:0]
	for i := 1; i < len(c.rewritten); i++ {
		if slot := c.rewritten[i].slot; slot-c.rewritten[i-1].slot > nearSlots {
			c.scattered = append(c.scattered, slot)
		}
	}
	c.fetched += q.store.FetchRows(c.scattered)
	for part := 0; q.dealt && part < len(q.from.parts); part++ {
		for i := 0; i < len(c.rewritten) && q.from.parts[part].Size > 0; i++ {
			c.fetched += uint64(*(*byte)(q.from.value(part, int(c.rewritten[i].row))))
		}
	}
}

func (q *quantizer) rewrite(c *chunk) {
	q.list(c)
	from, listed := q.from, c.rewritten
	c.rewritten = listed[:0]
	for _, it := range listed {
		var lanes []int64
		ok := !q.store.HasPrivate(it.slot)
		if ok {
			lanes, ok = q.store.Open(&c.rewrite, it.slot)
		}
		if !ok {
			c.others = append(c.others, int(it.row))
			continue
		}
		changed := q.rows[it.row]
		for part, component := range from.parts {
			if changed&partBit(part) != 0 {
				component.Pack(from.public.Parts[part].In(lanes), from.value(part, int(it.row)), 0, &c.env)
			}
		}
		it.outcome = q.store.Close(&c.rewrite, it.slot)
		c.rewritten = append(c.rewritten, it)
	}
	c.done.Store(true)
}

func (q *quantizer) stir(slot store.Slot) {
	if q.stirred != nil {
		q.stirred.Set(slot)
	}
}

func (q *quantizer) settle(c *chunk) {
	from := q.from
	c.fetched += q.store.FetchRevised(c.scattered) + q.scene.Fetch(c.scattered)
	for _, it := range c.rewritten {
		q.stir(it.slot)
		if it.outcome != store.Unchanged {
			q.store.Revised(it.slot, it.outcome)
		}
		if from.located >= 0 && q.rows[it.row]&partBit(from.located) != 0 {
			q.scene.Place(it.slot, from.position(q.world, int(it.row)))
		}
	}
	for _, field := range c.faults {
		q.world.Log.Fault(field)
	}
	q.others, c.faults = append(q.others, c.others...), c.faults[:0]
}
