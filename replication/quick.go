package replication

import (
	"math/bits"

	"github.com/aethernet-go/aether/internal/bitio"
)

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
		// trend.extend, with conditional moves for the branches that noise makes hard to guess.
		recent, earlier := v0-v1, v1-v2
		curve := recent*t.new - earlier*t.old
		bend := abs(curve)
		if uint64(abs(recent)|abs(earlier)) >= 1<<34 || abs(earlier) > 4*abs(recent)+16 {
			return 0, 0
		}
		spread, damped := t.noise+bend>>3, curve*5>>3
		if bend <= 3*t.noise {
			curve = damped
		}
		if bend <= 3*t.noise {
			spread = t.noise
		}
		if bend <= t.noise {
			curve = 0
		}
		if bend <= t.noise {
			spread >>= 1
		}
		if t.baselines == 2 {
			spread = abs(recent*t.linear) >> 4
		}
		likely := uint(bits.Len64(uint64(spread) >> weightBits))
		miss := bitio.Zigzag(lanes[at] - v0 - (recent*t.linear+curve+1<<weightBits>>1)>>weightBits)
		rice := max(likely, raised) & 63
		quotient := miss >> rice
		if quotient >= bitio.RiceLimit {
			return 0, 0
		}
		word |= (miss&(1<<rice-1)<<1 | 1) << (quotient & 63) << (size & 63)
		if size += uint(quotient) + 1 + rice; size > entryBits {
			return 0, 0
		}
		raised = surprise(miss, likely)
	}
	return word, size
}
