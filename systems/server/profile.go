package server

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/world"
)

// editRule notes a rule of the game's, in a zone.
func (p *Player) editRule(e world.Entity, edit func(*border.Rule)) {
	if p.env.zone != nil {
		p.editRuleOf(p.env.zone.ID(e), edit)
	}
}

func (p *Player) editRuleOf(id netid.ID, edit func(*border.Rule)) {
	rule := p.rules[id]
	rule.ID = id
	if edit(&rule); p.rules == nil {
		p.rules = map[netid.ID]border.Rule{}
	}
	if old, had := p.rules[id]; id == 0 || had && old == rule || !had && rule == (border.Rule{ID: id}) {
		return
	}
	if p.rules[id], p.Edits, p.PlanAt = rule, p.Edits+1, 0; rule == (border.Rule{ID: id}) {
		delete(p.rules, id)
	}
}

func (p *Player) applyRule(rule border.Rule) {
	if !p.env.store.Alive(rule.ID) {
		return
	}
	if wire.Strategy(rule.Strategy) == wire.Predict {
		p.env.capture.Force(rule.ID)
	}
	p.View.SetVisibility(rule.ID, interest.Visibility(rule.Visibility))
	p.View.SetStrategy(rule.ID, wire.Strategy(rule.Strategy))
}

// SetRoom puts the player in a room, or takes the player out.
func (p *Player) SetRoom(room uint32, in bool) {
	if p.View.InRoom(room) != in {
		p.Edits, p.PlanAt = p.Edits+1, 0
	}
	p.View.SetRoom(room, in)
}

func (p *Player) sortedRules() []border.Rule {
	return slices.SortedFunc(maps.Values(p.rules), func(a, b border.Rule) int { return cmp.Compare(a.ID, b.ID) })
}

// Profile returns what another zone needs in order to show the player the same.
func (p *Player) Profile() border.Player {
	to := border.Player{ID: p.ID, Secret: p.secret, Budget: p.link.Config().Budget, Rooms: p.View.Rooms(), Rules: p.sortedRules()}
	for _, point := range p.points {
		to.Points = append(to.Points, [3]float64{point.X, point.Y, point.Z})
	}
	for _, e := range p.followed {
		to.Followed = append(to.Followed, p.env.zone.ID(e))
	}
	return to
}

func (p *Player) takeRules(from *border.Player) {
	if from.Budget != p.link.Config().Budget {
		p.link.SetBudget(from.Budget)
	}
	for _, room := range p.View.Rooms() {
		p.View.SetRoom(room, slices.Contains(from.Rooms, room))
	}
	for _, room := range from.Rooms {
		p.View.SetRoom(room, true)
	}
	old := p.sortedRules()
	p.rules = map[netid.ID]border.Rule{}
	for _, rule := range from.Rules {
		p.rules[rule.ID] = rule
		p.applyRule(rule)
	}
	for _, rule := range old {
		if _, kept := p.rules[rule.ID]; !kept {
			p.lapsed = append(p.lapsed, lapsedRule{rule, p.env.world.App.Tick()})
		}
	}
	p.liftRules()
	if len(p.rules) > 0 {
		for _, slot := range p.env.scene.Heirs() {
			p.applyLegacy(slot)
		}
	}
	p.points, p.followed = p.points[:0], nil
	for _, point := range from.Points {
		p.points = append(p.points, interest.Point{X: point[0], Y: point[1], Z: point[2]})
	}
	for _, id := range from.Followed {
		p.followed = append(p.followed, p.env.zone.Entity(id))
	}
}

// lapsedRule is one that another zone no longer has, as of a tick.
type lapsedRule struct {
	border.Rule
	at netid.Tick
}

// liftRules ends the lapsed rules. One may have gone with its entity's death, so a ghost stays hidden until its zone has been heard from.
func (p *Player) liftRules() {
	p.lapsed = slices.DeleteFunc(p.lapsed, func(d lapsedRule) bool {
		if _, renewed := p.rules[d.ID]; renewed {
			return true
		}
		if interest.Visibility(d.Visibility) == interest.Hidden && p.env.zone.Behind(d.ID, d.at) {
			return false
		}
		p.applyRule(border.Rule{ID: d.ID})
		return true
	})
}

// Viewpoint returns the first entity that the player was told to follow, or else the first fixed viewpoint, if there is one.
func (p *Player) Viewpoint() (world.Entity, *interest.Point) {
	for _, e := range p.followed {
		if p.env.world.Alive(e) {
			return e, nil
		}
	}
	if len(p.points) > 0 {
		return world.Entity{}, &p.points[0]
	}
	return world.Entity{}, nil
}
