package invite

import (
	"context"
	"fmt"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// pending is a connection whose host is still being looked up. The embedded Conn is an absent one until then.
type pending struct {
	transport.Conn
	found  chan transport.Conn // nil once that is settled
	cancel context.CancelFunc
	// connected is called once, if it comes to that.
	connected func()
}

func await(info transport.Info, timeout time.Duration, find func(context.Context) (transport.Conn, error)) *pending {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	found := make(chan transport.Conn, 1)
	go func() {
		defer cancel()
		conn, err := find(ctx)
		if err != nil {
			reason := conduit.Explain(err)
			if ctx.Err() != nil {
				reason = transport.Reason{Cause: transport.CauseTimeout, Text: fmt.Sprintf(
					"not connected after %v; check that the host is running, and that no firewall blocks the hub's TCP or UDP port", timeout)}
			}
			conn = absent{info, reason}
		}
		found <- conn
	}()
	return &pending{Conn: absent{info: info}, found: found, cancel: cancel}
}

func (p *pending) Poll(now time.Duration) transport.State {
	select {
	case p.Conn = <-p.found:
		p.found = nil
	default:
	}
	state := p.Conn.Poll(now)
	if state == transport.Connected && p.connected != nil {
		p.connected()
		p.connected = nil
	}
	return state
}

func (p *pending) Close(reason transport.Reason) {
	found := p.found
	if found == nil {
		p.Conn.Close(reason)
		return
	}
	p.cancel()
	p.Conn, p.found = absent{p.Info(), conduit.Tidy(reason)}, nil
	go func() { (<-found).Close(reason) }()
}

// absent is a connection that has not begun, or with a reason one that never will.
type absent struct {
	info   transport.Info
	reason transport.Reason
}

func (a absent) Poll(time.Duration) transport.State {
	if a.reason.Cause == transport.CauseNone {
		return transport.Connecting
	}
	return transport.Disconnected
}

func (absent) Receive() ([]byte, transport.Mode, bool) { return nil, 0, false }
func (absent) Send(transport.Mode, []byte) error       { return transport.ErrNotConnected }
func (absent) Flush()                                  {}
func (absent) MaxDatagram() int                        { return transport.MinDatagram }
func (a absent) Info() transport.Info                  { return a.info }
func (absent) Stats() transport.Stats                  { return transport.Stats{} }
func (absent) Close(transport.Reason)                  {}
func (a absent) Reason() transport.Reason              { return a.reason }
