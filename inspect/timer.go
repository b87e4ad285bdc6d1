package inspect

import (
	"slices"
	"time"

	"github.com/aethernet-go/aether"
)

// maxSystems bounds the names that are timed. Later ones are left out.
const maxSystems = 256

// systemTime is a system's share of a frame, in microseconds, without the systems that it replays.
type systemTime struct {
	Name, Phase string
	Replay      bool
	Mean, Worst float64
}

// timer adds up the time in each system over about a second.
type timer struct {
	running []span
	index   map[aether.SystemInfo]int
	totals  []total
	frames  int
	since   time.Duration
	last    []systemTime
}

type span struct {
	start  time.Time
	nested time.Duration
}

type total struct {
	aether.SystemInfo
	sum, worst time.Duration
}

func (t *timer) before() { t.running = append(t.running, span{start: time.Now()}) }

func (t *timer) after(system aether.SystemInfo) {
	top := len(t.running) - 1
	if top < 0 {
		return // timing began inside this system
	}
	whole := time.Since(t.running[top].start)
	own := whole - t.running[top].nested
	if t.running = t.running[:top]; top > 0 {
		t.running[top-1].nested += whole
	}
	i, known := t.index[system]
	if !known {
		if i = len(t.totals); i == maxSystems {
			return
		}
		if t.index == nil {
			t.index = map[aether.SystemInfo]int{}
		}
		t.index[system], t.totals = i, append(t.totals, total{SystemInfo: system})
	}
	t.totals[i].sum += own
	t.totals[i].worst = max(t.totals[i].worst, own)
}

func (t *timer) endFrame(now time.Duration) {
	if t.frames++; t.last != nil && now-t.since < time.Second {
		return
	}
	t.last = t.last[:0]
	for i, system := range t.totals {
		t.last = append(t.last, systemTime{system.Name, system.Phase.String(), system.Replaying, microseconds(system.sum) / float64(t.frames), microseconds(system.worst)})
		t.totals[i] = total{SystemInfo: system.SystemInfo}
	}
	t.frames, t.since = 0, now
}

func (t *timer) report() []systemTime { return slices.Clone(t.last) }
