package systems

import (
	"fmt"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// Message is a registered kind of message.
type Message struct {
	Name string
	Mode transport.Mode
	// Type is nil for plain bytes. A value is then a *[]byte, which a handler may not keep.
	Type   *schema.Type
	Effect bool

	OnServer []func(from *Peer, value unsafe.Pointer)
	OnClient []func(value unsafe.Pointer)

	core         *Core
	code         uint64
	value, blank unsafe.Pointer
	bytes        []byte
}

// RegisterMessage adds a kind of message.
func (c *Core) RegisterMessage(m *Message) *Message {
	if m.core = c; m.Type != nil {
		m.value, m.blank = m.Type.New(), m.Type.New()
	}
	if m.Mode > transport.ReliableOrdered {
		c.Refuse(fmt.Errorf("aether: %s: there is no delivery mode %d; use one of the four", m.Name, m.Mode))
	}
	if c.Open(m.Name) {
		c.messages = append(c.messages, m)
	}
	return m
}

func (m *Message) describe() string {
	if m.Effect {
		return "effect"
	}
	return "message, " + m.Mode.String()
}

// encode returns a payload that is valid until the next value is encoded.
func (m *Message) encode(value unsafe.Pointer) (schema.Payload, error) {
	if m.core.Server == nil && m.core.Client == nil {
		return schema.Payload{}, fmt.Errorf("%w: the app has not started", transport.ErrNotConnected)
	}
	if m.Type == nil {
		data := *(*[]byte)(value)
		if len(data) > schema.MaxBytes {
			return schema.Payload{}, fmt.Errorf("%w: %s takes %d bytes, and the limit is %d; split it", transport.ErrTooLarge, m.Name, len(data), schema.MaxBytes)
		}
		return schema.Payload{Data: data}, nil
	}
	m.core.noticeReset()
	payload, err := m.core.encoder.Value(m.Type, value, 0)
	if err != nil {
		return payload, fmt.Errorf("%w: %s: %w", transport.ErrTooLarge, m.Name, err)
	}
	return payload, nil
}

// wrap returns the body that follows the code, which is valid until the next call.
func (m *Message) wrap(payload schema.Payload) []byte {
	if m.Type == nil {
		return payload.Data
	}
	m.core.out.Reset()
	replication.WritePayload(&m.core.out, payload, m.core.serverID())
	return m.core.out.Bytes()
}

// Send sends a value from the local player to the server.
func (m *Message) Send(value unsafe.Pointer) error {
	c := m.core
	if !c.Plays {
		return errRole
	}
	payload, err := m.encode(value)
	if err != nil {
		return err
	}
	rest := m.wrap(payload)
	switch state := c.player.state; {
	case c.Server != nil && (c.Server.Host == nil || c.Server.Host.ending == nil):
		if !c.Server.fromHost.fits(len(rest)) {
			return transport.ErrQueueFull
		}
		c.Server.fromHost.push(m.code, rest)
	case c.Server != nil || !c.Client.open():
		return transport.ErrNotConnected
	case m.Mode.Reliable() && !c.Client.channel.Fits(1, len(rest)):
		return transport.ErrQueueFull
	case m.Mode.Reliable() || state == transport.Connected:
		c.Client.post(m.Mode, m.code, rest, nil)
	}
	return nil
}

// SendTo sends a value from the server to one client.
func (m *Message) SendTo(p *Peer, value unsafe.Pointer) error {
	if !m.core.Serves {
		return errRole
	}
	if p == nil || p.Server != m.core.Server {
		return fmt.Errorf("%w: the client is nil, or another server's", transport.ErrNotConnected)
	}
	payload, err := m.encode(value)
	if err != nil {
		return err
	}
	return p.send(m, payload)
}

// Broadcast sends a value to every client but one. A failure for one does not stop the others.
func (m *Message) Broadcast(except *Peer, value unsafe.Pointer) error {
	if !m.core.Serves {
		return errRole
	}
	payload, err := m.encode(value)
	if err != nil {
		return err
	}
	return m.core.Server.Broadcast(except, func(p *Peer) error { return p.send(m, payload) })
}

// deliver calls the handlers, for a message from a client or with nil from the server. It reports whether the message was sound.
func (m *Message) deliver(from *Peer, rest []byte) bool {
	c := m.core
	if m.Type == nil {
		m.bytes = rest
		m.call(from, unsafe.Pointer(&m.bytes))
		return true
	}
	c.in.Reset(rest)
	replication.ReadPayload(&c.in, &c.payload, c.serverID())
	return c.in.Done() && m.open(from, c.payload)
}

func (m *Message) open(from *Peer, payload schema.Payload) bool {
	c := m.core
	if c.Client != nil {
		c.Client.summon(payload.Refs)
	}
	m.Type.Copy(m.value, m.blank)
	if c.decoder.Value(m.Type, m.value, payload, 0) != nil {
		return false
	}
	m.call(from, m.value)
	return true
}

func (m *Message) call(from *Peer, value unsafe.Pointer) {
	defer m.core.contain(m.Name, from)
	if from == nil {
		emit(m.OnClient, value)
		return
	}
	for _, handler := range m.OnServer {
		handler(from, value)
	}
}
