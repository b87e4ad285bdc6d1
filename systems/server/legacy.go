package server

import (
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
)

// Forget has the players' rules for an entity that has died dropped, once its orphans have inherited them.
func (s *Server) Forget(id netid.ID) { s.forgotten = append(s.forgotten, id) }

// Settle follows a zone's send. It gives the players a rule for each entity whose legacy has changed, which moves along with them.
func (s *Server) Settle(changed []store.Slot) {
	for _, slot := range changed {
		s.ApplyLegacy(slot)
	}
	for _, id := range s.forgotten {
		for _, p := range s.roster.all {
			delete(p.rules, id)
		}
	}
	s.forgotten = s.forgotten[:0]
	for _, p := range s.roster.viewers() {
		if len(p.lapsed) > 0 {
			p.liftRules()
		}
	}
}

// ApplyLegacy has each player's view take in an entity's legacy, or the end of it.
func (s *Server) ApplyLegacy(slot store.Slot) {
	for _, p := range s.roster.viewers() {
		p.applyLegacy(slot)
	}
}

func (p *Player) applyLegacy(slot store.Slot) {
	if len(p.rules) == 0 || p.env.store.Dead(slot) {
		return
	}
	id, legacy := p.env.store.ID(slot), p.env.scene.Legacy(slot)
	standing := interest.Visibility(p.rules[id].Inherited)
	if legacy == nil {
		standing = interest.ByRules
	} else if standing == interest.ByRules {
		standing = p.View.Standing(legacy, func(forebear netid.ID) interest.Visibility {
			rule := p.rules[forebear]
			return interest.Visibility(max(rule.Visibility, rule.Inherited))
		})
	}
	p.editRuleOf(id, func(r *border.Rule) { r.Inherited = uint8(standing) })
	p.View.SetStanding(id, standing)
}
