//go:build !js

package quic

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/quiclink"
)

// Dial connects to host:port or quic://host:port. The server is trusted by a
// #sha256= fingerprint after the address, by a CA of the system or of
// cfg.CertPath, or, on loopback only, by a certificate that it signed itself.
func (t *Transport) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	server, err := address.Parse(cfg.Addr, scheme)
	if err != nil {
		return nil, err
	}
	trust, err := certs.NewTrust(server, cfg.CertPath, t.cfg.InsecureSkipVerify)
	if err != nil {
		return nil, err
	}
	config := quiclink.Config(cfg.ConnectTimeout, cfg.IdleTimeout, !t.cfg.DisableDatagrams)
	return conduit.Dial(scheme, cfg, func(ctx context.Context) (conduit.Link, error) {
		client, err := quiclink.Dial(ctx, server, t.cfg.ListenPacket, trust.TLSConfig(transport.ALPN), config)
		if err != nil {
			return conduit.Link{}, err
		}
		t.track(client)
		return newLink(client.Conn, client.Conn.OpenStreamSync), nil
	})
}

func (t *Transport) track(client *quiclink.Client) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.clients == nil {
		t.clients = map[*quiclink.Client]struct{}{}
	}
	t.clients[client] = struct{}{}
	context.AfterFunc(client.Conn.Context(), func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.clients, client)
	})
}

// Migrate moves every connection that t has dialed to a new socket, as when a
// device changes networks, without dropping it. It waits a round trip for each,
// so call it off the game's goroutine. A connection whose new path has no
// answer by the end of ctx stays where it was.
func (t *Transport) Migrate(ctx context.Context) error {
	t.mu.Lock()
	clients := slices.Collect(maps.Keys(t.clients))
	t.mu.Unlock()
	var errs []error
	for _, client := range clients {
		errs = append(errs, client.Migrate(ctx))
	}
	return errors.Join(errs...)
}
