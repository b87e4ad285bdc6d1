package server

import (
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/transport"
)

// sharing is how far one client has been sent the other players' inputs.
type sharing struct {
	audience input.Audience
	driven   []input.Driven
	// tick is the last in which any could be sent, and credit the bytes that may be.
	tick   netid.Tick
	credit float64
}

// share passes the players' inputs on to those who predict their entities. It does not wait for a snapshot.
func (s *Server) share() {
	if !s.inputs.Shares() {
		return
	}
	for _, p := range s.roster.all {
		p.decoding()
		s.inputs.Preview(&p.inputs)
	}
	for _, p := range s.roster.all {
		if !p.streaming() || p.ending != nil {
			p.sharing.audience = input.Audience{}
		} else if p.sharing.tick != s.world.App.Tick() {
			p.shareFrom(s.inputs)
		}
	}
}

// Inputs returns the game's types of input.
func (s *Server) Inputs() *input.Set { return s.inputs }

func (p *Player) shareFrom(inputs *input.Set) {
	sh, w := &p.sharing, p.env.world
	credit := float64(min(p.session.Conn.MaxDatagram(), wire.MaxInputsPacket))
	if rate := p.link.Stats().Rate; rate > 0 {
		// Half the client's rate at most, so that others' inputs cannot crowd out its state.
		credit = min(credit, sh.credit+float64(rate)/2*w.App.Step().Seconds()*float64(w.App.Tick()-sh.tick))
	}
	sh.tick, sh.credit = w.App.Tick(), credit
	sees := func(id netid.ID) bool { return p.ledger.Sees(id) && p.View.Allowed(id) }
	sh.driven = sh.driven[:0]
	for handle := range p.ledger.Handles() {
		if p.ledger.Terms(handle).Strategy != wire.Predict || p.ledger.Slot(handle) == 0 {
			continue
		}
		id := p.env.store.ID(p.ledger.Slot(handle))
		if owner := w.OwnerOf(w.Entity(id)); owner != 0 && owner != p.ID && p.View.Allowed(id) {
			sh.driven = append(sh.driven, input.Driven{ID: id, Owner: owner, Ghost: w.IsGhost(w.Entity(id))})
		}
	}
	if packet := inputs.Share(&sh.audience, p.inputs.Schema, sh.driven, sees, int(sh.credit)); packet != nil {
		sh.credit -= float64(len(packet))
		p.session.Write(transport.Unreliable, packet)
	}
}
