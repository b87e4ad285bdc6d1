package aether

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/transport"
)

// Errors of sending a message. Test for them with errors.Is.
var (
	// ErrHidden is a message that names an entity which the rules hide from the client.
	ErrHidden = server.ErrHidden
	// ErrQueueFull is a reliable message that was not taken, because too many await the peer.
	ErrQueueFull = transport.ErrQueueFull
	// ErrTooLarge is a message above 512 KiB, or with a field above its maxlen.
	ErrTooLarge = transport.ErrTooLarge
	// ErrNotConnected is a message for a session that has ended or not begun.
	ErrNotConnected = transport.ErrNotConnected
)

var (
	errRole       = errors.New("aether: this side cannot send that; a player uses Send, and a server SendTo or Broadcast")
	errNotStarted = fmt.Errorf("%w: the app has not started, or the plugin was never given to app.AddPlugin", ErrNotConnected)
)

// Messages sends and receives one type of message, in both directions.
type Messages[T any] struct {
	plugin     *Plugin
	registered *registry.Message
	after      bool
	scratch    T
}

// Message registers a type of message. One that names entities is delivered after they have spawned.
func Message[T any](p *Plugin, mode Mode, given ...Option) *Messages[T] {
	t, _ := compile[T](p, given, false)
	return &Messages[T]{plugin: p, registered: p.types.RegisterMessage(&registry.Message{Name: t.Name, Mode: mode, Type: t})}
}

// Bytes registers a message of plain bytes, for a kit with a format of its own.
// An unreliable one allocates nothing, so a handler must copy the bytes to keep them.
func Bytes(p *Plugin, name string, mode Mode) *Messages[[]byte] {
	if err := checkName(name); err != nil {
		p.types.Refuse(err)
	}
	return &Messages[[]byte]{plugin: p, registered: p.types.RegisterMessage(&registry.Message{Name: name, Mode: mode})}
}

func (m *Messages[T]) hold(value T) unsafe.Pointer {
	m.scratch = value
	return unsafe.Pointer(&m.scratch)
}

// AfterState returns a handle on the same messages, with which what the server sends is handled only once
// the player's world shows every change that the server made before it.
func (m *Messages[T]) AfterState() *Messages[T] {
	return &Messages[T]{plugin: m.plugin, registered: m.registered, after: true}
}

// Send sends a message from the local player to the server. A reliable one may be sent while connecting or reconnecting.
func (m *Messages[T]) Send(message T) error {
	switch p := m.plugin; {
	case !p.HasPlayer():
		return errRole
	case p.client != nil:
		return p.client.SendMessage(m.registered, m.hold(message))
	case p.server != nil:
		return p.server.SendMessage(m.registered, m.hold(message))
	}
	return errNotStarted
}

// SendTo sends a message from the server to one player.
func (m *Messages[T]) SendTo(client *Client, message T) error {
	if m.plugin.server == nil {
		return m.notServing()
	}
	return m.plugin.server.SendTo(playerOf(client), m.registered, m.hold(message), m.after)
}

// Broadcast sends a message from the server to every player. The error names those who did not get it; the others did.
func (m *Messages[T]) Broadcast(message T) error { return m.BroadcastExcept(nil, message) }

// BroadcastExcept is Broadcast, but for one player.
func (m *Messages[T]) BroadcastExcept(except *Client, message T) error {
	if m.plugin.server == nil {
		return m.notServing()
	}
	return m.plugin.server.Broadcast(playerOf(except), m.registered, m.hold(message), m.after)
}

func (m *Messages[T]) notServing() error {
	if m.plugin.IsServer() {
		return errNotStarted
	}
	return errRole
}

// OnServer calls f on the server with each message from a player.
func (m *Messages[T]) OnServer(f func(from *Client, message T)) {
	listen(m.plugin, &m.registered.OnServer, func(id ClientID, value unsafe.Pointer) { f(clientOf(m.plugin.server.Viewer(id)), *(*T)(value)) }, f == nil)
}

// OnClient calls f for the local player with each message from the server.
func (m *Messages[T]) OnClient(f func(message T)) {
	listen(m.plugin, &m.registered.OnClient, func(value unsafe.Pointer) { f(*(*T)(value)) }, f == nil)
}

// Effects shows one type of effect, such as a sound or a flash, once on each screen.
type Effects[T any] struct{ messages Messages[T] }

// Effect registers a type of effect.
func Effect[T any](p *Plugin, given ...Option) *Effects[T] {
	t, _ := compile[T](p, given, false)
	registered := p.types.RegisterMessage(&registry.Message{Name: t.Name, Mode: ReliableUnordered, Type: t, Effect: true})
	return &Effects[T]{Messages[T]{plugin: p, registered: registered}}
}

// Play shows an effect that comes from an entity, or with the zero entity from
// nowhere. Call it from code that server and client share. A client that
// predicts by shows it at once, and not again in a replay or when the server's
// arrives. Others who see by show it when their render time reaches its tick.
func (e *Effects[T]) Play(by ecs.Entity, effect T) error {
	switch m := &e.messages; {
	case m.plugin.server != nil:
		return m.plugin.server.Play(m.registered, by, m.hold(effect))
	case m.plugin.client != nil:
		m.plugin.client.Screen.Play(m.registered, by, m.hold(effect))
		return nil
	}
	return errNotStarted
}

// OnPlay calls f for the local player when an effect should show.
func (e *Effects[T]) OnPlay(f func(effect T)) { e.messages.OnClient(f) }
