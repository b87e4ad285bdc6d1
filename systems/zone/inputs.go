package zone

import (
	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/world"
)

// inputsCode marks a word that is a packet of shared inputs. No message of a game's has it.
const inputsCode = 0

// sharing sends the shared inputs of players' entities to the zones that have ghosts of them, each as if it were a client.
type sharing struct {
	owned     arche.MaskFilter
	near      []border.Near
	audiences []audience
}

type audience struct {
	input.Audience
	driven []input.Driven
}

func (s *spread) shareInputs() {
	inputs := s.server.Inputs()
	if !inputs.Shares() {
		return
	}
	if s.audiences == nil {
		s.audiences, s.owned = make([]audience, s.config.Map.Zones), arche.All(s.world.Types.Owner.ID).Without(s.members.tag)
	}
	for query := s.world.Query(&s.owned); query.Next(); {
		e := query.Entity()
		if id, owner := s.world.IDs.ID(e), s.world.OwnerOf(e); s.store.Alive(id) && s.server.Player(owner) != nil {
			s.offer(e, input.Driven{ID: id, Owner: owner})
		}
	}
	for zone := range s.audiences {
		a := &s.audiences[zone]
		if len(a.driven) == 0 || zone == s.config.Number || !s.border.Up(zone) {
			a.Audience, a.driven = input.Audience{}, a.driven[:0]
			continue
		}
		for driven := a.driven[:min(len(a.driven), input.MaxRelayed)]; ; {
			// The other zone hides from each client what that one may not see.
			packet := inputs.Share(&a.Audience, nil, driven, func(netid.ID) bool { return true }, wire.MaxInputsPacket)
			if packet == nil || !s.words.Say(zone, &border.Word{Code: inputsCode, Payload: schema.Payload{Data: packet}}) {
				break
			}
		}
		a.driven = a.driven[:0]
	}
	inputs.ForgetGhosts()
}

func (s *spread) offer(e world.Entity, d input.Driven) {
	slot := s.store.Slot(d.ID)
	traits := s.scene.Traits(s.scene.Root(slot))
	// Projectiles are many and short-lived, and others seldom predict them.
	if s.scene.Traits(slot).ForOthers != wire.Predict && s.world.Get(e, s.world.Types.SpawnKey.ID) != nil {
		return
	}
	at, placed := s.scene.Position(slot)
	// Show can reveal what is OwnerOnly, in the zones that have a ghost of it.
	if (!placed || traits.Always) && !traits.OwnerOnly {
		for zone := range s.audiences {
			s.audiences[zone].driven = append(s.audiences[zone].driven, d)
		}
	} else if x, y := s.plane(at); placed && !s.config.Map.Inner(x, y) {
		s.near, _ = s.config.Map.Around(s.near[:0], x, y)
		for _, near := range s.near {
			s.audiences[near.Zone].driven = append(s.audiences[near.Zone].driven, d)
		}
	}
}
