package server

import (
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/snapshot"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Stats is what a server has measured of one player.
type Stats struct {
	Link                         link.Stats
	Writer                       snapshot.Stats
	Budget, Visible              int
	Sent, Received               uint64
	MissedInputs, RejectedInputs uint64
	Dropped, Malformed           uint64
}

// Stats returns the current figures.
func (p *Player) Stats() Stats {
	return Stats{p.link.Stats(), p.writer.Stats(), p.link.Config().Budget, p.ledger.Visible(), p.session.Sent, p.session.Received,
		p.missedInputs, p.inputs.Rejected, p.dropped, p.session.Malformed + p.inputs.Malformed}
}

// Relayed reports whether the player's connection goes through a relay.
func (p *Player) Relayed() bool { return p.session.Conn != nil && p.session.Conn.Stats().Relayed }

// SetBudget changes the bytes of state a second that the player may be sent.
func (p *Player) SetBudget(budget int) { p.link.SetBudget(budget) }

// CountFields starts or stops counting the bits of each field.
func (p *Player) CountFields(on bool) {
	if on {
		// One more, for the fields that only the client's schema has.
		p.writer.CountFields(p.env.store.Schema.Fields + 1)
	} else {
		p.writer.CountFields(0)
	}
}

// Sight is how one client stands to one entity.
type Sight struct {
	Visible            bool
	Why                string
	Bucket             uint8
	Strategy           wire.Strategy
	Distance, Priority float64
	Acked              netid.Tick
}

// Explain says whether and why the player is sent an entity, as of the last snapshot.
func (p *Player) Explain(e world.Entity) Sight {
	id := p.env.identify(e)
	switch {
	case id == 0:
		return Sight{Why: "it is dead, or has no NetworkEntity", Bucket: interest.Dormant}
	case !p.ready:
		return Sight{Why: "the client is still loading", Bucket: interest.Dormant}
	}
	verdict, bucket := p.View.Explain(p.env.store.Slot(id))
	sight := Sight{Why: verdict.String(), Bucket: bucket}
	_, sight.Distance = p.View.Weight(p.env.store.Slot(id))
	if handle := p.ledger.Find(id); handle != ledger.None {
		sight.Visible, sight.Strategy, sight.Acked = true, p.ledger.Terms(handle).Strategy, p.ledger.Acked(handle)
		sight.Priority = float64(p.priority.Priority(handle))
	}
	return sight
}

// Values describes an entity as it is in the world. The zero entity stands for the resources.
func (s *Server) Values(e world.Entity) []world.Value {
	return s.describe(e, world.Audience{Shape: &store.Shape{ShapeKey: store.ShapeKey{Owner: true}}, ID: s.world.IDs.ID})
}

// Values describes an entity as the client should have it, or returns nil if it should not.
func (p *Player) Values(e world.Entity) []world.Value {
	w := p.env.world
	shape := p.ledger.Shape(w.IDs.ID(e))
	if e.IsZero() {
		shape = new(store.Shape)
	} else if shape == nil {
		return nil
	}
	seen := func(target world.Entity) netid.ID {
		if id := w.IDs.ID(target); p.ledger.Sees(id) && w.Alive(target) {
			return id
		}
		return 0
	}
	return p.env.describe(e, p.foreign.audience(world.Audience{Shape: shape, ID: seen, Shown: func(c *registry.Component) bool {
		return (!c.OwnerOnly || w.OwnerOf(e) == p.ID) && (!c.Conditional || c.Visible(p.ID, e))
	}}))
}

// describe gives a value that cannot be sent as the store holds it.
func (e *env) describe(entity world.Entity, to world.Audience) []world.Value {
	to.Held = func(c *registry.Component) *store.Row {
		id := e.world.IDs.ID(entity)
		if c.Resource {
			id = e.capture.Resource(c)
		}
		row, held := new(store.Row), e.store.Current(e.store.Slot(id), to.Shape.Fine)
		if id == 0 || held.Shape == nil || held.Shape.Fine != to.Shape.Fine {
			return nil
		}
		e.store.Fill(row, held.Shape, held.Lanes)
		return row
	}
	return e.world.Describe(entity, to)
}
