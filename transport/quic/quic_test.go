//go:build !js

package quic_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
	"time"

	quicgo "github.com/quic-go/quic-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/quicport"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/sim"
	"github.com/aethernet-go/aether/transport/transporttest"
)

func Example() {
	network := quic.New(quic.Config{})
	listener, err := network.Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
	if err != nil {
		panic(err)
	}
	defer func() { _ = listener.Close() }()

	// The address carries the certificate's fingerprint, so it is safe to send to a friend.
	client, err := network.Dial(transport.DialConfig{Addr: listener.Addr(), Client: 7})
	if err != nil {
		panic(err)
	}
	start, state := time.Now(), transport.Connecting
	for state == transport.Connecting || state == transport.Handshaking {
		time.Sleep(time.Millisecond) // a game's frame
		state = client.Poll(time.Since(start))
	}
	fmt.Println(state, "over", client.Info().Transport)
	// Output: Connected over quic
}

func plain() *quic.Transport { return quic.New(quic.Config{}) }

func listen(t *testing.T, cfg transport.ListenConfig) *rig.Rig {
	return rig.New(t, false).Listen(plain(), cfg)
}

func parse(t *testing.T, addr string) address.Address {
	a, err := address.Parse(addr, "quic")
	require.NoError(t, err)
	return a
}

func relay(t *testing.T, r *rig.Rig) *udprelay.Relay {
	relay, err := udprelay.New(r.Addr, udprelay.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, errors.Join(r.Listener.Close(), relay.Close())) })
	r.Addr = relay.Addr()
	return relay
}

// dialRaw connects with quic-go alone, as another implementation would.
func dialRaw(t *testing.T, addr, alpn string) (*quicgo.Conn, error) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	remote, err := net.ResolveUDPAddr("udp", parse(t, addr).HostPort())
	require.NoError(t, err)
	conn, err := quicgo.Dial(t.Context(), socket, remote, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{alpn}}, &quicgo.Config{EnableDatagrams: true})
	if err == nil {
		t.Cleanup(func() { _ = conn.CloseWithError(0, "") })
	}
	return conn, err
}

func TestConformance(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, transporttest.Subject{UDP: true, New: func(*testing.T) (_, _ transport.Transport) { return plain(), plain() }})
}

func TestPeerWithoutDatagramsGetsThemByStream(t *testing.T) {
	r := listen(t, transport.ListenConfig{})
	client, server := r.Connect(quic.New(quic.Config{DisableDatagrams: true}), transport.DialConfig{})
	r.Deliver(server, client, transport.Unreliable, rig.Payload(1, server.MaxDatagram()))
	r.Deliver(client, server, transport.UnreliableSequenced, rig.Payload(2, 10))
}

func TestSimulatedLinkWrapsRealSockets(t *testing.T) {
	r := listen(t, transport.ListenConfig{})
	network := sim.Wrap(plain(), sim.Link{Latency: 10 * time.Millisecond, Loss: 0.2})
	client, server := r.Connect(network, transport.DialConfig{})
	r.Deliver(server, client, transport.ReliableOrdered, rig.Payload(1, 5000))
	network.Cut()
	assert.Equal(t, transport.CauseLost, r.Ended(server).Cause)
}

func TestFullDatagramIsOnePacket(t *testing.T) {
	r := listen(t, transport.ListenConfig{})
	wire := relay(t, r)
	client, server := r.Connect(plain(), transport.DialConfig{})
	full := server.MaxDatagram()
	require.Greater(t, full, 1150)
	before := wire.Total().ToClient
	const count = 100
	for n := range count {
		require.NoError(t, server.Send(transport.Unreliable, rig.Payload(n, full)))
		r.Until("it arrives", func() bool { return len(client.Got) > n })
	}
	after := wire.Total().ToClient
	t.Logf("%d packets, %d bytes", after.Packets-before.Packets, after.Bytes-before.Bytes)
	assert.Less(t, after.Packets-before.Packets, uint64(count*3/2))
	assert.Less(t, after.Bytes-before.Bytes, uint64(count*(full+60)))
}

