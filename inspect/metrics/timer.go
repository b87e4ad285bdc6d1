package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aethernet-go/aether"
)

// timer measures systems. A replay counts towards the system that started it.
type timer struct {
	seconds  *prometheus.CounterVec
	frames   prometheus.Histogram
	bySystem map[aether.SystemInfo]prometheus.Counter
	names    labels
	start    time.Time
	frame    time.Duration
}

func newTimer(c *Collector) *timer {
	return &timer{
		seconds:  c.counters("system_seconds_total", "Time spent in each system.", "system", "phase"),
		frames:   c.histogram("frame_duration_seconds", "Time that the systems of one frame took.", .0005, .001, .002, .004, .008, .016, .033, .066, .25),
		bySystem: map[aether.SystemInfo]prometheus.Counter{}, names: labels{},
	}
}

func (t *timer) before(system aether.SystemInfo) {
	if !system.Replaying {
		t.start = time.Now()
	}
}

func (t *timer) after(system aether.SystemInfo) {
	if system.Replaying || t.start.IsZero() {
		return
	}
	took := time.Since(t.start)
	counter := t.bySystem[system]
	if counter == nil {
		counter = t.seconds.WithLabelValues(t.names.bound(system.Name), system.Phase.String())
		t.bySystem[system] = counter
	}
	counter.Add(took.Seconds())
	t.frame += took
}

// endFrame is called at one point of every frame, so the systems after it count towards the next.
func (t *timer) endFrame() {
	t.frames.Observe(t.frame.Seconds())
	t.frame = 0
}
