package flight

import "github.com/aethernet-go/aether/netid"

const (
	cachedTicks = 256
	// tracesPerTick is the most that a ship makes.
	tracesPerTick = legCount + maxSlides
	// clearance is how far a replay may stray and still reuse a miss, in metres.
	clearance = 2.0
	// clearanceSlack covers rounding in that comparison.
	clearanceSlack = 1e-3
)

// TraceCache remembers the traces of one predicted body over its last 256 ticks,
// so that a replay need not repeat them. It never changes a result. It reuses
// the answer to the very same sweep, and a miss for any sweep within 2 m of one
// that passed at least 2 m clear of everything. It is not safe for concurrent use.
type TraceCache struct {
	ticks [cachedTicks]tickTraces
}

// NewTraceCache returns an empty cache in front of world, which must not move.
func NewTraceCache(world Collider) *TraceCache {
	c := &TraceCache{}
	c.Reset(world)
	return c
}

// Reset forgets every trace. Call it when the scenery changes.
func (c *TraceCache) Reset(world Collider) {
	for i := range c.ticks {
		c.ticks[i].world, c.ticks[i].count = world, 0
	}
}

// At returns the collider to step a tick with, both the first time and in a replay.
func (c *TraceCache) At(tick netid.Tick) Collider {
	traces := &c.ticks[tick%cachedTicks]
	if traces.tick != tick {
		traces.tick, traces.count = tick, 0
	}
	return traces
}

type tickTraces struct {
	world  Collider
	tick   netid.Tick
	count  uint
	traces [tracesPerTick]cachedTrace
}

type cachedTrace struct {
	sweep Sweep
	hit   Hit
	ok    bool
	// roomy means that the sweep misses even when wider by the clearance.
	roomy bool
}

func (t *tickTraces) Trace(sweep Sweep) (Hit, bool) {
	for i := range min(t.count, tracesPerTick) {
		if known := &t.traces[i]; known.answers(sweep) {
			return known.hit, known.ok
		}
	}
	fresh := cachedTrace{sweep: sweep}
	if _, near := trace(t.world, Sweep{sweep.From, sweep.Move, sweep.Radius + clearance}); near {
		fresh.hit, fresh.ok = t.world.Trace(sweep)
	} else {
		fresh.roomy = true
	}
	t.traces[t.count%tracesPerTick] = fresh
	t.count++
	return fresh.hit, fresh.ok
}

func (c *cachedTrace) answers(sweep Sweep) bool {
	if !c.roomy {
		return sweep == c.sweep
	}
	// Two straight paths are farthest apart at one end.
	atStart := sweep.From.Sub(c.sweep.From)
	atEnd := atStart.Add(sweep.Move.Sub(c.sweep.Move))
	return max(atStart.Length(), atEnd.Length())+sweep.Radius <= c.sweep.Radius+clearance-clearanceSlack
}
