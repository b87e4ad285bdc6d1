package snapshot

import (
	"math/bits"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// batches hold the predictions for a whole row.
type batches [store.MaskLanes / batchLanes]batch

// predict returns the lanes that move, or false if an update from these baselines to now is not in the expected form.
func (all *batches) predict(t *trend, m *store.LaneMasks, now, b0, b1, b2 []int64) (moving uint64, ok bool) {
	if len(now) > store.MaskLanes {
		return 0, false
	}
	var changed, recent, earlier, used uint64
	for at := 0; at < len(now); at += batchLanes {
		out := &all[at/batchLanes]
		if !out.fillFast(t, now[at:], b0[at:], b1[at:], b2[at:]) && !out.fill(t, now[at:], b0[at:], b1[at:], b2[at:]) {
			return 0, false
		}
		shift := at & 63
		changed, used = changed|uint64(out.changed)<<shift, used|uint64(out.used)<<shift
		recent, earlier = recent|uint64(out.recent)<<shift, earlier|uint64(out.earlier)<<shift
	}
	moved := recent | earlier
	// The three lanes of a rotation move together, but for those that stay at zero.
	turning := (moved>>1 | moved>>2 | moved>>3) & m.Dropped
	moving = moved&m.Smooth | recent&earlier&m.Counter | used&(turning*0b1110)
	return moving, changed&m.Sent&^moving|moved&m.Dropped == 0
}

// quick is rowEncoder.delta for the commonest update: one in the expected form
// that fits an entry. It returns a size of zero for any other.
func (e *rowEncoder) quick(shape *store.Shape, now, b0, b1, b2 []int64, b wire.Basis) (word uint64, size uint) {
	e.trend.set(b)
	moving, ok := e.misses.predict(&e.trend, &shape.Masks, now, b0, b1, b2)
	if !ok {
		return 0, 0
	}
	return e.code(moving, &shape.Masks)
}

// quick is rowDecoder.plain for the expected form. It reads nothing where it does not serve, and also reports whether the lanes are in range.
func (d *rowDecoder) quick(row, b0 *store.Row, b1, b2 []int64, b wire.Basis) (served, sound bool) {
	d.trend.set(b)
	// The miss of a row that has not moved is how far the guess lies from the newest baseline.
	m, lanes := &row.Shape.Masks, row.Lanes
	moving, ok := d.guessed.predict(&d.trend, m, b0.Lanes, b0.Lanes, b1, b2)
	if !ok {
		return false, false
	}
	sound = true
	copy(lanes, b0.Lanes)
	if len(row.Blobs) > 0 {
		copy(row.Blobs, b0.Blobs)
	}
	for raised, family := uint(0), uint8(0); moving != 0; moving &= moving - 1 {
		at := bits.TrailingZeros64(moving) & 63
		from := &d.guessed[at/batchLanes]
		likely := uint(from.rice[at%batchLanes])
		rice := likely
		if raised > rice && m.Family[at] == family {
			rice = raised
		}
		miss := d.in.Rice(rice)
		v := lanes[at] - bitio.Unzigzag(uint64(from.miss[at%batchLanes])) + bitio.Unzigzag(miss)
		if !row.Shape.Wire[m.Wire[at]].Holds(v) {
			sound = false
		}
		lanes[at], raised, family = v, surprise(miss, likely), m.Family[at]
	}
	return true, sound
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
