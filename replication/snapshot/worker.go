package snapshot

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/priority"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// block is an encoded update: the bits themselves if they fit a word, or else their place in the worker's arena.
type block struct {
	bits uint64
	size uint32
}

type cached struct {
	block
	key     wire.Basis
	send    uint32
	variant ledger.Variant
	next    uint32 // in Worker.overflow, from one
}

// maxShared is how many encodings of one entity a worker remembers in a tick.
const maxShared = 8

// Worker is the scratch memory of one goroutine that writes snapshots, and its cache of this tick's encodings.
// An update depends only on the entity and its baselines, so clients share its bits.
type Worker struct {
	// Ledger is for the ledgers that the same goroutine collects.
	Ledger ledger.Scratch

	shared *Shared
	index  uint64
	// long holds the shared updates that fit no one entry.
	long []uint64

	store    *store.Store
	send     uint32
	cache    []cached // by slot
	overflow []cached
	arena    []byte
	encoder  rowEncoder
	// converter is nil if the worker's clients have the store's schema.
	converter *converter
	rows      [4]store.Row
	coarse    [4][]int64
	projected [4]ledger.RowScratch
	// blocks are those of the client that is being written, by handle.
	blocks                 []block
	encoded                buffer.Marks
	datagram, frame, large packer
	entries                []uint64
	changes, slots         []uint32
	fetched                int64
	plain, streamed        []ledger.Update
	payload                []byte
	// largest is the bits of the largest update that does not go in pieces.
	largest  uint32
	priority priority.Scratch
}

// begin starts on a client.
func (w *Worker) begin(l *ledger.Ledger) {
	w.blocks = buffer.Grow(w.blocks, int(l.Handles()))
	w.encoded.Reset(len(w.blocks))
	if w.send == w.store.Sends() {
		return
	}
	if w.send > w.store.Sends() {
		clear(w.cache)
	}
	w.send, w.overflow, w.arena = w.store.Sends(), w.overflow[:0], w.arena[:0]
	w.cache = buffer.Grow(w.cache, int(w.store.Slots()))
}

// prefetch warms the cache for some updates, but for those that another client has just needed.
func (w *Worker) prefetch(l *ledger.Ledger, updates []ledger.Update) {
	for _, u := range updates {
		if slot := l.Slot(u.Handle); w.cache[slot].send != w.send || w.cache[slot].key != u.Basis.Encoding() {
			w.fetched += w.store.Prefetch(slot, u.Basis.Ticks(w.store.Tick()))
		}
	}
}

// prefetchBatch is how many updates are prefetched at a time.
const prefetchBatch = 16

// block returns an update's bits, which are encoded only if no other client has needed the same.
func (w *Worker) block(l *ledger.Ledger, u *ledger.Update) block {
	if u.Basis == wire.Despawn {
		return block{}
	}
	if u.Variant&ledger.Narrowed != 0 && l.Projection(u.Handle).Personal() {
		return w.encode(l, u)
	}
	first, depth, key := &w.cache[l.Slot(u.Handle)], 0, u.Basis.Encoding()
	for c := first; c.send == w.send; c = &w.overflow[c.next-1] {
		if c.key == key && c.variant == u.Variant {
			return c.block
		}
		depth++
		if c.next == 0 {
			break
		}
	}
	entry := cached{block: w.encode(l, u), key: key, send: w.send, variant: u.Variant}
	if depth == 0 {
		*first = entry
	} else if depth < maxShared {
		entry.next = first.next
		w.overflow = append(w.overflow, entry)
		first.next = uint32(len(w.overflow))
	}
	return entry.block
}

func (w *Worker) encode(l *ledger.Ledger, u *ledger.Update) block {
	now := l.Current(u.Handle)
	if bits, size := w.encodeRow(l, u, l.Slot(u.Handle), &now); size != 0 {
		return block{bits, uint32(size)}
	}
	out, at := &w.encoder.out, len(w.arena)
	w.arena = append(w.arena, out.Bytes()...)
	return block{uint64(at), uint32(out.Len())}
}

// encodeRow returns an update that fits an entry, and leaves a longer one in the encoder. Only one that is Narrowed needs a ledger.
func (w *Worker) encodeRow(l *ledger.Ledger, u *ledger.Update, slot store.Slot, now *store.Past) (bits uint64, size uint) {
	var from baselines
	w.find(&from, slot, now, u)
	if from.form == expected && u.Variant&ledger.Narrowed == 0 {
		if w.converter != nil {
			bits, size = w.converter.quick(&w.encoder, now, &from.rows, u.Basis)
		} else {
			bits, size = w.encoder.quick(now.Shape, now.Lanes, from.rows[0].Lanes, from.rows[1].Lanes, from.rows[2].Lanes, u.Basis)
		}
		if size != 0 {
			return bits, size
		}
	}
	if w.write(l, u, slot, now, &from); w.encoder.out.Len() > bitio.EntryBits {
		return 0, 0
	}
	return w.encoder.out.Word(), uint(w.encoder.out.Len())
}

