//go:build !js

package webrtc

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"

	"github.com/aethernet-go/aether/internal/address"
	"github.com/aethernet-go/aether/internal/conduit"
	"github.com/aethernet-go/aether/transport"
)

// spareConnections lets a client past the limits connect far enough to be told so.
const spareConnections = 64

// serveOwn speaks HTTPS only with a certificate from files. A browser would refuse a
// self-signed one, and the invite's fingerprint secures the connection without it.
func (t *Transport) serveOwn(l *listener) error {
	allowed, err := newOrigins(t.cfg.Origins)
	if err != nil {
		return err
	}
	cfg, source := l.Config(), l.stack.source
	tcp, err := net.Listen("tcp", cfg.Addr)
	if err != nil {
		return address.ListenError("TCP", cfg.Addr, err)
	}
	limits := transport.ListenConfig{MaxPending: cfg.MaxPending + spareConnections}
	if cfg.MaxPerAddress > 0 {
		limits.MaxPerAddress = cfg.MaxPerAddress + spareConnections
	}
	var socket net.Listener = gatedListener{tcp, conduit.NewGate(limits)}
	scheme := "http"
	if cfg.CertPath != "" {
		scheme = "https"
		socket = tls.NewListener(socket, &tls.Config{
			MinVersion:     tls.VersionTLS12,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return source.Certificate(), nil },
		})
	}
	server := &http.Server{
		Handler: &endpoint{l, allowed}, ReadTimeout: cfg.HandshakeTimeout, WriteTimeout: 2 * cfg.HandshakeTimeout,
		MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(cfg.Logger.Handler(), slog.LevelDebug),
	}
	server.SetKeepAlivesEnabled(false)
	go func() { _ = server.Serve(socket) }()
	l.invite = func() address.Address { return source.Invite(scheme, tcp.Addr(), t.cfg.PublicHost) }
	l.stopSignalling = func() {
		_ = server.Close()
		_ = tcp.Close() // Serve may not have taken it yet.
	}
	return nil
}

// gatedListener hangs up on connections past the gate's limits.
type gatedListener struct {
	net.Listener
	gate *conduit.Gate
}

func (g gatedListener) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if pass, err := g.gate.Enter(conn.RemoteAddr().String()); err == nil {
			return gatedConn{conn, pass}, nil
		}
		_ = conn.Close()
	}
}

type gatedConn struct {
	net.Conn
	pass conduit.Pass
}

func (c gatedConn) Close() error {
	c.pass.Settle()
	c.pass.Leave()
	return c.Conn.Close()
}
