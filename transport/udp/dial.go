package udp

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"time"

	"github.com/pion/dtls/v3"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// Dial connects to udp://host:port, with or without a fingerprint, from a socket of its own.
func (t *Transport) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	if err := checkPlatform(); err != nil {
		return nil, err
	}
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
	return conduit.Dial(scheme, cfg, func(ctx context.Context) (conduit.Link, error) {
		ctx, refuse := context.WithCancelCause(ctx)
		defer refuse(nil)
		p, err := openPath(ctx, server, refuse)
		if err != nil {
			return conduit.Link{}, err
		}
		return establish(ctx, p, cfg.IdleTimeout, func() (*dtls.Conn, error) { return secureClient(p, server.Host, trust, cfg.Logger) })
	})
}

func openPath(ctx context.Context, server address.Address, refuse func(error)) (*path, error) {
	remote, err := server.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	socket, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(remote))
	if err != nil {
		return nil, err
	}
	_ = socket.SetReadBuffer(socketBuffer)
	c, err := fetchCookie(ctx, socket)
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	p := newPath(c, socket.LocalAddr(), remote, func(packet []byte) { _, _ = socket.Write(packet) })
	p.release = func() { _ = socket.Close() }
	go readSocket(socket, p, refuse)
	return p, nil
}

func fetchCookie(ctx context.Context, socket *net.UDPConn) (cookie, error) {
	request := envelope{kind: kindRequest}
	_, _ = rand.Read(request.cookie[:nonceSize])
	buffer := make([]byte, maxPacket+1)
	for ctx.Err() == nil {
		_, _ = socket.Write(request.bytes())
		// Errors are ignored until then: the server may be about to start.
		resend := time.Now().Add(handshakeResend)
		if err := socket.SetReadDeadline(resend); err != nil {
			return cookie{}, err
		}
		for time.Now().Before(resend) {
			n, _ := socket.Read(buffer)
			if e, ok := parseEnvelope(buffer[:n]); ok && e.kind == kindCookie && e.cookie.nonce() == request.cookie.nonce() {
				return e.cookie, socket.SetReadDeadline(time.Time{})
			}
		}
	}
	return cookie{}, ctx.Err()
}

func readSocket(socket *net.UDPConn, p *path, refuse func(error)) {
	buffer := make([]byte, maxPacket+1)
	for {
		n, err := socket.Read(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil || p.deliver(buffer[:n]) {
			continue
		}
		if e, ok := parseEnvelope(buffer[:n]); ok && e.kind == kindRefusal && e.cookie.equal(p.cookie) {
			refuse(refusal(conduit.ParseReason(e.body).Cause))
		}
	}
}

// refusal uses our own words, as the server has not proved who it is yet.
func refusal(cause transport.Cause) transport.Reason {
	if cause == transport.CauseShutdown {
		return conduit.Shutdown()
	}
	return transport.Reason{
		Cause: transport.CauseFull,
		Text:  "the server has too many connections, in all or from this address; try again shortly",
	}
}
