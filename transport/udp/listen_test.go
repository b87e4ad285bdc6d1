//go:build !js

package udp

import (
	"context"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/rig"
)

func hello() []byte {
	records := make([]byte, recordHeader+1)
	records[0], records[recordHeader] = recordHandshake, clientHelloNumber
	return records
}

func start(t *testing.T) (*rig.Rig, *listener) {
	r := rig.New(t, false).Listen(New(Config{}), transport.ListenConfig{})
	return r, r.Listener.(*listener)
}

func (l *listener) pathTo(peer netip.AddrPort) *path {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.paths[peer]
}

func rawClient(t *testing.T, l *listener) (*net.UDPConn, netip.AddrPort) {
	socket, err := net.DialUDP("udp", nil, l.socket.LocalAddr().(*net.UDPAddr))
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	return socket, socket.LocalAddr().(*net.UDPAddr).AddrPort()
}

func TestUnprovenAddressGetsNoStateAndNoMoreThanItSent(t *testing.T) {
	_, l := start(t)
	socket, self := rawClient(t, l)
	request := envelope{kind: kindRequest, cookie: cookie{7}}.bytes()
	othersCookie := l.key.issue(0, netip.AddrPortFrom(self.Addr(), self.Port()+1), [nonceSize]byte{})
	for _, packet := range [][]byte{
		nil, hello(), request[:len(request)-1], make([]byte, 2*maxPacket),
		envelope{kind: kindCookie}.bytes(),
		envelope{kind: kindHandshake, body: hello()}.bytes(),
		envelope{kindHandshake, othersCookie, hello()}.bytes(),
		request,
	} {
		_, err := socket.Write(packet)
		require.NoError(t, err)
	}

	// Packets are handled in order, so the first reply shows that only the last one was answered.
	require.NoError(t, socket.SetReadDeadline(time.Now().Add(time.Minute)))
	buffer := make([]byte, maxPacket)
	n, err := socket.Read(buffer)
	require.NoError(t, err)
	assert.Equal(t, len(request), n)
	reply, _ := parseEnvelope(buffer[:n])
	assert.Equal(t, [nonceSize]byte{7}, reply.cookie.nonce())
	assert.Nil(t, l.pathTo(self))
}

func TestCookieIsBoundToItsAddressKeyAndTime(t *testing.T) {
	key, otherKey, client := newCookieKey(), newCookieKey(), netip.MustParseAddrPort("127.0.0.1:1000")
	c := key.issue(time.Hour, client, [nonceSize]byte{1})
	assert.True(t, key.accepts(time.Hour+cookieLifetime, client, c))
	assert.False(t, key.accepts(time.Hour+cookieLifetime+1, client, c))
	assert.False(t, otherKey.accepts(time.Hour, client, c))
	assert.False(t, key.accepts(time.Hour, netip.MustParseAddrPort("127.0.0.2:1000"), c))
	for i := range c {
		changed := c
		changed[i] ^= 1
		assert.False(t, key.accepts(time.Hour, client, changed), "byte %d", i)
	}
}

func TestNewClientInheritsAPortButALatePacketEvictsNobody(t *testing.T) {
	_, l := start(t)
	_, self := rawClient(t, l)
	older, newer := l.key.issue(1, self, [nonceSize]byte{}), l.key.issue(2, self, [nonceSize]byte{})
	for _, c := range []cookie{older, newer, older} {
		l.route(3, self, envelope{kindHandshake, c, hello()}.bytes())
	}
	require.NotNil(t, l.pathTo(self))
	assert.Equal(t, newer, l.pathTo(self).cookie)
}

func TestDamagedPacketsLeaveAConnectionAloneAndItsEndFreesThePath(t *testing.T) {
	r, l := start(t)
	client, server := r.Connect(New(Config{}), transport.DialConfig{})
	peer := netip.MustParseAddrPort(server.Info().RemoteAddr)
	fatalAlert := []byte{21, 0xfe, 0xfd, 0, 0, 0, 0, 0, 0, 0, 99, 0, 2, 2, 40}
	noise := append([]byte{recordData, 0xfe, 0xfd, 0, 1, 0, 0, 0, 9, 0, 0, 0, 40}, make([]byte, 40)...)
	require.True(t, isData(noise))
	for _, packet := range [][]byte{fatalAlert, envelope{kind: kindHandshake, body: fatalAlert}.bytes(), noise, noise[:20]} {
		l.route(0, peer, packet)
	}
	r.Deliver(client, server, transport.ReliableOrdered, []byte("unharmed"))

	client.Close(transport.Reason{})
	r.Until("the path is freed", func() bool { return l.pathTo(peer) == nil })
}

func TestStalledDTLSHandshakeFreesItsPath(t *testing.T) {
	r := rig.New(t, false).Listen(New(Config{}), transport.ListenConfig{HandshakeTimeout: 300 * time.Millisecond})
	l := r.Listener.(*listener)
	socket, self := rawClient(t, l)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	c, err := fetchCookie(ctx, socket)
	require.NoError(t, err)
	_, err = socket.Write(envelope{kindHandshake, c, hello()}.bytes())
	require.NoError(t, err)
	r.Until("the path exists", func() bool { return l.pathTo(self) != nil })
	r.Until("the path is freed", func() bool { return l.pathTo(self) == nil })
}

func FuzzEnvelope(f *testing.F) {
	f.Add(envelope{kind: kindRequest}.bytes())
	f.Add(envelope{kind: kindHandshake, body: hello()}.bytes())
	f.Add(envelope{kind: kindRefusal, body: []byte{byte(transport.CauseFull), 0xff}}.bytes())
	key := newCookieKey()
	f.Fuzz(func(t *testing.T, packet []byte) {
		e, ok := parseEnvelope(packet)
		require.False(t, isData(packet) && ok)
		if ok {
			require.Equal(t, packet, e.bytes())
			require.False(t, key.accepts(0, netip.AddrPort{}, e.cookie))
			require.False(t, isClientHello(e.body) && isData(e.body))
			require.NotEqual(t, transport.CauseNone, conduit.ParseReason(e.body).Cause)
		}
	})
}

func FuzzCookie(f *testing.F) {
	f.Add([]byte{}, uint16(1000), uint32(0))
	f.Add([]byte{0, 0, 0, 0, 0, 0, 0, 0, 0xff}, uint16(1000), uint32(10))
	f.Add([]byte{0}, uint16(1001), uint32(30_001))
	key, owner := newCookieKey(), netip.MustParseAddrPort("127.0.0.1:1000")
	genuine := key.issue(time.Hour, owner, [nonceSize]byte{1})
	f.Fuzz(func(t *testing.T, flips []byte, port uint16, millis uint32) {
		c, age, from := genuine, time.Duration(millis)*time.Millisecond, netip.AddrPortFrom(owner.Addr(), port)
		for i, flip := range flips {
			c[i%cookieSize] ^= flip
		}
		require.Equal(t, c == genuine && from == owner && age <= cookieLifetime, key.accepts(time.Hour+age, from, c))
	})
}
