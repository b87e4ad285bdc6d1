package replication

import (
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
)

// add writes the first run or group of items, as far as it stays within limit bits, and returns how many that was.
func (k *packer) add(w *Worker, items []item, limit int) int {
	before := k.mark()
	if items[0].group == 0 {
		if n := k.run(w, items, limit); n > 0 {
			return n
		}
		k.rewind(before)
		return 0
	}
	members := items[:unitLength(items)]
	for rest := members; len(rest) > 0; {
		n := k.run(w, rest, limit)
		if rest = rest[n:]; n == 0 {
			k.rewind(before)
			return 0
		}
	}
	return len(members)
}

// bookmark is a place in a snapshot that is being written.
type bookmark struct {
	out         bitio.Writer
	bases, runs int
	next        uint32
}

func (k *packer) mark() bookmark { return bookmark{k.out, len(k.bases), len(k.runs), k.next} }

func (k *packer) rewind(to bookmark) {
	k.out, k.bases, k.runs, k.next = to.out, k.bases[:to.bases], k.runs[:to.runs], to.next
}

// startRun writes all of a run's header but its length.
func (k *packer) startRun(handle uint32, b basis) {
	out := &k.out
	out.Bool(true)
	if jump := int64(handle) - int64(k.next); jump >= 0 {
		// A step backwards is rare, so it hides behind a step that no run takes.
		out.Small(uint64(jump) + uint64(min(jump/backwards, 1)))
	} else {
		out.Small(backwards)
		out.Small(uint64(-jump - 1))
	}
	if known := slices.Index(k.bases, b); known >= 0 {
		out.Small(uint64(known))
		return
	}
	out.Small(uint64(len(k.bases)))
	if b.write(out); len(k.bases) < maxBases {
		k.bases = append(k.bases, b)
	}
}

// run writes items whose handles follow each other and whose basis is the same.
func (k *packer) run(w *Worker, items []item, limit int) int {
	first, out := &items[0], &k.out
	k.startRun(first.handle, first.basis)
	if first.basis == despawn {
		items = items[:min(len(items), maxDespawns)]
	}
	n, size, room := 0, 0, limit-out.Len()
	for ; n < len(items); n++ {
		it := &items[n]
		if it.handle != first.handle+uint32(n) || it.basis != first.basis || it.group != first.group || size+int(it.size) > room {
			break
		}
		size += int(it.size)
	}
	for n > 0 && size+bitio.SmallLen(uint64(n-1)) > room {
		n--
		size -= int(items[n].size)
	}
	if n == 0 {
		return 0
	}
	out.Small(uint64(n - 1))
	for i := range items[:n] {
		w.put(out, block{items[i].bits, items[i].size})
	}
	k.next = first.handle + uint32(n)
	k.runs = append(k.runs, run{first.handle, uint32(n)})
	return n
}

// backwards is the jump that stands for a step back. Longer jumps are written one higher.
const backwards = 30
