package systems

import (
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// announcer gives a host the callbacks that replication gives a remote client.
type announcer struct {
	notes []note
	// announced says that the host has heard of all that there is.
	announced bool
}

// note is a change of an entity's shape, or of whether the host owns it.
type note struct {
	entity       Entity
	old, shape   *replication.Shape
	gained, lost bool
}

func (c *capture) noteShape(index replication.Slot, old, shape *replication.Shape) {
	if c.Plays {
		c.notes = append(c.notes, note{entity: c.slots[index].entity, old: old, shape: shape})
	}
}

func (c *capture) noteDespawn(id netid.ID, s *slot) {
	if old, _ := c.Store.Current(id.Index(), false); old != nil && c.Plays {
		c.notes = append(c.notes, note{entity: s.entity, old: old})
	}
}

func (c *capture) noteOwner(s *slot, owner netid.ClientID) {
	if host := c.Dial.Client; c.Plays && (s.owner == host) != (owner == host) {
		c.notes = append(c.notes, note{entity: s.entity, gained: owner == host, lost: owner != host})
	}
}

func (c *capture) announce() {
	notes := c.notes
	c.notes = nil
	for _, n := range notes {
		var old, now replication.Mask
		if n.old != nil {
			old = n.old.Mask
		}
		if n.shape != nil {
			now = n.shape.Mask
		}
		c.announceRemoved(n.entity, old, now, n.old != nil && n.shape == nil)
		if n.shape != nil && (n.entity.IsZero() || c.Memory.Alive(n.entity)) {
			c.announceAdded(n.entity, old, now, n.old == nil)
		}
	}
	// As on a client, an entity is announced before its owner is.
	for _, n := range notes {
		if (n.gained || n.lost) && c.Memory.Alive(n.entity) {
			c.announceOwner(n.entity, n.gained)
		}
	}
}

func (c *Core) announceAdded(e Entity, old, now replication.Mask, spawned bool) {
	if spawned && !e.IsZero() {
		emit(c.Events.Spawn, e)
	}
	for _, component := range c.Replicated {
		if now.Has(component.Index) && !old.Has(component.Index) && (e.IsZero() || c.Memory.Get(e, component.ID) != nil) {
			emit(component.OnAdd, e)
		}
	}
}

func (c *Core) announceRemoved(e Entity, old, now replication.Mask, despawned bool) {
	for _, component := range c.Replicated {
		if old.Has(component.Index) && !now.Has(component.Index) {
			emit(component.OnRemove, e)
		}
	}
	if despawned && !e.IsZero() {
		emit(c.Events.Despawn, e)
	}
}

func (c *Core) announceOwner(e Entity, owned bool) {
	for _, callback := range c.Events.Ownership {
		callback(e, owned)
	}
}
