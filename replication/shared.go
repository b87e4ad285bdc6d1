package replication

import (
	"cmp"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
)

// Encoding an entity when the first client needs it jumps all over memory, and
// each worker would do it again. So the updates that clients are likely to
// need, which are those that they needed last time, are encoded first: once, in
// the order in which the entities lie. A wrong guess costs time and nothing else.

const (
	// tables is how many sets of baselines are encoded ahead.
	tables  = 8
	noTable = -1
	// beats is the longest gap between an entity's updates, in sends.
	beats = 1 << (Dormant - 1)
	// An entry holds an update's bits below its size, or zero.
	entryBits = bitio.EntryBits
	// bulky is the entry of an update that clients can share, and that is too long for an entry.
	bulky = 1
	// chunk is how many entities a worker takes at a time.
	chunk = 256
	// minDemand is how many updates in one send earn their baselines a table.
	minDemand = 32
	// An entity stays wanted until a census finds that it is not. There is one in every censusPeriod sends.
	censusPeriod = 16 * beats
)

type shared struct {
	workers []*Worker
	// bases are the tables' baselines at this send. ago has them counted in sends, which a frame of several ticks leaves as they were.
	bases, ago [tables]basis
	sends      sendLog
	scores     [tables]int
	entries    [tables][]uint64 // by slot
	wanted     [beats][tables]bitmap
	beat       uint32
	active     []int
	misses     []miss
}

// demand is what one worker's views have asked for.
type demand struct {
	// wanted holds, for the coming sends, the entities that will be due.
	wanted [beats][tables]bitmap
	asked  [beats][tables]bool
	hits   [tables]int
	// misses from ofView on are those of the view that is being written.
	misses []miss
	ofView int
}

type miss struct {
	basis basis
	count int
}

func (t *shared) find(b basis) int {
	if b == 0 {
		return noTable
	}
	return slices.Index(t.bases[:], b)
}

// plan gives the tables to the baselines most in demand, and gathers what to encode for this send.
func (t *shared) plan(s *Store) {
	for k := range t.scores {
		t.scores[k] -= (t.scores[k] + beats - 1) / beats
	}
	for _, w := range t.workers {
		for k, hits := range w.demand.hits {
			t.scores[k] += hits
		}
		t.misses = append(t.misses, w.demand.misses...)
		w.demand.hits, w.demand.misses = [tables]int{}, w.demand.misses[:0]
	}
	// The tables decide the order of updates, which must not depend on which worker served which view.
	slices.SortFunc(t.misses, func(a, b miss) int { return cmp.Compare(a.basis, b.basis) })
	for i, m := range t.misses {
		if i+1 < len(t.misses) && t.misses[i+1].basis == m.basis {
			t.misses[i+1].count += m.count
		} else if worst := slices.Index(t.scores[:], slices.Min(t.scores[:])); m.count >= minDemand && m.count > t.scores[worst] {
			t.reassign(worst, m)
		}
	}
	t.misses = t.misses[:0]
	t.active, t.beat = t.active[:0], s.sends%beats
	t.sends.add(s.tick)
	for k := range t.bases {
		if t.bases[k] = t.sends.inTicks(t.ago[k]); t.bases[k] != 0 {
			t.entries[k] = grow(t.entries[k], len(s.entities))
			if t.gather(s, k); t.bases[k].deep() && t.scores[k] > 0 {
				s.history.index.wanted = indexedTicks
			}
		}
	}
}

// counts reports whether this send is a pair's one in the census.
func (s *Store) counts(p *pair) bool {
	return (s.sends+1<<p.pace)%censusPeriod/(1<<p.pace) == beats>>p.pace
}

