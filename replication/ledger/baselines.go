package ledger

import (
	"math/bits"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// base gives an update its basis, from the ticks that the client has, or will have by then, from floor on.
func (l *Ledger) base(u *Update, floor netid.Tick) {
	e := &l.entries[u.Handle]
	u.Basis = l.baselines(e, floor, u).With(e.paceToTell(), e.strategy)
	if e.strategy == wire.Predict && e.flags&(private|frozen) == private {
		u.Basis = u.Basis.Delayed(l.store.Late(l.slots[u.Handle]))
	}
	if !l.store.Schema.Coarse || u.Basis.Age() == 0 || u.Variant&(Private|StandAlone) != 0 {
		return
	}
	// A single change goes exact, or else it would have to go again.
	if moving := l.store.Changed(l.slots[u.Handle]) > e.sent && l.store.Tick()-e.sent <= netid.Tick(l.link.Config().Interval)<<(e.rate()+1); moving {
		u.Basis = u.Basis.Coarsened(e.rate())
	} else {
		u.Basis = u.Basis.Coarsened(e.coarse)
	}
}

func (l *Ledger) noteCoarseness(u *Update) {
	if e := &l.entries[u.Handle]; u.Basis.Coarseness() > 0 {
		shape := l.Current(u.Handle).Shape
		e.coarse, e.flags = u.Basis.Coarseness(), e.flags|coarsened.when(len(shape.Coarse) > 0 || shape.Mask.Meets(&l.Coarse))
	}
}

func (l *Ledger) baselines(e *entry, floor netid.Tick, u *Update) wire.Basis {
	newest, earlier, chained := e.acked, e.earlier, u.Streamed && l.assumes(e)
	switch {
	case chained:
		newest, earlier = e.sent, e.assumed|shifted(earlier, e.sent-e.acked)
	case e.acked == 0 || e.unacked >= wire.MaxUnacknowledged || e.acked < e.kept:
		return l.lastResort(e, u)
	}
	age := l.store.Tick() - newest
	if newest < floor {
		u.Variant |= StandAlone
		return wire.NewBasis(age, 0, 0)
	}
	if earlier = from(earlier, newest, max(floor, e.kept)); chained {
		return spread(age, earlier, (age+1)/2)
	}
	return spread(age, earlier, age/2+1)
}

func shifted(ticks uint32, by netid.Tick) uint32 {
	return uint32(uint64(ticks) << min(by, wire.BaselineSpan))
}

// from drops the ticks before floor.
func from(earlier uint32, newest, floor netid.Tick) uint32 {
	return earlier & (shifted(2, newest-floor) - 1)
}

// spread picks two more baselines. Those about as far apart as the newest is old predict best: closer ones magnify their rounding.
func spread(age netid.Tick, earlier uint32, apart netid.Tick) wire.Basis {
	if age > wire.MaxTrendAge {
		earlier = 1
	}
	spacing := int(min(apart, 12))
	gap1 := nextBaseline(earlier, spacing)
	return wire.NewBasis(age, gap1, nextBaseline(earlier>>gap1, spacing))
}

// nextBaseline returns the first set bit from spacing on, or else the last before it.
func nextBaseline(earlier uint32, spacing int) int {
	if far := earlier >> spacing; far != 0 {
		return spacing + bits.TrailingZeros32(far)
	}
	return bits.Len32(earlier|1) - 1
}
