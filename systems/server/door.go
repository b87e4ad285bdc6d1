package server

import (
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/transport"
)

// maxAccepts bounds the connections that one frame takes from a listener.
const maxAccepts = 64

// maxAnswers bounds the descriptions of schemas that one frame reads.
const maxAnswers = 2

// door holds the listeners, and the connections that have passed the handshake and not yet said hello.
type door struct {
	config *transport.ListenConfig
	log    *slog.Logger
	// tick is for the transports, which read it off the app's goroutine.
	tick      atomic.Uint64
	listeners []transport.Listener
	waiting   []*arrival
	closed    bool
	// ask, if set, may put a question to a client, who answers with a second hello. answers counts those of this frame.
	ask     func(transport.Conn, *wire.Hello) bool
	answers int
	// holds, if set, may have a hello wait for a later frame.
	holds func(transport.Conn, *wire.Hello) bool
}

type arrival struct {
	conn  transport.Conn
	since time.Duration
	asked bool
	held  []byte
}

func (d *door) open(transports []transport.Transport) error {
	config := *d.config
	config.Tick = func() netid.Tick { return netid.Tick(d.tick.Load()) }
	for _, t := range transports {
		listener, err := t.Listen(config)
		if err != nil {
			d.close(transport.Reason{Cause: transport.CauseShutdown})
			return err
		}
		d.listeners = append(d.listeners, listener)
	}
	return nil
}

func (d *door) addrs() []string {
	addrs := make([]string, len(d.listeners))
	for i, listener := range d.listeners {
		addrs[i] = listener.Addr()
	}
	return addrs
}

func (d *door) close(reason transport.Reason) {
	for _, a := range d.waiting {
		a.conn.Close(reason)
	}
	for _, listener := range d.listeners {
		if err := listener.Close(); err != nil {
			d.log.Warn("aether: a listener did not close cleanly", "error", err)
		}
	}
	d.waiting, d.listeners, d.closed = nil, nil, true
}

// accept hands admit each hello, and closes the connection if that returns a reason.
func (d *door) accept(now time.Duration, admit func(transport.Conn, wire.Hello) transport.Reason) {
	for _, listener := range d.listeners {
		for range maxAccepts {
			conn := listener.Accept(now)
			if conn == nil {
				break
			}
			if len(d.waiting) < d.config.MaxPending {
				d.waiting = append(d.waiting, &arrival{conn: conn, since: now})
			} else {
				conn.Close(transport.Reason{Cause: transport.CauseFull, Text: "too many clients are joining; try again shortly"})
			}
		}
	}
	// The game's callbacks may shut the server down meanwhile.
	waiting := d.waiting
	d.waiting, d.answers = nil, 0
	d.waiting = slices.DeleteFunc(waiting, func(a *arrival) bool { return d.greet(a, now, admit) })
}

// greet reports whether a connection has done waiting.
func (d *door) greet(a *arrival, now time.Duration, admit func(transport.Conn, wire.Hello) transport.Reason) bool {
	if a.conn.Poll(now) == transport.Disconnected {
		return true
	}
	if a.asked && d.answers == maxAnswers && !d.closed {
		return false
	}
	payload, ok := a.held, a.held != nil
	if !ok {
		payload, _, ok = a.conn.Receive()
	}
	var hello wire.Hello
	refusal := message.Violation("the first message was not a hello")
	switch {
	case d.closed:
		refusal = transport.Reason{Cause: transport.CauseShutdown}
	case !ok && now-a.since < d.config.HandshakeTimeout:
		return false
	case !ok:
		refusal = transport.Reason{Cause: transport.CauseTimeout, Text: "no hello came after the handshake"}
	case !hello.Parse(payload):
	case !a.asked && d.ask != nil && d.ask(a.conn, &hello):
		a.asked = true
		return false
	case d.holds != nil && d.holds(a.conn, &hello):
		if a.held == nil {
			a.held = slices.Clone(payload)
		}
		if now-a.since < d.config.HandshakeTimeout/2 {
			return false
		}
		refusal = transport.Reason{Cause: transport.CauseFull, Text: "the session may be in a zone that is down; try again shortly"}
	default:
		if a.asked {
			d.answers++
		}
		refusal = admit(a.conn, hello)
	}
	if refusal.Cause != transport.CauseNone {
		d.log.Info("aether: refused a client", "client", a.conn.Info().Client, "reason", refusal.Error())
		a.conn.Close(refusal)
	}
	return true
}
