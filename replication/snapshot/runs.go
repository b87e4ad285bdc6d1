package snapshot

import (
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// maxDespawns bounds a run of despawns. They take no bits, and a few bytes must not cost their reader much.
	maxDespawns = 64
	// maxBases is how many bases one snapshot can refer back to.
	maxBases = 63
	// backwards is the jump that stands for a step back. Longer jumps are written one higher.
	backwards = 30
	// maxRunHeader bounds the bits before a run's updates.
	maxRunHeader = 1 + 45 + 13 + wire.MaxBasisBits + 41
)

// packer fills one snapshot with runs: updates whose handles follow each other and whose basis is the same.
type packer struct {
	out   bitio.Writer
	bases []wire.Basis
	runs  []ledger.Run
	next  uint32 // the handle after the last run
}

func (k *packer) reset() { k.bases, k.runs, k.next = k.bases[:0], k.runs[:0], 0 }

func (k *packer) open() {
	k.out.Reset()
	k.reset()
}

// close returns what was written, which is valid until the next is opened.
func (k *packer) close() []byte {
	k.out.Bool(false)
	return k.out.Bytes()
}

// add writes the first run or group of updates, as far as it stays within limit bits, and returns how many that was.
func (w *Worker) add(k *packer, updates []ledger.Update, limit int) int {
	before, whole := *k, ledger.Together(updates)
	if updates[0].Group != 0 {
		updates = updates[:whole]
	}
	added := 0
	for added < whole {
		n := w.run(k, updates[added:], limit)
		added += n
		if n == 0 {
			*k = before
			return 0
		}
	}
	return added
}

// startRun writes all of a run's header but its length.
func (k *packer) startRun(handle uint32, b wire.Basis) {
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
	b.Write(out)
	if len(k.bases) < maxBases {
		k.bases = append(k.bases, b)
	}
}

func (w *Worker) run(k *packer, updates []ledger.Update, limit int) int {
	first := &updates[0]
	k.startRun(first.Handle, first.Basis)
	if first.Basis == wire.Despawn {
		updates = updates[:min(len(updates), maxDespawns)]
	}
	blocks, n, size, room := w.blocks[first.Handle:], 0, 0, limit-k.out.Len()
	for ; n < len(updates); n++ {
		u := &updates[n]
		if u.Handle != first.Handle+uint32(n) || u.Basis != first.Basis || u.Group != first.Group || blocks[n].size > w.largest && k != &w.large ||
			size+int(blocks[n].size)+bitio.SmallLen(uint64(n)) > room {
			break
		}
		size += int(blocks[n].size)
	}
	if n == 0 {
		return 0
	}
	k.out.Small(uint64(n - 1))
	for _, made := range blocks[:n] {
		w.put(&k.out, made)
	}
	k.next, k.runs = first.Handle+uint32(n), append(k.runs, ledger.Run{First: first.Handle, Length: uint32(n)})
	return n
}
