package client

import (
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// writes sends the values that are under the client's authority.
type writes struct {
	world   *world.World
	rows    *world.Rows
	mirrors *apply.Mirrors
	codec   *message.Codec
	out     bitio.Writer
}

// authoritative returns the mirrors that are under the client's authority.
func (s *Screen) authoritative() []*apply.Mirror {
	s.writing = slices.DeleteFunc(s.writing, func(m *apply.Mirror) bool { return !m.Authority || m.Gone })
	return s.writing
}

// send sends each value for as long as the server has another. They travel with the inputs of a tick.
func (ws *writes) send(mirrors []*apply.Mirror, tick netid.Tick, to *message.Session) {
	for _, m := range mirrors {
		row := &m.Replica.Newest().Row
		for i := range row.Shape.Parts {
			c := ws.world.Types.Of(&row.Shape.Parts[i])
			value := ws.world.Get(m.Entity, c.ID)
			if c.Accepts == nil || value == nil {
				continue
			}
			if field, _ := ws.rows.Compare(c, value, row); field == nil {
				continue
			}
			payload, err := ws.codec.Encoder.Value(c.Type, value, row.Shape.Shift)
			if err != nil {
				ws.world.Log.ReportOnce(c.Name, err)
				continue
			}
			header := wire.WriteHeader{Tick: tick, Component: uint64(c.Index), Fine: row.Shape.Fine, Forced: ws.rows.Teleports(&m.State().Row).Forced, Jumped: m.Jumped}
			header.Write(&ws.out)
			ws.codec.WriteFor(&ws.out, m.ID, payload)
			to.Post(transport.Unreliable, wire.CodeWrite, ws.out.Bytes(), nil)
		}
	}
}

// overrule puts a value back to the server's, which did not take the client's.
func (s *Screen) overrule(id netid.ID, index uint64) {
	m, components := s.Mirrors.ByID(id), s.world.Types.Replicated
	if m == nil || !m.Authority || index >= uint64(len(components)) {
		return
	}
	if row := &m.Replica.Newest().Row; row.Shape.Mask.Has(int(index)) {
		s.ease(m)
		s.Mirrors.Write(m, components[index], row, true)
	}
}

// ease smooths the change that is about to be made to an entity, unless that may take back a teleport of the client's own.
func (s *Screen) ease(m *apply.Mirror) {
	s.Smoothing.Hold(m.Entity)
	if s.mayUndoJump(m) {
		s.Smoothing.Snap(m.Entity)
	}
}

func (s *Screen) mayUndoJump(m *apply.Mirror) bool {
	return m.Jumped != 0 && (m.Jumped+input.History > s.world.App.Tick() || m.Jumped > m.Shown)
}
