//go:build !js

package webtransport

import (
	"context"

	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/quiclink"
)

func (t *Transport) opener(server address.Address, cfg transport.DialConfig) (conduit.Opener, error) {
	trust, err := certs.NewTrust(server, cfg.CertPath, t.cfg.InsecureSkipVerify)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (conduit.Link, error) {
		client, err := quiclink.Dial(ctx, server, nil, trust.TLSConfig(http3.NextProtoH3), quiclink.Config(cfg.ConnectTimeout, cfg.IdleTimeout, true))
		if err != nil {
			return conduit.Link{}, err
		}
		s := session{conn: client.Conn}
		h3, err := new(wt.Transport).NewClientConn(s.conn)
		if err == nil {
			_, s.Session, err = h3.Dial(ctx, server.URL(), nil)
		}
		if err != nil {
			reason := explain(s.conn, err)
			quiclink.Close(s.conn, transport.Reason{Cause: transport.CauseLeft})
			return conduit.Link{}, reason
		}
		return s.link(s.OpenStreamSync), nil
	}, nil
}
