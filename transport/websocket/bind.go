//go:build !js

package websocket

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"github.com/aethernet-go/aether/internal/address"
	"github.com/aethernet-go/aether/internal/certs"
	"github.com/aethernet-go/aether/internal/conduit"
)

// bind serves the listener on a TCP port of its own, at any path.
func (l *listener) bind(own Config) error {
	cfg := l.Config()
	var source *certs.Source
	var err error
	if cfg.CertPath != "" || own.SelfSigned {
		if source, err = certs.NewSource(cfg, certs.Lasting); err != nil {
			return err
		}
	}
	socket, err := net.Listen("tcp", cfg.Addr)
	if err != nil {
		return address.ListenError("TCP", cfg.Addr, err)
	}
	l.addr = address.Bound("ws", socket.Addr(), own.PublicHost).String
	if source != nil {
		socket = tls.NewListener(socket, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return source.Certificate(), nil },
		})
		l.addr = func() string { return source.Invite("wss", socket.Addr(), own.PublicHost).String() }
	}
	server := &http.Server{
		Handler: l, ReadTimeout: cfg.HandshakeTimeout, WriteTimeout: cfg.HandshakeTimeout, MaxHeaderBytes: 16 << 10,
		ConnState: limitRequests(conduit.NewGate(cfg)),
		ErrorLog:  slog.NewLogLogger(cfg.Logger.Handler(), slog.LevelDebug),
	}
	server.SetKeepAlivesEnabled(false)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = server.Serve(socket) // It returns only once closed.
	}()
	l.release = func() error {
		err := server.Close()
		<-stopped
		return err
	}
	return nil
}

// limitRequests applies the limits to sockets that have not been upgraded yet.
func limitRequests(gate *conduit.Gate) func(net.Conn, http.ConnState) {
	var mu sync.Mutex
	passes := map[net.Conn]conduit.Pass{}
	return func(socket net.Conn, state http.ConnState) {
		mu.Lock()
		defer mu.Unlock()
		switch state {
		case http.StateNew:
			if pass, err := gate.Enter(socket.RemoteAddr().String()); err == nil {
				passes[socket] = pass
			} else {
				_ = socket.Close()
			}
		case http.StateHijacked, http.StateClosed:
			if pass, ok := passes[socket]; ok {
				pass.Settle()
				pass.Leave()
				delete(passes, socket)
			}
		}
	}
}
