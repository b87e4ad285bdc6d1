package predict

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/world"
)

// Revise has an entity replayed that was simulated with a wrong input at a tick, unless the server has spoken of it since.
func (pr *Predictor) Revise(e world.Entity, tick netid.Tick) {
	if p := pr.of[pr.mirrors.Of(e)]; pr.live(p) && p.Replica != nil && tick > p.confirmed {
		pr.miss(p, !p.covers(p.confirmed))
	}
}

// Shows reports whether the world has taken every correction up to a tick. A replay may be put off for a few frames.
func (pr *Predictor) Shows(tick netid.Tick) bool {
	return !slices.ContainsFunc(pr.missed, func(p *prediction) bool { return p.missed && pr.live(p) && p.agreed < min(tick, p.confirmed) })
}
