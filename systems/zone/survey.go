package zone

import (
	"math"
	"slices"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/store"
)

// survey finds the entities of a captured tick that concern other zones. It looks only at those that may have crossed a line.
type survey struct {
	*env
	players *players
	ghosts  *ghosts

	tick, before netid.Tick
	mapVersion   int
	// restless are to be looked at in the next survey, and listed in this one. seen has the roots that were.
	restless, listed []store.Slot
	seen             buffer.Marks
	// mine has the entities that count as the zone's load, and held those that have an owner.
	mine, held buffer.Bitmap
	owned      []store.Slot
	near       []border.Near
	zones      []int
	leaving    []departure
	// walled are near a zone that is down.
	walled []*subject
	// parcels are this send's hand-overs, by zone, and addressed the zones that have one.
	parcels       []border.Letter
	addressed     []int
	slots, family []store.Slot
	riders        []*traveller
}

type departure struct {
	root store.Slot
	zone int
}

// finding is what a look at an entity came to.
type finding struct {
	// slack is how far it can move before the next look. A restless one is looked at on every send.
	slack            float64
	restless, urgent bool
}

// notice has the next survey look at an entity that has changed zones.
func (s *survey) notice(m *member) {
	if slot := s.store.Slot(m.id); s.store.Alive(m.id) {
		s.scene.Leash(slot, 0)
		s.restless = append(s.restless, slot)
	}
}

// begin lists the strays, and has their owners placed anew.
func (s *survey) begin(tick, before netid.Tick) {
	s.tick, s.before, s.leaving, s.walled = tick, before, s.leaving[:0], s.walled[:0]
	slots := s.store.Slots()
	s.mine, s.held = buffer.Grow(s.mine, int(slots>>6)+1), buffer.Grow(s.held, int(slots>>6)+1)
	s.seen.Reset(int(slots))
	s.subjects.grow(slots)
	s.listed, s.restless = s.restless, s.listed[:0]
	strays := s.scene.Strays()
	for i, stray := range strays {
		s.subjects.bySlot[strays[min(i+ahead, len(strays)-1)].Slot].prefetch()
		s.subjects.strayed(stray, tick-before)
		if s.listed = append(s.listed, stray.Slot); stray.Step == 0 || s.held.Has(stray.Slot) {
			s.players.rouse(s.scene.Traits(stray.Slot).Owner)
		}
	}
}

func (s *survey) run() {
	if changed := s.players.rerouted; len(changed) > 0 {
		slices.Sort(changed)
		s.listed, s.players.rerouted = s.ownedBy(s.listed, changed...), changed[:0]
	}
	if s.border.Forgotten() || s.mapVersion != s.config.Map.Version {
		s.mapVersion, s.listed = s.config.Map.Version, s.listed[:0]
		for slot := range s.store.Slots() {
			s.listed = append(s.listed, slot)
		}
	}
	for _, slot := range s.listed {
		if root := s.scene.Root(slot); s.seen.Add(root) {
			s.lookAtGroup(root)
		}
	}
	s.subjects.send(s.tick, s.before)
}

// ownedBy appends the roots that belong to some players, who are in order.
func (s *survey) ownedBy(roots []store.Slot, players ...netid.ClientID) []store.Slot {
	first := len(roots)
	for word, held := range s.held {
		roots = buffer.AppendBits(roots, word, held&s.mine[word])
	}
	return roots[:first+len(slices.DeleteFunc(roots[first:], func(slot store.Slot) bool {
		_, found := slices.BinarySearch(players, s.scene.Traits(slot).Owner)
		return !found || s.store.Dead(slot) || s.scene.Root(slot) != slot
	}))]
}

// anchors reports whether a player moves with a group.
func (s *survey) anchors(root store.Slot) bool {
	s.family = s.scene.Family(s.family[:0], root)
	return slices.ContainsFunc(s.family, func(slot store.Slot) bool { return s.rider(slot) != nil })
}

// rider returns the player who moves with an entity, or nil.
func (s *survey) rider(slot store.Slot) *traveller {
	if t := s.players.here[s.scene.Traits(slot).Owner]; t != nil && t.anchor == s.store.ID(slot) {
		return t
	}
	return nil
}

func (s *survey) lookAtGroup(root store.Slot) {
	all := finding{slack: math.Inf(1)}
	s.slots = s.scene.Family(s.slots[:0], root)
	for _, slot := range s.slots {
		s.subjects.tidy(slot)
		if s.count(slot, s.owns(slot)) {
			s.look(slot, root, &all)
		}
	}
	for _, slot := range s.slots {
		s.scene.Leash(slot, all.slack)
	}
	if all.restless {
		s.restless = append(s.restless, s.slots...)
	}
}

