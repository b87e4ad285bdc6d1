package predict

import (
	"math"
	"slices"
	"time"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
)

// local reports whether the client predicts an entity by its own choice. The server then sends it only when it changes.
func (p *prediction) local() bool {
	return p.Replica != nil && p.Replica.Newest().Strategy == wire.Interpolate
}

// gathering is how long misses are gathered after a replay of local predictions. Those start from the steps that the server
// sends, not from its finer grid, so a pile of them misses again on nearly every snapshot.
const gathering = 50 * time.Millisecond

func (pr *Predictor) noteLocalReplay() {
	if slices.ContainsFunc(pr.missed, (*prediction).local) {
		pr.gatherUntil = pr.world.App.Tick() + netid.Tick(math.Round(pr.world.Ticks(gathering)))
	}
}

// mayWait reports whether the replay can be put off. A teleport cannot wait, since it would then be eased.
func (pr *Predictor) mayWait() bool {
	return pr.world.App.Tick() < pr.gatherUntil && !pr.match.Paused && !slices.ContainsFunc(pr.missed, func(p *prediction) bool {
		// After a change of server, the replica lacks the state from before the teleport.
		return p.last == 0 || p.Replica == nil || p.landed > p.agreed ||
			pr.rows.Teleports(&p.Replica.Newest().Row) != pr.rows.Teleports(&p.Replica.Shown(p.agreed).Row)
	})
}

// takeOverWrites has predicted code repeat what it did to an entity before the client chose to predict it, since the journal no longer takes that back.
func (pr *Predictor) takeOverWrites(p *prediction) {
	if p.Written == 0 || !p.local() {
		return
	}
	pr.world.Toggle(p.Entity, pr.world.Tags.Disabled, false)
	if first := slices.IndexFunc(pr.journal.entries, func(e entry) bool { return e.mirror == p.Mirror }); first >= 0 {
		pr.Redo(pr.journal.entries[first].tick - 1)
	}
}

// Rest takes the server's silence for its word: an entity has stayed in its newest state until one tick for sure, and likely until another.
func (pr *Predictor) Rest(m *apply.Mirror, sure, likely netid.Tick) {
	p, now := pr.of[m], pr.world.App.Tick()
	if pr.StartAtRest(m, likely); !pr.live(p) || sure <= p.rested || !p.covers(sure) {
		return
	}
	pr.silent = *m.Replica.Newest()
	pr.silent.Tick = sure
	if p.rested = sure; pr.differs(p, &pr.silent) {
		// A replay from the sure tick would make the same mistake again.
		p.rested, pr.report.Tick = min(likely, now), max(pr.report.Tick, sure)
		pr.miss(p, true)
	}
}

// StartAtRest gives an entity that has no history that of one which has not moved since a tick. That takes no replay.
func (pr *Predictor) StartAtRest(m *apply.Mirror, since netid.Tick) {
	p, now := pr.of[m], pr.world.App.Tick()
	if !pr.live(p) || p.last != 0 {
		return
	}
	since = min(since, now)
	pr.mirrors.Show(p.Mirror, p.Replica.Newest(), apply.Predicted|apply.Verify)
	for tick := max(since, now-min(now, historyTicks-1)); tick <= now; tick++ {
		pr.record(p, tick)
	}
	p.rested, p.agreed, p.missed, p.adopt = since, since, false, false
	pr.corrected(p, now)
}
