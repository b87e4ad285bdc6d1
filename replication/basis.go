package replication

import (
	"math/bits"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// Strategy is how a client shows an entity.
type Strategy uint8

// The strategies. Automatic never goes on the wire.
const (
	Automatic Strategy = iota
	Predict
	Interpolate
	Direct
)

const (
	// baselineSpan is how many ticks before its newest baseline an update may reach.
	baselineSpan = 32
	// maxTrendAge is the oldest baseline from which motion is still predicted.
	maxTrendAge = 96
	// maxUnacknowledged is how many updates may follow a baseline before the client may have dropped it.
	maxUnacknowledged = 100
	// maxStates is how many states of one entity a client keeps. It covers the two limits above.
	maxStates = 192

	slowestPace = 6
	// FrozenPace marks the last update of an entity that went dormant.
	FrozenPace = 7
)

// basis is all that a run of updates has in common: its baselines, as an age
// and two gaps of which zero means none, a pace and a strategy. Zero is a despawn.
type basis uint64

const despawn basis = 0

func newBasis(age netid.Tick, gap1, gap2 int) basis {
	return basis(age)<<24 | basis(gap1)<<16 | basis(gap2)<<8
}

func (b basis) with(pace uint8, strategy Strategy) basis { return b | basis(pace)<<2 | basis(strategy) }

func (b basis) age() netid.Tick    { return netid.Tick(b >> 24) }
func (b basis) gap1() netid.Tick   { return netid.Tick(b >> 16 & 0xff) }
func (b basis) gap2() netid.Tick   { return netid.Tick(b >> 8 & 0xff) }
func (b basis) pace() uint8        { return uint8(b >> 2 & 7) }
func (b basis) strategy() Strategy { return Strategy(b & 3) }
func (b basis) baselines() basis   { return b &^ 0xff }

// chooseBaselines picks among acknowledged ticks, given as the newest and a bit
// for it and each before it. Baselines about as far apart as they are old
// predict best: closer ones magnify their rounding.
func chooseBaselines(now, newest netid.Tick, earlier uint32) basis {
	if newest == 0 {
		return 0
	}
	age := now - newest
	if age > maxTrendAge {
		return newBasis(age, 0, 0)
	}
	spacing := min(int(age)/2+1, 12)
	gap1 := nextBaseline(earlier, spacing)
	if gap1 == 0 {
		return newBasis(age, 0, 0)
	}
	return newBasis(age, gap1, nextBaseline(earlier>>gap1, spacing))
}

// nextBaseline returns the first set bit from spacing on, or else the last before it.
func nextBaseline(earlier uint32, spacing int) int {
	if far := earlier >> spacing; far != 0 {
		return spacing + bits.TrailingZeros32(far)
	}
	return bits.Len32(earlier|1) - 1
}

func (b basis) write(w *bitio.Writer) {
	if w.Write(uint64(b.strategy()), 2); b == despawn {
		return
	}
	w.Small(uint64(b.pace()))
	if w.Sized(uint64(b.age())); b.age() == 0 {
		return
	}
	if w.Small(uint64(b.gap1())); b.gap1() != 0 {
		w.Small(uint64(b.gap2()))
	}
}

// maxBasisBits bounds what write takes.
const maxBasisBits = 2 + 7 + 51 + 2*11

func readBasis(r *bitio.Reader) basis {
	strategy := Strategy(r.Read(2))
	if strategy == Automatic {
		return despawn
	}
	pace, age := r.Small(), r.Sized()
	var gap1, gap2 uint64
	if age != 0 {
		if gap1 = r.Small(); gap1 != 0 {
			gap2 = r.Small()
		}
	}
	if pace > FrozenPace || age >= 1<<40 || gap1+gap2 >= baselineSpan || gap1 != 0 && age > maxTrendAge {
		r.Fail()
		return despawn
	}
	return newBasis(netid.Tick(age), int(gap1), int(gap2)).with(uint8(pace), strategy)
}
