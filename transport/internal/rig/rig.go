// Package rig steps a listener and its connections as a game's frames would,
// for tests of transports. It works on the wall clock or on a virtual one, and
// knows no transport by name.
package rig

import (
	"cmp"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
)

const (
	// VirtualStep is how far each step moves a virtual clock.
	VirtualStep = 5 * time.Millisecond
	patience    = 60 * time.Second
)

// Rig is a listener and the connections of one test.
type Rig struct {
	Listener transport.Listener
	// Addr is what Dial dials by default: the listener's address, or a way to it.
	Addr     string
	Accepted []*Peer
	Now      time.Duration

	t       testing.TB
	virtual bool
	start   time.Time
	peers   []*Peer
}

// Message is a payload that arrived.
type Message struct {
	Mode    transport.Mode
	Payload []byte
	At      time.Duration
}

// Peer is one end of a connection, with what it has seen.
type Peer struct {
	transport.Conn
	State transport.State
	Got   []Message
	// Deaf stops the peer from receiving.
	Deaf bool
}

// New returns a rig without a listener.
func New(t testing.TB, virtual bool) *Rig { return &Rig{t: t, virtual: virtual, start: time.Now()} }

// Listen listens, on a free loopback port by default, until the test ends.
func (r *Rig) Listen(server transport.Transport, cfg transport.ListenConfig) *Rig {
	r.t.Helper()
	cfg.Addr = cmp.Or(cfg.Addr, "127.0.0.1:0")
	listener, err := server.Listen(cfg)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = listener.Close() })
	r.Listener, r.Addr = listener, listener.Addr()
	return r
}

// Dial starts to connect.
func (r *Rig) Dial(client transport.Transport, cfg transport.DialConfig) *Peer {
	r.t.Helper()
	cfg.Addr = cmp.Or(cfg.Addr, r.Addr)
	cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, patience)
	conn, err := client.Dial(cfg)
	require.NoError(r.t, err)
	return r.Add(conn)
}

// Add steps conn from now on, and closes it when the test ends.
func (r *Rig) Add(conn transport.Conn) *Peer {
	p := &Peer{Conn: conn, State: transport.Connecting}
	r.t.Cleanup(func() { conn.Close(transport.Reason{Cause: transport.CauseLeft}) })
	r.peers = append(r.peers, p)
	return p
}

// Connect dials, and steps until both ends are connected.
func (r *Rig) Connect(client transport.Transport, cfg transport.DialConfig) (dialed, accepted *Peer) {
	r.t.Helper()
	before := len(r.Accepted)
	dialed = r.Dial(client, cfg)
	r.Until("the client connects", func() bool {
		require.NotEqual(r.t, transport.Disconnected, dialed.State, "the dial failed: %v", dialed.Reason())
		return dialed.State == transport.Connected && len(r.Accepted) > before
	})
	return dialed, r.Accepted[before]
}

// Step runs one frame.
func (r *Rig) Step() {
	for _, p := range r.peers {
		p.Flush()
	}
	if r.virtual {
		r.Now += VirtualStep
	} else {
		time.Sleep(time.Millisecond)
		r.Now = time.Since(r.start)
	}
	for r.Listener != nil {
		conn := r.Listener.Accept(r.Now)
		if conn == nil {
			break
		}
		r.Accepted = append(r.Accepted, r.Add(conn))
	}
	for _, p := range r.peers {
		for p.State = p.Poll(r.Now); !p.Deaf; {
			payload, mode, ok := p.Receive()
			if !ok {
				break
			}
			p.Got = append(p.Got, Message{mode, slices.Clone(payload), r.Now})
		}
	}
}

// Until steps until done returns true, and fails the test if it never does.
func (r *Rig) Until(what string, done func() bool) {
	r.t.Helper()
	for deadline := r.Now + patience; !done(); r.Step() {
		if r.Now > deadline {
			r.t.Fatalf("waited %v until %s", patience, what)
		}
	}
}

// Run steps for a while.
func (r *Rig) Run(d time.Duration) {
	for end := r.Now + d; r.Now < end; {
		r.Step()
	}
}

// Ended steps until p is disconnected, and returns why.
func (r *Rig) Ended(p *Peer) transport.Reason {
	r.t.Helper()
	r.Until("the connection ends", func() bool { return p.State == transport.Disconnected })
	return p.Reason()
}

// Deliver sends a payload and steps until it arrives. An unreliable one is sent until it does.
func (r *Rig) Deliver(from, to *Peer, mode transport.Mode, payload []byte) {
	r.t.Helper()
	before, next := len(to.Got), r.Now
	r.Until("a "+mode.String()+" payload arrives", func() bool {
		if r.Now >= next {
			require.NoError(r.t, from.Send(mode, payload), "the sender's reason is %v", from.Reason())
			if next = r.Now + 50*time.Millisecond; mode.Reliable() {
				next += 2 * patience
			}
		}
		return slices.ContainsFunc(to.Got[before:], func(m Message) bool { return m.Mode == mode && slices.Equal(m.Payload, payload) })
	})
}

// Payload returns size bytes that depend on n. From four bytes up, Number reads n back.
func Payload(n, size int) []byte {
	b := make([]byte, size)
	for i := range b {
		if b[i] = byte(n*31 + i + i>>8); i < 4 {
			b[i] = byte(n >> (8 * i))
		}
	}
	return b
}

// Numbers returns the n of each Payload that has arrived in a mode.
func (p *Peer) Numbers(mode transport.Mode) (numbers []int) {
	for _, m := range p.Got {
		if m.Mode == mode {
			numbers = append(numbers, m.Number())
		}
	}
	return numbers
}

// Number returns the n of a Payload.
func (m Message) Number() int { return int(binary.LittleEndian.Uint32(m.Payload)) }
