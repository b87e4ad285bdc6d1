package zone

import (
	"math"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/store"
)

// survey goes over the entities of a captured tick, and finds those that concern other zones.
type survey struct {
	*env
	players *players
	ghosts  *ghosts

	tick, before netid.Tick
	near         []border.Near
	// anchors are the roots of the groups with which players move.
	anchors map[store.Slot]bool
	leaving []departure
	// walled are near a zone that is down.
	walled []*member
	// parcels are this send's hand-overs, by zone.
	parcels []border.Letter
	slots   []store.Slot
	riders  []*traveller
}

type departure struct {
	root store.Slot
	zone int
}

func (s *survey) run(tick, before netid.Tick) {
	s.tick, s.before, s.leaving, s.walled = tick, before, s.leaving[:0], s.walled[:0]
	clear(s.anchors)
	for _, p := range s.server.Players() {
		if t := s.players.here[p.ID]; t != nil && s.store.Alive(t.anchor) {
			s.anchors[s.scene.Root(s.store.Slot(t.anchor))] = true
		}
	}
	count := 0
	for slot := range s.store.Slots() {
		if s.store.Dead(slot) {
			continue
		}
		root := s.scene.Root(slot)
		at, placed := s.scene.Position(slot)
		x, y := s.plane(at)
		if traits := s.scene.Traits(root); placed && traits.Owner == 0 && !traits.Always && s.config.Map.Inner(x, y) {
			count++
			continue
		}
		e := s.capture.Entity(slot)
		if m := s.members.of(e); !e.IsZero() && (m == nil || m.state == owned) && s.world.Alive(e) {
			count++
			s.look(slot, root, placed, x, y)
		}
	}
	s.border.Load = count
}

func (s *survey) look(slot, root store.Slot, placed bool, x, y float64) {
	traits, outside := s.scene.Traits(root), 0.0
	if s.near = s.near[:0]; placed {
		s.near, outside = s.config.Map.Around(s.near, x, y)
	}
	var owner *traveller
	if traits.Owner != 0 {
		owner = s.players.here[traits.Owner]
	}
	if owner != nil && root == slot {
		owner.owned = append(owner.owned, slot)
	}
	everywhere := (traits.Always || !placed) && !traits.OwnerOnly
	if len(s.near) > 0 || everywhere || owner != nil && len(owner.visits) > 0 {
		s.show(slot, root, everywhere, owner)
	}
	if root != slot {
		if m := s.members.of(s.capture.Entity(root)); m != nil && m.state == ghost {
			s.leaving = append(s.leaving, departure{root, m.zone})
		}
		return
	}
	// What a player owns stays with the player, where the inputs are, for as long as it is within reach.
	if outside > s.config.Hysteresis && (owner == nil || s.anchors[root] || math.IsInf(outside, 1)) {
		s.leaving = append(s.leaving, departure{root, s.config.Map.Owner(s.config.Map.Index(x, y))})
	}
}

func (s *survey) show(slot, root store.Slot, everywhere bool, owner *traveller) {
	m, walled := s.members.own(s.capture.Entity(slot), s.store.ID(slot)), false
	s.bodies.sample(m, s.tick, s.before)
	for _, near := range s.near {
		walled = !s.border.Show(near.Zone, m.subject) || walled
	}
	for zone := 0; everywhere && zone < s.config.Map.Zones; zone++ {
		s.border.Show(zone, m.subject)
	}
	for i := 0; owner != nil && i < len(owner.visits); i++ {
		s.border.Show(owner.visits[i].zone, m.subject)
	}
	if walled && root == slot && m.form.located >= 0 {
		s.walled = append(s.walled, m)
	}
}

// hold puts back what has gone further into a zone that is down.
func (s *survey) hold() {
	c := s.world.Types.Located
	for _, m := range s.walled {
		value := s.world.Get(m.entity, c.ID)
		if m.state != owned || value == nil || s.world.Types.Attachment != nil && !s.world.Parent(m.entity).IsZero() {
			continue
		}
		depth := s.depth(s.plane(s.world.Types.Locate(value)))
		if depth <= s.config.Hysteresis {
			continue
		}
		c.Copy(c.Scratch[0], value)
		s.bodies.unpack(c.Scratch[0], &m.form.Parts[m.form.located], &m.subject.Body)
		if depth > s.depth(s.plane(s.world.Types.Locate(c.Scratch[0]))) {
			c.Copy(value, c.Scratch[0])
		}
	}
}

// depth returns how far a point is outside this zone, if it is in one that is down.
func (s *survey) depth(x, y float64) (outside float64) {
	if zone := s.config.Map.Owner(s.config.Map.Index(x, y)); zone != s.config.Number && !s.border.Up(zone) {
		s.near, outside = s.config.Map.Around(s.near[:0], x, y)
	}
	return outside
}
