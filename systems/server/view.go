package server

import (
	"fmt"
	"slices"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// MaxViewpoints bounds the places that one client looks from.
const MaxViewpoints = 16

// Sees reports whether the client is being sent an entity's changes.
func (p *Player) Sees(e world.Entity) bool {
	p.env.world.NoticeReset()
	return p.ledger.Follows(p.env.world.IDs.ID(e))
}

// SetVisibility overrides the rules for one entity.
func (p *Player) SetVisibility(e world.Entity, visibility interest.Visibility) {
	p.editRule(e, func(r *border.Rule) { r.Visibility = uint8(visibility) })
	p.View.SetVisibility(p.env.identify(e), visibility)
}

// SetStrategy overrides how the client shows one entity.
func (p *Player) SetStrategy(e world.Entity, strategy wire.Strategy) {
	id := p.env.identify(e)
	if id == 0 || strategy > wire.Direct {
		return
	}
	p.editRule(e, func(r *border.Rule) { r.Strategy = uint8(strategy) })
	if strategy == wire.Predict {
		p.env.capture.Force(id)
	}
	p.View.SetStrategy(id, strategy)
}

// LookFrom sets the fixed viewpoints.
func (p *Player) LookFrom(points []components.Vec3) error {
	if err := checkViewpoints(len(points) + len(p.followed)); err != nil {
		return err
	}
	p.points = p.points[:0]
	for _, point := range points {
		p.points = append(p.points, interest.Point(point))
	}
	return nil
}

// Follow sets the viewpoints that move with entities.
func (p *Player) Follow(entities []world.Entity) error {
	if err := checkViewpoints(len(entities) + len(p.points)); err != nil {
		return err
	}
	if !slices.Equal(p.followed, entities) {
		p.followed, p.Edits = slices.Clone(entities), p.Edits+1
	}
	return nil
}

func checkViewpoints(count int) error {
	if count > MaxViewpoints {
		return fmt.Errorf("aether: a client was given %d viewpoints and the limit is %d; give fewer", count, MaxViewpoints)
	}
	return nil
}

// aim sets the view's viewpoints for this tick.
func (p *Player) aim() {
	if p.early {
		p.View.Viewpoints = p.View.Viewpoints[:0]
		return
	}
	e, points, following := p.env, append(p.View.Viewpoints[:0], p.points...), false
	here := func(id netid.ID) bool { return id != 0 && e.scene.Instance(e.store.Slot(id)) == p.View.Instance() }
	add := func(id netid.ID) bool {
		if at, ok := e.scene.Position(e.store.Slot(id)); ok && here(id) && !slices.Contains(points, at) {
			points = append(points, at)
		}
		return len(points) < MaxViewpoints
	}
	for _, entity := range p.followed {
		following = following || e.world.Alive(entity)
		add(e.world.IDs.ID(entity))
	}
	if tried := 0; !following && len(p.points) == 0 {
		e.capture.Eyes(p.ID, func(id netid.ID) bool {
			if !here(id) {
				return true
			}
			tried++
			return add(id) && tried < MaxViewpoints
		})
	}
	if len(points) > 0 || !e.world.Types.Ranges.KeepViewpoint {
		p.View.Viewpoints = points
	}
}

// condition asks the game whether the player gets a component.
func (p *Player) condition(slot store.Slot, c *store.Component) bool {
	w, e := p.env.world, p.env.capture.Entity(slot)
	return (c.Resource || w.Alive(e)) && w.Types.Replicated[c.Index].Visible(p.ID, e)
}

// gets reports whether the client is sent an entity's component.
func (p *Player) gets(id netid.ID, c *registry.Component) bool {
	w, shape := p.env.world, p.ledger.Shape(id)
	return shape != nil && shape.Mask.Has(c.Index) && p.View.Allowed(id) && (!c.OwnerOnly || w.OwnerOf(w.Entity(id)) == p.ID)
}
