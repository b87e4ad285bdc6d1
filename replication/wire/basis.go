package wire

import (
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
	// BaselineSpan is how many ticks before its newest baseline an update may reach.
	BaselineSpan = 32
	// MaxTrendAge is the oldest baseline from which motion is still predicted.
	MaxTrendAge = 96
	// MaxUnacknowledged is how many updates may follow a baseline before the client may have dropped it.
	MaxUnacknowledged = 100
	// MaxUnanchored is the same for a baseline that gives only blobs, and so needs no states before it.
	MaxUnanchored = 180
	// MaxStates is how many states of one entity a client keeps. It covers the limits above.
	MaxStates = 192

	SlowestPace = 6
	// FrozenPace marks the last update of an entity that went dormant.
	FrozenPace = 7
	// MaxLate bounds the ticks by which a basis can say that its values are older than the snapshot.
	MaxLate = 63
)

// Basis is all that a run of updates has in common: its baselines, as an age
// and two gaps of which zero means none, a pace and a strategy. Zero is a Despawn.
type Basis uint64

// Despawn is the basis of a run of despawns.
const Despawn Basis = 0

// NewBasis returns a basis that holds baselines alone.
func NewBasis(age netid.Tick, gap1, gap2 int) Basis {
	return Basis(age)<<24 | Basis(gap1)<<18 | Basis(gap2)<<13
}

// With returns the same baselines with a pace and a strategy.
func (b Basis) With(pace uint8, strategy Strategy) Basis {
	return b&^0x1f | Basis(pace)<<2 | Basis(strategy)
}

// Delayed returns the same basis, for values that are so many ticks older than the snapshot.
func (b Basis) Delayed(late uint8) Basis { return b | Basis(late)<<7 }

// Late undoes Delayed.
func (b Basis) Late() netid.Tick { return netid.Tick(b >> 7 & MaxLate) }

// maxCoarseness is that of the slowest bucket.
const maxCoarseness = 3

// Coarsened returns the same basis with the coarseness that suits a pace.
func (b Basis) Coarsened(pace uint8) Basis { return b&^(3<<5) | Basis(min(pace, maxCoarseness))<<5 }

// DroppedBits is how many low bits the coarse lanes lack.
func (b Basis) DroppedBits() uint8 { return b.Coarseness() + min(b.Coarseness(), 1) }

// Coarseness is the pace that the coarse lanes suit.
func (b Basis) Coarseness() uint8 { return uint8(b >> 5 & 3) }

// Encoding leaves out the pace, the strategy and the lateness, which do not change an update's bits.
func (b Basis) Encoding() Basis { return b &^ (MaxLate<<7 | 0x1f) }

// Baselines leaves out all else.
func (b Basis) Baselines() Basis { return b &^ 0x1fff }

// Age is the ticks back to the newest baseline.
func (b Basis) Age() netid.Tick { return netid.Tick(b >> 24) }

// Gap1 is the ticks from the newest baseline back to the second.
func (b Basis) Gap1() netid.Tick { return netid.Tick(b >> 18 & 0x3f) }

// Gap2 is the ticks from the second baseline back to the third.
func (b Basis) Gap2() netid.Tick { return netid.Tick(b >> 13 & 0x1f) }

// Ticks returns those of the three baselines of an update.
func (b Basis) Ticks(tick netid.Tick) [3]netid.Tick {
	return [3]netid.Tick{tick - b.Age(), tick - b.Age() - b.Gap1(), tick - b.Age() - b.Gap1() - b.Gap2()}
}

// spareTicks is how far before the last frame that it acknowledged a client keeps its states, for a chain that breaks.
const spareTicks = 4

// Keeps returns the oldest tick of an entity that a client must keep after a streamed update. The next may need two of its baselines.
func (b Basis) Keeps(tick, settled netid.Tick) netid.Tick {
	return max(min(max(settled, spareTicks)-spareTicks, tick-min(tick, b.Age()+b.Gap1())), 1)
}

// Pace says that updates come every 2^pace sends.
func (b Basis) Pace() uint8 { return uint8(b >> 2 & 7) }

// Strategy is how the client should show the entities.
func (b Basis) Strategy() Strategy { return Strategy(b & 3) }

// Write encodes the basis.
func (b Basis) Write(w *bitio.Writer) {
	w.Write(uint64(b.Strategy()), 2)
	if b == Despawn {
		return
	}
	w.Small(uint64(b.Late())<<3 | uint64(b.Pace()))
	w.Sized(uint64(b.Age()))
	if b.Age() == 0 {
		return
	}
	w.Small(uint64(b.Coarseness()))
	w.Small(uint64(b.Gap1()))
	if b.Gap1() != 0 {
		w.Small(uint64(b.Gap2()))
	}
}

// MaxBasisBits bounds what Write takes. The longest age comes with no gaps, which leaves room for a lateness.
const MaxBasisBits = 2 + 7 + 51 + 5 + 2*11

// ReadBasis undoes Write.
func ReadBasis(r *bitio.Reader) Basis {
	strategy := Strategy(r.Read(2))
	if strategy == Automatic {
		return Despawn
	}
	pace, age := r.Small(), r.Sized()
	var coarseness, gap1, gap2 uint64
	if age != 0 {
		coarseness, gap1 = r.Small(), r.Small()
		if gap1 != 0 {
			gap2 = r.Small()
		}
	}
	if pace>>3 > MaxLate || pace > FrozenPace && strategy != Predict || coarseness > maxCoarseness || age >= 1<<40 || gap1+gap2 >= BaselineSpan || gap1 != 0 && age > MaxTrendAge {
		r.Fail()
		return Despawn
	}
	return NewBasis(netid.Tick(age), int(gap1), int(gap2)).Coarsened(uint8(coarseness)).With(uint8(pace&7), strategy).Delayed(uint8(pace >> 3))
}
