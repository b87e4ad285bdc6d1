package priority

import (
	"cmp"
	"math/bits"

	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/wire"
)

// Ranking single updates on every send is slow, and gives each entity uneven gaps that no two clients share. So under a budget that
// stays short, entities move to slower paces until all that is due fits: each to about the wait that its priority would have given it.
const (
	// reviewSends is how often that is looked at again.
	reviewSends = 8
	// The paces aim to use target of the budget, and stand until the use is under low or too much must wait.
	low, target = 0.87, 0.92
	// stickiness is how far past the edge of its pace an entity must be to change it.
	stickiness = 1.15
)

// pacing finds the priority that an update must have built up for all such to fit.
type pacing struct {
	// threshold is zero while the budget is enough.
	threshold float32
	period    period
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
	if p.sends, p.spent, p.share = p.sends+1, p.spent+bytes, p.share+share; a.refused {
		p.short, a.refused = p.short+1, false
	}
}

// Review comes before the ledger's Collect, and now and then changes the paces.
func (a *Accumulator) Review() {
	p, was := a.pacing.period, a.pacing.threshold
	if p.sends < reviewSends {
		return
	}
	switch use := float32(p.spent) / float32(max(p.share, 1)); {
	case 2*p.short >= p.sends && p.deltas > 0:
		cost := float32(p.spent) * float32(p.deltaBits) / float32(max(p.bits, 1)) / float32(p.deltas)
		enough := a.solve(target * float32(p.share) / float32(p.sends) / cost)
		a.pacing.threshold = max(enough, min(was*1.02, 2*enough))
	case p.short == 0 && use < low:
		a.pacing.threshold *= max(use/target, 0.25)
	}
	if a.pacing.period = (period{}); a.pacing.threshold == 0 {
		return
	}
	a.pacing.slowed = 0
	a.ledger.EachActive(true, func(handle uint32) {
		if a.pace(handle) {
			a.pacing.slowed++
		}
	})
	if a.pacing.slowed == 0 && a.pacing.threshold < was {
		a.pacing.threshold = 0
		a.ledger.EachActive(true, func(handle uint32) { a.ledger.SetLag(handle, 0) })
	}
}

// solve returns the threshold at which about so many updates are due at each send.
func (a *Accumulator) solve(updates float32) (threshold float32) {
	all := a.pacing.demands[:0]
	a.ledger.EachActive(false, func(handle uint32) {
		terms := a.ledger.Terms(handle)
		if worth, urgent := a.worth(cmp.Or(terms.Group, a.ledger.Slot(handle)), terms); urgent {
			updates--
		} else {
			all, threshold = append(all, demand{worth, 1 / float32(int(1)<<terms.Pace)}), threshold+worth
		}
	})
	a.pacing.demands, updates = all, max(updates, 1)
	// That is too high if any entity asks for less than it would be given, and each round comes nearer.
	threshold /= updates
	for i := 0; i < 4 && len(all) > 0; i++ {
		due := float32(0)
		for _, d := range all {
			due += min(d.rate, d.worth/threshold)
		}
		threshold *= due / updates
	}
	return threshold
}

// Foresee sets the pace of an entity that no review has seen, so that the client draws it late enough from the start.
func (a *Accumulator) Foresee(u *ledger.Update) {
	short := a.pacing.threshold != 0
	if u.Group != 0 && u.Basis.Age() != 0 {
		return
	}
	if (short && u.Basis.Gap1() == 0 || !short && a.ledger.Lag(u.Handle) != 0) && u.Basis.Pace() != wire.FrozenPace {
		a.pace(u.Handle)
		a.ledger.Retell(u)
	}
}

// Slowed returns about how many moving entities the budget holds to a slower pace.
func (a *Accumulator) Slowed() int { return a.pacing.slowed }

// pace reports whether the budget slows an entity. A group goes by its root, so that it is drawn in step.
func (a *Accumulator) pace(handle uint32) bool {
	terms, lag := a.ledger.Terms(handle), a.ledger.Lag(handle)
	slot := cmp.Or(terms.Group, a.ledger.Slot(handle))
	worth, urgent := a.worth(slot, terms)
	if terms.Group != 0 {
		if root := a.ledger.Find(a.store.ID(slot)); root != ledger.None {
			lag = a.ledger.Lag(root)
		}
	}
	// Entities of equal worth do not all change pace at once.
	dither := 1 + float32(slot*0x9e3779b9>>8)/(1<<24)
	gap := a.pacing.threshold / worth * dither
	if now := float32(int(1) << lag); urgent {
		lag = 0
	} else if gap >= 2*now*stickiness || gap*stickiness < now {
		lag = uint8(bits.Len(uint(min(gap, 1.1*float32(patience/a.config.Period()), 1<<wire.SlowestPace))|1) - 1)
	}
	a.ledger.SetLag(handle, lag)
	return lag > terms.Pace
}
