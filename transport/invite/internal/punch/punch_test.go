//go:build !js

package punch

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

var ticket = protocol.Ticket{ID: protocol.PairID{1}, Side: protocol.HostSide, Hub: protocol.Key{2}, Peer: protocol.Key{3}}

func TestAPeerCannotPointTheGameAtAnAddressThatItDoesNotReceiveAt(t *testing.T) {
	hub, peer, victim := netip.MustParseAddrPort("203.0.113.1:1"), netip.MustParseAddrPort("203.0.113.2:2"), netip.MustParseAddrPort("203.0.113.3:3")
	now, nonces := time.Now(), map[netip.AddrPort]protocol.Nonce{}
	r := NewRoute(now, ticket, hub, nil, func(packet []byte, to netip.AddrPort) {
		if c, ok := protocol.Open(packet, ticket.Peer); ok && c.Kind == protocol.Ping {
			nonces[to] = c.Nonce
		}
	})
	say := func(kind protocol.Kind, nonce protocol.Nonce, key protocol.Key, from netip.AddrPort) {
		r.Handle(now, protocol.Control{Kind: kind, ID: ticket.ID, Side: protocol.GuestSide, Nonce: nonce}.Seal(key), from)
	}
	say(protocol.Ping, protocol.Nonce{}, ticket.Peer, peer)
	say(protocol.Ping, protocol.Nonce{}, ticket.Peer, victim)
	require.Len(t, nonces, 2)
	say(protocol.Pong, nonces[peer], ticket.Peer, victim)
	say(protocol.Pong, nonces[victim], protocol.Key{9}, victim)
	assert.Equal(t, hub, r.Next())
	say(protocol.Pong, nonces[peer], ticket.Peer, peer)
	assert.Equal(t, peer, r.Next())
}

func TestOnlyDataThatNamesAPairReachesQUIC(t *testing.T) {
	listen := func() (*net.UDPConn, netip.AddrPort) {
		udp, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		require.NoError(t, err)
		t.Cleanup(func() { _ = udp.Close() })
		return udp, protocol.Unmapped(udp.LocalAddr().(*net.UDPAddr).AddrPort())
	}
	udp, own := listen()
	other, addr := listen()
	s := NewSocket(udp, time.Minute)
	defer func() { require.NoError(t, s.Close()) }()
	s.Pair(ticket, addr, nil)
	for _, packet := range [][]byte{
		protocol.Control{Kind: protocol.Bound, ID: ticket.ID, Side: ticket.Side, Own: own, Peer: addr}.Seal(ticket.Hub),
		append([]byte{0xc0}, make([]byte, 1199)...),
		append(protocol.AppendHeader(nil, protocol.Data, protocol.PairID{2}), "another pair's"...),
		append(protocol.AppendHeader(nil, protocol.Data, ticket.ID), "ours"...),
	} {
		_, err := other.WriteToUDPAddrPort(packet, own)
		require.NoError(t, err)
	}
	require.NoError(t, s.SetReadDeadline(time.Now().Add(time.Minute)))
	b := make([]byte, protocol.MaxPacket)
	n, _, err := s.ReadFrom(b)
	require.NoError(t, err)
	assert.Equal(t, "ours", string(b[:n]))
}
