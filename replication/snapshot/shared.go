package snapshot

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/store"
)

const (
	// chunkWords is how many words of a bitmap of slots a worker takes at a time.
	chunkWords = 8
	// An entry that is wider than any can be points to a worker's longer ones: by worker, count and place.
	pointer                            = 0xff << bitio.EntryBits
	workerShift, countShift, mostCount = 44, 32, 1<<12 - 1
	// MaxWorkers is how many an entry can name.
	MaxWorkers = 1 << 12
)

// Shared holds the updates of all that is on any client's roster. They are encoded once
// a send, in the order in which they lie in memory, and a client's frame is copies of them.
type Shared struct {
	store   *store.Store
	workers []*Worker
	// entries are by pace and slot, as bitio.WriteEntries takes them.
	entries [store.Paces][]uint64
	words   int
	next    atomic.Int32
}

// NewShared returns the shared updates of a store, and so many workers for its clients.
func NewShared(of *store.Store, workers int) (*Shared, []*Worker) {
	s := &Shared{store: of}
	for i := range workers {
		s.workers = append(s.workers, &Worker{store: of, shared: s, index: uint64(i), encoder: rowEncoder{server: of.Server}})
	}
	return s, s.workers
}

// Prepare follows the ledgers' Collect, and returns how many updates the workers must then Encode, at most.
func (s *Shared) Prepare() (count int) {
	s.words = 0
	s.next.Store(0)
	for _, w := range s.workers {
		w.long = w.long[:0]
		for pace, wanted := range w.Ledger.Wanted {
			s.words, s.entries[pace] = max(s.words, len(wanted)), buffer.Grow(s.entries[pace], 64*len(wanted))
			for _, set := range wanted {
				count += bits.OnesCount64(set)
			}
		}
	}
	return count
}

// Encode does a share of the shared updates. Any number of the workers may run it at once.
func (w *Worker) Encode() {
	s := w.shared
	for {
		first := int(s.next.Add(chunkWords)) - chunkWords
		if first >= s.words {
			return
		}
		for pace := range uint8(store.Paces) {
			w.slots = w.slots[:0]
			for word := first; word < first+chunkWords && 64*word < len(s.entries[pace]); word++ {
				w.slots = s.takeWanted(w.slots, pace, word)
			}
			for batch := range slices.Chunk(w.slots, prefetchBatch) {
				w.encodeBatch(pace, batch)
			}
		}
	}
}

func (s *Shared) takeWanted(slots []store.Slot, pace uint8, word int) []store.Slot {
	var set uint64
	for _, w := range s.workers {
		if wanted := w.Ledger.Wanted[pace]; word < len(wanted) {
			set, wanted[word] = set|wanted[word], 0
		}
	}
	return buffer.AppendBits(slots, word, set)
}

func (w *Worker) encodeBatch(pace uint8, slots []store.Slot) {
	var u ledger.Update
	last := store.Shift(0)
	for i, slot := range slots {
		if shift := store.ShiftOf(slot, pace); shift != last {
			u.Basis, last = ledger.RosterBasis(w.store, shift), shift
		}
		if i == 0 {
			for _, next := range slots {
				w.fetched += w.store.Prefetch(next, u.Basis.Ticks(w.store.Tick()))
			}
		}
		now := w.store.Current(slot, false)
		w.shared.entries[pace][slot] = w.entry(w.encodeRow(nil, &u, slot, &now))
	}
}

// entry takes what encodeRow returns.
func (w *Worker) entry(word uint64, size uint) uint64 {
	if size != 0 {
		return uint64(size)<<bitio.EntryBits | word
	}
	at, out := len(w.long), &w.encoder.out
	if out.Len() >= mostCount*bitio.EntryBits {
		return pointer | mostCount<<countShift
	}
	w.long = out.AppendEntries(w.long)
	return pointer | w.index<<workerShift | uint64(len(w.long)-at)<<countShift | uint64(at)
}

// gather appends a roster's updates. It returns false if one has over most bits.
func (s *Shared) gather(entries []uint64, r *ledger.Roster, most int) ([]uint64, bool) {
	table := s.entries[r.Shift.Pace()]
	for _, slot := range r.Slots {
		entry := table[slot]
		if entry < pointer {
			entries = append(entries, entry)
			continue
		}
		count := int(entry >> countShift & mostCount)
		if count == mostCount || count*bitio.EntryBits > most {
			return entries, false
		}
		entries = append(entries, s.workers[entry>>workerShift&(MaxWorkers-1)].long[uint32(entry):][:count]...)
	}
	return entries, true
}
