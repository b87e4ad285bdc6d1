package zone

import (
	"cmp"
	"slices"
	"time"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
)

// visit is a zone that a player is near.
type visit struct {
	zone                                  int
	nearAt, invitedAt, answeredAt, toldAt netid.Tick
	edits                                 int
	answer                                border.Answer
	// distance is as of nearAt. The visit is early, and the zone shows the player nothing of its surroundings, after soonAt and warmFor.
	distance float64
	soonAt   netid.Tick
	early    bool
}

// plan finds where each player is, and has the zones near by expect them.
func (ps *players) plan() {
	tick := ps.world.App.Tick()
	ps.endSearches()
	changed := ps.mapVersion != ps.config.Map.Version
	ps.bound, ps.mapVersion = ps.bound[:0], ps.config.Map.Version
	for _, p := range ps.server.Players() {
		if briefed := p.Briefed(); briefed || changed || tick >= p.PlanAt {
			if t := ps.here[p.ID]; t != nil {
				ps.planFor(t, briefed, tick)
			}
		}
	}
}

// rouse has the next plan take in a player.
func (ps *players) rouse(id netid.ClientID) {
	if t := ps.here[id]; t != nil {
		t.PlanAt = 0
	}
}

func (ps *players) planFor(t *traveller, briefed bool, tick netid.Tick) {
	if t.bound, ps.near = unknown, ps.near[:0]; briefed {
		pass := ps.pass(t.ID)
		pass.Home = true
		t.TellPass(pass)
	}
	if ps.locate(t); t.bound != unknown {
		ps.bound = append(ps.bound, t)
	}
	ps.fetch(t, tick)
	visits, settled := len(t.visits), t.anchor != 0 && t.Ready()
	// A player takes a second or more over the approach.
	pause := time.Second / 4
	ps.near = slices.DeleteFunc(ps.near, func(near border.Near) bool {
		if near.Distance <= ps.config.Approach*5/4 {
			pause = time.Second / 15
		}
		return !t.Ready() || near.Distance > ps.config.Approach || near.Past || !ps.border.Up(near.Zone)
	})
	slices.SortStableFunc(ps.near, func(a, b border.Near) int { return cmp.Compare(a.Distance, b.Distance) })
	for _, near := range ps.near[:min(len(ps.near), maxInviting)] {
		ps.approach(t.visit(near.Zone, true), near.Distance, tick)
	}
	most := len(t.visits)
	t.visits = slices.DeleteFunc(t.visits, func(v visit) bool {
		if tick > v.nearAt+visitFor {
			ps.lapse(t, v.zone)
		}
		return tick > v.nearAt+visitFor
	})
	if ps.revoke(t, false); most != visits || most != len(t.visits) {
		ps.rerouted = append(ps.rerouted, t.ID)
	}
	for i := range t.visits {
		// One who has just come still draws from the last zone.
		v := &t.visits[i]
		early, every := tick > v.soonAt+warmFor && uint64(tick) > t.epoch+visitFor, netid.Tick(inviteEvery)
		if early {
			every *= 2
		}
		if settled = settled && early; tick >= v.invitedAt+every || v.edits != t.Edits || early != v.early {
			notes, invitation := ps.border.Notes(v.zone), ps.profile(t)
			invitation.Early, v.early, v.answer.Ready = early, early, v.answer.Ready && !early
			v.invitedAt, v.edits, notes.Invitations = tick, t.Edits, append(notes.Invitations, invitation)
		}
	}
	if t.PlanAt = 0; settled {
		every := netid.Tick(max(ps.world.Ticks(pause), 1))
		t.PlanAt = tick + every - (tick+netid.Tick(t.ID))%every
	}
}

// approach notes whether a player may soon be handed over: within a second as it is going, or a third of that at the highest speed.
func (ps *players) approach(v *visit, distance float64, tick netid.Tick) {
	left := distance + ps.config.Hysteresis
	if distance <= ps.config.Hysteresis || left < ps.config.Approach/3 || v.nearAt != 0 && left*float64(tick-v.nearAt) < (v.distance-distance)*ps.world.Ticks(time.Second) {
		v.soonAt = tick
	}
	v.nearAt, v.distance = tick, distance
}

func (t *traveller) visit(zone int, add bool) *visit {
	at := slices.IndexFunc(t.visits, func(v visit) bool { return v.zone == zone })
	if at < 0 && !add {
		return nil
	}
	if at < 0 {
		at, t.visits = len(t.visits), append(t.visits, visit{zone: zone})
	}
	return &t.visits[at]
}

// locate lists the zones near a player: by the oldest entity that the player owns here, or else by the viewpoint.
func (ps *players) locate(t *traveller) {
	ghostly := func(id netid.ID) bool { m := ps.members.byID[id]; return m != nil && m.state != owned }
	by := t.anchor
	if !ps.store.Alive(by) || ghostly(by) || ps.scene.Traits(ps.store.Slot(by)).Owner != t.ID {
		t.anchor, by = 0, 0
		ps.capture.Eyes(t.ID, func(id netid.ID) bool {
			if by = id; !ghostly(id) {
				t.anchor = id
			}
			return t.anchor == 0
		})
	}
	followed, point := t.Viewpoint()
	if t.anchor == 0 && (point != nil || !followed.IsZero()) {
		by = ps.members.ID(followed)
	}
	var at interest.Point
	placed := by == 0 && point != nil
	if placed {
		at = *point
	} else if ps.store.Alive(by) {
		at, placed = ps.scene.Position(ps.store.Slot(by))
		by = ps.store.ID(ps.scene.Root(ps.store.Slot(by)))
	}
	var outside float64
	if x, y := ps.plane(at); placed {
		if ps.near, outside = ps.config.Map.Around(ps.near, x, y); by == 0 && outside > ps.config.Hysteresis {
			t.bound = ps.config.Map.Owner(ps.config.Map.Index(x, y))
		}
	}
	t.Stranded = outside > 2*ps.config.Hysteresis || ps.outranGhosts(t)
	if m := ps.members.byID[by]; ghostly(by) && m.zone != unknown {
		if ps.near = append(ps.near, border.Near{Zone: m.zone}); t.anchor == 0 {
			t.bound = m.zone
		}
	}
}

// outranGhosts reports whether a player has come ahead of its last zone's ghosts, and so may have entities that this one has yet to hear of.
func (ps *players) outranGhosts(t *traveller) bool {
	from := t.cameFrom
	return ps.world.App.Tick() < t.leftAt+maxLinger && from != ps.config.Number && ps.border.Neighbour(from) && ps.border.Up(from) && ps.border.HeardUntil(from) < t.leftAt
}

// ready reports whether a player can go on in a zone with no gap.
func (ps *players) ready(t *traveller, zone int) bool {
	v := t.visit(zone, false)
	return v != nil && v.answer.Ready && ps.world.App.Tick() <= v.answeredAt+answerFor && ps.border.Up(zone) && ps.server.MayDepart(t.Player)
}
