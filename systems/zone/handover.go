package zone

import (
	"errors"
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/world"
)

// maxDepartures bounds the groups that one send hands over, as when cells were given away.
const maxDepartures = 512

func nextEpoch(epoch uint64, tick netid.Tick) uint64 { return max(epoch+1, uint64(tick)) }

// handOver gives away what the survey found to have crossed, and the players who have.
func (s *survey) handOver() {
	s.yield()
	count := 0
	for _, d := range s.leaving {
		if count < maxDepartures && d.zone != s.config.Number && s.border.Up(d.zone) && s.handGroup(d) {
			count++
		}
	}
	for _, t := range s.players.bound {
		// One who looks on, and has no entity here to move with.
		if s.players.here[t.ID] == t && s.players.ready(t, t.bound) {
			s.slots = s.slots[:0]
			s.handPlayer(t, t.bound)
			s.handSlots(t.bound)
		}
	}
	s.recall()
	for _, zone := range s.addressed {
		s.border.Post(zone, &s.parcels[zone])
		s.parcels[zone] = border.Letter{}
	}
	s.addressed = s.addressed[:0]
	s.players.reply()
}

// parcel returns a zone's hand-over, to which something must be added.
func (s *survey) parcel(zone int) *border.Letter {
	l := &s.parcels[zone]
	if len(l.Bodies)+len(l.Players) == 0 {
		s.addressed = append(s.addressed, zone)
	}
	return l
}

// handGroup hands over an entity with its children, unless a player who moves with one of them cannot yet.
func (s *survey) handGroup(d departure) bool {
	s.slots, s.riders = s.scene.Family(s.slots[:0], d.root), s.riders[:0]
	for _, slot := range s.slots {
		if t := s.rider(slot); t != nil {
			if s.riders = append(s.riders, t); !s.players.ready(t, d.zone) {
				return false
			}
		}
	}
	for _, t := range s.riders {
		s.handPlayer(t, d.zone)
	}
	s.handSlots(d.zone)
	return true
}

// handPlayer also lists what the player owns within reach of the zone.
func (s *survey) handPlayer(t *traveller, zone int) {
	s.owned = s.ownedBy(s.owned[:0], t.ID)
	s.restless = append(s.restless, s.owned...)
	for _, root := range s.owned {
		if !s.anchors(root) && s.within(root, zone) {
			s.slots = s.scene.Family(s.slots, root)
		}
	}
	parcel := s.parcel(zone)
	parcel.Players = append(parcel.Players, s.players.depart(t, zone))
}

func (s *survey) within(slot store.Slot, zone int) bool {
	at, placed := s.scene.Position(slot)
	x, y := s.plane(at)
	s.near, _ = s.config.Map.Around(s.near[:0], x, y)
	return !placed || slices.ContainsFunc(s.near, func(near border.Near) bool { return near.Zone == zone })
}

// handSlots makes the listed entities ghosts, which go on as they were going until the zone shows them.
func (s *survey) handSlots(zone int) {
	for _, slot := range s.slots {
		e := s.capture.Entity(slot)
		if s.world.Get(e, s.world.Tags.Network) == nil {
			continue
		}
		m := s.members.own(e, s.store.ID(slot))
		if m.state != owned {
			continue
		}
		if m.subject == nil {
			s.subjects.sample(s.subjects.of(m), border.Step{Tick: s.tick, Before: s.before})
		}
		parcel, track := s.parcel(zone), s.border.Keep(&m.subject.Subject)
		track.Epoch = nextEpoch(m.epoch, s.tick)
		parcel.Bodies = append(parcel.Bodies, s.unsent.whole(e, m.id, track.Epoch))
		s.players.noteOwners(parcel, e)
		m.subject.Fate, m.subject = border.Moved, nil
		s.ghosts.follow(m, track, zone)
		s.notice(m)
		s.world.Toggle(e, s.members.tag, true)
		s.stats.Departures++
		s.count(slot, false)
	}
}

// takeOver makes a letter's entities and players this zone's, but for those that had moved on before it started again.
func (z *Zone) takeOver(l *border.Letter, from int) {
	for _, owner := range l.Owners {
		z.players.learn(owner)
	}
	for i := range l.Players {
		z.players.learn(border.Owner{ID: l.Players[i].ID, Born: l.Players[i].Born})
	}
	var taken []*member
	for i := range l.Bodies {
		body := &l.Bodies[i]
		switch {
		case body.ID == 0:
			z.bodies.write(world.Entity{}, z.bodies.formOf(body.Layout), body, border.Everything)
		case !z.border.Stale(border.Key{ID: uint64(body.ID)}, body.Epoch):
			if m := z.own(body); m != nil {
				taken = append(taken, m)
			}
		}
	}
	if from != z.config.Number {
		for _, m := range taken {
			// So that its first update gives a speed.
			z.subjects.sample(z.subjects.of(m), border.Step{Tick: l.Tick, Before: l.Tick})
		}
		if z.stats.Arrivals += uint64(len(taken)); l.Tick+1 < z.world.App.Tick() {
			z.stats.Late += uint64(len(taken))
		}
	}
	for i := range l.Players {
		if p := &l.Players[i]; !z.border.Stale(border.Key{Player: true, ID: uint64(p.ID)}, p.Epoch) {
			if arrived := z.players.arrive(p, l, from); arrived != nil {
				z.effects.catchUp(arrived)
			}
		}
	}
	gone := map[netid.ClientID]bool{}
	for _, owner := range l.Owners {
		if z.players.ended(owner) {
			gone[owner.ID] = true
		}
	}
	for i := 0; len(gone) > 0 && i < len(taken); i++ {
		z.server.Disown(taken[i].entity, gone)
	}
}

func (z *Zone) own(body *border.Body) *member {
	m := z.members.find(body.ID)
	if m.state == owned {
		z.world.Log.ReportOnce("twin", errors.New("aether: a zone was handed an entity that it owns; two copies of one zone may be running"))
		return nil
	}
	f := z.bodies.formOf(body.Layout)
	z.bodies.restructure(m.entity, f)
	z.world.Toggle(m.entity, z.members.tag, false)
	z.server.Adopt(m.entity, m.id)
	z.ghosts.release(m)
	z.survey.notice(m)
	m.state, m.epoch = owned, body.Epoch
	z.bodies.write(m.entity, f, body, border.Everything)
	z.unsent.write(m.entity, body)
	z.orphans.take(m.entity)
	return m
}
