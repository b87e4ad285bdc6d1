//go:build !js

package quic

import (
	"context"
	"errors"

	quicgo "github.com/quic-go/quic-go"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/quiclink"
	"github.com/aethernet-go/aether/transport/internal/quicport"
)

// Listen binds a UDP port. The listener's Addr is an invite: with a self-signed
// certificate it carries the fingerprint, so a friend can join safely with no CA.
func (t *Transport) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	core, err := conduit.NewListener(scheme, cfg)
	if err != nil {
		return nil, err
	}
	port, err := quicport.Listen(t, cfg, transport.ALPN, func(conn *quicgo.Conn) {
		open := func(context.Context) (conduit.Link, error) { return newLink(conn, conn.AcceptStream), nil }
		if err := core.Serve(conn.RemoteAddr().String(), open); err != nil {
			quiclink.Close(conn, conduit.Explain(err))
		}
	})
	if err != nil {
		return nil, err
	}
	return listener{core, port}, nil
}

type listener struct {
	*conduit.Listener
	port *quicport.Port
}

func (l listener) Addr() string { return l.port.Addr(scheme) }
func (l listener) Close() error { return errors.Join(l.Listener.Close(), l.port.Close()) }
