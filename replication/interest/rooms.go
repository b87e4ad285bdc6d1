package interest

import (
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/replication/store"
)

// rooms lists the entities of each room but zero, so that a client who enters or leaves one looks only at those.
type rooms struct {
	occupants map[uint32][]store.Slot
	index     []int32 // by slot
}

func (r *rooms) move(slot store.Slot, from, to uint32) {
	if from == to {
		return
	}
	if all := r.occupants[from]; len(all) > 1 {
		last := all[len(all)-1]
		all[r.index[slot]], r.index[last], r.occupants[from] = last, r.index[slot], all[:len(all)-1]
	} else {
		delete(r.occupants, from)
	}
	if to != 0 {
		r.index = buffer.Grow(r.index, int(slot)+1)
		r.index[slot], r.occupants[to] = int32(len(r.occupants[to])), append(r.occupants[to], slot)
	}
}
