package systems

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// crew shares a job between the app's goroutine and helpers. The job's tasks go
// to whoever is free, so a helper that wakes late is not waited for.
type crew struct {
	job     func(worker int)
	helpers []*helper
}

type helper struct {
	invited atomic.Bool
	working sync.Mutex
	run     func()
}

func (c *crew) init(workers int, job func(worker int)) {
	c.job = job
	for worker := 1; worker < workers; worker++ {
		h := new(helper)
		h.run = func() {
			h.working.Lock()
			defer h.working.Unlock()
			if h.invited.CompareAndSwap(true, false) {
				job(worker)
			}
		}
		c.helpers = append(c.helpers, h)
	}
}

// spins is how often to look for another goroutine's end before sleeping, which costs more than a task.
const spins = 2000

// run returns when the job has returned on every goroutine that began it.
func (c *crew) run(workers int) {
	helpers := c.helpers[:min(max(workers, 1)-1, len(c.helpers))]
	for _, h := range helpers {
		h.invited.Store(true)
		go h.run()
	}
	c.job(0)
	for _, h := range helpers {
		if h.invited.CompareAndSwap(true, false) {
			continue
		}
		for i := 0; !h.working.TryLock(); i++ {
			if i == spins {
				h.working.Lock()
				break
			}
			runtime.Gosched()
		}
		h.working.Unlock()
	}
}
