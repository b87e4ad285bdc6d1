// Package workers spreads short jobs over cores, with less delay than a channel has.
package workers

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Pool shares jobs between the app's goroutine and helpers. A job's tasks go
// to whoever is free, so a helper that wakes late is not waited for.
type Pool struct {
	job     func(worker int)
	helpers []*helper
	// more says that another job is about to come, which costs less to wait for than to be woken for.
	more atomic.Bool
}

type helper struct {
	awake, invited atomic.Bool
	working        sync.Mutex
	run            func()
}

// New returns a pool of some workers, of which the caller of Run is the first.
func New(workers int) *Pool {
	p := new(Pool)
	for worker := 1; worker < workers; worker++ {
		h := new(helper)
		h.run = func() { p.help(h, worker) }
		p.helpers = append(p.helpers, h)
	}
	return p
}

// Size returns the number of workers.
func (p *Pool) Size() int { return len(p.helpers) + 1 }

// ExpectMore keeps the helpers awake between jobs that follow each other closely.
func (p *Pool) ExpectMore(more bool) { p.more.Store(more) }

// spins is how often to look for another goroutine's news before giving up the core: some tens of microseconds.
const spins = 100_000

func (p *Pool) help(h *helper, worker int) {
	defer h.awake.Store(false)
	for idle := 0; idle < spins; idle++ {
		if h.invited.Load() {
			h.working.Lock()
			if h.invited.CompareAndSwap(true, false) {
				p.job(worker)
			}
			h.working.Unlock()
			idle = 0
		} else if !p.more.Load() {
			return
		}
	}
}

// Run returns when the job has returned on every goroutine that began it, even if it panics on this one.
func (p *Pool) Run(workers int, job func(worker int)) {
	helpers := p.helpers[:min(max(workers, 1)-1, len(p.helpers))]
	p.job = job
	woke := false
	for _, h := range helpers {
		if h.invited.Store(true); !h.awake.Swap(true) {
			woke = true
			go h.run()
		}
	}
	if woke {
		// The scheduler keeps the newest goroutine for this core, and another takes it only after a sleep of some 60 µs.
		go func() {}()
	}
	defer join(helpers)
	job(0)
}

func join(helpers []*helper) {
	for _, h := range helpers {
		if h.invited.CompareAndSwap(true, false) {
			continue
		}
		for i := 0; !h.working.TryLock(); i++ {
			if i == spins {
				h.working.Lock()
				break
			}
		}
		h.working.Unlock()
	}
}

// Spinner waits for a task that another goroutine has begun.
type Spinner int

// Pause is one turn of the wait.
func (p *Spinner) Pause() {
	if *p++; *p > spins {
		runtime.Gosched()
	}
}
