package predict

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/world"
)

// partner is a predicted entity that could affect another, or be affected by it, from one tick to another.
type partner struct {
	*prediction
	since, until netid.Tick
}

// Interact notes that two entities may affect each other in this tick or the next.
func (pr *Predictor) Interact(a, b world.Entity) {
	p, q, tick := pr.of[pr.mirrors.Of(a)], pr.of[pr.mirrors.Of(b)], pr.world.App.Tick()
	if p != nil && q != nil && p != q {
		p.meet(q, tick)
		q.meet(p, tick)
	}
}

func (p *prediction) meet(other *prediction, tick netid.Tick) {
	for i := range p.partners {
		if known := &p.partners[i]; known.prediction == other {
			known.since, known.until = min(known.since, tick), max(known.until, tick)
			return
		}
	}
	p.partners = append(p.partners, partner{other, tick, tick})
}

// forgetPartners drops those that no replay can reach.
func (p *prediction) forgetPartners(now netid.Tick) {
	p.partners = slices.DeleteFunc(p.partners, func(other partner) bool { return other.stopped || other.until+historyTicks < now })
}

// spread ends a tick of a replay. Whatever a replayed entity may meet in the next one, in this run or in one that
// it replaces, joins with its history so far. So a replay takes in the island that missed, and each member as late as it can.
func (pr *Predictor) spread(tick netid.Tick) {
	island := pr.island[:0]
	for _, p := range pr.missed {
		if p.joined && len(p.partners) > 0 {
			island = append(island, p)
		}
	}
	for i := 0; i < len(island); i++ {
		for _, other := range island[i].partners {
			q := other.prediction
			if q.joined || q.unborn || other.since > tick+1 || other.until < tick || !q.covers(tick) || !pr.live(q) {
				continue
			}
			pr.hold(q)
			pr.miss(q, false)
			q.from = tick
			pr.Effects.revokeLate(q)
			pr.advance(q, tick)
			island = append(island, q)
		}
	}
	clear(island)
	pr.island = island
}
