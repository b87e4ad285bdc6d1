//go:build !js

package cluster

import (
	"sync"
	"sync/atomic"
)

// queue hands functions to another goroutine, in order, and never makes the sender wait.
type queue struct {
	mu      sync.Mutex
	waiting []func()
	// length counts those that wait or run, and spares an idle frame the lock.
	length atomic.Int64
}

// push reports whether the queue was idle.
func (q *queue) push(f func()) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, f)
	return q.length.Add(1) == 1
}

// run calls those that wait now, and reports whether the queue is then idle.
func (q *queue) run() bool {
	if q.length.Load() == 0 {
		return true
	}
	q.mu.Lock()
	batch := q.waiting
	q.waiting = nil
	q.mu.Unlock()
	for _, f := range batch {
		f()
	}
	return q.length.Add(int64(-len(batch))) == 0
}

// background runs f after those before it, on a goroutine that lasts only while there is work.
func (q *queue) background(f func()) {
	if q.push(f) {
		go func() {
			for !q.run() {
			}
		}()
	}
}
