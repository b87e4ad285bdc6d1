package zone

import (
	"maps"
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

const (
	// A player's card goes with the first cardRepeats words since it changed, and then once in cardEvery ticks.
	cardRepeats, cardEvery = 3, 30
	// A player of another zone is forgotten after strangerFor ticks without a word, or up to twice that.
	strangerFor = 120
	// MaxStrangers bounds those who are remembered.
	MaxStrangers = 16384
)

// spread passes players' unreliable messages on to other zones. With them goes a card, of which a stand-in for the player is made there.
type spread struct {
	*env
	sharing
	players *players
	words   *border.Words
	zones   []bool
	// told are the cards that have gone out, and strangers those that have come.
	told      map[correspondent]told
	strangers map[correspondent]*stranger
	swept     netid.Tick
	// editions counts the cards.
	editions uint64
}

// correspondent is a player, and the zone at the other end.
type correspondent struct {
	zone   int
	player netid.ClientID
}

type told struct {
	player         *server.Player
	edits, repeats int
	edition        uint64
	at             netid.Tick
}

type stranger struct {
	*server.Player
	edition uint64
	heardAt netid.Tick
}

func newSpread(e *env, ps *players) *spread {
	// Each start of a zone has editions of its own.
	return &spread{env: e, players: ps, words: border.NewWords(e.border), zones: make([]bool, e.config.Map.Zones),
		told: map[correspondent]told{}, strangers: map[correspondent]*stranger{}, editions: e.border.Incarnation(e.config.Number) << 32}
}

// Spread passes a player's message on to the zones whose players may be within a distance of an entity. If that has no place, it goes to all.
func (z *Zone) Spread(from *server.Player, around world.Entity, distance float64, m *registry.Message, value unsafe.Pointer) error {
	s := z.spread
	payload, err := z.server.Encode(m, value)
	if err != nil {
		return err
	}
	s.choose(around, distance)
	for zone, chosen := range s.zones {
		if chosen && zone != z.config.Number && z.border.Up(zone) && !s.say(zone, from, &border.Word{From: from.ID, Code: m.Code, Payload: payload}) {
			err = transport.ErrQueueFull
		}
	}
	return err
}

func (s *spread) choose(around world.Entity, distance float64) {
	if id := s.world.IDs.ID(around); s.store.Alive(id) {
		if at, placed := s.scene.Position(s.store.Slot(id)); placed {
			x, y := s.plane(at)
			// A player may stand a little outside the zone that is home.
			s.config.Map.Within(s.zones, x, y, max(distance+2*s.config.Hysteresis, s.config.Map.Reach))
			return
		}
	}
	for zone := range s.zones {
		s.zones[zone] = true
	}
}

func (s *spread) say(zone int, from *server.Player, word *border.Word) bool {
	key, tick := correspondent{zone, from.ID}, s.world.App.Tick()
	t := s.told[key]
	if t.player != from || t.edits != from.Edits {
		s.editions++
		t = told{player: from, edits: from.Edits, edition: s.editions}
	}
	if word.Edition = t.edition; t.repeats < cardRepeats || tick >= t.at+cardEvery {
		t.repeats, t.at = t.repeats+1, tick
		word.Card = []border.Player{{ID: from.ID, Rooms: from.View.Rooms(), Join: s.players.values.pack(from)}}
	}
	if !s.words.Say(zone, word) {
		return false
	}
	s.told[key] = t
	return true
}

// hear drops a word whose card has not come, since that may forbid what the last one allowed.
func (s *spread) hear(zone int, word *border.Word) {
	if word.Code == inputsCode {
		s.server.Inputs().Hear(word.Payload.Data, s.world.App.Tick())
		return
	}
	key := correspondent{zone, word.From}
	from := s.strangers[key]
	if from == nil && len(word.Card) == 1 && len(s.strangers) < MaxStrangers {
		from = &stranger{Player: s.server.StandIn(word.From)}
		s.strangers[key] = from
	}
	if from == nil {
		return
	}
	if len(word.Card) == 1 && word.Edition > from.edition {
		from.edition = word.Edition
		from.TakeCard(word.Card[0].Rooms)
		s.players.values.unpack(from.Player, &word.Card[0].Join)
	}
	if word.Edition != 0 && word.Edition <= from.edition {
		from.heardAt = s.world.App.Tick()
		s.server.TakeSpread(from.Player, word.Code, word.Payload)
	}
}

// flush ends a frame.
func (s *spread) flush() {
	s.shareInputs()
	s.words.Flush(s.config.Host.Send)
	if tick := s.world.App.Tick(); tick > s.swept+strangerFor {
		maps.DeleteFunc(s.told, func(_ correspondent, t told) bool { return t.at+2*cardEvery < tick })
		maps.DeleteFunc(s.strangers, func(_ correspondent, from *stranger) bool { return from.heardAt < s.swept })
		s.swept = tick
	}
}
