package zone

import (
	"errors"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// ErrNowhere is mail for an entity whose zone is not known.
var ErrNowhere = errors.New("aether: the entity is dead, or has never been within this zone's reach; send mail to what is here, or to every zone")

// Mail is a registered kind of message between zones.
type Mail struct {
	Type     *schema.Type
	Handlers []func(world.Entity, unsafe.Pointer)
	index    int
}

// Deliver hands a copy of a value to the handlers, once no query is open.
func (m *Mail) Deliver(w *world.World, to world.Entity, value unsafe.Pointer) {
	own := m.clone(value)
	w.App.Defer(func() { m.call(w, to, own) })
}

func (m *Mail) clone(value unsafe.Pointer) unsafe.Pointer {
	own := m.Type.New()
	m.Type.Clone(own, value)
	return own
}

func (m *Mail) call(w *world.World, to world.Entity, value unsafe.Pointer) {
	defer w.Contain(m.Type.Name, 0)
	if len(m.Handlers) == 0 {
		w.Log.WarnOnce("mail "+m.Type.Name, "aether: mail has no handler, and is dropped; call its OnReceive", "mail", m.Type.Name)
	}
	for _, handler := range m.Handlers {
		if to.IsZero() || w.Alive(to) {
			handler(to, value)
		}
	}
}

type mail struct {
	*env
	kinds []*Mail
	// early is for entities that may yet be handed over again, after a restart.
	early []*border.Letter
	// serial is that of the last mail to every zone. It starts from the tick, and so rises across a restart.
	serial uint64
}

// Send sends a value to an entity in whichever zone owns it, or with the zero entity to every zone.
func (z *Zone) Send(kind *Mail, to world.Entity, value unsafe.Pointer) (err error) {
	m := z.members.of(to)
	if !to.IsZero() && (m == nil || m.state == owned) {
		kind.Deliver(z.world, to, value)
		return nil
	}
	if _, err := z.bodies.encoder.Value(kind.Type, value, 0); err != nil {
		return errors.Join(transport.ErrTooLarge, err)
	}
	l := &border.Letter{Purpose: border.Mail, Bodies: []border.Body{z.bodies.value(kind.index, value)}}
	if m != nil {
		return z.mail.forward(l, m)
	}
	z.mail.serial = max(z.mail.serial+1, uint64(z.world.App.Tick())<<10)
	l.Bodies[0].Epoch = z.mail.serial
	for zone := range z.config.Map.Zones {
		if zone != z.config.Number && !z.border.Post(zone, l) {
			err = transport.ErrQueueFull
		}
	}
	issue, own := server.Issue{Zone: z.config.Number, Serial: z.mail.serial}, kind.clone(value)
	z.world.App.Defer(func() { z.mail.announce(issue, kind, own) })
	return err
}

func (ms *mail) announce(issue server.Issue, kind *Mail, value unsafe.Pointer) {
	ms.server.Announce(issue, func() { kind.call(ms.world, world.Entity{}, value) })
}

func (ms *mail) forward(l *border.Letter, to *member) error {
	switch l.Bodies[0].ID, l.Bodies[0].Epoch = to.id, to.epoch; {
	case to.zone == unknown:
		return ErrNowhere
	case !ms.border.Post(to.zone, l):
		return transport.ErrQueueFull
	}
	return nil
}

// redirect takes mail for an entity that is not this zone's. Its member may be nil.
func (ms *mail) redirect(l *border.Letter, m *member) {
	if ms.border.Recovering() {
		ms.early = append(ms.early, l)
		return
	}
	if zone, epoch, ok := ms.border.Went(l.Bodies[0].ID); ok && epoch > l.Bodies[0].Epoch && (m == nil || m.zone == unknown) {
		m = &member{id: l.Bodies[0].ID, epoch: epoch, zone: zone}
	}
	if l.Hops++; m != nil && l.Hops <= maxHops {
		_ = ms.forward(l, m) // its sender has been told that it was taken
	}
}

// retry takes the mail that came early, once all that the zone had has come back.
func (ms *mail) retry() {
	if early := ms.early; len(early) > 0 && !ms.border.Recovering() {
		ms.early = nil
		for _, l := range early {
			ms.receive(l, unknown)
		}
	}
}

func (ms *mail) receive(l *border.Letter, from int) {
	if len(l.Bodies) != 1 {
		return
	}
	body := &l.Bodies[0]
	to, m := ms.world.Entity(body.ID), ms.members.byID[body.ID]
	switch {
	case body.ID == 0:
	case ms.border.Stale(border.Key{ID: uint64(body.ID)}, body.Epoch) && !ms.border.Untouched(l):
		// It may have been delivered before this zone started again, and gone on with the entity.
		return
	case to.IsZero() || m != nil && m.state != owned:
		ms.redirect(l, m)
		return
	}
	for _, kind := range ms.kinds {
		if body.Layout.Part(kind.index) != nil {
			value := kind.Type.New()
			if ms.bodies.open(kind.index, value, body); body.ID == 0 {
				ms.announce(server.Issue{Zone: from, Serial: body.Epoch}, kind, value)
			} else {
				kind.call(ms.world, to, value)
			}
		}
	}
}
