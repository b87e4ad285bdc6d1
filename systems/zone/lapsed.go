package zone

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
)

// A zone goes on with a visit for a while after its last invitation, by the rules that came with that.
// So when the rules change, the zones that are no longer invited are told to end it.

// lapse is a zone that may still have a player as a visitor, until a tick.
type lapse struct {
	zone  int
	until netid.Tick
}

func (ps *players) lapse(t *traveller, zone int) {
	t.lapsed = append(slices.DeleteFunc(t.lapsed, func(l lapse) bool { return l.zone == zone }), lapse{zone, ps.world.App.Tick() + 3*visitFor})
}

// inheritVisits follows an arrival. The last home has ended the visits that were not near.
func (ps *players) inheritVisits(t *traveller, from int) {
	for zone := range ps.config.Map.Zones {
		if zone != ps.config.Number && (zone == from || ps.border.Neighbour(zone)) {
			ps.lapse(t, zone)
		}
	}
	t.edits = t.Edits
}

// revoke ends the lapsed visits if the player's rules have changed, or with always in any case.
func (ps *players) revoke(t *traveller, always bool) {
	tick, changed := ps.world.App.Tick(), always || t.edits != t.Edits
	t.edits, t.lapsed = t.Edits, slices.DeleteFunc(t.lapsed, func(l lapse) bool {
		if t.visit(l.zone, false) != nil {
			return true
		}
		if changed {
			ps.border.Post(l.zone, &border.Letter{Purpose: border.Revoked, Players: []border.Player{{ID: t.ID, Epoch: t.epoch}}})
		}
		return changed || tick > l.until && ps.border.Up(l.zone)
	})
}

// leaveVisits comes before a departure.
func (ps *players) leaveVisits(t *traveller, to int) {
	t.visits = slices.DeleteFunc(t.visits, func(v visit) bool {
		far := v.zone != to && v.nearAt < ps.world.App.Tick()
		if far {
			ps.lapse(t, v.zone)
		}
		return far
	})
	t.lapsed = slices.DeleteFunc(t.lapsed, func(l lapse) bool { return l.zone == to })
	ps.revoke(t, true)
}

func (ps *players) hearRevoked(about *border.Player, sent netid.Tick) {
	if g := ps.guests[about.ID]; g != nil && about.Epoch >= g.epoch && sent >= g.sentAt {
		ps.server.Revoke(about.ID)
	}
}
