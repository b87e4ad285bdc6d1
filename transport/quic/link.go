//go:build !js

package quic

import (
	"context"

	quicgo "github.com/quic-go/quic-go"

	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/quiclink"
)

func newLink(conn *quicgo.Conn, first func(context.Context) (*quicgo.Stream, error)) conduit.Link {
	link := quiclink.Link(conn)
	link.Stream = conduit.LazyStream(func() (*quicgo.Stream, error) { return first(context.Background()) })
	link.Express = conduit.LazyPair(
		func() (*quicgo.ReceiveStream, error) { return conn.AcceptUniStream(context.Background()) },
		func() (*quicgo.SendStream, error) { return conn.OpenUniStreamSync(context.Background()) })
	if supported := conn.ConnectionState().SupportsDatagrams; supported.Local && supported.Remote {
		link.Datagrams = datagrams{conn}
	}
	return link
}

type datagrams struct{ conn *quicgo.Conn }

func (d datagrams) SendDatagram(b []byte) error { return d.conn.SendDatagram(b) }
func (d datagrams) MaxDatagram() int            { return quiclink.MaxDatagram(d.conn) }

func (d datagrams) ReceiveDatagram() ([]byte, error) {
	return d.conn.ReceiveDatagram(context.Background())
}
