//go:build !js

package quicport

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"

	quicgo "github.com/quic-go/quic-go"

	"github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/quiclink"
)

// endpoint is a listening socket that hands each connection to the Port of its ALPN.
type endpoint struct {
	addr   string // as it was asked for
	socket *quicgo.Transport
	gate   *gate.Gate // for TLS handshakes, which come before a protocol's own limits

	mu    sync.Mutex
	ports map[string]*Port
}

type passKey struct{}

func openEndpoint(own Settings, cfg transport.ListenConfig) (*endpoint, error) {
	packets, err := own.ListenPacket.Open("udp", cfg.Addr)
	if err != nil {
		return nil, address.ListenError("UDP", cfg.Addr, err)
	}
	e := &endpoint{addr: cfg.Addr, gate: conduit.NewGate(cfg), ports: map[string]*Port{}}
	var resetKey quicgo.StatelessResetKey
	_, _ = rand.Read(resetKey[:]) // It never fails.
	e.socket = &quicgo.Transport{
		Conn: packets, StatelessResetKey: &resetKey, ConnContext: e.enter,
		// Forged addresses can take only a quarter of the places; the rest cost a round trip of proof.
		VerifySourceAddress: func(net.Addr) bool { return e.gate.Pending() >= cfg.MaxPending/4 },
	}
	ln, err := e.socket.Listen(&tls.Config{GetConfigForClient: e.configFor},
		quiclink.Config(cfg.HandshakeTimeout, cfg.IdleTimeout, !own.DisableDatagrams))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("aether: cannot start QUIC on %s: %w", cfg.Addr, err), e.close())
	}
	go e.accept(ln)
	return e, nil
}

func (e *endpoint) enter(ctx context.Context, client *quicgo.ClientInfo) (context.Context, error) {
	remote := "" // An unproven address must not use up its real owner's places.
	if client.AddrVerified {
		remote = client.RemoteAddr.String()
	}
	pass, err := e.gate.Enter(remote)
	if err != nil {
		return nil, conduit.Full(err)
	}
	release := func() { pass.Settle(); pass.Leave() }
	context.AfterFunc(ctx, release)
	return context.WithValue(ctx, passKey{}, release), nil
}

func (e *endpoint) configFor(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	for _, alpn := range hello.SupportedProtos {
		if p := e.port(alpn); p != nil {
			// Without resumption a ticket is wasted bytes, and every client checks the certificate.
			return &tls.Config{NextProtos: []string{alpn}, Certificates: []tls.Certificate{*p.source.Certificate()},
				MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true}, nil
		}
	}
	return &tls.Config{NextProtos: []string{"none"}, MinVersion: tls.VersionTLS13}, nil // TLS refuses it, by name.
}

func (e *endpoint) accept(ln *quicgo.Listener) {
	for {
		conn, err := ln.Accept(context.Background())
		if err != nil {
			return
		}
		if release, ok := conn.Context().Value(passKey{}).(func()); ok {
			release()
		}
		if p := e.port(conn.ConnectionState().TLS.NegotiatedProtocol); p != nil {
			go p.serve(conn)
		} else {
			go quiclink.Close(conn, conduit.Shutdown())
		}
	}
}

func (e *endpoint) port(alpn string) *Port {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.ports[alpn]
}

func (e *endpoint) add(p *Port) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ports[p.alpn] = p
}

// remove reports whether it removed the last port.
func (e *endpoint) remove(p *Port) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ports[p.alpn] != p {
		return false
	}
	delete(e.ports, p.alpn)
	return len(e.ports) == 0
}

func (e *endpoint) close() error { return errors.Join(e.socket.Close(), e.socket.Conn.Close()) }