func (t *shared) gather(s *Store, k int) {
	wanted := &t.wanted[t.beat][k]
	// By each beat after a census began, all that is wanted at it has been counted.
	if phase := s.sends % censusPeriod; phase >= beats && phase < 2*beats {
		*wanted = (*wanted)[:0]
	}
	for _, w := range t.workers {
		if !w.demand.asked[t.beat][k] {
			continue
		}
		*wanted = grow(*wanted, len(s.stirred))
		for i, word := range w.demand.wanted[t.beat][k] {
			(*wanted)[i] |= word
		}
		clear(w.demand.wanted[t.beat][k])
		w.demand.asked[t.beat][k] = false
	}
	if len(*wanted) > 0 && t.scores[k] > 0 {
		t.active, *wanted = append(t.active, k), grow(*wanted, len(s.stirred))
	}
}

// reassign gives a table to other baselines.
func (t *shared) reassign(k int, m miss) {
	t.ago[k], t.scores[k] = t.sends.inSends(m.basis), m.count
	for beat := range t.wanted {
		t.wanted[beat][k] = t.wanted[beat][k][:0]
	}
}

func (t *shared) clear(changed []Slot) {
	for _, k := range t.active {
		entries, wanted := t.entries[k], t.wanted[t.beat][k]
		for _, slot := range changed {
			if wanted.has(slot) {
				entries[slot] = 0
			}
		}
	}
}

// Chunks returns how many calls of Worker.Prepare this send takes. They follow Commit and precede Write.
func (s *Store) Chunks() int {
	if len(s.shared.active) == 0 {
		return 0
	}
	return (len(s.changed) + chunk - 1) / chunk
}

// Prepare encodes one chunk of the likely updates. Workers may take different chunks at once.
func (w *Worker) Prepare(index int) {
	s, t := w.store, &w.store.shared
	slots := s.changed[index*chunk : min((index+1)*chunk, len(s.changed))]
	for _, k := range t.active {
		b, entries, wanted := t.bases[k], t.entries[k], t.wanted[t.beat][k]
		likely := w.likely[:0]
		for _, slot := range slots {
			if wanted.has(slot) && s.summaries[slot].flags&(dead|projected|grouped|touched) == 0 {
				likely = append(likely, slot)
			}
		}
		if b.deep() {
			w.fetched += s.history.fetch(likely, s.tick, b)
		}
		for _, slot := range likely {
			e := &s.entities[slot]
			bits, size := w.quick(slot, b)
			if out := &w.encoder.out; size == 0 && len(e.public.shape.Blobs) == 0 {
				if w.writeRecord(nil, nil, e.id, &e.public, b, 0); out.Len() <= entryBits {
					bits, size = out.Word(), uint(out.Len())
				} else {
					bits = bulky
				}
			}
			entries[slot] = uint64(size)<<entryBits | bits
		}
	}
}

// want notes that a pair will need a table's update at each of its beats.
func (w *Worker) want(table int, p *pair) {
	d, gap := &w.demand, uint32(1)<<p.pace
	for beat := w.store.sends % gap; beat < beats; beat += gap {
		if d.asked[beat][table] = true; len(d.wanted[beat][table]) < len(w.store.stirred) {
			d.wanted[beat][table] = grow(d.wanted[beat][table], len(w.store.stirred))
		}
		d.wanted[beat][table].set(p.slot)
	}
}

// shared returns a pair's update if it was encoded ahead, and notes the demand either way.
func (w *Worker) shared(p *pair, b basis) (block, bool) {
	// A pair with fewer than three baselines is new, and will have others next time.
	if b.gap2() == 0 {
		return block{}, false
	}
	d, table := &w.demand, w.store.shared.find(b)
	if table == noTable {
		own := d.misses[d.ofView:]
		if at := slices.IndexFunc(own, func(m miss) bool { return m.basis == b }); at >= 0 {
			own[at].count++
		} else if len(own) < tables {
			d.misses = append(d.misses, miss{b, 1})
		}
		return block{}, false
	}
	d.hits[table]++
	entry := w.store.shared.entries[table][p.slot]
	if entry == 0 || w.store.counts(p) {
		w.want(table, p)
	}
	return block{entry & (1<<entryBits - 1), uint32(entry >> entryBits)}, entry > bulky
}
