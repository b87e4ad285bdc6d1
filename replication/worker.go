package replication

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// block is an encoded update: the bits themselves if they fit a word, or else their place in the worker's arena.
type block struct {
	bits uint64
	size uint32
}

const wordBits = 63

// variant is all but the baselines that two clients must share to share a block.
type variant uint32

const (
	ofPrivate variant = 1 << (MaxConditional + iota)
	noSecrets
	narrowed
	standAlone // the baseline gives blobs only
)

type cached struct {
	key     basis
	bits    uint64
	size    uint32
	send    uint32
	variant variant
	next    uint32 // in Worker.overflow, from one
}

// maxShared is how many encodings of one entity a worker remembers in a tick.
const maxShared = 8

// Worker is the scratch memory of one goroutine that serves views, and its
// cache of this tick's encodings, which all of those views share.
type Worker struct {
	store    *Store
	send     uint32
	cache    []cached // by slot
	overflow []cached
	arena    []byte
	encoder  encoder
	misses   [quickLanes / batchLanes]batch

	rows      [4]Row
	projected [4][]int64
	refs      []netid.ID

	demand demand
	likely [chunk]Slot
	cargo  [tables][]cargo // by convoy
	joined bitio.Writer

	marks []uint32
	stamp uint32
	cells []*cell
	// fetched keeps the compiler from dropping reads that only warm the cache.
	fetched uint64

	items, chosen, kin []item
	units              []unit
	overdue            []*unit
	packer             packer
	ranking            ranking
	refused            float32 // the highest priority that this view left waiting
	special            int     // bits of this view's own entities
}

// NewWorker returns a worker for the views of one store.
func NewWorker(store *Store) *Worker {
	w := &Worker{store: store, encoder: encoder{server: store.Server}}
	store.shared.workers = append(store.shared.workers, w)
	return w
}

func (w *Worker) freshMarks() ([]uint32, uint32) {
	w.marks = grow(w.marks, len(w.store.entities))
	if w.stamp++; w.stamp == 0 {
		clear(w.marks)
		w.stamp++
	}
	return w.marks, w.stamp
}

func grow[T any](s []T, length int) []T {
	if len(s) < length {
		return append(s, make([]T, length-len(s))...)
	}
	return s
}

func (w *Worker) begin() {
	if w.send == w.store.sends {
		return
	}
	if w.send > w.store.sends {
		clear(w.cache)
		w.cargo = [tables][]cargo{}
	}
	w.send, w.overflow, w.arena = w.store.sends, w.overflow[:0], w.arena[:0]
	w.cache = grow(w.cache, len(w.store.entities))
}

// block returns a pair's update, which is encoded only if no other client has needed the same.
func (w *Worker) block(v *View, handle uint32, b basis, kind variant) block {
	p := &v.pairs[handle]
	if kind != 0 && v.details[handle].projection != nil && v.details[handle].projection.to.hasRefs {
		return w.encode(v, handle, b, kind)
	}
	if b = b.baselines(); kind == 0 && b != 0 && w.store.stirred.has(p.slot) {
		if made, ok := w.shared(p, b); ok {
			return made
		}
	}
	return w.remembered(v, handle, b, kind)
}

func (w *Worker) remembered(v *View, handle uint32, b basis, kind variant) block {
	first, depth := &w.cache[v.pairs[handle].slot], 0
	for c := first; c.send == w.send; c = &w.overflow[c.next-1] {
		if c.key == b && c.variant == kind {
			return block{c.bits, c.size}
		}
		if depth++; c.next == 0 {
			break
		}
	}
	made := w.encode(v, handle, b, kind)
	entry := cached{key: b, bits: made.bits, size: made.size, send: w.send, variant: kind}
	if depth == 0 {
		*first = entry
	} else if depth < maxShared {
		entry.next = first.next
		w.overflow = append(w.overflow, entry)
		first.next = uint32(len(w.overflow))
	}
	return made
}

func (w *Worker) encode(v *View, handle uint32, b basis, kind variant) block {
	if kind == 0 && b.age() != 0 {
		if bits, size := w.quick(v.pairs[handle].slot, b); size != 0 {
			return block{bits, uint32(size)}
		}
	}
	w.write(v, handle, b, kind)
	out := &w.encoder.out
	if out.Len() <= wordBits {
		return block{out.Word(), uint32(out.Len())}
	}
	at := len(w.arena)
	w.arena = append(w.arena, out.Bytes()...)
	return block{uint64(at), uint32(out.Len())}
}

func (w *Worker) put(out *bitio.Writer, made block) {
	if made.size <= wordBits {
		out.Write(made.bits, uint(made.size))
	} else {
		out.Append(w.arena[made.bits:], int(made.size))
	}
}

// write encodes a pair's update in the cheapest form that history allows.
func (w *Worker) write(v *View, handle uint32, b basis, kind variant) {
	p := &v.pairs[handle]
	var j *projection
	if kind != 0 {
		j = v.details[handle].projection
	}
	w.writeRecord(v, j, w.store.entities[p.slot].id, v.recordOf(p), b, kind)
}

// writeRecord needs the view only with a projection.
func (w *Worker) writeRecord(v *View, j *projection, id netid.ID, current *record, b basis, kind variant) {
	s, e := w.store, &w.encoder
	row := w.row(v, 0, j, current)
	e.out.Reset()
	if b.age() == 0 {
		e.whole(id, row, 0)
		return
	}
	tick, old, slot := s.tick-b.age(), past{record: *current}, id.Index()
	if current != &s.entities[slot].public {
		slot = 0 // which the index never holds
	}
	if kind&standAlone != 0 || !s.history.seek(&old, slot, tick) || old.shape != current.shape {
		e.form(whole)
		e.whole(id, row, tick)
		return
	}
	b0 := w.row(v, 1, j, &old.record)
	if j != nil {
		for _, lane := range j.to.refs {
			b0.Lanes[lane] = row.Lanes[lane]
		}
	}
	if old.until > tick+1 && (old.since < tick || b.gap1() == 0) {
		e.delta(row, b0, nil, nil, b, old.until-1-tick)
		return
	}
	lanes := [2][]int64{b0.Lanes, b0.Lanes}
	for i, gap := range [2]netid.Tick{b.gap1(), b.gap2()} {
		if gap == 0 {
			break
		}
		if tick -= gap; !s.history.seek(&old, slot, tick) || old.shape != current.shape {
			e.delta(row, b0, nil, nil, b, 0)
			return
		}
		if lanes[i] = old.lanes; j != nil {
			lanes[i] = v.projectRow(w, 2+i, j, &old.record).Lanes
		}
		lanes[1] = lanes[i]
	}
	e.delta(row, b0, lanes[0], lanes[1], b, 0)
}

func (w *Worker) row(v *View, scratch int, j *projection, r *record) *Row {
	if j != nil {
		return v.projectRow(w, scratch, j, r)
	}
	w.store.fill(&w.rows[scratch], r)
	return &w.rows[scratch]
}
