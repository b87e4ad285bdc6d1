package predict

import (
	"cmp"
	"math"
	"slices"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/world"
)

// never is the start of an entity that joins a replay only if it is spawned again.
const never = netid.Tick(math.MaxUint64)

// Reconcile rewinds the entities that missed to what the server said, and replays them to the present.
func (pr *Predictor) Reconcile() {
	pr.missed = slices.DeleteFunc(pr.missed, func(p *prediction) bool { return !p.missed || !pr.live(p) })
	if len(pr.missed) > 0 && !pr.mayWait() || pr.redo != 0 && len(pr.predicted) > 0 {
		from := pr.gather()
		if pr.replay(from) {
			// The entities interact, so none of them can be replayed alone.
			pr.entangled = pr.world.App.Tick()
			pr.Redo(from)
			pr.replay(pr.gather())
		}
	}
	pr.redo = 0
	pr.smoothing.Release()
	if pr.report.Tick == 0 {
		return
	}
	pr.Counts.Confirmed++
	if len(pr.report.Corrections) > 0 {
		pr.Counts.Corrected++
	}
	world.Emit(pr.hooks.Reconcile, &pr.report)
	pr.report = Reconciliation{Corrections: pr.report.Corrections[:0]}
}

// gather gives each missed entity its start, adds those that interact with one, and returns the earliest start.
func (pr *Predictor) gather() netid.Tick {
	now := pr.world.App.Tick()
	oldest := now - min(now, historyTicks-1)
	from, together := min(max(cmp.Or(pr.redo, now), oldest), now), never
	clear(pr.groups)
	for _, p := range pr.missed {
		p.from = min(max(p.latest().Confirms(), p.rested, oldest), now)
		if !p.adopt {
			p.from = max(p.from, p.floor())
		}
		from, p.adoptAt = min(from, p.from), p.from
		if group := pr.groupOf(p); group != 0 {
			together, pr.groups[group] = min(together, p.from), true
		}
	}
	// Any entity may have used what all can reach, and must do so again once that is undone.
	all := pr.shared.exists() || pr.redo != 0 || pr.entangled > from || pr.journal.after(from)
	if all {
		together = from
	}
	for i := 0; together != never && i < len(pr.predicted); i++ {
		p := pr.predicted[i]
		if !pr.live(p) || !all && !pr.groups[pr.groupOf(p)] {
			continue
		}
		if start := max(together, p.first, p.floor()); p.covers(start) && (!p.missed || start < p.from) {
			// The replay lays each confirmed state over the entity as it passes.
			pr.miss(p, false)
			p.from = start
		}
	}
	pr.doubtSpawns(from)
	return from
}

func (pr *Predictor) groupOf(p *prediction) uint32 {
	if group := (*components.PredictionGroup)(pr.world.Get(p.Entity, pr.world.Types.Group.ID)); group != nil {
		return group.ID
	}
	return 0
}

// rewind takes back all that the ticks after from did outside the missed entities' own components.
func (pr *Predictor) rewind(from netid.Tick) {
	for _, p := range pr.missed {
		pr.hold(p)
	}
	pr.Effects.revoke(pr.of, from)
	pr.journal.undo(from)
	pr.shared.restore(slotOf(from), from)
}

// hold notes how an entity looks before a replay moves it.
func (pr *Predictor) hold(p *prediction) {
	pr.smoothing.Hold(p.Entity)
	if p.Jumped > p.agreed {
		pr.smoothing.Snap(p.Entity)
	}
}

// replay reports whether it changed a predicted entity that took no part in it.
func (pr *Predictor) replay(from netid.Tick) (strayed bool) {
	w := pr.world
	pr.rewind(from)
	for tick := from; tick <= w.App.Tick(); tick++ {
		if tick > from {
			pr.Counts.Replayed++
			if !pr.match.PausedAt(tick) {
				pr.simulate(tick, func() { ecs.Replay(w.App, tick) })
			}
			pr.shared.save(slotOf(tick), tick)
		}
		if w.IsLocked() {
			return false // a system left a query open, and the app has stopped
		}
		for _, p := range pr.missed {
			if pr.live(p) && p.from <= tick {
				pr.advance(p, tick)
			}
		}
		if tick < w.App.Tick() {
			pr.spread(tick)
		}
	}
	pr.noteLocalReplay()
	strayed = from < w.App.Tick() && pr.restoreBystanders()
	for _, p := range pr.missed {
		if p.joined && w.Alive(p.Entity) {
			w.Toggle(p.Entity, w.Tags.Simulated, false)
		}
		p.agreed, p.missed, p.adopt, p.joined, p.unborn = min(p.confirmed, w.App.Tick()), false, false, false, false
	}
	clear(pr.missed)
	pr.missed = pr.missed[:0]
	pr.dropDoubted()
	return strayed
}

// restoreBystanders puts back the predicted entities that were not replayed and yet have changed, and reports whether there were any.
func (pr *Predictor) restoreBystanders() (found bool) {
	now := pr.world.App.Tick()
	for _, p := range pr.predicted {
		if !p.missed && p.last == now && pr.live(p) && pr.changedSince(p, slotOf(now)) {
			pr.restore(p, slotOf(now))
			pr.corrected(p, now)
			found = true
		}
	}
	return found
}

// advance ends a tick of the replay for one entity, which joins if the tick is its start.
func (pr *Predictor) advance(p *prediction, tick netid.Tick) {
	adopt, written := p.adopt && tick == p.adoptAt, !p.joined
	if !p.joined {
		pr.join(p)
		if p.covers(tick) {
			pr.restore(p, slotOf(tick))
		}
	}
	state := p.Replica.Confirming(tick)
	if adopt {
		state = p.latest()
	} else if p.Copied && tick > p.confirmed || state != nil && state.Tick < p.Trusted {
		state = nil
	}
	if state != nil && (adopt || state.Shape.Fine || p.local()) {
		// Around a change of zone, the newest state may be one that was not taken as confirmed.
		if written = true; state == p.Replica.Newest() && pr.mirrors.Jumps(p.Mirror, state) {
			pr.smoothing.Snap(p.Entity)
		}
		pr.mirrors.Show(p.Mirror, state, apply.Predicted|apply.Verify)
		pr.world.Toggle(p.Entity, pr.world.Tags.Disabled, false)
		pr.Effects.overwrite(p, tick)
	}
	if pr.record(p, tick); written {
		pr.corrected(p, tick)
	}
}

// floor returns the earliest tick that history may be replayed from. After a change of zone the replica lacks the last zone's states, whose corrections would be lost.
func (p *prediction) floor() netid.Tick {
	if p.covers(p.confirmed) && p.Replica != nil && p.Replica.Newest().Confirms() < p.confirmed {
		return p.confirmed
	}
	return 0
}

// latest returns the state from which to replay.
func (p *prediction) latest() *replica.State {
	if state := p.Replica.Confirming(p.confirmed); p.Copied && state != nil {
		return state
	}
	return p.Replica.Newest()
}

// corrected tells the game that an entity's components were written over.
func (pr *Predictor) corrected(p *prediction, tick netid.Tick) {
	for _, callback := range pr.hooks.Correct {
		callback(p.Entity, tick)
	}
}

func (pr *Predictor) join(p *prediction) {
	if p.unborn {
		pr.world.Toggle(p.Entity, pr.world.Tags.Disabled, false)
	}
	p.joined, p.unborn = true, false
	pr.world.Toggle(p.Entity, pr.world.Tags.Simulated, true)
}
