package systems

import (
	"bytes"
	"slices"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
)

// outbox holds the messages to one client that wait for it to have the entities that they name.
type outbox struct {
	held    []heldMessage
	bytes   int
	ordered int
}

type heldMessage struct {
	*Message
	payload schema.Payload
}

func (p *Peer) send(m *Message, payload schema.Payload) error {
	if p.ending != nil {
		return transport.ErrNotConnected
	}
	known := true
	for _, id := range payload.Refs {
		if id != 0 && !p.View.Allowed(id) {
			return ErrHidden
		}
		known = known && (id == 0 || p.View.Knows(id))
	}
	o, size := &p.outbox, len(payload.Data)+8*len(payload.Refs)
	if p.IsHost() {
		if !p.Server.player.inbox.fits(size) {
			return transport.ErrQueueFull
		}
		p.Server.player.inbox.push(m.code, m.wrap(payload))
		return nil
	}
	if m.Mode == transport.UnreliableSequenced && len(o.held) > 0 {
		o.sift(func(h heldMessage) bool { return h.Mode == m.Mode && p.unpin(h.payload.Refs) })
	}
	if !m.Mode.Reliable() && (known || p.conn == nil || !p.ready) {
		if known {
			p.post(m.Mode, m.code, m.wrap(payload), nil)
		}
		return nil
	}
	if !p.channel.Fits(len(o.held)+1, o.bytes+size) {
		return transport.ErrQueueFull
	}
	// A pin brings the entity to the client, and keeps it there until the message has been handled.
	payload.Refs = slices.Clone(payload.Refs)
	for _, id := range payload.Refs {
		p.View.Pin(id)
	}
	if known && (m.Mode != transport.ReliableOrdered || o.ordered == 0) {
		p.post(m.Mode, m.code, m.wrap(payload), payload.Refs)
		return nil
	}
	payload.Data = bytes.Clone(payload.Data)
	o.count(heldMessage{m, payload}, 1)
	o.held = append(o.held, heldMessage{m, payload})
	return nil
}

func (o *outbox) count(h heldMessage, change int) {
	if o.bytes += change * (len(h.payload.Data) + 8*len(h.payload.Refs)); h.Mode == transport.ReliableOrdered {
		o.ordered += change
	}
}

func (o *outbox) sift(done func(heldMessage) bool) {
	o.held = slices.DeleteFunc(o.held, func(h heldMessage) bool {
		if !done(h) {
			return false
		}
		o.count(h, -1)
		return true
	})
}

func (p *Peer) unpin(ids []netid.ID) bool {
	for _, id := range ids {
		p.View.Unpin(id)
	}
	return true
}

// release sends the messages that need wait no longer. An entity that was
// hidden meanwhile reads as the zero entity, and so does one that a leaving client never got.
func (o *outbox) release(p *Peer) {
	blocked := false
	o.sift(func(h heldMessage) bool {
		waits := blocked && h.Mode == transport.ReliableOrdered
		for i, id := range h.payload.Refs {
			if id == 0 || p.View.Knows(id) && p.View.Allowed(id) {
				continue
			}
			if p.View.Allowed(id) && p.ending == nil {
				waits = true
			} else {
				p.View.Unpin(id)
				h.payload.Refs[i] = 0
			}
		}
		if waits {
			blocked = blocked || h.Mode == transport.ReliableOrdered
			return false
		}
		p.post(h.Mode, h.code, h.wrap(h.payload), h.payload.Refs)
		return h.Mode.Reliable() || p.unpin(h.payload.Refs)
	})
}

func (o *outbox) abandon(p *Peer) {
	o.sift(func(h heldMessage) bool { return p.unpin(h.payload.Refs) })
}
