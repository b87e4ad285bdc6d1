package conduit

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
)

const hello = "AETH\x01\x07\x00\x00\x00\x00\x00\x00\x00\x00\x00"

// peer is the far end of a link, driven byte by byte. Nothing buffers between it and the server.
type peer struct {
	net.Conn
	t        *testing.T
	up, down chan []byte // datagrams
	limit    atomic.Int64
	ended    context.Context // its cause is the link's reason
}

func (p *peer) MaxDatagram() int { return int(p.limit.Load()) }

func (p *peer) SendDatagram(b []byte) error {
	if len(b) > p.MaxDatagram() {
		return transport.ErrTooLarge
	}
	select {
	case p.down <- append([]byte(nil), b...):
	case <-p.ended.Done():
	}
	return nil
}

func (p *peer) ReceiveDatagram() ([]byte, error) {
	select {
	case b := <-p.up:
		return b, nil
	case <-p.ended.Done():
		return nil, io.EOF
	}
}

func (p *peer) say(bytes string) {
	_, _ = io.WriteString(p, bytes) // The server may have hung up.
	synctest.Wait()
}

func (p *peer) reply() transport.Status {
	reply, err := transport.ReadReply(p)
	require.NoError(p.t, err)
	return reply.Status
}

func (p *peer) reason() transport.Reason {
	<-p.ended.Done()
	synctest.Wait()
	return Explain(context.Cause(p.ended))
}

// server is a listener on a virtual clock.
type server struct {
	*Listener
	t *testing.T
}

func withServer(t *testing.T, cfg transport.ListenConfig, test func(*testing.T, server)) {
	synctest.Test(t, func(t *testing.T) {
		l, err := NewListener("test", cfg)
		require.NoError(t, err)
		defer func() { assert.NoError(t, l.Close()) }()
		test(t, server{l, t})
	})
}

func (s server) arrive() (*peer, error) {
	near, far := net.Pipe()
	p := &peer{Conn: far, t: s.t, up: make(chan []byte), down: make(chan []byte)}
	p.limit.Store(1300)
	ended, end := context.WithCancelCause(context.Background())
	p.ended = ended
	hangUp := func(reason transport.Reason) { end(reason); _ = near.Close() }
	return p, s.Serve("127.0.0.1:1", func(context.Context) (Link, error) { return Link{Stream: near, Datagrams: p, Close: hangUp}, nil })
}

func (s server) begin(bytes string) *peer {
	p, err := s.arrive()
	require.NoError(s.t, err)
	p.say(bytes)
	return p
}

func (s server) join() (*peer, transport.Conn) {
	p := s.begin(hello)
	require.Equal(s.t, transport.StatusOK, p.reply())
	return p, s.Accept(0)
}

func received(c transport.Conn) (payloads []string) {
	synctest.Wait()
	c.Poll(0)
	for payload, _, ok := c.Receive(); ok; payload, _, ok = c.Receive() {
		payloads = append(payloads, string(payload))
	}
	return payloads
}

func frame(kind byte, body string) string { return string(appendFrame(nil, kind, []byte(body))) }

func takesASecond(context.Context, transport.Credentials) error {
	time.Sleep(time.Second)
	return nil
}