// owns reports whether a slot has one of the zone's own entities, which has been captured.
func (s *survey) owns(slot store.Slot) bool {
	if _, placed := s.scene.Position(slot); placed && s.mine.Has(slot) && !s.store.Dead(slot) {
		return true
	}
	if s.store.Dead(slot) || s.store.Current(slot, false).Shape == nil {
		return false
	}
	e := s.capture.Entity(slot)
	m := s.members.of(e)
	return (m == nil || m.state == owned) && s.world.Alive(e)
}

func (s *survey) count(slot store.Slot, mine bool) bool {
	if was := s.mine.Has(slot); mine && !was {
		s.mine.Set(slot)
		s.border.Load++
	} else if was && !mine {
		s.mine.Clear(slot)
		s.border.Load--
	}
	return mine
}

// look adds what it finds to what was found of those above the entity in its group.
func (s *survey) look(slot, root store.Slot, f *finding) {
	traits, outside, grid := s.scene.Traits(root), 0.0, s.config.Map
	at, placed := s.scene.Position(slot)
	x, y := s.plane(at)
	if s.near = s.near[:0]; placed {
		s.near, outside = grid.Around(s.near, x, y)
		f.slack = min(f.slack, grid.Slack(x, y, s.config.Hysteresis, s.config.Contact))
	}
	var owner *traveller
	if traits.Owner != 0 {
		owner, f.urgent = s.players.here[traits.Owner], true
	}
	if s.held.Clear(slot); s.scene.Traits(slot).Owner != 0 {
		s.held.Set(slot)
	}
	if root != slot {
		if m := s.members.of(s.capture.Entity(root)); m != nil && m.state == ghost {
			s.leaving, f.restless = append(s.leaving, departure{root, m.zone}), true
		}
	}
	if root == slot && outside > s.config.Hysteresis {
		// What a player owns stays with the player, where the inputs are, for as long as it is within reach.
		if f.restless = true; owner == nil || s.anchors(root) || math.IsInf(outside, 1) {
			s.leaving = append(s.leaving, departure{root, grid.Owner(grid.Index(x, y))})
		}
	}
	s.address((traits.Always || !placed) && !traits.OwnerOnly, owner, f)
	s.show(slot, root, f)
}

// address lists the zones that get an entity.
func (s *survey) address(everywhere bool, owner *traveller, f *finding) {
	s.zones, f.urgent = s.zones[:0], f.urgent || everywhere
	for _, near := range s.near {
		s.zones, f.urgent = append(s.zones, near.Zone), f.urgent || near.Distance <= s.config.Contact
	}
	for zone := 0; everywhere && zone < s.config.Map.Zones; zone++ {
		if zone != s.config.Number {
			s.zones = append(s.zones, zone)
		}
	}
	for i := 0; owner != nil && i < len(owner.visits); i++ {
		s.zones = append(s.zones, owner.visits[i].zone)
	}
}

func (s *survey) show(slot, root store.Slot, f *finding) {
	sub := s.subjects.bySlot[slot]
	if len(s.zones) == 0 {
		if sub != nil {
			sub.Fate, sub.member.subject = border.Far, nil
			s.border.Show(&sub.Subject, nil)
			s.subjects.tidy(slot)
		}
		return
	}
	if sub == nil {
		sub = s.subjects.of(s.members.own(s.capture.Entity(slot), s.store.ID(slot)))
	}
	fresh, up := s.border.Show(&sub.Subject, s.zones)
	f.slack, f.restless = min(f.slack, s.subjects.leash()), f.restless || !up
	f.urgent = f.urgent || f.restless || sub.fast
	s.subjects.list(sub, fresh, f.urgent)
	for i := 0; !up && root == slot && i < len(s.near); i++ {
		if !s.border.Up(s.near[i].Zone) {
			s.walled = append(s.walled, sub)
			break
		}
	}
}

// hold puts back what has gone further into a zone that is down.
func (s *survey) hold() {
	c := s.world.Types.Located
	for _, sub := range s.walled {
		value := s.world.Get(sub.entity, c.ID)
		if sub.Fate != border.Present || value == nil || sub.form == nil || sub.form.located < 0 || s.world.Types.Attachment != nil && !s.world.Parent(sub.entity).IsZero() {
			continue
		}
		depth := s.depth(s.plane(s.world.Types.Locate(value)))
		if depth <= s.config.Hysteresis {
			continue
		}
		c.Copy(c.Scratch[0], value)
		s.bodies.unpack(c.Scratch[0], &sub.form.Parts[sub.form.located], &sub.Body)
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
