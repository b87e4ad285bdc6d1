package zone

import (
	"maps"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/wire"
)

// A crash can put a session back in a zone that it had left, and a client that was cut off may have missed its move. So a zone
// that is shown a secret which it does not know asks all the others, and the one that has the session hands it over.

// In ticks: a zone that has not replied in seekFor is taken to have no such session, and an ID is sought at most once in seekEvery.
const seekFor, seekEvery = 1800, 120

// search is this zone's for one session.
type search struct {
	secret       wire.Secret
	since, ended netid.Tick
	awaited      map[int]bool
}

// sought is another zone's search.
type sought struct {
	zone int
	border.Player
}

// Seeks reports whether a session that is not here may yet be found in another zone.
func (ps *players) Seeks(id netid.ClientID, secret wire.Secret) bool {
	tick, s := ps.world.App.Tick(), ps.searches[id]
	if s == nil {
		s = &search{secret: secret, since: tick, awaited: map[int]bool{}}
		for zone := range ps.config.Map.Zones {
			s.awaited[zone] = true
		}
		delete(s.awaited, ps.config.Number)
		ps.searches[id] = s
		ps.tellAll(border.Seek, border.Player{ID: id, Secret: secret, Epoch: uint64(tick)})
	}
	return s.ended == 0 || s.secret != secret
}

func (ps *players) endSearches() {
	tick := ps.world.App.Tick()
	maps.DeleteFunc(ps.searches, func(_ netid.ClientID, s *search) bool {
		if s.ended == 0 && (len(s.awaited) == 0 || tick > s.since+seekFor) {
			s.ended = tick
		}
		return s.ended != 0 && tick > s.ended+seekEvery
	})
}

func (ps *players) hearReply(about *border.Player, zone int) {
	if s := ps.searches[about.ID]; s != nil && uint64(s.since) == about.Epoch {
		delete(s.awaited, zone)
	}
}

// recall hands over the sessions that other zones have asked for, unless their clients are heard here.
func (s *survey) recall() {
	for i := 0; i < len(s.players.sought) && !s.border.Recovering(); i++ {
		asked := &s.players.sought[i]
		t := s.players.here[asked.ID]
		if t == nil || !t.Lost(asked.Secret) || !s.border.Up(asked.zone) {
			continue
		}
		if s.slots = s.slots[:0]; s.store.Alive(t.anchor) {
			s.slots = s.scene.Family(s.slots, s.scene.Root(s.store.Slot(t.anchor)))
		}
		s.handPlayer(t, asked.zone)
		s.handSlots(asked.zone)
	}
}

// reply follows the hand-overs of a send.
func (ps *players) reply() {
	if len(ps.sought) == 0 || ps.border.Recovering() {
		return
	}
	for _, asked := range ps.sought {
		ps.border.Post(asked.zone, &border.Letter{Purpose: border.Sought, Players: []border.Player{{ID: asked.ID, Epoch: asked.Epoch}}})
	}
	ps.sought = nil
}
