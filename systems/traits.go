package systems

import (
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// rule reads the components that decide who sees an entity, and who needs a private row of it.
func (c *capture) rule(from *source, row int, id, target netid.ID) {
	var t replication.Traits
	if from.relation != nil && !from.relation.Independent {
		t.Anchor = target
	}
	if owner := cell[components.NetworkOwner](from.owner, row); owner != nil {
		t.Owner = owner.Client
	}
	if r := cell[components.Relevance](from.relevance, row); r != nil {
		t.Always, t.Critical, t.OwnerOnly, t.Room = r.Always, r.Critical, r.OwnerOnly, r.Room
		if r.Priority > 0 {
			t.Priority = min(r.Priority, 1e9)
		}
		if with := c.identify(r.With); with != 0 {
			t.Anchor = with
		}
	}
	if s := cell[components.Strategies](from.strategies, row); s != nil {
		t.ForOwner, t.ForOthers = replication.Strategy(s.Owner&3), replication.Strategy(s.Others&3)
	}
	c.Store.SetTraits(id.Index(), t)

	s := &c.slots[id.Index()]
	s.fine = c.Predicts && (s.forced || t.ForOthers == replication.Predict || t.Owner != 0 && t.ForOwner <= replication.Predict)
	if s.private = s.fine || t.Owner != 0 && from.secrets; !s.private {
		c.Store.DropPrivate(id.Index())
	}
	c.noteOwner(s, t.Owner)
	// A projectile must not scout for its owner.
	c.setEye(id, s, t.Owner, t.Owner != 0 && from.located >= 0 && !from.coarse.Mask.Has(c.spawnKey.Index))
}

func (c *capture) setEye(id netid.ID, s *slot, owner netid.ClientID, eye bool) {
	if s.owner == owner && s.eye == eye {
		return
	}
	if s.eye {
		if c.eyes[s.owner] = slices.DeleteFunc(c.eyes[s.owner], func(other netid.ID) bool { return other == id }); len(c.eyes[s.owner]) == 0 {
			delete(c.eyes, s.owner)
		}
	}
	if s.owner, s.eye = owner, eye; eye {
		c.eyes[owner] = append(c.eyes[owner], id)
	}
}

// mayPredict matches the archetypes that can hold an entity that some client predicts.
type mayPredict capture

func (f *mayPredict) Matches(mask *arche.Mask) bool {
	return mask.Get(f.tags.network) && (mask.Get(f.owner.ID) || mask.Get(f.tags.strategies))
}

// round puts what clients predict on the grid that they are sent, so that a right prediction matches bit for bit.
func (c *capture) round() {
	for query := c.World.Query((*mayPredict)(c)); query.Next(); {
		owner := (*components.NetworkOwner)(query.Get(c.owner.ID))
		var s components.Strategies
		if given := (*components.Strategies)(query.Get(c.tags.strategies)); given != nil {
			s = *given
		}
		if s.Others == components.Predict || owner != nil && owner.Client != 0 && s.Owner <= components.Predict {
			c.roundEntity(query.Entity())
		}
	}
	c.forced = slices.DeleteFunc(c.forced, func(id netid.ID) bool {
		e := c.Entity(id)
		if !e.IsZero() {
			c.roundEntity(e)
		}
		return e.IsZero()
	})
}

func (c *capture) roundEntity(e Entity) {
	for _, component := range c.planFor(c.World.Mask(e)).parts {
		if component.predicts() {
			component.Round(c.World.GetUnchecked(e, component.ID))
		}
	}
}

func (c *capture) force(id netid.ID) {
	if s := &c.slots[id.Index()]; !s.forced && c.Predicts {
		s.forced, c.forced = true, append(c.forced, id)
		c.revisit(id)
	}
}
