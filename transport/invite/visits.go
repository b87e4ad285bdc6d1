package invite

import (
	"slices"
	"sync"
	"time"
)

const (
	// maxVisits leaves room for a host and all of its heirs.
	maxVisits = 8
	// maxJoinTime bounds what a join is remembered to have taken, since a hidden tab may not look for minutes.
	maxJoinTime = 10 * time.Second
)

// visits are the last codes that led to a host, and how long each join took. It is safe on any goroutine.
type visits struct {
	mu   sync.Mutex
	list []visit
}

type visit struct {
	code string
	took time.Duration
}

func (v *visits) add(code string, took time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.list = append(slices.DeleteFunc(v.list, func(old visit) bool { return old.code == code }), visit{code, min(took, maxJoinTime)})
	v.list = v.list[max(len(v.list)-maxVisits, 0):]
}

func (v *visits) find(code string) (took time.Duration, found bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, old := range v.list {
		if old.code == code {
			return old.took, true
		}
	}
	return 0, false
}
