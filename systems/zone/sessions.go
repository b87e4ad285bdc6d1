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

// sessionFor is the ticks for which a zone remembers a session that has nothing there.
const sessionFor = 3600

// session is a player's latest, in any zone.
type session struct {
	born uint64
	over bool
	used netid.Tick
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
			ps.sessions[p.ID] = session{s.born, true, ps.world.App.Tick()}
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
	ps.sessions[o.ID] = session{born: o.Born, used: ps.world.App.Tick()}
	if t := ps.here[o.ID]; t != nil {
		ps.server.Replace(t.Player)
	}
	if known && !old.over {
		ps.server.Release(o.ID)
	}
}

// learnEnd takes word that a session has ended in another zone.
func (ps *players) learnEnd(o border.Owner) {
	if ps.learn(o); !ps.ended(o) && ps.here[o.ID] == nil {
		ps.sessions[o.ID] = session{o.Born, true, ps.world.App.Tick()}
		ps.server.Release(o.ID)
	}
}

func (ps *players) ended(o border.Owner) bool {
	s := ps.sessions[o.ID]
	return o.Born < s.born || s.over
}

// noteOwners has a letter name the sessions that own an entity, or have authority over it.
func (ps *players) noteOwners(l *border.Letter, e world.Entity) {
	ps.noteOwner(l, ps.world.OwnerOf(e))
	if granted := (*components.Authority)(ps.world.Get(e, ps.world.Types.Authority.ID)); granted != nil {
		ps.noteOwner(l, granted.Client)
	}
}

func (ps *players) noteOwner(l *border.Letter, id netid.ClientID) {
	if s, known := ps.sessions[id]; known && !s.over && (len(l.Owners) == 0 || l.Owners[len(l.Owners)-1].ID != id) {
		s.used, l.Owners = ps.world.App.Tick(), append(l.Owners, border.Owner{ID: id, Born: s.born})
		ps.sessions[id] = s
	}
}

// sweep follows a checkpoint, which has named every session that has something here.
func (ps *players) sweep() {
	tick := ps.world.App.Tick()
	maps.DeleteFunc(ps.sessions, func(id netid.ClientID, s session) bool { return tick > s.used+sessionFor && ps.here[id] == nil })
}
