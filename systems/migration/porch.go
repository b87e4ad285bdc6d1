package migration

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aethernet-go/aether/internal/title"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

// maxAccepts bounds the connections that one frame takes from a listener.
const maxAccepts = 64

// porch is an heir's listeners, from before there is a server. It answers votes, and passes on to the server the callers who say anything else.
type porch struct {
	config    *Config
	listeners []transport.Listener
	callers   []*caller
	answer    handover.Note
	now       time.Duration
}

// caller is a connection that has no session yet, and then the same one as the server has it.
type caller struct {
	transport.Conn
	porch               *porch
	vote                *handover.Note
	heardAt, answeredAt time.Duration
	// first is the payload that is the server's to read.
	first []byte
	// summons is the answer that welcomes a guest who has said no hello, and news the last datagram since.
	// Both are repeated until the guest speaks, since a resend would take a round trip.
	summons *handover.Note
	news    []byte
}

// openPorch listens on those of the transports that can.
func openPorch(config *Config) (*porch, error) {
	p := &porch{config: config, answer: handover.Note{Kind: handover.Answer, From: config.Dial.Client}}
	var failures error
	for _, t := range config.Transports {
		listener, err := t.Listen(config.Listen)
		if failures = errors.Join(failures, err); err != nil {
			continue
		}
		p.listeners = append(p.listeners, listener)
	}
	if len(p.listeners) == 0 {
		return nil, failures
	}
	if hub := holderOf(p.listeners); hub != nil {
		hub.Hide()
	}
	return p, nil
}

// showCode has the listener go by the match's invite code, or with no claim by its own.
func (p *porch) showCode(c *claim) {
	var from title.Title
	if c != nil {
		from = c.title
	}
	if hub := holderOf(p.listeners); hub != nil {
		hub.Show(from)
	}
}

func (p *porch) addrs() string {
	var addrs []string
	for _, listener := range p.listeners {
		addrs = append(addrs, listener.Addr())
	}
	return strings.Join(addrs, ",")
}

func (p *porch) poll(now time.Duration) {
	p.now = now
	for _, listener := range p.listeners {
		for range maxAccepts {
			conn := listener.Accept(now)
			if conn == nil {
				break
			}
			p.admit(conn)
		}
	}
	p.callers = slices.DeleteFunc(p.callers, (*caller).listen)
}

func (p *porch) admit(conn transport.Conn) {
	if len(p.callers) >= p.config.Listen.MaxConnections {
		conn.Close(transport.Reason{Cause: transport.CauseFull})
		return
	}
	p.callers = append(p.callers, &caller{Conn: conn, porch: p, heardAt: p.now})
}

// listen reports whether the caller is gone.
func (c *caller) listen() bool {
	p := c.porch
	if c.Conn.Poll(p.now) == transport.Disconnected {
		return true
	}
	for i := 0; i < maxAnswers && c.first == nil; i++ {
		payload, _, ok := c.Conn.Receive()
		if !ok {
			break
		}
		if n, ok := handover.Parse(payload); ok && n.Kind == handover.Vote {
			c.vote = &n
		} else if len(payload) > 0 {
			c.first = bytes.Clone(payload)
		}
		c.heardAt = p.now
	}
	if p.now-c.heardAt > p.config.Listen.HandshakeTimeout {
		c.Close(transport.Reason{Cause: transport.CauseTimeout, Text: "this player is only an heir"})
		return true
	}
	// Whether or not its votes get through, and more often once an heir's silence could be taken for its death.
	if c.vote != nil && c.first == nil && (p.now-c.answeredAt >= beat || c.vote.Lost && p.now-c.answeredAt >= hurried) {
		c.reply(transport.Unreliable)
	}
	return false
}

func (c *caller) reply(mode transport.Mode) {
	c.answeredAt = c.porch.now
	_ = c.Send(mode, c.porch.answer.Bytes()) // the next is not far off
	c.Flush()
}

