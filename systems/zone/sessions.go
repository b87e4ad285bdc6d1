package zone

import (
	"maps"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// An entity names its owner by ID, which a player's sessions share, and word of a join or a leave may be overtaken by what
// the next session owns. So a hand-over says which session each owner is in, and the receiver first ends any before that.

// In ticks: a zone remembers a session for sessionFor after its end, and a join waits evictFor for that end.
const sessionFor, evictFor = 3600, 60

// session is a player's latest, in any zone.
type session struct {
	born uint64
	// endedAt and evictedAt may be zero.
	endedAt, evictedAt netid.Tick
}

func (ps *players) join(p *server.Player) {
	ps.dismiss(p.ID)
	tick := uint64(ps.world.App.Tick())
	t := &traveller{Player: p, epoch: tick, born: max(tick, ps.sessions[p.ID].born/border.MaxZones+1)*border.MaxZones + uint64(ps.config.Number)}
	ps.learn(border.Owner{ID: p.ID, Born: t.born})
	ps.here[p.ID] = t
	ps.tellAll(border.Joined, border.Player{ID: t.ID, Born: t.born})
}

func (ps *players) leave(p *server.Player, _ transport.Reason) {
	if t := ps.here[p.ID]; t != nil && t.Player == p {
		delete(ps.here, p.ID)
		if s := ps.sessions[p.ID]; s.born == t.born {
			ps.sessions[p.ID] = session{born: s.born, endedAt: ps.world.App.Tick()}
		}
		ps.tellAll(border.Left, border.Player{ID: t.ID, Born: t.born})
	}
}

func (ps *players) tellAll(purpose border.Purpose, about border.Player) {
	for zone := range ps.config.Map.Zones {
		if zone != ps.config.Number {
			ps.border.Post(zone, &border.Letter{Purpose: purpose, Players: []border.Player{about}})
		}
	}
}

// learn takes word of a session, and ends the one before it.
func (ps *players) learn(o border.Owner) {
	old, known := ps.sessions[o.ID]
	if o.Born <= old.born {
		return
	}
	ps.sessions[o.ID] = session{born: o.Born}
	if t := ps.here[o.ID]; t != nil {
		ps.server.Replace(t.Player)
	}
	if known && old.endedAt == 0 {
		ps.server.Release(o.ID)
	}
}

// learnEnd takes word that a session has ended in another zone, or must end for a join there.
func (ps *players) learnEnd(o border.Owner) {
	if ps.learn(o); ps.ended(o) {
		return
	}
	if t := ps.here[o.ID]; t != nil {
		ps.server.Replace(t.Player)
	}
	ps.sessions[o.ID] = session{born: o.Born, endedAt: ps.world.App.Tick()}
	ps.server.Release(o.ID)
}

// Evicts has another zone end a player's session, and reports whether to wait for that. So its OnLeave runs before the next OnJoin.
func (ps *players) Evicts(id netid.ClientID) bool {
	s, known := ps.sessions[id]
	if !known || s.endedAt != 0 || ps.here[id] != nil {
		return false
	}
	tick := ps.world.App.Tick()
	if s.evictedAt == 0 {
		s.evictedAt = tick
		ps.sessions[id] = s
		ps.tellAll(border.Left, border.Player{ID: id, Born: s.born})
	}
	return tick < s.evictedAt+evictFor
}

func (ps *players) ended(o border.Owner) bool {
	s := ps.sessions[o.ID]
	return o.Born < s.born || s.endedAt != 0
}

// noteOwners has a letter name the sessions that own an entity, or have authority over it.
func (ps *players) noteOwners(l *border.Letter, e world.Entity) {
	ps.noteOwner(l, ps.world.OwnerOf(e))
	if granted := (*components.Authority)(ps.world.Get(e, ps.world.Types.Authority.ID)); granted != nil {
		ps.noteOwner(l, granted.Client)
	}
}

func (ps *players) noteOwner(l *border.Letter, id netid.ClientID) {
	if s, known := ps.sessions[id]; known && s.endedAt == 0 && (len(l.Owners) == 0 || l.Owners[len(l.Owners)-1].ID != id) {
		l.Owners = append(l.Owners, border.Owner{ID: id, Born: s.born})
	}
}

func (ps *players) sweep() {
	tick := ps.world.App.Tick()
	maps.DeleteFunc(ps.sessions, func(_ netid.ClientID, s session) bool { return s.endedAt != 0 && tick > s.endedAt+sessionFor })
}