// keepsPlaying checks that the server sees a new port, and that every mode still travels.
func keepsPlaying(t *testing.T, r *rig.Rig, client, server *rig.Peer, move func()) {
	before := server.Info().RemoteAddr
	move()
	r.Until("the server sees the new port", func() bool {
		require.NoError(t, client.Send(transport.Unreliable, []byte("input")))
		return server.Info().RemoteAddr != before
	})
	for mode := range transport.ReliableOrdered + 1 {
		r.Deliver(server, client, mode, rig.Payload(1, transport.MaxDatagram))
		r.Deliver(client, server, mode, rig.Payload(2, transport.MaxDatagram))
	}
	assert.Len(t, r.Accepted, 1)
}

func TestClientStaysConnectedWhenANATRebindsItsPort(t *testing.T) {
	t.Parallel()
	r := listen(t, transport.ListenConfig{})
	nat := relay(t, r)
	client, server := r.Connect(plain(), transport.DialConfig{})
	r.Deliver(client, server, transport.ReliableOrdered, nil)
	for range 6 {
		keepsPlaying(t, r, client, server, func() { require.NoError(t, nat.Rebind()) })
	}
}

type countedSocket struct {
	net.PacketConn
	open *atomic.Int32
}

func (s countedSocket) Close() error { s.open.Add(-1); return s.PacketConn.Close() }

func TestClientStaysConnectedWhenItMovesToANewSocket(t *testing.T) {
	t.Parallel()
	var open atomic.Int32
	network := quic.New(quic.Config{ListenPacket: func(network, address string) (net.PacketConn, error) {
		socket, err := net.ListenPacket(network, address)
		open.Add(1)
		return countedSocket{socket, &open}, err
	}})
	r := listen(t, transport.ListenConfig{})
	client, server := r.Connect(network, transport.DialConfig{})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for range 6 {
		keepsPlaying(t, r, client, server, func() { require.NoError(t, network.Migrate(ctx)) })
	}
	assert.Positive(t, open.Load())
	client.Close(transport.Reason{Cause: transport.CauseLeft})
	r.Until("every socket is closed", func() bool { return open.Load() == 0 })
}

func TestBusyPortSaysWhatToDoAndIsFreedByClose(t *testing.T) {
	r := listen(t, transport.ListenConfig{})
	cfg := transport.ListenConfig{Addr: parse(t, r.Addr).HostPort()}
	_, err := plain().Listen(cfg)
	require.ErrorContains(t, err, "the port is in use; stop the other server")
	require.NoError(t, r.Listener.Close())
	listen(t, cfg).Connect(plain(), transport.DialConfig{})
}

func TestAnotherALPNSharesThePort(t *testing.T) {
	network, served := plain(), make(chan *quicgo.Conn, 1)
	port, err := quicport.Listen(network, transport.ListenConfig{Addr: "127.0.0.1:0"}, "other", func(c *quicgo.Conn) { served <- c })
	require.NoError(t, err)
	r := rig.New(t, false).Listen(network, transport.ListenConfig{})
	require.Equal(t, parse(t, r.Addr).Port, parse(t, port.Addr("quic")).Port)
	_, err = dialRaw(t, r.Addr, "other")
	require.NoError(t, err)
	assert.Equal(t, "other", (<-served).ConnectionState().TLS.NegotiatedProtocol)

	require.NoError(t, port.Close())
	_, err = dialRaw(t, r.Addr, "other")
	require.ErrorContains(t, err, "no application protocol")
	r.Connect(plain(), transport.DialConfig{})
}

func TestMovesAreBoundedAndARefusedOneKeepsTheConnection(t *testing.T) {
	t.Parallel()
	network, r := plain(), listen(t, transport.ListenConfig{})
	client, server := r.Connect(network, transport.DialConfig{})
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	for range 63 {
		_ = network.Migrate(expired) // It takes a socket, whether or not the answer beats the context.
	}
	require.ErrorContains(t, network.Migrate(t.Context()), "64 sockets")
	r.Deliver(client, server, transport.ReliableOrdered, []byte("still here"))
}