// summon passes on to the server the voters for whom hello returns one, with the level that they are taken to be ready in.
func (p *porch) summon(hello func(netid.ClientID, *handover.Note) ([]byte, uint64)) {
	for _, c := range p.callers {
		if c.vote == nil || c.first != nil || p.now-c.heardAt >= lately {
			continue
		}
		summons := p.answer
		if c.first, summons.Serial = hello(c.Info().Client, c.vote); c.first != nil {
			c.summons, c.heardAt = new(summons), p.now
			c.reply(transport.ReliableOrdered) // so that the guest knows whose refusal it is, if one follows
		}
	}
}

// enter returns a connection for the heir's own player.
func (p *porch) enter() (transport.Conn, error) {
	inside := local.New()
	listener, err := inside.Listen(transport.ListenConfig{})
	if err != nil {
		return nil, err
	}
	conn, err := inside.Dial(transport.DialConfig{Client: p.answer.From})
	if err == nil {
		p.callers = append(p.callers, &caller{Conn: listener.Accept(p.now), porch: p, heardAt: p.now})
	}
	return conn, err
}

func (p *porch) close() (err error) {
	for _, c := range p.callers {
		c.Close(transport.Reason{Cause: transport.CauseLost, Text: "the heir has left"})
	}
	for _, listener := range p.listeners {
		err = errors.Join(err, listener.Close())
	}
	p.callers, p.listeners = nil, nil
	return err
}

// Poll keeps to the clock that the connection has had from the start, which is not the server's.
func (c *caller) Poll(time.Duration) transport.State {
	state := c.Conn.Poll(c.porch.now)
	if c.first != nil {
		return transport.Connected
	}
	if c.summons != nil && c.summons.Data != nil && c.porch.now-c.heardAt < lately && c.porch.now-c.answeredAt >= urgent {
		c.answeredAt = c.porch.now
		_ = c.Conn.Send(transport.Unreliable, c.summons.Bytes()) // both are sent again in the usual way too
		if len(c.news) > 0 {
			_ = c.Conn.Send(transport.Unreliable, c.news)
		}
		c.Flush()
	}
	return state
}

func (c *caller) Send(mode transport.Mode, payload []byte) error {
	switch kind := wire.Kind(payload[0]); {
	case c.summons == nil:
	case kind == wire.KindWelcome:
		c.summons.Data = bytes.Clone(payload)
		payload = c.summons.Bytes()
	case kind == wire.KindState:
		c.news = append(c.news[:0], payload...)
	}
	return c.Conn.Send(mode, payload)
}

func (c *caller) Receive() ([]byte, transport.Mode, bool) {
	if first := c.first; first != nil {
		c.first = nil
		return first, transport.ReliableOrdered, true
	}
	payload, mode, ok := c.Conn.Receive()
	if len(payload) > 0 && wire.Kind(payload[0]) != wire.KindHandover {
		c.summons, c.news = nil, nil
	}
	return payload, mode, ok
}

// transports stand for the listeners, to a server.
func (p *porch) transports() (all []transport.Transport) {
	for _, listener := range p.listeners {
		all = append(all, doorway{listener, p})
	}
	return all
}

type doorway struct {
	transport.Listener
	porch *porch
}

func (d doorway) Unwrap() transport.Listener { return d.Listener }

func (doorway) Schemes() []string { return nil }

func (d doorway) Listen(transport.ListenConfig) (transport.Listener, error) { return d, nil }

func (doorway) Dial(transport.DialConfig) (transport.Conn, error) {
	return nil, errors.ErrUnsupported
}

func (d doorway) Accept(time.Duration) transport.Conn {
	p := d.porch
	at := slices.IndexFunc(p.callers, func(c *caller) bool { return c.first != nil })
	if at < 0 {
		return nil
	}
	c := p.callers[at]
	p.callers = slices.Delete(p.callers, at, at+1)
	return c
}

func (d doorway) Close() error { return d.porch.close() }
