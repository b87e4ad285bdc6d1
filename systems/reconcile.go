package systems

import (
	"math"
	"slices"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
)

// never is the start of an entity that joins a replay only if it is spawned again.
const never = netid.Tick(math.MaxUint64)

// reconcile rewinds the entities that missed to what the server said, and replays them to the present.
func (pr *predictor) reconcile() {
	pr.missed = slices.DeleteFunc(pr.missed, func(m *mirror) bool { return !pr.live(m) })
	if len(pr.missed) > 0 && !pr.stale {
		pr.replay(pr.gather())
	}
	pr.smoothing.release()
	if pr.report.Tick != 0 {
		if pr.Counts.Confirmed++; len(pr.report.Corrections) > 0 {
			pr.Counts.Corrected++
		}
		emit(pr.Events.Reconcile, &pr.report)
		pr.report = Reconciliation{Corrections: pr.report.Corrections[:0]}
	}
}

// gather gives each missed entity its start, adds those that interact with one, and returns the earliest start.
func (pr *predictor) gather() netid.Tick {
	now := pr.App.Tick()
	oldest, from, together := now-min(now, historyTicks-1), now, never
	pr.groups = pr.groups[:0]
	for _, m := range pr.missed {
		p := m.prediction
		p.from = min(max(m.replica.Newest().Tick, oldest), now)
		from = min(from, p.from)
		if group := pr.groupOf(m); group != 0 || pr.sharesState() {
			if together = min(together, p.from); !slices.Contains(pr.groups, group) {
				pr.groups = append(pr.groups, group)
			}
		}
	}
	for i := 0; together != never && i < len(pr.predicted); i++ {
		m := pr.predicted[i]
		p := m.prediction
		if !pr.live(m) || !pr.sharesState() && !slices.Contains(pr.groups, pr.groupOf(m)) {
			continue
		}
		if start := max(together, p.first); p.covers(start) && (!p.missed || start < p.from) {
			// The replay lays each confirmed state over the entity as it passes.
			pr.miss(m, false)
			p.from, p.adopt = start, p.adopt && m.replica.Newest().Tick > now
		}
	}
	pr.doubtSpawns()
	return from
}

func (pr *predictor) groupOf(m *mirror) uint32 {
	if group := (*components.PredictionGroup)(pr.Memory.Get(m.entity, pr.group.ID)); group != nil {
		return group.ID
	}
	return 0
}

func (pr *predictor) replay(from netid.Tick) {
	now := pr.App.Tick()
	for _, m := range pr.missed {
		pr.smoothing.hold(m.entity)
	}
	pr.restoreShared(slotOf(from), from)
	pr.simulating = true
	for tick := from; tick <= now; tick++ {
		if tick > from {
			if pr.Counts.Replayed++; !pr.pause.covers(tick) {
				ecs.Replay(pr.App, tick)
			}
			pr.saveShared(slotOf(tick), tick)
		}
		if pr.World.IsLocked() {
			return // a system left a query open, and the app has stopped
		}
		for _, m := range pr.missed {
			if pr.live(m) && m.prediction.from <= tick {
				pr.advance(m, tick)
			}
		}
	}
	pr.simulating = false
	for _, m := range pr.missed {
		if p := m.prediction; p != nil {
			if p.joined && pr.live(m) {
				pr.World.Remove(m.entity, pr.tag...)
			}
			p.missed, p.adopt, p.joined = false, false, false
		}
	}
	clear(pr.missed)
	pr.missed = pr.missed[:0]
	pr.dropDoubted()
	pr.mirrors.finish()
}

// advance ends a tick of the replay for one entity, which joins if the tick is its start.
func (pr *predictor) advance(m *mirror, tick netid.Tick) {
	p := m.prediction
	adopt := !p.joined && p.adopt
	if !p.joined {
		if p.covers(tick) {
			pr.restore(m, slotOf(tick))
		}
		pr.join(m)
	}
	if r := m.replica; r != nil {
		if at := r.Before(tick); adopt || at >= 0 && r.States[at].Tick == tick && r.States[at].Shape.Fine {
			if adopt {
				at = len(r.States) - 1
			}
			pr.mirrors.show(m, r.States[at], predictedParts)
			pr.enable(m.entity)
		}
	}
	pr.record(m, tick)
}

func (pr *predictor) join(m *mirror) {
	if !m.prediction.joined {
		m.prediction.joined = true
		pr.World.Add(m.entity, pr.tag...)
	}
}

func (c *Core) enable(e Entity) {
	if c.Memory.Get(e, c.tags.disabled) != nil {
		c.World.Remove(e, c.tags.disabled)
	}
}
