package snapshot

import (
	"math"
	"math/bits"

	"github.com/aethernet-go/aether/internal/bitio"
)

// batchLanes is how many lanes one vector holds.
const batchLanes = 8

// batch is how some lanes of a row compare with their baselines, and how trend.extend misses them.
type batch struct {
	miss, rice [batchLanes]uint32
	// A lane's bit says that it differs from the newest baseline, that that differs
	// from the second, that the second differs from the third, and that any of them is not zero.
	changed, recent, earlier, used uint8
}

// fill takes the first lanes of a row and its baselines. It returns false if a miss is too large.
func (b *batch) fill(t *trend, now, b0, b1, b2 []int64) bool {
	b.changed, b.recent, b.earlier, b.used = 0, 0, 0, 0
	for i, v := range now[:min(len(now), batchLanes)] {
		v0, v1, v2 := b0[i], b1[i], b2[i]
		b.changed, b.used = b.changed|bitOf(v != v0)<<i, b.used|bitOf(v0|v1|v2 != 0)<<i
		b.recent, b.earlier = b.recent|bitOf(v0 != v1)<<i, b.earlier|bitOf(v1 != v2)<<i
		g := t.extend(v0, v0-v1, v1-v2)
		miss := bitio.Zigzag(v - g.value)
		if miss > math.MaxUint32 {
			return false
		}
		b.miss[i], b.rice[i] = uint32(miss), uint32(g.rice)
	}
	return true
}

func bitOf(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// narrowTrend is a trend for 32-bit arithmetic, which is exact for differences from -reach to under reach.
type narrowTrend struct {
	reach, beyond           int64 // beyond has the bits from 2*reach up
	linear, new, old, noise int32
	straight                int32 // all ones if there are two baselines
}

func (n *narrowTrend) set(t *trend) {
	reach := int64(1) << 30 >> bits.Len64(uint64(t.linear+t.new+t.old+1<<weightBits>>1)>>1)
	*n = narrowTrend{reach: min(reach, 1<<20), linear: int32(t.linear), new: int32(t.new), old: int32(t.old), noise: int32(t.noise)}
	if t.linear+t.new+t.old >= 1<<26 {
		n.reach = 0
	}
	n.beyond = -2 * n.reach
	if t.baselines == 2 {
		n.straight = -1
	}
}
