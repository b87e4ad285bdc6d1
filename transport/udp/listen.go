package udp

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/pion/dtls/v3"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// socketBuffer is asked for; the system may grant less.
const socketBuffer = 4 << 20

type listener struct {
	*conduit.Listener
	socket     *net.UDPConn
	source     *certs.Source
	publicHost string
	key        cookieKey
	born       time.Time
	stopped    chan struct{}

	mu    sync.Mutex
	paths map[netip.AddrPort]*path
}

// Listen binds a UDP port. The listener's Addr is an invite, which carries the
// fingerprint of a self-signed certificate.
func (t *Transport) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	if err := checkPlatform(); err != nil {
		return nil, err
	}
	cfg.Addr = cmp.Or(t.cfg.Addr, cfg.Addr)
	core, err := conduit.NewListener(scheme, cfg)
	if err != nil {
		return nil, err
	}
	cfg = core.Config()
	source, err := certs.NewSource(cfg, certs.Lasting)
	if err != nil {
		return nil, err
	}
	socket, err := net.ListenPacket("udp", cfg.Addr)
	if err != nil {
		return nil, address.ListenError("UDP", cfg.Addr, err)
	}
	l := &listener{
		Listener: core, socket: socket.(*net.UDPConn), source: source, publicHost: t.cfg.PublicHost,
		key: newCookieKey(), born: time.Now(), stopped: make(chan struct{}), paths: map[netip.AddrPort]*path{},
	}
	_ = l.socket.SetReadBuffer(socketBuffer)
	_ = l.socket.SetWriteBuffer(socketBuffer)
	go l.read()
	return l, nil
}

func (l *listener) Addr() string {
	return l.source.Invite(scheme, l.socket.LocalAddr(), l.publicHost).String()
}

func (l *listener) Close() error {
	err := l.Listener.Close()
	_ = l.socket.Close()
	<-l.stopped
	return err
}

func (l *listener) read() {
	defer close(l.stopped)
	buffer := make([]byte, maxPacket+1)
	for {
		n, from, err := l.socket.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil { // Any other error is about one packet.
			l.route(time.Since(l.born), netip.AddrPortFrom(from.Addr().Unmap(), from.Port()), buffer[:n])
		}
	}
}

func (l *listener) route(now time.Duration, from netip.AddrPort, packet []byte) {
	l.mu.Lock()
	known := l.paths[from]
	l.mu.Unlock()
	if known != nil && known.deliver(packet) {
		return
	}
	e, ok := parseEnvelope(packet)
	switch {
	case !ok:
	case e.kind == kindRequest:
		l.send(envelope{kind: kindCookie, cookie: l.key.issue(now, from, e.cookie.nonce())}.bytes(), from)
	case e.kind == kindHandshake && isClientHello(e.body) && l.key.accepts(now, from, e.cookie):
		// A new client may inherit the port of one that vanished, but a late packet of the old one evicts nobody.
		if known == nil || e.cookie.issued() > known.cookie.issued() {
			l.admit(from, e.cookie, packet, known)
		}
	}
}

func (l *listener) admit(from netip.AddrPort, c cookie, hello []byte, previous *path) {
	if previous != nil {
		_ = previous.Close()
	}
	p := newPath(c, l.socket.LocalAddr(), from, func(packet []byte) { l.send(packet, from) })
	p.release = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.paths[from] == p {
			delete(l.paths, from)
		}
	}
	l.mu.Lock()
	l.paths[from] = p
	l.mu.Unlock()
	p.deliver(hello)
	err := l.Serve(from.String(), func(ctx context.Context) (conduit.Link, error) {
		cfg := l.Config()
		return establish(ctx, p, cfg.IdleTimeout, func() (*dtls.Conn, error) { return secureServer(p, l.source, cfg.Logger) })
	})
	if err != nil {
		_ = p.Close()
		l.send(envelope{kindRefusal, c, []byte{byte(conduit.Explain(err).Cause)}}.bytes(), from)
	}
}

func (l *listener) send(packet []byte, to netip.AddrPort) {
	_, _ = l.socket.WriteToUDPAddrPort(packet, to)
}
