package interpolate

import (
	"slices"

	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/wire"
)

// Shows reports whether the last drawing had reached some state, for every entity.
func (in *Interpolator) Shows(state wire.After) bool {
	return !slices.ContainsFunc(in.moving, func(v mover) bool {
		m := v.mirror
		// Its draw time may have leapt since it was drawn.
		return m != nil && !m.Gone && m.Strategy == wire.Interpolate && min(in.DrawTime(m), float64(m.Shown)) < reveals(m.Replica, state)
	})
}

// reveals returns the render time at which an entity shows some state. Its update may be from later, if the first was lost or had to wait.
func reveals(r *replica.Replica, state wire.After) (at float64) {
	for i, s := range r.States {
		// If it was hidden and has come back since, only its new states end the old ones.
		if s.Tick > state.Until && (i == 0 || r.Since <= state.Until) {
			break
		}
		if at = float64(s.Tick); s.Tick >= state.Tick {
			return at
		}
	}
	if r.Gone <= state.Until {
		at = max(at, float64(r.Gone))
	}
	return at
}
