package capture

import (
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/replication/store"
)

// orderFrom is the rows of a table whose entities no longer fit the processor's caches.
const orderFrom = 1024

// order has a table's slots. As entities come and go, its rows no longer lie in the order of those,
// and each row's capture would wait for memory. So it keeps the rows nearly sorted by slot.
type order struct {
	// slots are by row. sorted is some number of the first rows, or nil if they are in order.
	slots  []store.Slot
	sorted []uint32
	// moves counts the changes to slots since the last sort.
	moves int
}

func (o *order) set(row int, slot store.Slot) {
	if o.slots[row] != slot {
		o.slots[row], o.moves = slot, o.moves+1
	}
}

// tidy sorts the rows again once enough have changed. bySlot is scratch, which it returns.
func (o *order) tidy(slots store.Slot, bySlot []uint32) []uint32 {
	if len(o.slots) < orderFrom || o.moves < max(len(o.slots)/32, int(slots/256)) {
		return bySlot
	}
	bySlot = buffer.Resize(bySlot, int(slots))
	clear(bySlot)
	for row, slot := range o.slots {
		bySlot[slot] = uint32(row + 1)
	}
	o.moves, o.sorted = 0, o.sorted[:0]
	same := true
	for _, row := range bySlot {
		if row != 0 {
			same, o.sorted = same && int(row-1) == len(o.sorted), append(o.sorted, row-1)
		}
	}
	// Rows share a slot only when the store is full.
	if same || len(o.sorted) != len(o.slots) {
		o.sorted = nil
	}
	return bySlot
}
