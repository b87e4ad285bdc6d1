//go:build !js

package hub

import (
	"log/slog"
	"net"
	"os"
	"testing"
	"time"

	"github.com/pion/turn/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport/internal/pionlog"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

func loopbackSocket(t *testing.T) net.PacketConn {
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	return socket
}

func TestSTUNAnswersAnyoneAndTURNOnlyThoseWithALogin(t *testing.T) {
	h, err := Start(Config{Addr: "127.0.0.1:0"})
	require.NoError(t, err)
	defer func() { require.NoError(t, h.Close()) }()
	connect := func(login protocol.Login) (*turn.Client, net.PacketConn) {
		socket, server := loopbackSocket(t), h.URL()[len("http://"):len(h.URL())-1]
		client, err := turn.NewClient(&turn.ClientConfig{STUNServerAddr: server, TURNServerAddr: server, Conn: socket,
			Username: login.User, Password: login.Password, LoggerFactory: pionlog.Factory(slog.Default())})
		require.NoError(t, err)
		require.NoError(t, client.Listen())
		t.Cleanup(client.Close)
		return client, socket
	}
	stranger, socket := connect(protocol.LoginOf("nobody"))
	seen, err := stranger.SendBindingRequest()
	require.NoError(t, err)
	assert.Equal(t, socket.LocalAddr().String(), seen.String())
	_, err = stranger.Allocate()
	require.Error(t, err)

	allocate := func(login protocol.Login) net.PacketConn {
		client, _ := connect(login)
		relayed, err := client.Allocate()
		require.NoError(t, err)
		t.Cleanup(func() { _ = relayed.Close() })
		return relayed
	}
	login := protocol.LoginOf("host")
	defer h.turn.admitHost(login)()
	host, guest := allocate(login), allocate(h.turn.admitGuest(time.Now(), login.User, func() {}))
	_, err = host.WriteTo([]byte("a hole"), guest.LocalAddr())
	require.NoError(t, err)
	_, err = guest.WriteTo([]byte("hello"), host.LocalAddr())
	require.NoError(t, err)
	b := make([]byte, 100)
	require.NoError(t, host.SetReadDeadline(time.Now().Add(10*time.Second)))
	n, _, err := host.ReadFrom(b)
	require.NoError(t, err)
	assert.Equal(t, "hello", string(b[:n]))

	bystander := loopbackSocket(t)
	_, err = guest.WriteTo([]byte("hello"), bystander.LocalAddr())
	require.Error(t, err, "there is no permission for a real address")
	require.NoError(t, bystander.SetReadDeadline(time.Now().Add(20*time.Millisecond)))
	_, _, err = bystander.ReadFrom(b)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestAllocationsReachOnlyTheirPairWithinLimits(t *testing.T) {
	s, now := newSwitchboard(newMeters(Config{RelayRate: 10_000, TotalRelayRate: 1e7}), addr(1)), time.Now()
	allocate := func(user string) *allocation {
		conn, _, _ := s.AllocatePacketConn(turn.AllocateListenerConfig{UserID: user})
		a, _ := conn.(*allocation)
		return a
	}
	ours, theirs, ended := protocol.LoginOf("ours"), protocol.LoginOf("theirs"), 0
	guestOf := func(host protocol.Login) string { return s.admitGuest(now, host.User, func() { ended++ }).User }
	leave := s.admitHost(ours)
	s.admitHost(theirs)
	user := guestOf(ours)
	host, guest, neighbour, otherHost := allocate(ours.User), allocate(user), allocate(guestOf(ours)), allocate(theirs.User)
	for _, to := range []*allocation{neighbour, otherHost, host} {
		for range 50 {
			_, err := guest.WriteTo(make([]byte, 1000), to.addr)
			require.NoError(t, err)
		}
	}
	assert.Empty(t, neighbour.inbox)
	assert.Empty(t, otherHost.inbox)
	assert.GreaterOrEqual(t, len(host.inbox), 10)
	assert.LessOrEqual(t, len(host.inbox), 10+int(time.Since(now)/(time.Second/10)))

	all := []*allocation{host, guest, neighbour}
	for a := allocate(user); a != nil; a = allocate(user) {
		all = append(all, a)
	}
	assert.Len(t, all, 2+guestAllocations)
	for a := allocate(ours.User); a != nil; a = allocate(ours.User) {
		all = append(all, a)
	}
	assert.Len(t, all, maxAllocations)

	s.sweep(now.Add(time.Hour))
	assert.Zero(t, ended, "a login lasts while it is in use")
	for _, a := range all {
		require.NoError(t, a.Close())
	}
	leave()
	s.sweep(now.Add(time.Hour))
	assert.Equal(t, 2, ended)
	assert.Len(t, s.parties, 1)
}
