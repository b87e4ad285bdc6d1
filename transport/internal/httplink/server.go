//go:build !js

package httplink

import (
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"

	"github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

const (
	// MaxHeaderBytes bounds the headers of a request or a response.
	MaxHeaderBytes = 16 << 10
	// headerSlack is what net/http lets a request have beyond the limit that it is given.
	headerSlack = 4 << 10
	// spareSockets lets a client past the limits connect far enough to be told so.
	spareSockets = 64
)

// Server is an HTTP server on a TCP port of its own.
type Server struct {
	server  *http.Server
	addr    net.Addr
	stopped chan struct{}
}

// Listen serves handler at the address of a config that has its defaults, one
// request to a socket. Without a source it speaks plain HTTP.
func Listen(cfg transport.ListenConfig, source *certs.Source, handler http.Handler) (*Server, error) {
	socket, err := net.Listen("tcp", cfg.Addr)
	if err != nil {
		return nil, address.ListenError("TCP", cfg.Addr, err)
	}
	if source != nil {
		socket = tls.NewListener(socket, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return source.Certificate(), nil },
		})
	}
	limits := transport.ListenConfig{MaxPending: cfg.MaxPending + spareSockets}
	if cfg.MaxPerAddress > 0 {
		limits.MaxPerAddress = cfg.MaxPerAddress + spareSockets
	}
	s := &Server{addr: socket.Addr(), stopped: make(chan struct{}), server: &http.Server{
		Handler: handler, ReadTimeout: cfg.HandshakeTimeout, WriteTimeout: 2 * cfg.HandshakeTimeout, MaxHeaderBytes: MaxHeaderBytes - headerSlack,
		ConnState: limitRequests(conduit.NewGate(limits)),
		ErrorLog:  slog.NewLogLogger(cfg.Logger.Handler(), slog.LevelDebug),
	}}
	s.server.SetKeepAlivesEnabled(false)
	go func() {
		defer close(s.stopped)
		_ = s.server.Serve(socket) // It returns only once closed.
	}()
	return s, nil
}

// Addr returns the address that is bound.
func (s *Server) Addr() net.Addr { return s.addr }

// Close frees the port. Sockets that a handler has taken over stay open.
func (s *Server) Close() error {
	err := s.server.Close()
	<-s.stopped
	return err
}

// limitRequests applies the limits to sockets that have not been upgraded yet.
func limitRequests(pending *gate.Gate) func(net.Conn, http.ConnState) {
	var mu sync.Mutex
	passes := map[net.Conn]gate.Pass{}
	return func(socket net.Conn, state http.ConnState) {
		mu.Lock()
		defer mu.Unlock()
		switch state {
		case http.StateNew:
			if pass, err := pending.Enter(socket.RemoteAddr().String()); err == nil {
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
