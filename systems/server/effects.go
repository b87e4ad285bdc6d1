package server

import (
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/predict"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// effects holds each effect until the next choice of views, for those who may then gain sight of its source.
type effects struct {
	*env
	waiting []effect
	// missed holds, for each effect in turn, the players who did not see its source when it was played.
	missed []*Player
	refs   []netid.ID
	out    bitio.Writer
}

type effect struct {
	message *registry.Message
	tick    netid.Tick
	by      netid.ID
	payload schema.Payload
	missed  int
}

// Play shows an effect to every player who sees by.
func (s *Server) Play(m *registry.Message, by world.Entity, value unsafe.Pointer) error {
	payload, err := s.codec.Encode(m, value)
	if err != nil {
		return err
	}
	es, e := &s.effects, effect{message: m, tick: s.world.App.Tick(), payload: payload.Clone()}
	e.by = s.capture.Now(by)
	switch {
	case e.by == 0 && !by.IsZero():
		return ErrHidden
	case len(es.waiting) == predict.MaxEffects:
		return transport.ErrQueueFull
	}
	for _, p := range s.roster.all {
		switch {
		case !p.streaming() || p.ending != nil:
		case p.witnesses(e.by):
			err = p.blame(err, es.send(p, &e))
		default:
			es.missed, e.missed = append(es.missed, p), e.missed+1
		}
	}
	es.waiting = append(es.waiting, e)
	if s.OnPlay != nil && e.by != 0 {
		s.OnPlay(border.Effect{Code: m.Code, Tick: e.tick, By: e.by, Payload: e.payload})
	}
	if s.OnEffect != nil {
		s.OnEffect(m, value)
	}
	if h := s.host; h != nil && h.playing() && h.player.ready && (e.by == 0 || h.player.View.Allowed(e.by)) {
		s.codec.CallSoon(m, value)
	}
	return err
}

func (p *Player) witnesses(by netid.ID) bool {
	return by == 0 || p.ledger.Follows(by) && (!p.env.store.Alive(by) || p.View.Allowed(by))
}

func (es *effects) send(p *Player, e *effect) error {
	payload, known, err := p.foreign.outbound(e.message, e.payload)
	if !known {
		return err
	}
	es.refs = append(es.refs[:0], payload.Refs...)
	for i, id := range es.refs {
		if !p.ledger.Sees(id) || !p.View.Allowed(id) {
			es.refs[i] = 0
		}
	}
	es.out.Reset()
	es.out.Sized(uint64(e.tick))
	es.codec.WriteFor(&es.out, e.by, schema.Payload{Data: payload.Data, Refs: es.refs})
	if !p.fits(es.out.Len() / 8) {
		return transport.ErrQueueFull
	}
	p.post(transport.ReliableUnordered, e.message.Code, es.out.Bytes(), nil)
	return nil
}

// release follows the choice of views.
func (es *effects) release() {
	missed := es.missed
	for i := range es.waiting {
		e := &es.waiting[i]
		for _, p := range missed[:e.missed] {
			if p.streaming() && p.ending == nil && p.witnesses(e.by) {
				_ = es.send(p, e) // a full queue loses an effect, and Play has returned
			}
		}
		missed = missed[e.missed:]
	}
	clear(es.waiting)
	clear(es.missed)
	es.waiting, es.missed = es.waiting[:0], es.missed[:0]
}
