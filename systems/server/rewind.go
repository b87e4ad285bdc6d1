package server

import (
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// rewind finds what a player's screen showed, for lag compensation.
type rewind struct {
	*env
	rows              *world.Rows
	earlier, from, to store.Row
	// player is the one who is asked about.
	player *Player
	// With attachments, places leads from a place to the world. crossing is for blending one between two parents, and reads through above.
	places   *world.Chain[world.Entity]
	crossing *world.Chain[netid.ID]
	above    *rewind
}

func (r *rewind) makeChains() {
	e, above := r.env, &rewind{env: r.env, rows: r.rows}
	r.places, r.above = world.NewChain(e.world, r.link), above
	r.crossing = world.NewChain(e.world, func(dst unsafe.Pointer, id netid.ID) (netid.ID, bool) {
		if e.world.Entity(id).IsZero() {
			return 0, e.world.Departed(dst, id)
		}
		parent, ok := above.link(dst, e.world.Entity(id))
		return e.world.IDs.ID(parent), ok
	})
}

// SeenBy writes an entity's component as the owner of by saw it when making the current input. An attached place is given in the world.
func (s *Server) SeenBy(dst unsafe.Pointer, c *registry.Component, by, e world.Entity) bool {
	r := &s.rewind
	if r.above == nil {
		r.makeChains()
	}
	r.player = s.Player(s.world.OwnerOf(by))
	r.above.player = r.player
	row, ok := r.seen(dst, c, e)
	if ok && s.world.Types.Attached(c) {
		r.places.Lift(dst, r.parent(dst, row, e))
	}
	return ok
}

// link gives a parent as it was seen, or else as it is.
func (r *rewind) link(dst unsafe.Pointer, e world.Entity) (world.Entity, bool) {
	if row, ok := r.seen(dst, r.world.Types.Attachment.Place, e); ok {
		return r.parent(dst, row, e), true
	}
	return r.world.Link(dst, e)
}

func (r *rewind) parent(place unsafe.Pointer, row *store.Row, e world.Entity) world.Entity {
	if row == nil {
		return r.world.Parent(e)
	}
	return r.world.Resolve(place, r.rows.Parent(row))
}

// seen writes a component as it was on the screen, and returns the row that it went by, which is nil for the world's own value.
func (r *rewind) seen(dst unsafe.Pointer, c *registry.Component, e world.Entity) (*store.Row, bool) {
	w, p, id := r.world, r.player, r.world.IDs.ID(e)
	if p == nil || c.Local || !w.Alive(e) {
		return nil, w.Current(dst, c, e)
	}
	// The acknowledgements that came with the input say which states the client had.
	p.ledger.Settle()
	handle, owned := p.ledger.Find(id), w.OwnerOf(e) == p.ID
	switch {
	case c.OwnerOnly && !owned || c.Conditional && !c.Visible(p.ID, e):
		return nil, false
	case p.IsHost():
		// A host saw the last frame before its input, which was captured unless snapshots are rarer than ticks.
		seen := w.App.Tick() - min(w.App.Tick(), netid.Tick(p.inputs.Sight.Direct))
		if id != 0 && r.interval() == 1 && (!owned || !w.Types.Predicts) && r.at(&r.from, id, owned, seen) {
			return &r.from, r.rows.Decode(dst, c, &r.from)
		}
		return nil, w.Current(dst, c, e)
	case handle == ledger.None:
		// It may be a spawn that the player has predicted.
		return nil, owned && w.Types.Predicts && w.Current(dst, c, e)
	case p.ledger.Terms(handle).Strategy == wire.Predict && c.Predicts() || p.hasAuthority(e) && c.Accepts != nil:
		return nil, w.Current(dst, c, e)
	}
	return &r.from, r.drawn(dst, c, p, handle)
}

func (r *rewind) at(row *store.Row, id netid.ID, owned bool, tick netid.Tick) bool {
	return r.store.At(row, r.store.Slot(id), owned && r.store.HasPrivate(r.store.Slot(id)), tick)
}

// drawn writes a component as a client made it from the server's states.
func (r *rewind) drawn(dst unsafe.Pointer, c *registry.Component, p *Player, handle uint32) bool {
	w, id, terms, sight := r.world, r.store.ID(p.ledger.Slot(handle)), p.ledger.Terms(handle), p.inputs.Sight
	if !w.Types.Leads() || p.foreign != nil && !p.foreign.Leads {
		rtt := w.Ticks(p.link.Stats().RTT)
		sight = wire.Sight{Interpolated: rtt + w.Ticks(r.config.InterpolationDelay), Direct: int64(rtt + 0.5)}
	}
	before := func(behind float64) float64 {
		return float64(w.App.Tick()) - min(max(behind, 0), w.Ticks(r.config.MaxRewind))
	}
	if terms.Strategy != wire.Interpolate || p.hasAuthority(w.Entity(id)) {
		tick := p.ledger.Held(handle, netid.Tick(max(before(float64(sight.Direct)), 1)))
		return r.at(&r.from, id, terms.Owned, tick) && r.rows.Decode(dst, c, &r.from)
	}
	from, to, at := p.ledger.Drawn(handle, before(sight.Interpolated))
	if !r.at(&r.from, id, terms.Owned, from) {
		return false
	}
	if !r.at(&r.to, id, terms.Owned, to) {
		return r.rows.Decode(dst, c, &r.from)
	}
	start := r.start(p, handle, from, to)
	fraction := max(at-float64(start), 0) / float64(to-start)
	has := r.rows.DecodeBetween(dst, c, &r.from, &r.to, fraction)
	if has && c.Smooth && r.crossing != nil && r.rows.Crosses(c, &r.from, &r.to) && r.rows.Teleports(&r.from) == r.rows.Teleports(&r.to) {
		r.rows.Cross(dst, r.rows.Parent(&r.from), &r.from, &r.to, fraction, r.crossing)
	}
	if earlier := p.ledger.Before(handle, from); has && c.Curved && start == from && earlier != 0 && r.start(p, handle, earlier, from) == earlier &&
		r.at(&r.earlier, id, terms.Owned, earlier) && r.rows.Bends(c, &r.earlier, &r.from, &r.to) {
		r.rows.Curve(dst, c, &r.earlier, &r.from, &r.to, float64(from-earlier)/float64(to-from), fraction)
	}
	return has
}

// start returns when an entity began to move on a client's screen, between two of its updates. The later one may have told of a rest.
func (r *rewind) start(p *Player, handle uint32, from, to netid.Tick) netid.Tick {
	if p.ledger.GuessedRest(handle, from, to) {
		return to - 1
	}
	held, baseline := p.ledger.Current(handle), p.ledger.Baseline(handle, from, to)
	if r.store.Rewind(&held, baseline) && held.Until <= to {
		return min(max(from, baseline+r.store.Rested(&held, baseline)), to-1) // a move takes a tick at least
	}
	return from
}
