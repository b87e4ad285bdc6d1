//go:build !js

package cluster

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"
)

// maxHTTPConnections bounds the connections of each of a node's HTTP ports.
const maxHTTPConnections = 8192

// serve puts a handler on an address, unless that is empty. It sets url before the first request, which may read it.
func (n *Node) serve(setting, addr string, handler http.Handler, secure bool, url *string) error {
	if addr == "" {
		return nil
	}
	certificate := &certificate{certPath: n.config.CertPath, keyPath: n.config.KeyPath}
	if _, err := certificate.get(nil); secure && err != nil {
		return fmt.Errorf("aether: CertPath and KeyPath must name a matching pair of PEM files: %w", err)
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("aether: cannot listen on %q; set %s to a free host:port, such as 127.0.0.1:4400 (%w)", addr, setting, err)
	}
	scheme, bound := "http://", *listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	listener = netutil.LimitListener(listener, maxHTTPConnections)
	if secure {
		scheme, listener = "https://", tls.NewListener(listener, &tls.Config{GetCertificate: certificate.get})
	}
	*url = scheme + bound.String() + "/"
	log := n.config.Logger
	server := &http.Server{Handler: handler, ReadTimeout: 5 * time.Second, WriteTimeout: 20 * time.Second, IdleTimeout: 5 * time.Second,
		MaxHeaderBytes: 16 << 10, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug)}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
			log.Error("aether: an HTTP port has stopped", "addr", addr, "error", err)
		}
	}()
	n.onClose(func() {
		_ = server.Close()
		_ = listener.Close() // Serve may not have taken it yet
	})
	return nil
}

// certificate reads its files again each minute, so that a renewal needs no restart. While they are broken, the last good pair serves.
type certificate struct {
	certPath, keyPath string

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || time.Since(c.read) > time.Minute {
		pair, err := tls.LoadX509KeyPair(c.certPath, c.keyPath)
		if c.read = time.Now(); err == nil {
			c.current = &pair
		} else if c.current == nil {
			return nil, err
		}
	}
	return c.current, nil
}
