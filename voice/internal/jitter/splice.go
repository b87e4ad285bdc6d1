package jitter

import "math"

// A splice drops or repeats one pitch period, which changes a frame's length and not its pitch.
const (
	minPeriod = 120
	maxPeriod = FrameSamples / 2
	// coarse is the stride at which periods are compared.
	coarse = 4
)

// period returns the lag at which a frame is most like itself.
func period(pcm []float32) int {
	best, bestScore := maxPeriod, 0.0
	for lag := minPeriod; lag <= maxPeriod; lag++ {
		var product, energy float32
		for i := 0; i < maxPeriod; i += coarse {
			product += pcm[i] * pcm[i+lag]
			energy += pcm[i+lag] * pcm[i+lag]
		}
		if score := float64(product) / math.Sqrt(float64(energy)+1e-9); score > bestScore {
			best, bestScore = lag, score
		}
	}
	return best
}

func shorten(pcm []float32) []float32 {
	p := period(pcm)
	crossfade(pcm[p:2*p], pcm[:p], pcm[p:2*p])
	return pcm[p:]
}

// lengthen needs room for maxPeriod more samples.
func lengthen(pcm []float32) []float32 {
	p := period(pcm)
	pcm = pcm[:len(pcm)+p]
	copy(pcm[2*p:], pcm[p:])
	crossfade(pcm[p:2*p], pcm[p:2*p], pcm[:p])
	return pcm
}

func crossfade(dst, from, to []float32) {
	for i := range dst {
		dst[i] = from[i] + (to[i]-from[i])*float32(i)/float32(len(dst))
	}
}
