// Package task runs coroutines one at a time on a clock that it is handed. A protocol written as
// tasks reads from top to bottom, needs no locks, and repeats exactly for the same events.
package task

import (
	"container/heap"
	"iter"
	"time"

	"github.com/aethernet-go/aether/internal/deque"
)

// Forever is longer than any program runs.
const Forever = time.Duration(1 << 61)

// Loop holds tasks. The zero value is empty. One goroutine at a time uses it.
type Loop struct {
	now    time.Duration
	ready  deque.Deque[*Task]
	parked byTime
	serial uint64
}

// Task is one coroutine.
type Task struct {
	loop   *Loop
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	due    time.Duration
	serial uint64
	// index is the place among the parked, or -1.
	index int
}

// stopped unwinds a task whose loop has been closed.
type stopped struct{}

// Now returns the time that Run was last given.
func (l *Loop) Now() time.Duration { return l.now }

// Go adds a task, which starts in Run.
func (l *Loop) Go(body func(*Task)) *Task {
	t := &Task{loop: l, index: -1}
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if p := recover(); p != nil && p != (stopped{}) {
				panic(p)
			}
		}()
		t.yield = yield
		body(t)
	})
	l.ready.Push(t)
	return t
}

// Run moves the clock, calls event if it is not nil, and runs tasks until all are parked. It returns when one is next due.
func (l *Loop) Run(now time.Duration, event func()) (next time.Duration) {
	l.now = now
	if event != nil {
		event()
	}
	for {
		for len(l.parked) > 0 && l.parked[0].due <= now {
			l.parked[0].Wake()
		}
		if l.ready.Len() == 0 {
			break
		}
		l.ready.Pop().resume()
	}
	if len(l.parked) == 0 {
		return Forever
	}
	return l.parked[0].due
}

// Close ends every task where it stands.
func (l *Loop) Close() {
	for len(l.parked) > 0 || l.ready.Len() > 0 {
		if l.ready.Len() == 0 {
			l.parked[0].Wake()
		}
		l.ready.Pop().stop()
	}
}

// Park waits for Wake, or for a time. The caller then looks again at what it waits for.
func (t *Task) Park(d time.Duration) {
	l := t.loop
	l.serial++
	t.due, t.serial = l.now+max(d, 1), l.serial
	heap.Push(&l.parked, t)
	if !t.yield(struct{}{}) {
		panic(stopped{})
	}
}

// Sleep waits for a time, whoever wakes it.
func (t *Task) Sleep(d time.Duration) {
	for until := t.loop.now + d; t.loop.now < until; {
		t.Park(until - t.loop.now)
	}
}

// Wake ends a Park. It does nothing to a task that is nil, running or done.
func (t *Task) Wake() {
	if t != nil && t.index >= 0 {
		heap.Remove(&t.loop.parked, t.index)
		t.loop.ready.Push(t)
	}
}

// Await starts something that calls back once, on the loop, and waits for its result.
func Await[T any](t *Task, start func(done func(T))) (result T) {
	finished := false
	start(func(value T) {
		result, finished = value, true
		t.Wake()
	})
	for !finished {
		t.Park(Forever)
	}
	return result
}

// Latch is something that happens once, and that any number of tasks may wait for.
type Latch struct {
	open    bool
	waiting []*Task
}

// Open lets all pass, now and later.
func (l *Latch) Open() {
	for _, t := range l.waiting {
		t.Wake()
	}
	l.open, l.waiting = true, nil
}

// Wait returns once the latch is open.
func (l *Latch) Wait(t *Task) {
	for !l.open {
		l.waiting = append(l.waiting, t)
		t.Park(Forever)
	}
}

type byTime []*Task

func (h byTime) Len() int { return len(h) }

func (h byTime) Less(i, j int) bool {
	return h[i].due < h[j].due || h[i].due == h[j].due && h[i].serial < h[j].serial
}

func (h byTime) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *byTime) Push(value any) {
	t := value.(*Task)
	t.index, *h = len(*h), append(*h, t)
}

func (h *byTime) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.index = nil, (*h)[:last], -1
	return t
}
