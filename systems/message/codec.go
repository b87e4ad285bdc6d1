package message

import (
	"fmt"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// Codec encodes and decodes the values of messages, inputs and writes. What it returns is valid until its next call.
type Codec struct {
	Encoder schema.Encoder
	Decoder schema.Decoder
	// Server issued most of the IDs.
	Server uint16
	// Summon, if set, is told of the entities that a message names before it is decoded.
	Summon func([]netid.ID)
	// OnShow, if set, is told of each effect that is shown.
	OnShow func(*registry.Message, unsafe.Pointer)

	world  *world.World
	named  schema.Payload
	out    bitio.Writer
	in     bitio.Reader
	warned map[unhandled]bool
}

// unhandled is a type of message that has arrived with no handler, for the local player or for the server.
type unhandled struct {
	message *registry.Message
	local   bool
}

// NewCodec returns a codec that names entities with id, and finds them with entity.
func NewCodec(w *world.World, id func(world.Entity) netid.ID, entity func(netid.ID) world.Entity) *Codec {
	env := &schema.Env{ID: id, Entity: entity, Fault: w.Log.Fault}
	return &Codec{world: w, warned: map[unhandled]bool{}, Encoder: schema.Encoder{Env: env}, Decoder: schema.Decoder{Env: env}}
}

// Encode encodes a message's value.
func (c *Codec) Encode(m *registry.Message, value unsafe.Pointer) (schema.Payload, error) {
	if m.Type == nil {
		data := *(*[]byte)(value)
		if len(data) > schema.MaxBytes {
			return schema.Payload{}, fmt.Errorf("%w: %s takes %d bytes, and the limit is %d; split it", transport.ErrTooLarge, m.Name, len(data), schema.MaxBytes)
		}
		return schema.Payload{Data: data}, nil
	}
	c.world.NoticeReset()
	payload, err := c.Encoder.Value(m.Type, value, 0)
	if err != nil {
		return payload, fmt.Errorf("%w: %s: %w", transport.ErrTooLarge, m.Name, err)
	}
	return payload, nil
}

// Wrap returns the body that follows a message's code.
func (c *Codec) Wrap(m *registry.Message, payload schema.Payload) []byte {
	if m.Type == nil {
		return payload.Data
	}
	c.out.Reset()
	wire.WritePayload(&c.out, payload, c.Server)
	return c.out.Bytes()
}

// WriteFor writes a payload that is for an entity, or from one.
func (c *Codec) WriteFor(w *bitio.Writer, id netid.ID, payload schema.Payload) {
	wire.WriteID(w, id, c.Server)
	wire.WritePayload(w, payload, c.Server)
}

// ReadFor undoes WriteFor.
func (c *Codec) ReadFor(r *bitio.Reader) (netid.ID, schema.Payload) {
	id := wire.ReadID(r, c.Server)
	wire.ReadPayload(r, &c.named, c.Server)
	return id, c.named
}

// Deliver calls the handlers of a message from a client, or with zero from the server. It reports whether it was sound.
func (c *Codec) Deliver(m *registry.Message, from netid.ClientID, rest []byte) bool {
	if m.Type == nil {
		*(*[]byte)(m.Value) = rest
		c.Call(m, from, m.Value)
		return true
	}
	c.in.Reset(rest)
	wire.ReadPayload(&c.in, &c.named, c.Server)
	return c.in.Done() && c.Open(m, from, c.named)
}

// Open is Deliver for a payload.
func (c *Codec) Open(m *registry.Message, from netid.ClientID, payload schema.Payload) bool {
	if c.Summon != nil {
		c.Summon(payload.Refs)
	}
	sound := c.Decode(m, payload)
	if sound {
		c.Call(m, from, m.Value)
	}
	return sound
}

// Decode writes a payload into its message's Value, and reports whether it was sound.
func (c *Codec) Decode(m *registry.Message, payload schema.Payload) bool {
	m.Type.Copy(m.Value, m.Blank)
	return c.Decoder.Value(m.Type, m.Value, payload, 0) == nil
}

// Call hands a value to a message's handlers.
func (c *Codec) Call(m *registry.Message, from netid.ClientID, value unsafe.Pointer) {
	defer c.world.Contain(m.Name, from)
	if from == 0 && len(m.OnClient) == 0 || from != 0 && len(m.OnServer) == 0 {
		c.warnUnhandled(m, from)
	}
	if from == 0 {
		world.Emit(m.OnClient, value)
		return
	}
	for _, handler := range m.OnServer {
		handler(from, value)
	}
}

func (c *Codec) warnUnhandled(m *registry.Message, from netid.ClientID) {
	text := "aether: a message from a player has no handler, and is dropped; call its OnServer"
	if from == 0 {
		text = "aether: a message from the server has no handler, and is dropped; call its OnClient"
	}
	// A bot or a tool has no use for effects.
	if key := (unhandled{m, from == 0}); !m.Effect && !c.warned[key] {
		c.warned[key] = true
		c.world.Log.Warn(text, "message", m.Name)
	}
}

// Show hands an effect to the local player's handlers.
func (c *Codec) Show(m *registry.Message, value unsafe.Pointer) {
	if c.OnShow != nil {
		c.OnShow(m, value)
	}
	c.Call(m, 0, value)
}

// CallSoon is Show for a copy of the value, once no query is open.
func (c *Codec) CallSoon(m *registry.Message, value unsafe.Pointer) {
	own := m.Type.New()
	m.Type.Clone(own, value)
	c.world.App.Defer(func() { c.Show(m, own) })
}
