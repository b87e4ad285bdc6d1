package priority

import (
	"cmp"
	"math/bits"

	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/wire"
)

// Ranking single updates on every send is slow, and gives each entity uneven gaps that no two clients share. So under a budget that
// stays short, entities move to slower paces until all that is due fits: each to about the wait that its priority would have given it.
// Past slowestLag, prediction fails and an update costs several times as much, so a budget that is shorter still is left to ranking.
const (
	// reviewSends is how often that is looked at again.
	reviewSends = 8
	// The paces aim to use target of the budget, and stand until the use is under low or too much must wait.
	low, target = 0.87, 0.92
	// stickiness is how far past the edge of its pace an entity must be to change it.
	stickiness = 1.15
	slowestLag = 3
)

// pacing finds the priority that an update must have built up for all such to fit.
type pacing struct {
	// threshold is zero while the budget is enough.
	threshold float32
	// ranked says that no paces would fit. needed is then the priority at which ranking has lately sent an update.
	ranked bool
	needed float32
	period period
	// slowed is how many entities had a slower pace at the last review.
	slowed  int
	demands []demand
}

// period is what has happened since the last review.
type period struct {
	// short counts the sends at which an entity that the client has was left waiting.
	sends, short, spent, share int
	// bits is of all updates, and deltaBits of those that had a baseline.
	bits, deltaBits, deltas int
}

// demand is an entity that moves, and the updates a send that its bucket asks for.
type demand struct{ worth, rate float32 }

// Sent counts updates that have gone out.
func (a *Accumulator) Sent(basis wire.Basis, count, bits int) {
	p := &a.pacing.period
	if p.bits += bits; basis.Age() != 0 {
		p.deltaBits, p.deltas = p.deltaBits+bits, p.deltas+count
	}
}

// Spent ends a send, which used some bytes of its share of the budget.
func (a *Accumulator) Spent(bytes, share int) {
	p := &a.pacing.period
	if p.sends, p.spent, p.share = p.sends+1, p.spent+bytes, p.share+share; a.refused > 0 {
		p.short++
	}
	a.pacing.needed, a.refused = a.pacing.needed+(a.refused-a.pacing.needed)/16, 0
}

// Review comes before the ledger's Collect, and now and then changes the paces.
func (a *Accumulator) Review() {
	c := &a.pacing
	p, was := c.period, c.threshold
	if p.sends < reviewSends {
		return
	}
	short, before := 2*p.short >= p.sends, c.active()
	switch use := float32(p.spent) / float32(max(p.share, 1)); {
	case short && p.deltas > 0:
		cost := float32(p.spent) * float32(p.deltaBits) / float32(max(p.bits, 1)) / float32(p.deltas)
		enough := a.solve(target * float32(p.share) / float32(p.sends) / cost)
		if c.threshold, c.ranked = max(enough, min(was*1.02, 2*enough)), enough == 0; c.ranked {
			c.threshold = 0
		}
	case short:
	case c.ranked:
		c.ranked = p.short > 0
	case p.short == 0 && use < low:
		c.threshold *= max(use/target, 0.25)
	}
	if c.period, c.slowed = (period{}), 0; before || c.active() {
		a.ledger.EachActive(true, a.pace)
	}
	if c.slowed == 0 && c.threshold < was {
		c.threshold = 0
		a.ledger.EachActive(true, a.pace)
	}
}

func (p *pacing) active() bool { return p.threshold != 0 || p.ranked }

// solve returns the threshold at which about so many updates are due at each send, or zero if there is none.
func (a *Accumulator) solve(updates float32) (threshold float32) {
	const slowest = 1.0 / (1 << slowestLag)
	all := a.pacing.demands[:0]
	a.ledger.EachActive(false, func(handle uint32) {
		terms := a.ledger.Terms(handle)
		if worth, urgent := a.worth(cmp.Or(terms.Group, a.ledger.Slot(handle)), terms); urgent {
			updates--
		} else {
			all, threshold = append(all, demand{worth, 1 / float32(int(1)<<terms.Pace)}), threshold+worth
		}
	})
	if a.pacing.demands = all; len(all) == 0 || float32(len(all))*slowest > 0.7*updates {
		return 0
	}
	// Each round comes nearer.
	threshold /= updates
	for range 6 {
		due := float32(0)
		for _, d := range all {
			due += min(d.rate, max(d.worth/threshold, slowest))
		}
		threshold *= due / updates
	}
	return threshold
}

// Foresee sets the pace of an entity that no review has seen, so that the client draws it late enough from the start.
func (a *Accumulator) Foresee(u *ledger.Update) {
	lag, wait := a.ledger.Lag(u.Handle)
	unseen := lag|wait != 0
	if a.pacing.active() {
		unseen = a.pacing.ranked || u.Basis.Gap1() == 0
	}
	if unseen && u.Basis.Pace() != wire.FrozenPace && (u.Group == 0 || u.Basis.Age() == 0) {
		slowed := a.pacing.slowed
		a.pace(u.Handle)
		a.ledger.Retell(u)
		a.pacing.slowed = slowed
	}
}

// Slowed returns about how many moving entities the budget holds to a slower pace.
func (a *Accumulator) Slowed() int { return a.pacing.slowed }

// pace sets what the budget does to an entity. A group goes by its root, so that it is drawn in step.
func (a *Accumulator) pace(handle uint32) {
	terms, root := a.ledger.Terms(handle), handle
	slot := cmp.Or(terms.Group, a.ledger.Slot(handle))
	if terms.Group != 0 && a.ledger.Sees(a.store.ID(slot)) {
		root = a.ledger.Find(a.store.ID(slot))
	}
	lag, wait := a.ledger.Lag(root)
	switch worth, urgent := a.worth(slot, terms); {
	case urgent:
		lag, wait = 0, 0
	case a.pacing.ranked:
		lag, wait = 0, a.foreseeWait(worth, terms.Pace, wait)
	default:
		// Entities of equal worth do not all change pace at once.
		gap := a.pacing.threshold / worth * (1 + float32(slot*0x9e3779b9>>8)/(1<<24))
		if now := float32(int(1) << lag); gap >= 2*now*stickiness || gap*stickiness < now {
			lag = uint8(bits.Len(uint(min(gap, 1<<slowestLag))|1) - 1)
		}
		wait = 0
	}
	if a.ledger.SetLag(handle, lag, wait); lag > terms.Pace {
		a.pacing.slowed++
	}
}

// foreseeWait returns a pace that covers the gaps which ranking will leave, and keeps the last while it nearly does.
func (a *Accumulator) foreseeWait(worth float32, pace, last uint8) uint8 {
	wait := 1.3 * min(a.pacing.needed/worth, float32(patience/a.config.Period()))
	gap := wait + float32(int(1)<<pace)
	if needed := min(uint8(bits.Len(uint(gap))), wire.SlowestPace); wait < 1 {
		return 0
	} else if needed > last || 3*gap < float32(int(1)<<last) {
		return needed
	}
	return last
}
