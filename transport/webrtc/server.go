//go:build !js

package webrtc

import (
	"github.com/aethernet-go/aether/internal/origin"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/httplink"
)

// serveOwn speaks HTTPS only with a certificate from files. A browser would refuse a
// self-signed one, and the invite's fingerprint secures the connection without it.
func (t *Transport) serveOwn(l *listener) error {
	if err := origin.Validate(t.cfg.Origins); err != nil {
		return err
	}
	var forHTTPS *certs.Source
	scheme := "http"
	if l.Config().CertPath != "" {
		forHTTPS, scheme = l.stack.source, "https"
	}
	server, err := httplink.Listen(l.Config(), forHTTPS, &endpoint{l, t.cfg.Origins})
	if err != nil {
		return err
	}
	l.invite = func() address.Address { return l.stack.source.Invite(scheme, server.Addr(), t.cfg.PublicHost) }
	l.stopSignalling = func() { _ = server.Close() }
	return nil
}
