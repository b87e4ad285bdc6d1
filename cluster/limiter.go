//go:build !js

package cluster

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// burstSeconds is how many seconds' calls a caller may make at once. A party must fit in them.
	burstSeconds = 10
	maxCallers   = 100_000
)

// limiter gives each caller a rate. It remembers two generations, and so forgets a quiet caller with no sweep.
type limiter[K comparable] struct {
	rate float64

	mu         sync.Mutex
	young, old map[K]*rate.Limiter
	since      time.Time
}

func (l *limiter[K]) allow(caller K, cost int, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.since) > burstSeconds*time.Second || len(l.young) >= maxCallers {
		l.young, l.old, l.since = map[K]*rate.Limiter{}, l.young, now
	}
	bucket := l.young[caller]
	if bucket == nil {
		if bucket = l.old[caller]; bucket == nil {
			bucket = rate.NewLimiter(rate.Limit(l.rate), int(min(max(l.rate*burstSeconds, 1), 1<<30)))
		}
		l.young[caller] = bucket
	}
	return bucket.AllowN(now, min(cost, bucket.Burst()))
}
