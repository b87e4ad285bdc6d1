package snapshot

import (
	"math/bits"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// quick is rowEncoder.delta for the commonest update: one in the expected form
// that fits an entry. It returns a size of zero for any other.
func (e *rowEncoder) quick(shape *store.Shape, now, b0, b1, b2 []int64, b wire.Basis) (word uint64, size uint) {
	if len(now) > store.MaskLanes {
		return 0, 0
	}
	t, m := &e.trend, &shape.Masks
	t.set(b)
	var changed, recent, earlier, used uint64
	for at := 0; at < len(now); at += batchLanes {
		out := &e.misses[at/batchLanes]
		if !out.fillFast(t, now[at:], b0[at:], b1[at:], b2[at:]) && !out.fill(t, now[at:], b0[at:], b1[at:], b2[at:]) {
			return 0, 0
		}
		shift := at & 63
		changed, used = changed|uint64(out.changed)<<shift, used|uint64(out.used)<<shift
		recent, earlier = recent|uint64(out.recent)<<shift, earlier|uint64(out.earlier)<<shift
	}
	moved := recent | earlier
	// The three lanes of a rotation move together, but for those that stay at zero.
	turning := (moved>>1 | moved>>2 | moved>>3) & m.Dropped
	moving := moved&m.Smooth | recent&earlier&m.Counter | used&(turning*0b1110)
	if changed&m.Sent&^moving|moved&m.Dropped != 0 {
		return 0, 0
	}
	return e.code(moving, m)
}

// code writes the misses of the moving lanes.
func (e *rowEncoder) code(moving uint64, m *store.LaneMasks) (word uint64, size uint) {
	word, size = 1<<expected, 1
	for raised, family := uint(0), uint8(0); moving != 0; moving &= moving - 1 {
		at := bits.TrailingZeros64(moving) & 63
		from := &e.misses[at/batchLanes]
		miss, likely := uint64(from.miss[at%batchLanes]), uint(from.rice[at%batchLanes])
		rice := likely
		if raised > rice && m.Family[at] == family {
			rice = raised
		}
		if quotient := miss >> (rice & 63); quotient < bitio.RiceLimit {
			word |= (miss&(1<<(rice&63)-1)<<1 | 1) << (quotient & 63) << (size & 63)
			size += uint(quotient) + 1 + rice
		} else {
			out := &e.out
			out.Reset()
			out.Rice(miss, rice)
			word, size = word|out.Word()<<(size&63), size+uint(out.Len())
		}
		if size > bitio.EntryBits {
			return 0, 0
		}
		raised, family = surprise(miss, likely), m.Family[at]
	}
	return word, size
}
