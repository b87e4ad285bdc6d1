package server

import (
	"slices"

	"github.com/aethernet-go/aether/components"
	admission "github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/world"
)

// roster lists the players.
type roster struct {
	all  []*Player
	byID map[netid.ClientID]*Player
	// visitors are the players of neighbouring zones who follow this one.
	visitors, both []*Player
	visitorByID    map[netid.ClientID]*Player
	// places counts players against MaxPerAddress. A transport counts connections, which one who is away does not have.
	places *admission.Gate
}

func newRoster(perAddress int) roster {
	return roster{byID: map[netid.ClientID]*Player{}, places: admission.New(admission.Limits{Pending: 1, PerAddress: perAddress})}
}

// reserve reports whether a player's address has room for one more.
func (r *roster) reserve(p *Player) bool {
	pass, err := r.places.Enter(p.Info.RemoteAddr)
	if err == nil {
		pass.Settle()
		p.place = &pass
	}
	return err == nil
}

func (r *roster) add(p *Player) { r.all, r.byID[p.ID] = append(r.all, p), p }

// takeEnded removes the players whose sessions have ended, and returns them.
func (r *roster) takeEnded() (ended []*Player) {
	for _, p := range r.all {
		if p.ending != nil {
			ended = append(ended, p)
			delete(r.byID, p.ID)
		}
	}
	if ended != nil {
		// A copy, since the game may be ranging over the old list.
		r.all = slices.DeleteFunc(slices.Clone(r.all), func(p *Player) bool { return p.ending != nil })
	}
	return ended
}

// dismiss tells the game of the players whose sessions have ended, and returns their IDs.
func (s *Server) dismiss() (gone map[netid.ClientID]bool) {
	// A callback may end further sessions.
	for ended := s.roster.takeEnded(); ended != nil; ended = s.roster.takeEnded() {
		if gone == nil {
			gone = map[netid.ClientID]bool{}
		}
		for _, p := range ended {
			p.hangUp()
			for _, callback := range s.events.Leave {
				p.notify("a leave", func() { callback(p, *p.ending) })
			}
			p.release()
			s.inputs.Forget(p.ID)
			gone[p.ID] = true
		}
	}
	return gone
}

// release despawns what some leavers owned, and takes back their authority, which would otherwise pass to the next player with that ID.
func (s *Server) release(gone map[netid.ClientID]bool) {
	if gone == nil {
		return
	}
	if h := s.host; h != nil && gone[h.local.ID] && !h.playing() {
		h.leave()
	}
	w := s.world
	w.App.Defer(func() {
		for _, e := range w.With(w.With(nil, w.Types.Authority.ID), w.Types.Owner.ID) {
			s.Disown(e, gone)
		}
	})
}

// Disown is release for one entity, which may be dead.
func (s *Server) Disown(e world.Entity, gone map[netid.ClientID]bool) {
	w := s.world
	if granted := (*components.Authority)(w.Get(e, w.Types.Authority.ID)); granted != nil && gone[granted.Client] && !w.IsGhost(e) {
		granted.Client = 0
	}
	switch owner := (*components.NetworkOwner)(w.Get(e, w.Types.Owner.ID)); {
	case owner == nil || !gone[owner.Client] || w.IsGhost(e):
	case owner.Persistent:
		owner.Client = 0
	default:
		w.Destroy(e)
	}
}
