package systems

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// crew shares jobs between the app's goroutine and helpers. A job's tasks go
// to whoever is free, so a helper that wakes late is not waited for.
type crew struct {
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

func (c *crew) init(workers int) {
	for worker := 1; worker < workers; worker++ {
		h := new(helper)
		h.run = func() { c.help(h, worker) }
		c.helpers = append(c.helpers, h)
	}
}

func (c *crew) expectMore(more bool) { c.more.Store(more) }

// spins is how often to look for another goroutine's news before giving up the core: some tens of microseconds.
const spins = 100_000

func (c *crew) help(h *helper, worker int) {
	defer h.awake.Store(false)
	for idle := 0; idle < spins; idle++ {
		if h.invited.Load() {
			h.working.Lock()
			if h.invited.CompareAndSwap(true, false) {
				c.job(worker)
			}
			h.working.Unlock()
			idle = 0
		} else if !c.more.Load() {
			return
		}
	}
}

// run returns when the job has returned on every goroutine that began it, even if it panics on this one.
func (c *crew) run(workers int, job func(worker int)) {
	helpers := c.helpers[:min(max(workers, 1)-1, len(c.helpers))]
	c.job = job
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

// patience waits for a task that another goroutine has begun.
type patience int

func (p *patience) pause() {
	if *p++; *p > spins {
		runtime.Gosched()
	}
}
