package message

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/tests/fixture"
	"github.com/aethernet-go/aether/transport"
)

type chat struct {
	Text  string
	About world.Entity
}

func TestOnlyAWholeMessageReachesItsHandler(t *testing.T) {
	var m *registry.Message
	w := fixture.New(t, func(w *fixture.World) {
		m = w.Types.RegisterMessage(&registry.Message{Name: "chat", Type: fixture.Compile[chat](w.Types)})
	})
	heard := map[netid.ClientID]chat{}
	m.OnServer = append(m.OnServer, func(from netid.ClientID, value unsafe.Pointer) { heard[from] = *(*chat)(value) })
	c, said := NewCodec(w.World, w.IDs.ID, w.Entity), chat{"hello", w.Spawn(0, nil)}
	w.IDs.Bind(netid.New(0, 0, 5), said.About)
	payload, err := c.Encode(m, unsafe.Pointer(&said))
	require.NoError(t, err)
	body := c.Wrap(m, payload)
	for n := range body {
		assert.False(t, c.Deliver(m, 1, body[:n]))
	}
	assert.True(t, c.Deliver(m, 2, body))
	assert.Equal(t, map[netid.ClientID]chat{2: said}, heard)

	large := make([]byte, schema.MaxBytes+1)
	_, err = c.Encode(&registry.Message{Name: "bytes"}, unsafe.Pointer(&large))
	assert.ErrorIs(t, err, transport.ErrTooLarge)
}

func TestAnswerToAMessageWaitsForTheNextDrain(t *testing.T) {
	var b Inbox
	b.Push(1, []byte("a"))
	b.Push(300, nil)
	for _, want := range []map[uint64]string{{1: "a", 300: ""}, {2: "a", 301: ""}} {
		got := map[uint64]string{}
		b.Drain(func(code uint64, rest []byte) {
			b.Push(code+1, rest)
			got[code] = string(rest)
		})
		assert.Equal(t, want, got)
	}
	assert.ErrorIs(t, b.Offer(1, make([]byte, maxInbox)), transport.ErrQueueFull)
}

// tap is a connection that notes how each payload is sent.
type tap struct {
	transport.Conn
	modes []transport.Mode
}

func (c *tap) Flush() {}

func (c *tap) Send(mode transport.Mode, _ []byte) error {
	c.modes = append(c.modes, mode)
	return nil
}

func TestOnlyReliableMessagesWaitForAConnection(t *testing.T) {
	var s Session
	for _, mode := range []transport.Mode{transport.Unreliable, transport.ReliableOrdered, transport.ReliableUnordered} {
		s.Post(mode, 16, []byte("x"), nil)
	}
	s.Flush()
	conn := new(tap)
	s.Conn = conn
	s.Flush()
	s.Flush()
	assert.Equal(t, []transport.Mode{transport.ReliableOrdered, transport.ReliableUnordered}, conn.modes)
}
