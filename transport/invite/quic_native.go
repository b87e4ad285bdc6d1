//go:build !js

package invite

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/coder/websocket"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/httplink"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
	"github.com/aethernet-go/aether/transport/invite/internal/punch"
	"github.com/aethernet-go/aether/transport/quic"
)

func dialOptions(hub address.Address, certPath string, insecure bool) (*websocket.DialOptions, error) {
	client, err := httplink.NewClient(hub, certPath, insecure)
	return &websocket.DialOptions{HTTPClient: client}, err
}

// openSocket keeps a quiet peer for longer than QUIC does, so that QUIC says why it ended.
func openSocket(addr string, idle time.Duration) (*punch.Socket, error) {
	udp, err := net.ListenPacket("udp", addr)
	if err != nil {
		return nil, address.ListenError("UDP", addr, err)
	}
	return punch.NewSocket(udp.(*net.UDPConn), idle+5*time.Second), nil
}

func over(socket *punch.Socket) *quic.Transport {
	return quic.New(quic.Config{ListenPacket: func(string, string) (net.PacketConn, error) { return socket, nil }})
}

// routed is a QUIC connection that knows its path.
type routed struct {
	transport.Conn
	peer *punch.Peer
}

func (r routed) Stats() transport.Stats {
	stats := r.Conn.Stats()
	stats.Relayed = r.peer != nil && r.peer.Relayed()
	return stats
}

func (h remoteHub) join(ctx context.Context, code string, cfg transport.DialConfig) (conn transport.Conn, err error) {
	bind := ":0"
	if h.addr.Loopback() {
		bind = net.JoinHostPort(h.addr.Host, "0")
	}
	socket, err := openSocket(bind, cfg.IdleTimeout)
	if err != nil {
		return nil, err
	}
	defer func() {
		if _, taken := conn.(routed); !taken {
			_ = socket.Close()
		}
	}()
	udp, pairing, err := h.call(ctx, protocol.Call{Code: code, QUIC: true, Local: socket.Local()})
	switch {
	case err != nil:
		return nil, err
	case pairing.Ticket == nil:
		return h.dialWebRTC(udp, pairing, remaining(ctx, cfg))
	case len(pairing.Pin) == 0:
		return nil, protocol.ErrMalformed
	}
	relay, err := udp.Resolve(ctx)
	if err != nil {
		return nil, err
	}
	peer := socket.Pair(*pairing.Ticket, relay, pairing.Local)
	name, err := socket.Await(ctx, peer)
	if err != nil {
		return nil, err
	}
	host := address.Bound("quic", name, "")
	host.Pin = pairing.Pin
	cfg.Addr = host.String()
	if conn, err = over(socket).Dial(remaining(ctx, cfg)); err != nil {
		return nil, err
	}
	return routed{conn, peer}, nil
}

// quicHost takes the guests that are not browsers.
type quicHost struct {
	transport.Listener
	socket *punch.Socket
}

func listenQUIC(cfg transport.ListenConfig) (*quicHost, error) {
	socket, err := openSocket(cfg.Addr, cfg.IdleTimeout)
	if err != nil {
		return nil, err
	}
	inner, err := over(socket).Listen(cfg)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return &quicHost{inner, socket}, nil
}

func (q *quicHost) ways() protocol.Ways {
	own, _ := address.Parse(q.Addr(), "quic") // We wrote it.
	return protocol.Ways{Pin: own.Pin, Local: q.socket.Local()}
}

// pairer returns what takes the pairings of a hub.
func (q *quicHost) pairer(ctx context.Context, udp address.Address) (func(protocol.Pairing), error) {
	relay, err := udp.Resolve(ctx)
	return func(p protocol.Pairing) { q.socket.Pair(*p.Ticket, relay, p.Local) }, err
}

func (q *quicHost) accept() transport.Conn {
	if conn := q.Accept(0); conn != nil {
		return routed{conn, q.socket.Named(conn.Info().RemoteAddr)}
	}
	return nil
}
