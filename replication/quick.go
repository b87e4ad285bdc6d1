package replication

import (
	"math/bits"

	"github.com/aethernet-go/aether/internal/bitio"
)

// quickLanes is the widest row that quick takes.
const quickLanes = 64

// laneMasks says what trend.predict and encoder.delta would find in a shape's wire, with a bit for each lane of a row.
type laneMasks struct {
	sent, smooth, counter, dropped uint64
	// family is the same for lanes that follow each other and are akin.
	family [quickLanes]uint8
}

func (m *laneMasks) set(wire []lane) {
	family := uint8(0)
	for _, l := range wire {
		if l.index >= quickLanes {
			return
		}
		if !l.akin {
			family++
		}
		bit := uint64(1) << l.index
		switch m.sent, m.family[l.index] = m.sent|bit, family; {
		case l.turns:
		case l.class == smooth:
			m.smooth |= bit
		case l.class == counter:
			m.counter |= bit
		case l.class == dropped:
			m.dropped |= bit
		}
	}
}

// quick is encoder.delta for the commonest update, one in the expected form
// that fits an entry. It returns a size of zero for any other.
func (w *Worker) quick(slot Slot, b basis) (word uint64, size uint) {
	r := &w.store.entities[slot].public
	b0, b1, b2 := w.store.history.trail(r, slot, w.store.tick, b)
	if b0 == nil || len(r.lanes) > quickLanes {
		return 0, 0
	}
	t, m := &w.encoder.trend, &r.shape.masks
	t.set(b)
	var changed, recent, earlier, used uint64
	for at := 0; at < len(r.lanes); at += batchLanes {
		out := &w.misses[at/batchLanes]
		if !out.fillFast(t, r.lanes[at:], b0[at:], b1[at:], b2[at:]) && !out.fill(t, r.lanes[at:], b0[at:], b1[at:], b2[at:]) {
			return 0, 0
		}
		shift := at & 63
		changed, used = changed|uint64(out.changed)<<shift, used|uint64(out.used)<<shift
		recent, earlier = recent|uint64(out.recent)<<shift, earlier|uint64(out.earlier)<<shift
	}
	moved := recent | earlier
	// The three lanes of a rotation move together, but for those that stay at zero.
	turning := (moved>>1 | moved>>2 | moved>>3) & m.dropped
	moving := moved&m.smooth | recent&earlier&m.counter | used&(turning*0b1110)
	if changed&m.sent&^moving|moved&m.dropped != 0 {
		return 0, 0
	}
	return w.code(moving, m)
}

// code writes the misses of the moving lanes.
func (w *Worker) code(moving uint64, m *laneMasks) (word uint64, size uint) {
	word, size = 1<<expected, 1
	for raised, family := uint(0), uint8(0); moving != 0; moving &= moving - 1 {
		at := bits.TrailingZeros64(moving) & 63
		from := &w.misses[at/batchLanes]
		miss, likely := uint64(from.miss[at%batchLanes]), uint(from.rice[at%batchLanes])
		rice := likely
		if raised > rice && m.family[at] == family {
			rice = raised
		}
		if quotient := miss >> (rice & 63); quotient < bitio.RiceLimit {
			word |= (miss&(1<<(rice&63)-1)<<1 | 1) << (quotient & 63) << (size & 63)
			size += uint(quotient) + 1 + rice
		} else {
			out := &w.encoder.out
			out.Reset()
			out.Rice(miss, rice)
			word, size = word|out.Word()<<(size&63), size+uint(out.Len())
		}
		if size > entryBits {
			return 0, 0
		}
		raised, family = surprise(miss, likely), m.family[at]
	}
	return word, size
}
