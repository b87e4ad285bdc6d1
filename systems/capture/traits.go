package capture

import (
	"cmp"
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/world"
)

// rule reads the components that decide who sees an entity, and who needs a private row of it.
func (c *Capture) rule(from *source, row int, id netid.ID) {
	var t interest.Traits
	slot := c.store.Slot(id)
	if from.relation != nil && !from.relation.Independent {
		t.Anchor = c.anchor(id, c.world.Relations().GetUnchecked(c.entities[slot].entity, from.relation.ID))
	}
	if owner := cell[components.NetworkOwner](from.owner, row); owner != nil {
		t.Owner = owner.Client
	}
	if r := cell[components.Relevance](from.relevance, row); r != nil {
		t.Always, t.Critical, t.OwnerOnly, t.Room = r.Always, r.Critical, r.OwnerOnly, r.Room
		if r.Priority > 0 {
			t.Priority = min(r.Priority, 1e9)
		}
		t.Anchor = cmp.Or(c.anchor(id, r.With), t.Anchor)
	}
	if s := cell[components.Strategies](from.strategies, row); s != nil {
		t.ForOwner, t.ForOthers = wire.Strategy(s.Owner&3), wire.Strategy(s.Others&3)
	}
	if c.Anchor != nil && (from.relation != nil || from.relevance != nil) {
		t.Anchor = c.Anchor(c.entities[slot].entity, slot, t.Anchor)
	}
	c.scene.SetTraits(slot, t)

	s := &c.entities[slot]
	s.fine = c.world.Types.Predicts && (s.forced || predicted(t.Owner, t.ForOwner, t.ForOthers))
	s.private = s.fine || t.Owner != 0 && from.secrets
	if !s.private {
		c.store.DropPrivate(slot)
	}
	c.noteCopy(id, &t)
	if c.OnNews != nil && (s.plan != from.plan || s.owner != t.Owner) {
		c.OnNews(id)
	}
	// A projectile must not scout for its owner.
	c.eyes.set(id, t.Owner, from.located >= 0 && !from.coarse.Mask.Has(c.world.Types.SpawnKey.Index))
	s.plan, s.owner = from.plan, t.Owner
}

// anchor returns the ID of the entity that another goes with. One that has ended stays the anchor, so that what it hid stays hidden.
func (c *Capture) anchor(of netid.ID, target world.Entity) netid.ID {
	if id := c.Identify(target); id != 0 || target.IsZero() {
		return id
	}
	if c.world.Alive(target) {
		// It may start to replicate.
		c.again = append(c.again, of)
	}
	return cmp.Or(c.world.IDs.ID(target), c.scene.Traits(c.store.Slot(of)).Anchor)
}

// predicted reports whether an entity's own components have any client predict it.
func predicted(owner netid.ClientID, forOwner, forOthers wire.Strategy) bool {
	return forOthers == wire.Predict || owner != 0 && forOwner <= wire.Predict
}

// mayPredict matches the archetypes that can hold an entity that some client Predicts.
type mayPredict struct{ network, owner, strategies arche.ID }

func (f *mayPredict) Matches(mask *arche.Mask) bool {
	return mask.Get(f.network) && (mask.Get(f.owner) || mask.Get(f.strategies))
}

// Round puts what clients predict on the grid that they are sent, so that a right prediction matches bit for bit.
func (c *Capture) Round() {
	for query := c.world.Query(&c.mayPredict); query.Next(); {
		var s components.Strategies
		if given := (*components.Strategies)(query.Get(c.world.Tags.Strategies)); given != nil {
			s = *given
		}
		if predicted(c.world.OwnerOf(query.Entity()), wire.Strategy(s.Owner), wire.Strategy(s.Others)) {
			c.roundEntity(query.Entity())
		}
	}
	c.forced = slices.DeleteFunc(c.forced, func(id netid.ID) bool {
		e := c.world.Entity(id)
		if !e.IsZero() {
			c.roundEntity(e)
		}
		return e.IsZero()
	})
}

func (c *Capture) roundEntity(e world.Entity) {
	mask := c.world.Mask(e)
	if mask.ContainsAny(&c.world.Ghosts) {
		return
	}
	for _, component := range c.planFor(mask).parts {
		if component.Predicts() {
			component.Round(c.world.GetUnchecked(e, component.ID))
		}
	}
}

// Force keeps a fine row of an entity from now on, because some client was told to predict it.
func (c *Capture) Force(id netid.ID) {
	if s := &c.entities[c.store.Slot(id)]; !s.forced && c.world.Types.Predicts {
		s.forced, c.forced = true, append(c.forced, id)
		c.revisit(id)
	}
}
