package zone

import (
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/world"
)

// exact writes a ghost's place as its zone last gave it, and returns the tick of that state.
// For one whose zone has fallen silent it returns the present, so that it stands still on every screen.
func (z *Zone) exact(e world.Entity, place unsafe.Pointer) netid.Tick {
	m, now := z.members.of(e), z.world.App.Tick()
	if m == nil || m.holder == 0 {
		return now
	}
	g := &z.ghosts.all[m.holder]
	t, tick := g.track, g.track.Tick
	if t.Fate == border.Present && !slices.ContainsFunc(t.Speed, func(speed int64) bool { return speed != 0 }) {
		tick = max(tick, z.border.HeardUntil(m.zone)) // one at rest has no updates
	}
	if g.form == nil || g.form.Layout != t.Layout || now > tick+wire.MaxLate || !z.border.Up(m.zone) {
		return now
	}
	if g.form.located >= 0 {
		z.bodies.unpack(place, &g.form.Parts[g.form.located], &t.Body)
	}
	return tick
}
