package voice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNoSignalPassesTheLimitersCeiling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var l limiter
	var peak float32
	for range 3000 {
		block, loudness := make([]float32, 2*(1+random.IntN(300))), math.Pow(64, 2*random.Float64()-1)
		for i := range block {
			block[i] = float32(loudness * math.Pow(2*random.Float64()-1, 9))
		}
		l.apply(block)
		peak = max(peak, slices.Max(block), -slices.Min(block))
	}
	assert.InDelta(t, ceiling, peak, 1e-4)
}

func TestTheVolumeComesBackAfterAPeak(t *testing.T) {
	var l limiter
	l.apply([]float32{10, 10})
	quiet := slices.Repeat([]float32{0.5}, 2*SampleRate)
	l.apply(quiet)
	assert.Less(t, quiet[4*lookahead], float32(0.1))
	assert.InDelta(t, 0.5, quiet[len(quiet)-1], 1e-3)
}
