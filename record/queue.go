package record

import "sync"

// queue hands items to one other goroutine. Pushing never waits; the recorder bounds it by bytes.
type queue[T any] struct {
	mutex  sync.Mutex
	items  []T
	closed bool
	wake   chan struct{}
}

func newQueue[T any]() *queue[T] { return &queue[T]{wake: make(chan struct{}, 1)} }

func (q *queue[T]) push(item T) { q.change(func() { q.items = append(q.items, item) }) }

func (q *queue[T]) close() { q.change(func() { q.closed = true }) }

func (q *queue[T]) change(change func()) {
	q.mutex.Lock()
	change()
	q.mutex.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// drain calls take with each item in order, until the queue is closed and empty.
func (q *queue[T]) drain(take func(T)) {
	var items []T
	for closed := false; !closed; {
		<-q.wake
		q.mutex.Lock()
		items, q.items, closed = q.items, items[:0], q.closed
		q.mutex.Unlock()
		for _, item := range items {
			take(item)
		}
		clear(items)
	}
}
