package server

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/workers"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// caller is a connection that says one thing or nothing.
type caller struct {
	transport.Conn
	says   []byte
	closed transport.Cause
}

func (c *caller) Poll(time.Duration) transport.State { return transport.Connected }
func (c *caller) Info() transport.Info               { return transport.Info{} }
func (c *caller) Close(reason transport.Reason)      { c.closed = reason.Cause }
func (c *caller) Receive() ([]byte, transport.Mode, bool) {
	return c.says, transport.ReliableOrdered, c.says != nil
}

type queue struct {
	transport.Listener
	callers []*caller
}

func (q *queue) Accept(time.Duration) (conn transport.Conn) {
	if len(q.callers) > 0 {
		conn, q.callers = q.callers[0], q.callers[1:]
	}
	return conn
}

func TestDoorAdmitsAHelloAndTellsOthersWhyNot(t *testing.T) {
	polite, rude, mute, extra := &caller{says: new(wire.Hello).Write(new(bitio.Writer))}, &caller{says: []byte{1}}, new(caller), new(caller)
	d := door{config: &transport.ListenConfig{MaxPending: 3, HandshakeTimeout: time.Second}, log: slog.New(slog.DiscardHandler),
		listeners: []transport.Listener{&queue{callers: []*caller{polite, rude, mute, extra}}}}
	var admitted []transport.Conn
	admit := func(conn transport.Conn, _ wire.Hello) (refusal transport.Reason) {
		admitted = append(admitted, conn)
		return refusal
	}
	d.accept(0, admit)
	assert.Equal(t, transport.CauseNone, mute.closed)
	d.accept(time.Second, admit)
	assert.Equal(t, []transport.Conn{polite}, admitted)
	assert.Equal(t, []transport.Cause{transport.CauseNone, transport.CauseProtocol, transport.CauseTimeout, transport.CauseFull},
		[]transport.Cause{polite.closed, rude.closed, mute.closed, extra.closed})
}

func TestRosterThatTheGameIsRangingOverStaysAsItWas(t *testing.T) {
	r, stays, leaves := newRoster(0), &Player{ID: 1}, &Player{ID: 2}
	r.add(leaves)
	r.add(stays)
	before := r.all
	leaves.End(transport.Reason{Cause: transport.CauseLeft})
	assert.Equal(t, []*Player{leaves}, r.takeEnded())
	assert.Equal(t, []*Player{leaves, stays}, before)
	assert.Equal(t, []*Player{stays}, r.all)
	assert.Nil(t, r.byID[2])
}

func TestWorkersTakeEachPlayerOnceAndShareNoScratch(t *testing.T) {
	s := &sender{pool: workers.New(4), scratch: make([]scratch, 4)}
	s.job = s.work
	players, busy := make([]*Player, 501), map[*scratch]*atomic.Bool{}
	for i := range players {
		players[i], busy[&s.scratch[i%4]] = &Player{ledger: ledger.New(nil, nil, nil)}, new(atomic.Bool)
	}
	for range 100 {
		s.each(players, func(p *Player, mine *scratch) {
			assert.False(t, busy[mine].Swap(true))
			p.dropped++
			busy[mine].Store(false)
		})
	}
	for _, p := range players {
		assert.EqualValues(t, 100, p.dropped)
	}
}
