// Package ratelimit gives each of many callers a rate of its own.
package ratelimit

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const maxCallers = 100_000

// Limiter remembers two generations of callers, and so forgets a quiet one with no sweep. It is safe on any goroutine.
type Limiter[K comparable] struct {
	rate   float64
	window time.Duration

	mu         sync.Mutex
	young, old map[K]*rate.Limiter
	since      time.Time
}

// New returns a limiter whose callers may each spend perSecond, and a window's worth of it at once.
func New[K comparable](perSecond float64, window time.Duration) *Limiter[K] {
	return &Limiter[K]{rate: perSecond, window: window}
}

// Allow spends cost if the caller has that much.
func (l *Limiter[K]) Allow(caller K, cost int, now time.Time) bool {
	bucket := l.bucket(caller, now)
	return bucket.AllowN(now, min(cost, bucket.Burst()))
}

// Spent reports whether the caller has less than one left.
func (l *Limiter[K]) Spent(caller K, now time.Time) bool {
	return l.bucket(caller, now).TokensAt(now) < 1
}

func (l *Limiter[K]) bucket(caller K, now time.Time) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.since) > l.window || len(l.young) >= maxCallers {
		l.young, l.old, l.since = map[K]*rate.Limiter{}, l.young, now
	}
	bucket := l.young[caller]
	if bucket == nil {
		if bucket = l.old[caller]; bucket == nil {
			bucket = rate.NewLimiter(rate.Limit(l.rate), int(min(max(l.rate*l.window.Seconds()+0.5, 1), 1<<30)))
		}
		l.young[caller] = bucket
	}
	return bucket
}
