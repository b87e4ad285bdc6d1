package snapshot

import (
	"math/bits"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// Prediction is in integers, so that every machine gets the same answer.
const weightBits = 16

// still marks a lane that is expected not to change, and costs no bits unless it does.
const still = 0xff

// guess is what both sides expect of a lane, and the Rice parameter for the miss.
type guess struct {
	value int64
	rice  uint8
}

// trend holds the weights that carry two differences forward over the real gaps.
type trend struct {
	of               wire.Basis
	linear, new, old int64
	noise            int64 // how much curvature rounding alone can show
	baselines        int
	narrow           narrowTrend
}

func (t *trend) set(b wire.Basis) {
	b = b.Baselines()
	if t.of != b || t.baselines == 0 {
		t.weigh(b)
		t.narrow.set(t)
	}
}

func (t *trend) weigh(b wire.Basis) {
	*t = trend{of: b, baselines: 1}
	age, gap1, gap2 := int64(b.Age()), int64(b.Gap1()), int64(b.Gap2())
	if gap1 == 0 {
		return
	}
	t.baselines, t.linear = 2, age<<weightBits/gap1
	if gap2 == 0 {
		return
	}
	reach := age * (age + gap1) << weightBits
	t.baselines, t.new, t.old = 3, reach/(gap1*(gap1+gap2)), reach/(gap2*(gap1+gap2))
	t.noise = (t.new + t.old) / 2
}

// predict fills in a guess for each wire lane. Missing baselines repeat the one before.
func (t *trend) predict(guesses []guess, layout []store.Lane, b0, b1, b2 []int64) {
	for i := 0; i < len(layout); i++ {
		l := &layout[i]
		v0, v1, v2 := b0[l.Index], b1[l.Index], b2[l.Index]
		switch {
		case l.Class == store.Dropped:
			t.predictRotation((*[4]guess)(guesses[i:]), layout[i+1].Hi,
				[4]int64(b0[l.Index:]), [4]int64(b1[l.Index:]), [4]int64(b2[l.Index:]))
			i += 3
		case l.Class == store.Smooth && (v0 != v1 || v1 != v2),
			l.Class == store.Counter && v0 != v1 && v1 != v2:
			guesses[i] = t.extend(v0, v0-v1, v1-v2)
		default:
			guesses[i] = guess{v0, still}
		}
	}
}

func (t *trend) predictRotation(guesses *[4]guess, top int64, b0, b1, b2 [4]int64) {
	guesses[0] = guess{b0[0], still}
	turning := b0 != b1 || b1 != b2
	if b1[0] != b0[0] {
		b1 = schema.Reframe(b1, b0[0], top)
	}
	if b2[0] != b0[0] {
		b2 = schema.Reframe(b2, b0[0], top)
	}
	for i := 1; i < 4; i++ {
		// A rotation about one axis leaves two lanes at zero.
		if turning && b0[i]|b1[i]|b2[i] != 0 {
			guesses[i] = t.extend(b0[i], b0[i]-b1[i], b1[i]-b2[i])
		} else {
			guesses[i] = guess{b0[i], still}
		}
	}
}

// reframe carries the guesses for a rotation over to another dropped component.
func reframe(guesses *[4]guess, dropped, top int64) {
	lanes := schema.Reframe([4]int64{guesses[0].value, guesses[1].value, guesses[2].value, guesses[3].value}, dropped, top)
	for i := 1; i < 4; i++ {
		guesses[i].value = lanes[i]
	}
}

func abs(v int64) int64 { return max(v, -v) }

// extend guesses the next value from the newest and the last two differences.
func (t *trend) extend(newest, recent, earlier int64) guess {
	fraction := uint(weightBits)
	if uint64(abs(recent)|abs(earlier)) >= 1<<34 {
		recent, earlier, fraction = recent>>weightBits, earlier>>weightBits, 0
	}
	line, curve := recent*t.linear, recent*t.new-earlier*t.old
	bend := abs(curve)
	var spread int64
	switch {
	case t.baselines == 2:
		spread = abs(line) >> 4
	case bend <= t.noise:
		curve, spread = 0, t.noise>>1
	case bend <= 3*t.noise:
		curve, spread = curve*5>>3, t.noise
	case abs(earlier) > 4*abs(recent)+16:
		// A jump that is over says nothing of what follows.
		curve, spread = 0, t.noise+abs(line)>>4
	default:
		spread = t.noise + bend>>3
	}
	return guess{
		value: newest + (line+curve+1<<fraction>>1)>>fraction,
		rice:  uint8(min(bits.Len64(uint64(spread)>>fraction), bitio.MaxRice)),
	}
}

// surprise raises the next lane's Rice parameter after a large miss, since
// the lanes of a vector tend to be wrong together.
func surprise(miss uint64, rice uint) uint {
	if miss>>rice < 8 {
		return 0
	}
	return uint(min(bits.Len64(miss)-3, bitio.MaxRice))
}
