package zone

import (
	"math"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
)

// Inputs are only where the player is. So a zone asks for what its players own within its reach, and other zones have.

// fetchEvery is the ticks between two looks.
const fetchEvery = 30

// fetching is another zone's request for an entity of its player's.
type fetching struct {
	zone   int
	owner  netid.ClientID
	entity netid.ID
}

func (ps *players) fetch(t *traveller, tick netid.Tick) {
	if t.anchor == 0 || tick < max(t.fetchedAt, netid.Tick(t.epoch))+fetchEvery {
		return
	}
	t.fetchedAt = tick
	ps.capture.Eyes(t.ID, func(id netid.ID) bool {
		m, slot := ps.members.byID[id], ps.store.Slot(id)
		if m == nil || m.state != ghost || !ps.border.Up(m.zone) || ps.scene.Root(slot) != slot {
			return true
		}
		at, _ := ps.scene.Position(slot)
		x, y := ps.plane(at)
		if _, outside := ps.config.Map.Around(nil, x, y); !math.IsInf(outside, 1) {
			ps.border.Post(m.zone, &border.Letter{Purpose: border.Fetch, Players: []border.Player{{ID: t.ID, Anchor: id}}})
		}
		return true
	})
}

// yield lists what other zones have asked for, unless its owner has come here since.
func (s *survey) yield() {
	for _, f := range s.players.fetches {
		if slot := s.store.Slot(f.entity); s.store.Alive(f.entity) && s.owns(slot) && s.scene.Root(slot) == slot &&
			s.scene.Traits(slot).Owner == f.owner && s.players.here[f.owner] == nil {
			s.leaving = append(s.leaving, departure{slot, f.zone})
		}
	}
	s.players.fetches = s.players.fetches[:0]
}
