package server

import (
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/transport"
)

// overhearFor is how long a zone still takes the messages that are spread from a player who has left it.
const overhearFor = 2 * time.Second

// Value returns the player's value of a type, which starts as zero.
func (p *Player) Value(t *schema.Type) unsafe.Pointer {
	if p.values == nil {
		p.values = map[*schema.Type]unsafe.Pointer{}
	}
	if p.values[t] == nil {
		p.values[t] = t.New()
	}
	return p.values[t]
}

// Encode encodes a message's value. The result is valid until the next message.
func (s *Server) Encode(m *registry.Message, value unsafe.Pointer) (schema.Payload, error) {
	return s.codec.Encode(m, value)
}

// StandIn returns a handle on a player of another zone, who has no connection to this one.
func (s *Server) StandIn(id netid.ClientID) *Player {
	p := newPlayer(s.env, transport.Info{Client: id})
	p.visiting, p.standIn, p.ready = true, true, true
	if join := s.world.Types.Join; join != nil {
		p.Joined = join.New()
	}
	return p
}

// TakeCard puts a stand-in in some rooms, and in no others.
func (p *Player) TakeCard(rooms []uint32) {
	p.takeRules(&border.Player{Budget: p.link.Config().Budget, Rooms: rooms})
	p.View.Tidy()
}

// TakeSpread hands the game a message that another zone has passed on. It is from a stand-in, unless the player has come here since.
func (s *Server) TakeSpread(from *Player, code uint64, payload schema.Payload) {
	m := s.world.Types.Message(code)
	if m == nil || len(m.OnSpread) == 0 {
		return
	}
	if s.sight = nil; m.Type == nil {
		*(*[]byte)(m.Value) = payload.Data
	} else if !s.codec.Decode(m, payload) {
		return
	}
	if here := s.roster.byID[from.ID]; here != nil {
		from = here
	}
	defer s.world.Contain(m.Name, from.ID)
	for _, handler := range m.OnSpread {
		handler(unsafe.Pointer(from), m.Value)
	}
}

// overhears reports whether a visitor's payload is a message that is spread, from a client that has yet to learn of its move.
func (p *Player) overhears(payload []byte) bool {
	if wire.Kind(payload[0]) != wire.KindLoose || p.env.world.App.Now() >= p.overhearUntil {
		return false
	}
	code, _, ok := wire.SplitBody(payload[1:])
	if ok && p.foreign != nil {
		pair, _ := p.foreign.Messages.OfClient(code - wire.FirstGameCode)
		if pair == nil {
			return false
		}
		code = wire.FirstGameCode + uint64(pair.Server)
	}
	m := p.env.world.Types.Message(code)
	return ok && m != nil && len(m.OnSpread) > 0
}
