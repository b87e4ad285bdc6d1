//go:build !js

package cluster

import (
	"errors"
	"time"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/transport"
)

// entrance is a room's only transport, and its listener. The node's door feeds it.
type entrance struct {
	addr    func() string
	waiting deque.Deque[transport.Conn]
}

func (*entrance) Schemes() []string { return nil }
func (e *entrance) Addr() string    { return e.addr() }
func (*entrance) Close() error      { return nil }

func (e *entrance) Listen(transport.ListenConfig) (transport.Listener, error) { return e, nil }

func (*entrance) Dial(transport.DialConfig) (transport.Conn, error) {
	return nil, errors.New("aether: a room dials nobody")
}

func (e *entrance) Accept(time.Duration) transport.Conn {
	if e.waiting.Len() == 0 {
		return nil
	}
	return e.waiting.Pop()
}

// seatConn is a connection that is good for as long as its seat. One that had yet to say hello cannot join after the player has left.
type seatConn struct {
	transport.Conn
	void *bool
}

func (c *seatConn) Poll(now time.Duration) transport.State {
	if *c.void {
		return transport.Disconnected
	}
	return c.Conn.Poll(now)
}
