package replication

import (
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
	entryBits = 58
	// chunk is how many entities a worker takes at a time.
	chunk = 128
	// minDemand is how many updates in one send earn their baselines a table.
	minDemand = 32
)

type shared struct {
	workers []*Worker
	bases   [tables]basis
	scores  [tables]int
	entries [tables][]uint64 // by slot
	wanted  [tables]bitmap
	active  []int
}

// demand is what one worker's views have asked for.
type demand struct {
	// wanted holds, for the coming sends, the entities that will be due.
	wanted [beats][tables]bitmap
	asked  [beats][tables]bool
	hits   [tables]int
	misses []miss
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
		for _, m := range w.demand.misses {
			if worst := slices.Index(t.scores[:], slices.Min(t.scores[:])); m.count >= minDemand && m.count > t.scores[worst] && t.find(m.basis) == noTable {
				t.bases[worst], t.scores[worst] = m.basis, m.count
			}
		}
		w.demand.hits, w.demand.misses = [tables]int{}, w.demand.misses[:0]
	}
	t.active = t.active[:0]
	for k, b := range t.bases {
		if b != 0 {
			t.entries[k] = grow(t.entries[k], len(s.entities))
			t.gather(s, k)
		}
	}
}

func (t *shared) gather(s *Store, k int) {
	beat := s.sends % beats
	for _, w := range t.workers {
		if !w.demand.asked[beat][k] {
			continue
		}
		if !slices.Contains(t.active, k) {
			t.active, t.wanted[k] = append(t.active, k), grow(t.wanted[k][:0], len(s.stirred))
		}
		for i, word := range w.demand.wanted[beat][k] {
			t.wanted[k][i] |= word
		}
		clear(w.demand.wanted[beat][k])
		w.demand.asked[beat][k] = false
	}
}

func (t *shared) clear(changed []Slot) {
	for _, k := range t.active {
		entries, wanted := t.entries[k], t.wanted[k]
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
		b, entries, wanted := t.bases[k], t.entries[k], t.wanted[k]
		for _, slot := range slots {
			if !wanted.has(slot) || s.summaries[slot].flags&(dead|projected|grouped|touched) != 0 || b.age()+b.gap1()+b.gap2() >= s.tick {
				continue
			}
			e := &s.entities[slot]
			bits, size := w.quick(&e.public, b)
			if out := &w.encoder.out; size == 0 && len(e.public.shape.Blobs) == 0 {
				if w.writeRecord(nil, nil, e.id, &e.public, b, 0); out.Len() <= entryBits {
					bits, size = out.Word(), uint(out.Len())
				}
			}
			entries[slot] = uint64(size)<<entryBits | bits
		}
	}
}

// want returns where to note the entities that will be due again after a pace.
func (w *Worker) want(table int, pace uint8) bitmap {
	d, beat := &w.demand, (w.store.sends+1<<pace)%beats
	if d.asked[beat][table] = true; len(d.wanted[beat][table]) < len(w.store.stirred) {
		d.wanted[beat][table] = grow(d.wanted[beat][table], len(w.store.stirred))
	}
	return d.wanted[beat][table]
}

// shared returns a pair's update if it was encoded ahead, and notes the demand either way.
func (w *Worker) shared(p *pair, b basis) (block, bool) {
	d, table := &w.demand, w.store.shared.find(b)
	if table == noTable {
		if at := slices.IndexFunc(d.misses, func(m miss) bool { return m.basis == b }); at >= 0 {
			d.misses[at].count++
		} else if len(d.misses) < 4*tables {
			d.misses = append(d.misses, miss{b, 1})
		}
		return block{}, false
	}
	w.want(table, p.pace).set(p.slot)
	d.hits[table]++
	entry := w.store.shared.entries[table][p.slot]
	return block{entry & (1<<entryBits - 1), uint32(entry >> entryBits)}, entry != 0
}

