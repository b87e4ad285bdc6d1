package server

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// These convert what passes between the server and a client. On a nil foreign they leave it as it is.

// outbound returns a message's payload as the client has it, or false if it lacks the message.
func (f *foreign) outbound(m *registry.Message, payload schema.Payload) (schema.Payload, bool, error) {
	if f == nil {
		return payload, true, nil
	}
	pair := f.Messages.OfServer(int(m.Code - wire.FirstGameCode))
	if pair == nil || m.Type == nil {
		return payload, pair != nil, nil
	}
	payload, err := f.converter.Value(pair.Out, payload, 0, 0)
	if err != nil {
		return payload, false, fmt.Errorf("%w: %s: %w", transport.ErrTooLarge, m.Name, err)
	}
	return payload, true, nil
}

// code returns the client's code for a message that it has.
func (f *foreign) code(code uint64) uint64 {
	if f == nil || code < wire.FirstGameCode {
		return code
	}
	return wire.FirstGameCode + uint64(f.Messages.OfServer(int(code-wire.FirstGameCode)).Client)
}

// deliver hands the game a client's message, and reports whether it was sound. One that the server lacks is passed over.
func (f *foreign) deliver(p *Player, code uint64, rest []byte) bool {
	pair, listed := f.Messages.OfClient(code - wire.FirstGameCode)
	if pair == nil {
		return listed
	}
	m, codec := p.env.world.Types.Messages[pair.Server], p.env.codec
	if m.Effect || m.Type == nil || pair.In.Identical {
		return !m.Effect && codec.Deliver(m, p.ID, rest)
	}
	var in bitio.Reader
	in.Reset(rest)
	wire.ReadPayload(&in, &f.payload, codec.Server)
	payload, err := f.converter.Value(pair.In, f.payload, 0, 0)
	return in.Done() && err == nil && codec.Open(m, p.ID, payload)
}

func (f *foreign) decodeJoin(codec *message.Codec, t *schema.Type, value unsafe.Pointer, payload schema.Payload) error {
	if f == nil {
		return codec.Decoder.Value(t, value, payload, 0)
	} else if pair := f.Join.OfServer(0); pair != nil {
		return f.converter.Decode(&codec.Decoder, pair.In, value, payload, 0)
	}
	return nil
}

// serverComponent returns the server's index for one of the client's components, or one that is out of range.
func (f *foreign) serverComponent(index uint64) uint64 {
	if f == nil {
		return index
	} else if pair, _ := f.Components.OfClient(index); pair != nil {
		return uint64(pair.Server)
	}
	return store.MaxComponents
}

func (f *foreign) clientComponent(c *registry.Component) uint64 {
	if f == nil {
		return uint64(c.Index)
	}
	return uint64(f.Components.OfServer(c.Index).Client)
}

// decodeWrite decodes a client's write over a copy of the current value. The fields that the client lacks stay as they are.
func (f *foreign) decodeWrite(codec *message.Codec, c *registry.Component, value, current unsafe.Pointer, payload schema.Payload, shift uint) error {
	if c.Copy(value, current); f == nil {
		return codec.Decoder.Value(c.Type, value, payload, shift)
	}
	in := f.Components.OfServer(c.Index).In
	err := f.converter.Decode(&codec.Decoder, in, value, payload, shift)
	for i := range c.Stored() {
		if source, _ := in.Source(i); source == nil {
			c.Fields[i].Assign(value, c.Fields[i].In(current))
		}
	}
	return err
}

// maxInsisting is how long a client may repeat a write that the server's type may be unable to hold.
const maxInsisting = time.Second / 2

// inVain reports whether a client that has repeated a write for some ticks will never get that very value back.
func (f *foreign) inVain(w *world.World, c *registry.Component, ticks float64) bool {
	return f != nil && !f.Components.OfServer(c.Index).In.Faithful && ticks > w.Ticks(maxInsisting)
}

// audience changes a description of values in a shape to what the client has.
func (f *foreign) audience(to world.Audience) world.Audience {
	if f == nil {
		return to
	}
	shape := &store.Shape{ShapeKey: f.Key(to.Shape)}
	to.Append = func(values []world.Value, c *registry.Component, lanes []int64, shift uint, _ func(*schema.Field) bool, blob func(*schema.Field) schema.Payload) []world.Value {
		pair := f.Components.OfServer(c.Index)
		if pair == nil {
			return values
		}
		theirs, converted, fields := &registry.Component{Component: store.Component{Type: pair.Type}}, make([]int64, pair.Lanes), map[*schema.Field]int{}
		for i := range pair.Fields {
			theirs.Paths, fields[&pair.Fields[i]] = append(theirs.Paths, pair.Path(&pair.Fields[i])), i
		}
		pair.Out.Lanes(converted, lanes, shift, to.Shape.Owner)
		return world.AppendValues(values, theirs, converted, shift, shape.Sends, func(field *schema.Field) (payload schema.Payload) {
			if source, _ := pair.Out.Source(fields[field]); source != nil && to.Shape.Sends(source) {
				payload = blob(source)
			}
			payload, _ = f.converter.Blob(pair.Out, fields[field], payload)
			return payload
		})
	}
	return to
}
