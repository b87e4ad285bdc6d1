package aether

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/systems/zone"
)

// Mailbox sends one type of message from a server to an entity, in whichever zone owns it.
type Mailbox[T any] struct {
	plugin *Plugin
	kind   *zone.Mail
}

// Mail registers a type of message between zones. On a server that is no zone it is delivered there, so one game runs on both.
func Mail[T any](p *Plugin, given ...Option) *Mailbox[T] {
	t, _ := compile[T](p, given, false)
	m := &Mailbox[T]{p, &zone.Mail{Type: t}}
	if slices.ContainsFunc(p.zoned.Mail, func(other *zone.Mail) bool { return other.Type.Name == t.Name }) {
		p.types.Refuse(fmt.Errorf("aether: %s is registered as mail twice; keep one registration and share its handle", t.Name))
	} else if p.types.Open(t.Name) {
		p.zoned.Mail = append(p.zoned.Mail, m.kind)
	}
	return m
}

// OnReceive calls f in the zone that owns the entity, outside any query. For SendAll the entity is zero.
func (m *Mailbox[T]) OnReceive(f func(to ecs.Entity, message T)) {
	listen(m.plugin, &m.kind.Handlers, func(to world.Entity, value unsafe.Pointer) { f(to, *(*T)(value)) }, f == nil)
}

// Send delivers a message to an entity once, even as that changes zones. One for this zone's own entity arrives by the end
// of the system, and one for a ghost before a later tick. It is dropped if the entity has died by then.
func (m *Mailbox[T]) Send(to ecs.Entity, message T) error {
	if !m.plugin.attached("Mail").Alive(to) {
		return zone.ErrNowhere
	}
	return m.send(to, message)
}

// SendAll delivers a message once to every zone, with this one.
func (m *Mailbox[T]) SendAll(message T) error { return m.send(ecs.Entity{}, message) }

func (m *Mailbox[T]) send(to ecs.Entity, message T) error {
	switch p := m.plugin; {
	case p.server == nil:
		return errors.New("aether: only a server that has started sends mail; check IsServer")
	case p.zone != nil:
		return p.zone.running.Send(m.kind, to, unsafe.Pointer(&message))
	}
	m.kind.Deliver(m.plugin.world, to, unsafe.Pointer(&message))
	return nil
}