func (w *Worker) put(out *bitio.Writer, made block) {
	if made.size <= bitio.EntryBits {
		out.Write(made.bits, uint(made.size))
	} else {
		out.Append(w.arena[made.bits:], int(made.size))
	}
}

// count adds an update's bits to a tally by field.
func (w *Worker) count(l *ledger.Ledger, u *ledger.Update, tally []uint64) {
	var from baselines
	now := l.Current(u.Handle)
	w.find(&from, l.Slot(u.Handle), &now, u)
	w.encoder.tally = tally
	w.write(l, u, l.Slot(u.Handle), &now, &from)
	w.encoder.tally = nil
}

// baselines are the rows that an update is written against, and the cheapest form that they allow.
type baselines struct {
	form form
	rows [3]store.Past
	// rested is for how many ticks after the newest nothing changed.
	rested netid.Tick
}

// find also makes now and its baselines as coarse as the update is, unless a converter will. A whole row never is.
func (w *Worker) find(b *baselines, slot store.Slot, now *store.Past, u *ledger.Update) {
	if b.find(w.store, slot, now, u); u.Basis.Coarseness() == 0 || b.form == whole || w.converter != nil {
		return
	}
	for i, row := range [...]*store.Past{now, &b.rows[0], &b.rows[1], &b.rows[2]} {
		if row.Shape != nil {
			w.coarse[i] = row.Shape.Coarsen(w.coarse[i][:0], row.Lanes, u.Basis.DroppedBits())
			row.Lanes = w.coarse[i]
		}
	}
}

func (b *baselines) find(s *store.Store, slot store.Slot, now *store.Past, u *ledger.Update) {
	tick, old := s.Tick()-u.Basis.Age(), *now
	rewind := func() bool {
		if u.Variant&ledger.Private != 0 {
			return s.Rewind(&old, tick)
		}
		return s.RewindPublic(&old, slot, tick)
	}
	b.form = whole
	if u.Basis.Age() == 0 || !rewind() {
		return
	}
	b.rested = s.Rested(&old, tick)
	if u.Variant&ledger.StandAlone != 0 || old.Shape != now.Shape {
		return
	}
	b.form, b.rows[0] = flat, old
	if b.rested > 0 {
		return
	}
	for i, gap := range [...]netid.Tick{u.Basis.Gap1(), u.Basis.Gap2()} {
		tick -= gap
		if !rewind() || old.Shape != now.Shape {
			return
		}
		b.rows[i+1] = old
	}
	b.form = expected
}

// write is the plain way to encode an update.
func (w *Worker) write(l *ledger.Ledger, u *ledger.Update, slot store.Slot, now *store.Past, from *baselines) {
	var projection *ledger.Projection
	if u.Variant&ledger.Narrowed != 0 {
		projection = l.Projection(u.Handle)
	}
	see := func(i int, row *store.Past) *store.Row {
		if projection != nil {
			return l.Row(&w.projected[i], projection, row)
		}
		w.store.Fill(&w.rows[i], row.Shape, row.Lanes)
		return &w.rows[i]
	}
	e, row := &w.encoder, see(0, now)
	e.out.Reset()
	e.baseline = w.store.Tick() - u.Basis.Age()
	if from.form == whole {
		if u.Basis.Age() != 0 {
			e.form(whole)
			e.out.Sized(uint64(from.rested))
		} else {
			e.baseline = 0
		}
		if w.converter != nil {
			w.converter.whole(e, w.store.ID(slot), row)
		} else {
			e.whole(w.store.ID(slot), row)
		}
		if u.Basis.Pace() == wire.FrozenPace {
			e.out.Sized(uint64(w.store.Tick() - projection.AsOf()))
		}
		return
	}
	b0 := see(1, &from.rows[0])
	for i := 0; projection != nil && i < len(row.Shape.Refs); i++ {
		b0.Lanes[row.Shape.Refs[i]] = row.Lanes[row.Shape.Refs[i]]
	}
	var b1, b2 []int64
	if from.form != flat {
		b1, b2 = see(2, &from.rows[1]).Lanes, see(3, &from.rows[2]).Lanes
	}
	if w.converter != nil {
		w.converter.delta(e, row, b0, b1, b2, u.Basis, from.rested)
	} else {
		e.delta(row, b0, b1, b2, u.Basis, from.rested)
	}
}
