package server

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/predict"
	"github.com/aethernet-go/aether/systems/registry"
)

func writeMessage(w *bitio.Writer, m held) {
	w.Sized(m.Code)
	w.Bool(m.after)
	wire.WritePayload(w, m.payload, 0)
}

// readMessage takes on a message that another zone had accepted for the player. It names no entity that is out of reach.
func (p *Player) readMessage(in *bitio.Reader) {
	m := held{Message: p.env.world.Types.Message(in.Sized()), after: in.Bool(), sentAt: p.env.world.App.Now()}
	if wire.ReadPayload(in, &m.payload, 0); in.Failed() || m.Message == nil {
		return
	}
	for i, id := range m.payload.Refs {
		if p.env.store.Alive(id) {
			p.View.Pin(id)
		} else {
			m.payload.Refs[i] = 0
		}
	}
	p.outbox.add(m)
}

func (p *Player) relay(m *registry.Message, payload schema.Payload, after bool) error {
	var w bitio.Writer
	writeMessage(&w, held{Message: m, payload: payload, after: after})
	return p.env.zone.Relay(p, w.Bytes())
}

// TakeRelayed sends the player a message that another zone has passed on.
func (p *Player) TakeRelayed(message []byte) {
	if p.fits(len(message)) {
		var in bitio.Reader
		in.Reset(message)
		p.readMessage(&in)
	}
}

// Echo shows an effect that was played before, here or in another zone, to those players who see its source.
func (s *Server) Echo(played *border.Effect, to func(*Player) bool) {
	es, m := &s.effects, s.world.Types.Message(played.Code)
	if m == nil || !m.Effect || len(es.waiting) == predict.MaxEffects {
		return
	}
	e := effect{message: m, tick: played.Tick, by: played.By, payload: played.Payload}
	for _, p := range s.roster.all {
		switch {
		case !to(p) || !p.streaming() || p.ending != nil:
		case p.witnesses(e.by):
			_ = es.send(p, &e) // a full queue loses an effect
		default:
			es.missed, e.missed = append(es.missed, p), e.missed+1
		}
	}
	es.waiting = append(es.waiting, e)
}
