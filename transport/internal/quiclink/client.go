//go:build !js

package quiclink

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"

	"github.com/quic-go/quic-go"

	"github.com/aethernet-go/aether/transport/internal/address"
)

// ListenPacket opens a socket. Nil stands for net.ListenPacket.
type ListenPacket func(network, address string) (net.PacketConn, error)

// Open calls l, or net.ListenPacket.
func (l ListenPacket) Open(network, address string) (net.PacketConn, error) {
	if l == nil {
		return net.ListenPacket(network, address)
	}
	return l(network, address)
}

// Client is a dialed connection and the sockets that it owns. They close when it does.
type Client struct {
	Conn *quic.Conn

	listen ListenPacket
	remote netip.AddrPort

	mu      sync.Mutex
	sockets []*quic.Transport
	path    *quic.Path // nil until the first move
}

// Dial connects from a socket of its own. Its error wraps a transport.Reason.
func Dial(ctx context.Context, server address.Address, listen ListenPacket, tlsConfig *tls.Config, config *quic.Config) (*Client, error) {
	remote, err := server.Resolve(ctx)
	if err != nil {
		return nil, Explain(err)
	}
	c := &Client{listen: listen, remote: remote}
	socket, err := c.openSocket()
	if err == nil {
		c.Conn, err = socket.Dial(ctx, net.UDPAddrFromAddrPort(remote), tlsConfig, config)
	}
	if err != nil {
		c.free()
		return nil, Explain(err)
	}
	context.AfterFunc(c.Conn.Context(), c.free)
	return c, nil
}

func (c *Client) openSocket() (*quic.Transport, error) {
	network, local := "udp4", netip.IPv4Unspecified()
	if c.remote.Addr().Is6() {
		network, local = "udp6", netip.IPv6Unspecified()
	}
	if c.remote.Addr().IsLoopback() {
		if local = netip.IPv6Loopback(); network == "udp4" {
			local = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
	}
	packets, err := c.listen.Open(network, netip.AddrPortFrom(local, 0).String())
	if err != nil {
		return nil, err
	}
	socket := &quic.Transport{Conn: packets}
	c.sockets = append(c.sockets, socket)
	return socket, nil
}

// maxSockets bounds the moves of one connection. Closing a socket that the
// connection has used would close the connection, so each stays until the end.
const maxSockets = 64

// Migrate moves the connection to a new socket, once the server has answered on it.
func (c *Client) Migrate(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Conn.Context().Err() != nil {
		return nil //nolint:nilerr // A connection that has ended needs no moving.
	}
	if len(c.sockets) >= maxSockets {
		return fmt.Errorf("aether: the connection has used its %d sockets; reconnect instead", maxSockets)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.Conn.Context(), cancel)()
	socket, err := c.openSocket()
	if err != nil {
		return fmt.Errorf("aether: cannot open a socket to migrate to: %w", err)
	}
	path, err := c.Conn.AddPath(socket)
	if err != nil {
		return fmt.Errorf("aether: cannot migrate: %w", err)
	}
	if err = path.Probe(ctx); err == nil {
		err = path.Switch()
	}
	if err != nil {
		return fmt.Errorf("aether: the server did not answer on the new socket, so the connection stays on the old one: %w", errors.Join(err, path.Close()))
	}
	if c.path != nil {
		_ = c.path.Close() // frees its connection ID for a later move
	}
	c.path = path
	return nil
}

func (c *Client) free() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, socket := range c.sockets {
		_ = socket.Close()
		_ = socket.Conn.Close()
	}
}
