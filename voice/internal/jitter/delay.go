package jitter

import "slices"

const (
	millisecond = 48
	// window is how many frames the link is judged by: three seconds of speech.
	window = 150
	recent = 8
	// outliers is the share of the window, as one in so many, that may come too late.
	outliers = 50
	// settling is how many frames of a spurt it takes to outweigh what the last spurt showed.
	settling = 100
	// lossMemory is for how many frames after a loss there is room for correction.
	lossMemory = 250

	firstSpread = 10 * millisecond
	margin      = 5 * millisecond
)

// delay chooses how late to play. A frame's transit is its time of arrival less
// its place in the stream, which has an unknown base that is new in each spurt.
type delay struct {
	limit, headroom  int64
	transits, sorted [window]int64
	count            int
	// fastest is of the window, and present of its last few frames, which follow a sudden change of route.
	fastest, present int64
	// spread is how much slower than the fastest frame nearly all are.
	spread, priorSpread int64
	lossy               int
}

func (d *delay) startSpurt() { d.count, d.priorSpread = 0, min(d.spread, d.limit) }

func (d *delay) observe(transit int64) {
	d.transits[d.count%window], d.present = transit, transit
	for i := max(d.count-recent+1, 0); i < d.count; i++ {
		d.present = min(d.present, d.transits[i%window])
	}
	d.count++
	sorted := d.sorted[:copy(d.sorted[:], d.transits[:min(d.count, window)])]
	slices.Sort(sorted)
	d.fastest = sorted[0]
	d.spread = sorted[len(sorted)-1-len(sorted)/outliers] - d.fastest
	if d.count < settling && d.priorSpread > d.spread {
		d.spread += (d.priorSpread - d.spread) * int64(settling-d.count) / settling
	}
}

func (d *delay) played(arrived bool) {
	if d.lossy = max(d.lossy-1, 0); !arrived {
		d.lossy = lossMemory
	}
}

// target is the transit to play at.
func (d *delay) target() int64 {
	target := d.fastest + d.spread + margin + d.headroom
	if d.lossy > 0 {
		target += FrameSamples // what recovers a frame comes with the next one
	}
	return min(max(target, d.present), d.present+d.limit)
}
