// Package speech makes and measures audio for the voice kit's tests, at 48 kHz.
package speech

import (
	"math"
	"math/rand/v2"
	"time"
)

const rate = 48000

// Samples returns how many samples last d.
func Samples(d time.Duration) int { return int(d * rate / time.Second) }

// Tone returns a sine wave.
func Tone(hertz, amplitude float64, d time.Duration) []float32 {
	pcm := make([]float32, Samples(d))
	for i := range pcm {
		pcm[i] = float32(amplitude * math.Sin(2*math.Pi*hertz*float64(i)/rate))
	}
	return pcm
}

// Babble returns synthetic speech: a gliding pitch through the formants of
// random vowels, with hissed consonants, gaps between words and pauses between phrases.
func Babble(seed uint64, d time.Duration) []float32 {
	random := rand.New(rand.NewPCG(seed, 1))
	vowels := [][3]float64{{730, 1090, 2440}, {270, 2290, 3010}, {300, 870, 2240}, {530, 1840, 2480}, {570, 840, 2410}}
	var pcm []float32
	for syllable := 1; len(pcm) < Samples(d); syllable++ {
		for range random.IntN(2) * rate / 20 {
			pcm = append(pcm, float32(0.02*random.NormFloat64()))
		}
		pcm = appendVowel(pcm, vowels[random.IntN(len(vowels))], 100+60*random.Float64(), rate/8+random.IntN(rate/8))
		if syllable%12 == 0 {
			pcm = append(pcm, make([]float32, rate/2)...)
		} else if syllable%3 == 0 {
			pcm = append(pcm, make([]float32, rate/12)...)
		}
	}
	return pcm[:Samples(d)]
}

func appendVowel(pcm []float32, formants [3]float64, pitch float64, length int) []float32 {
	const damping = 0.994
	var phase, peak float64
	var feedback, last, beforeLast [3]float64
	for f, hertz := range formants {
		feedback[f] = 2 * damping * math.Cos(2*math.Pi*hertz/rate)
	}
	vowel := make([]float64, length)
	for i := range vowel {
		progress, sample := float64(i)/float64(length), 0.0
		if phase += pitch * (1.1 - 0.2*progress) / rate; phase >= 1 {
			phase, sample = phase-1, 1
		}
		for f := range formants {
			sample += feedback[f]*last[f] - damping*damping*beforeLast[f]
			last[f], beforeLast[f] = sample, last[f]
		}
		vowel[i] = sample * math.Sqrt(math.Sin(math.Pi*progress))
		peak = max(peak, math.Abs(vowel[i]))
	}
	for _, sample := range vowel {
		pcm = append(pcm, float32(0.5*sample/peak))
	}
	return pcm
}

// Level returns the root mean square.
func Level(pcm []float32) float64 {
	var sum float64
	for _, sample := range pcm {
		sum += float64(sample) * float64(sample)
	}
	return math.Sqrt(sum / float64(max(len(pcm), 1)))
}

// Purity returns the share of the power that is at one frequency, taken 20 ms at a time.
func Purity(pcm []float32, hertz float64) float64 {
	const block = 960
	var tone, all float64
	for ; len(pcm) >= block; pcm = pcm[block:] {
		var re, im float64
		for i, sample := range pcm[:block] {
			sin, cos := math.Sincos(2 * math.Pi * hertz * float64(i) / rate)
			re, im, all = re+float64(sample)*cos, im+float64(sample)*sin, all+float64(sample*sample)
		}
		tone += 2 * (re*re + im*im) / block
	}
	return tone / max(all, 1e-12)
}

// Lag returns by how much heard[from+lag:] trails said[from:to], up to most samples, and how
// alike their outlines of loudness then are, from -1 to 1. Outlines survive a codec; waveforms need not.
func Lag(said, heard []float32, from, to, most int) (lag int, likeness float64) {
	const step = rate / 1000
	outline := func(pcm []float32) (levels []float64) {
		for ; len(pcm) >= 10*step; pcm = pcm[step:] {
			levels = append(levels, Level(pcm[:10*step]))
		}
		return levels
	}
	a, b := outline(said[from:to]), outline(heard[from:min(to+most, len(heard))])
	for shift := 0; shift+len(a) <= len(b); shift++ {
		var sumA, sumB, aa, bb, ab float64
		for i, x := range a {
			y := b[shift+i]
			sumA, sumB, aa, bb, ab = sumA+x, sumB+y, aa+x*x, bb+y*y, ab+x*y
		}
		n := float64(len(a))
		if r := (n*ab - sumA*sumB) / math.Sqrt((n*aa-sumA*sumA)*(n*bb-sumB*sumB)); r > likeness {
			lag, likeness = shift*step, r
		}
	}
	return lag, likeness
}