// stream writes a run of updates that were encoded ahead, from one handle on, and returns how many that was.
func (v *View) stream(w *Worker, handle uint32, table int) int {
	s, k, first := v.store, &w.packer, v.pairs[handle]
	entries := s.shared.entries[table]
	if entries[first.slot] == 0 || first.lag != 0 || first.flags&waiting != 0 || first.told != first.pace+1 || first.unacked >= maxUnacknowledged {
		return 0
	}
	// Room for a header, a length and the first update.
	const lengthBits = 27
	if k.out.Len()+maxRunHeader+entryBits > k.limit(k.reserve) {
		if k.allowance-k.reserve < 2*k.frame.MaxDatagram {
			return 0
		}
		v.flush(k)
		v.open(k)
	}
	baselines := s.shared.bases[table]
	k.startRun(handle, baselines.with(first.pace, first.strategy))
	k.entries = grow(k.entries, 8*k.frame.MaxDatagram)
	pairs, taken, wanted := v.pairs[handle:], k.entries, w.want(table, first.pace)
	pairs = pairs[:min(len(pairs), len(taken))]
	room, tick, send, beat := k.limit(k.reserve)-k.out.Len()-lengthBits, s.tick, s.sends, Slot(1)<<first.pace-1
	n := 0
	for ; n < len(pairs); n++ {
		p := &pairs[n]
		if p.acked != first.acked || p.manner != first.manner || p.flags&^ordinary != 0 || p.unacked >= maxUnacknowledged || n > 0 && (send+p.slot)&beat != 0 ||
			p.earlier != first.earlier && chooseBaselines(tick, p.acked, p.earlier) != baselines {
			break
		}
		entry := entries[p.slot]
		if room -= int(entry >> entryBits); entry == 0 || room < 0 {
			break
		}
		taken[n], p.sent, p.flags = entry, tick, p.flags&^resting
		p.unacked++
		wanted.set(p.slot)
	}
	k.out.Small(uint64(n - 1))
	k.out.WriteEntries(taken[:n])
	k.next, k.runs = handle+uint32(n), append(k.runs, run{handle, uint32(n)})
	w.demand.hits[table] += n
	return n
}

// quick is encoder.delta for the commonest update, one in the expected form
// that fits an entry, in one pass. It returns a size of zero for any other.
func (w *Worker) quick(r *record, b basis) (word uint64, size uint) {
	b0, b1, b2 := w.store.history.trail(r, w.store.tick, b)
	if b0 == nil {
		return 0, 0
	}
	t, wire, lanes := &w.encoder.trend, r.shape.wire, r.lanes
	t.set(b)
	b0, b1, b2 = b0[:len(lanes)], b1[:len(lanes)], b2[:len(lanes)]
	word, size = 1<<expected, 1
	var raised uint
	var turning bool
	for i := range wire {
		l := &wire[i]
		at := l.index
		v0, v1, v2 := b0[at], b1[at], b2[at]
		moves := v0 != v1 || v1 != v2
		switch {
		case l.turns:
			moves = turning && v0|v1|v2 != 0
		case l.class == smooth:
		case l.class == dropped:
			if moves {
				return 0, 0
			}
			turning = (b0[at+1]^b1[at+1])|(b0[at+2]^b1[at+2])|(b0[at+3]^b1[at+3])|(b2[at+1]^b1[at+1])|(b2[at+2]^b1[at+2])|(b2[at+3]^b1[at+3]) != 0
		default:
			moves = l.class == counter && v0 != v1 && v1 != v2
		}
		if !l.akin {
			raised = 0
		}
		if !moves {
			if lanes[at] != v0 {
				return 0, 0
			}
			continue
		}
		g := t.extend(v0, v0-v1, v1-v2)
		miss, rice := bitio.Zigzag(lanes[at]-g.value), max(uint(g.rice), raised)&63
		quotient := miss >> rice
		if quotient >= bitio.RiceLimit {
			return 0, 0
		}
		word |= (miss&(1<<rice-1)<<1 | 1) << (quotient & 63) << (size & 63)
		if size += uint(quotient) + 1 + rice; size > entryBits {
			return 0, 0
		}
		raised = surprise(miss, uint(g.rice))
	}
	return word, size
}
