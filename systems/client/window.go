package client

import "time"

const (
	windowBuckets = 16
	bucketLength  = 250 * time.Millisecond
)

// window keeps the extremes of the last few seconds in which there were samples.
type window struct {
	buckets [windowBuckets]struct{ low, high float64 }
	count   int
	until   time.Duration
}

func (w *window) add(now time.Duration, sample float64) {
	if w.count == 0 || now >= w.until {
		copy(w.buckets[1:], w.buckets[:])
		w.buckets[0].low, w.buckets[0].high = sample, sample
		w.count, w.until = min(w.count+1, windowBuckets), now+bucketLength
	}
	w.buckets[0].low, w.buckets[0].high = min(w.buckets[0].low, sample), max(w.buckets[0].high, sample)
}

func (w *window) shift(by float64) {
	for i := range w.buckets {
		w.buckets[i].low += by
		w.buckets[i].high += by
	}
}

func (w *window) high(buckets int) float64 {
	most := w.buckets[0].high
	for _, b := range w.buckets[:min(buckets, w.count)] {
		most = max(most, b.high)
	}
	return most
}

func (w *window) low(buckets int) float64 {
	least := w.buckets[0].low
	for _, b := range w.buckets[:min(buckets, w.count)] {
		least = min(least, b.low)
	}
	return least
}
