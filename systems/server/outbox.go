package server

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/transport"
)

// ErrHidden is a message that names an entity which the rules hide from the client.
var ErrHidden = errors.New("aether: the message names an entity that the client may not see; show it to the client first, or leave it out")

// SendTo sends a message to one player. With after, it is handled once the changes so far show.
func (s *Server) SendTo(p *Player, m *registry.Message, value unsafe.Pointer, after bool) error {
	if !s.Has(p) {
		return fmt.Errorf("%w: the client is nil, or another server's", transport.ErrNotConnected)
	}
	payload, err := s.codec.Encode(m, value)
	if err != nil {
		return err
	}
	return p.send(m, payload, after)
}

// Broadcast sends a message to every player but one, and names those for whom that failed.
func (s *Server) Broadcast(except *Player, m *registry.Message, value unsafe.Pointer, after bool) error {
	payload, err := s.codec.Encode(m, value)
	if err != nil {
		return err
	}
	s.bulletins.keep(held{Message: m, payload: payload, after: after, sentAt: s.world.App.Now()}, except)
	for _, p := range s.roster.all {
		if p != except && p.ending == nil && !p.had.has(s.bulletins.current) {
			err = p.blame(err, p.send(m, payload, after))
		}
	}
	return err
}

// blame adds the player's failure, if there is one, to others'.
func (p *Player) blame(others, own error) error {
	if own == nil {
		return others
	}
	return errors.Join(others, fmt.Errorf("client %d: %w", p.ID, own))
}

// outbox holds the messages to one client that wait for it to have the entities that they name, or the state before them.
type outbox struct {
	waiting []held
	bytes   int
	// modes counts the messages by mode, and after those that follow state.
	modes, after byMode[int]
	barrier      barrier
}

type byMode[T any] [transport.ReliableOrdered + 1]T

func (o *outbox) followsState() bool { return o.after != byMode[int]{} }

type held struct {
	*registry.Message
	payload schema.Payload
	// after says that it follows state, and stamp is the first tick that was captured since it was sent, or zero.
	after  bool
	stamp  netid.Tick
	sentAt time.Duration
}

func (o *outbox) add(m held) {
	o.count(m, 1)
	o.waiting = append(o.waiting, m)
}

func (o *outbox) count(m held, change int) {
	o.bytes += change * m.payload.Size()
	o.modes[m.Mode] += change
	if m.after {
		o.after[m.Mode] += change
	}
}

// sift drops the messages for which done returns true.
func (o *outbox) sift(done func(held) bool) {
	o.waiting = slices.DeleteFunc(o.waiting, func(m held) bool {
		if !done(m) {
			return false
		}
		o.count(m, -1)
		return true
	})
}

// knows reports whether the player has heard of an entity, so that a message may name it.
func (p *Player) knows(id netid.ID) bool {
	if p.IsHost() {
		return p.ready && p.local.complete && (p.local.told[id] != nil || !p.env.store.Alive(id))
	}
	return p.ledger.Knows(id)
}

// fits reports whether there is room for one more message that must wait or be kept.
func (p *Player) fits(size int) bool {
	size += p.outbox.bytes
	if p.IsHost() {
		return p.local.inbox.Fits(size)
	}
	return p.session.Channel.Fits(len(p.outbox.waiting)+1, size)
}

func (p *Player) send(m *registry.Message, payload schema.Payload, after bool) error {
	if p.ending != nil {
		return transport.ErrNotConnected
	}
	payload, known, err := p.foreign.outbound(m, payload)
	if !known {
		return err
	}
	if p.visiting {
		return p.relay(m, payload, after)
	}
	for _, id := range payload.Refs {
		if id != 0 && !p.View.Allowed(id) {
			return ErrHidden
		}
		known = known && (id == 0 || p.knows(id))
	}
	if m.Mode == transport.UnreliableSequenced && p.outbox.modes[m.Mode] > 0 && p.outbox.after[m.Mode] == 0 {
		p.outbox.sift(func(old held) bool { return old.Mode == m.Mode && p.unpin(old.payload.Refs) })
	}
	free := known && !after && (p.outbox.modes[m.Mode] == 0 || !message.InOrder(m.Mode))
	if !m.Mode.Reliable() && !p.IsHost() && (free || !p.streaming()) {
		if free {
			p.post(m.Mode, m.Code, p.env.codec.Wrap(m, payload), nil)
		}
		return nil
	}
	if !p.fits(payload.Size()) {
		return transport.ErrQueueFull
	}
	// A pin brings the entity to the client, and keeps it there until the message has been handled.
	payload.Refs = slices.Clone(payload.Refs)
	for _, id := range payload.Refs {
		p.View.Pin(id)
	}
	if free {
		p.post(m.Mode, m.Code, p.env.codec.Wrap(m, payload), payload.Refs)
	} else {
		payload.Data = bytes.Clone(payload.Data)
		p.outbox.add(held{Message: m, payload: payload, after: after, sentAt: p.env.world.App.Now()})
	}
	return nil
}

func (p *Player) unpin(ids []netid.ID) bool {
	for _, id := range ids {
		p.View.Unpin(id)
	}
	return true
}

// releaseMessages sends those that need wait no longer. An entity that was
// hidden meanwhile reads as the zero entity, and so does one that a leaving client never got.
func (p *Player) releaseMessages() {
	var blocked byMode[bool]
	p.outbox.sift(func(m held) bool {
		waits := blocked[m.Mode] || p.awaitsState(m)
		for i, id := range m.payload.Refs {
			switch allowed := p.View.Allowed(id); {
			case id == 0 || allowed && p.knows(id):
			case allowed && p.ending == nil:
				waits = true
			default:
				p.View.Unpin(id)
				m.payload.Refs[i] = 0
			}
		}
		if waits {
			blocked[m.Mode] = message.InOrder(m.Mode)
		} else {
			p.postHeld(m)
		}
		return !waits
	})
}
