//go:build !js

package webtransport

import (
	"cmp"
	"context"
	"errors"
	"time"

	quicgo "github.com/quic-go/quic-go"
	wt "github.com/quic-go/webtransport-go"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/quiclink"
)

const (
	// closeGrace is how long the end of a session and of its connection may lie apart.
	closeGrace = 200 * time.Millisecond
	// sessionPrefix is the room that HTTP/3 takes in a datagram to name the session.
	sessionPrefix = 2
)

// session is the one WebTransport session of a QUIC connection.
type session struct {
	*wt.Session
	conn *quicgo.Conn
}

func (s session) link(first func(context.Context) (*wt.Stream, error)) conduit.Link {
	link := quiclink.Link(s.conn)
	link.Stream = conduit.LazyStream(func() (*wt.Stream, error) { return first(s.Context()) })
	link.Express = conduit.LazyPair(
		func() (*wt.ReceiveStream, error) { return s.AcceptUniStream(s.Context()) },
		func() (*wt.SendStream, error) { return s.OpenUniStreamSync(s.Context()) })
	link.Datagrams, link.Explain = s, func(err error) transport.Reason { return explain(s.conn, err) }
	return link
}

func (s session) ReceiveDatagram() ([]byte, error) { return s.Session.ReceiveDatagram(s.Context()) }
func (s session) MaxDatagram() int                 { return quiclink.MaxDatagram(s.conn) - sessionPrefix }

// close ends the session first, since a page is not shown why a connection closed.
func (s session) close(reason transport.Reason) {
	go func() { _ = s.CloseWithError(wt.SessionErrorCode(conduit.CloseCode(reason.Cause)), reason.Text) }()
	awaitEnd(s.conn)
	quiclink.Close(s.conn, reason)
}

// explain prefers the connection's own error, which HTTP/3 hides behind its streams'.
func explain(conn *quicgo.Conn, err error) transport.Reason {
	if closed, ok := errors.AsType[*wt.SessionError](err); ok {
		if reason, ok := conduit.FromCloseCode(uint64(closed.ErrorCode), closed.Message); ok {
			return reason
		}
	}
	awaitEnd(conn)
	return quiclink.Explain(cmp.Or(context.Cause(conn.Context()), err))
}

func awaitEnd(conn *quicgo.Conn) {
	select {
	case <-conn.Context().Done():
	case <-time.After(closeGrace):
	}
}
