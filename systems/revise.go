package systems

import (
	"slices"
	"sync/atomic"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication"
)

const (
	// chunkRows is how many rows of a table a worker takes at a time.
	chunkRows = 128
	// comparePerWorker and revisePerWorker are the rows that repay one more core.
	comparePerWorker = 768
	revisePerWorker  = 512
)

// reviser compares a table with its shadow, and captures its plain changes, on all cores. A
// plain row holds the same entity as before, and only numbers that anyone may see.
type reviser struct {
	*capture
	table  *table
	plain  bool
	chunks []*chunk
	count  int32
	next   atomic.Int32
	// others are the rows that changed and are not plain.
	others                []int
	compareJob, reviseJob func(worker int)
}

// chunk is one worker's task. Workers leave what they may not touch here, for the app's goroutine.
type chunk struct {
	first   int
	rows    []changes
	plain   int
	rewrite replication.Rewrite
	env     schema.Env
	done    atomic.Bool

	revised []revisedRow
	others  []int
	faults  []*schema.Field
}

type revisedRow struct {
	slot    replication.Slot
	row     uint16 // in the chunk
	outcome replication.Outcome
}

func (r *reviser) init(c *capture) {
	r.capture, r.compareJob, r.reviseJob = c, r.compareChunks, r.reviseChunks
}

// run returns the rows that are left to capture one by one.
func (r *reviser) run(t *table) []int {
	r.table, r.plain, r.others = t, t.plan.simple && !r.mayBePrivate(&r.scanning), r.others[:0]
	r.count = int32((len(r.rows) + chunkRows - 1) / chunkRows)
	for len(r.chunks) < int(r.count) {
		c := &chunk{first: len(r.chunks) * chunkRows}
		c.env.Fault = func(field *schema.Field) { c.faults = append(c.faults, field) }
		r.chunks = append(r.chunks, c)
	}
	r.spread(1+len(r.rows)/comparePerWorker, r.compareJob)

	plain := 0
	for _, c := range r.chunks[:r.count] {
		plain += c.plain
	}
	if plain == 0 || !r.Store.CanRevise(t.plan.public, plain) {
		for _, c := range r.chunks[:r.count] {
			r.others = append(r.others, c.others...)
		}
		if plain > 0 {
			r.listAll()
		}
		return r.others
	}
	for _, c := range r.chunks[:r.count] {
		if c.done.Store(false); c.plain > 0 {
			c.rewrite = r.Store.Revise(t.plan.public, c.plain)
		}
	}
	r.spread(1+plain/revisePerWorker, r.reviseJob)
	return r.others
}

func (r *reviser) listAll() {
	r.others = r.others[:0]
	for row, changed := range r.rows {
		if changed != 0 {
			r.others = append(r.others, row)
		}
	}
}

func (r *reviser) spread(workers int, job func(int)) {
	r.next.Store(0)
	r.crew.run(workers, job)
}

func (r *reviser) claim() *chunk {
	if index := r.next.Add(1) - 1; index < r.count {
		return r.chunks[index]
	}
	return nil
}

func (r *reviser) compareChunks(int) {
	for c := r.claim(); c != nil; c = r.claim() {
		c.rows, c.others = r.rows[c.first:min(c.first+chunkRows, len(r.rows))], c.others[:0]
		r.compare(r.table, c.first, c.rows)
		plain, volatile := 0, r.table.plan.volatile
		for i, changed := range c.rows {
			if changed|volatile == 0 {
				continue
			}
			if r.plain && changed&ruling == 0 {
				plain++
			} else {
				c.others = append(c.others, c.first+i)
			}
		}
		c.plain = plain
	}
}

// reviseChunks has the app's goroutine settle chunks in order, so that a run repeats, and revise only when none is ready.
func (r *reviser) reviseChunks(worker int) {
	if worker != 0 {
		for c := r.claim(); c != nil; c = r.claim() {
			r.revise(c)
		}
		return
	}
	for _, c := range r.chunks[:r.count] {
		for wait := patience(0); !c.done.Load(); {
			if r.next.Load() >= r.count {
				wait.pause()
			} else if other := r.claim(); other != nil {
				r.revise(other)
			}
		}
		r.settle(c)
	}
}

func (r *reviser) revise(c *chunk) {
	from, entities := &r.scanning, r.table.entities[c.first:]
	c.revised = slices.Grow(c.revised[:0], c.plain)
	for i := 0; i < len(c.rows) && c.plain > 0; i++ {
		changed := c.rows[i]
		if changed == 0 || changed&ruling != 0 {
			continue
		}
		slot := r.ids.ID(entities[i]).Index()
		lanes, ok := c.rewrite.Open(slot)
		if !ok {
			c.others = append(c.others, c.first+i)
			continue
		}
		for part, component := range from.parts {
			if changed&partBit(part) != 0 {
				component.Pack(from.public.Parts[part].In(lanes), from.value(part, c.first+i), 0, &c.env)
			}
		}
		c.revised = append(c.revised, revisedRow{slot, uint16(i), c.rewrite.Close()})
	}
	c.done.Store(true)
}

func (r *reviser) settle(c *chunk) {
	from := &r.scanning
	for _, it := range c.revised {
		if it.outcome != replication.Unchanged {
			if r.Store.Revised(it.slot, it.outcome); len(r.AfterCapture) > 0 {
				r.changed = append(r.changed, it.slot)
			}
		}
		if from.located >= 0 && c.rows[it.row]&partBit(from.located) != 0 {
			r.Store.Place(it.slot, r.Locate(from.value(from.located, c.first+int(it.row))))
		}
	}
	for _, field := range c.faults {
		r.fault(field)
	}
	r.others, c.faults = append(r.others, c.others...), c.faults[:0]
}
