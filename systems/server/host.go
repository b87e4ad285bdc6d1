package server

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// host is the player at the server's own keyboard, who needs no state and yet hears all that a guest hears.
type host struct {
	*env
	local *player.Local
	// player is nil until the first frame.
	player *Player
	ear    ear
	// said holds the player's messages to the server, and news the entities of which there is something to tell.
	said message.Inbox
	news []netid.ID
}

// ear is what a host's player has heard, and has yet to.
type ear struct {
	inbox message.Inbox
	told  map[netid.ID]*player.Told
	// complete says that the player has been told of all that there is.
	complete bool
}

func newHost(e *env, local *player.Local) *host {
	h := &host{env: e, local: local, ear: ear{told: map[netid.ID]*player.Told{}}}
	local.Say = h.said.Push
	e.capture.OnNews = func(id netid.ID) {
		if h.ear.complete {
			h.news = append(h.news, id)
		}
	}
	return h
}

// sample gives the server the player's inputs, which have no way to travel. The player looks at the tick that was last captured.
func (h *host) sample(inputs *input.Set, captured netid.Tick) {
	now := h.world.App.Tick()
	inputs.Delay.Adapt(0)
	inputs.Delay.Settle(input.MaxDelay)
	inputs.Sample(func(frame *wire.InputFrame) {
		frame.Direct = int64(frame.Tick - min(captured, now))
		h.player.inputs.Buffer.Add(frame, now)
	})
}

func (h *host) playing() bool { return h.player != nil && h.player.ending == nil }

// SendMessage sends one of the game's messages from the host's player to the server.
func (s *Server) SendMessage(m *registry.Message, value unsafe.Pointer) error {
	payload, err := s.codec.Encode(m, value)
	switch h := s.host; {
	case err != nil:
		return err
	case h.player != nil && !h.playing():
		return transport.ErrNotConnected
	}
	return s.host.said.Offer(m.Code, s.codec.Wrap(m, payload))
}

func (h *host) receive() {
	h.ear.inbox.Drain(h.hear)
	h.said.Drain(func(code uint64, rest []byte) {
		if h.local.State() != transport.Disconnected {
			h.player.handle(code, rest)
		}
	})
}

// hear is a client's receiving end.
func (h *host) hear(code uint64, rest []byte) {
	h.world.NoticeReset()
	h.player.decoding()
	switch code {
	case wire.CodeLevel:
		if name, numbers, _ := wire.ParseControl(rest, 2); numbers[0] == h.player.level {
			h.farewell()
			h.local.EnterLevel(numbers[0], name)
		}
	case wire.CodePause:
		_, numbers, _ := wire.ParseControl(rest, 2)
		world.Emit(h.local.OnPause, numbers[0] == 1)
	case wire.CodeSynced:
		h.local.BecomeSynced()
	default:
		h.codec.Deliver(h.world.Types.Message(code), 0, rest)
	}
}

// announce tells the game what the last capture found.
func (h *host) announce() {
	if !h.playing() || !h.player.ready {
		return
	}
	for slot := store.Slot(0); !h.ear.complete && slot < h.store.Slots(); slot++ {
		h.news = append(h.news, h.store.ID(slot))
	}
	h.ear.complete = true
	// A callback may add to the list.
	for i := 0; i < len(h.news); i++ {
		h.world.NoticeReset()
		h.tell(h.news[i])
	}
	h.news = h.news[:0]
}

func (h *host) tell(id netid.ID) {
	told, e := h.ear.told[id], h.world.Entity(id)
	if e.IsZero() {
		delete(h.ear.told, id)
		if told != nil {
			h.local.Farewell(told, nil)
		}
		return
	}
	owned := h.scene.Traits(h.store.Slot(id)).Owner == h.local.ID
	shape := h.store.Current(h.store.Slot(id), owned && h.store.HasPrivate(h.store.Slot(id))).Shape
	if shape == nil {
		return
	}
	if told == nil {
		told = new(player.Told)
		h.ear.told[id] = told
	}
	h.local.Retract(told, shape.Mask, nil)
	h.local.Announce(told, e, shape.Mask, owned)
}

// farewell tells the game that every entity goes, as a guest's do at the end of a level.
func (h *host) farewell() {
	told := h.ear.told
	h.ear.told, h.ear.complete, h.news = map[netid.ID]*player.Told{}, false, nil
	for _, id := range slices.Sorted(maps.Keys(told)) {
		h.local.Farewell(told[id], nil)
	}
}

func (h *host) leave() {
	h.local.SetState(transport.Disconnected, *h.player.ending)
	h.farewell()
}
