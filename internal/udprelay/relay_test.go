//go:build !js

package udprelay

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func start(t *testing.T, cfg Config) (server *net.UDPConn, relay *Relay) {
	server, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	require.NoError(t, server.SetDeadline(time.Now().Add(time.Minute)))
	relay, err = New(server.LocalAddr().String(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, relay.Close(), server.Close()) })
	return server, relay
}

func dial(t *testing.T, relay *Relay) net.Conn {
	client, err := net.Dial("udp", relay.Addr())
	require.NoError(t, err)
	require.NoError(t, client.SetDeadline(time.Now().Add(time.Minute)))
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	return client
}

// echo sends a packet there and back, and returns where the server saw it come from.
func echo(t *testing.T, client net.Conn, server *net.UDPConn) string {
	buffer := make([]byte, 100)
	_, err := client.Write([]byte("ping"))
	require.NoError(t, err)
	n, from, err := server.ReadFrom(buffer)
	require.NoError(t, err)
	_, err = server.WriteTo(append(buffer[:n], '!'), from)
	require.NoError(t, err)
	n, err = client.Read(buffer)
	require.NoError(t, err)
	require.Equal(t, "ping!", string(buffer[:n]))
	return from.String()
}

func TestRelayDelaysCountsAndRebinds(t *testing.T) {
	server, relay := start(t, Config{Latency: 10 * time.Millisecond})
	client, began := dial(t, relay), time.Now()
	first := echo(t, client, server)
	assert.GreaterOrEqual(t, time.Since(began), 20*time.Millisecond)
	require.NoError(t, relay.Rebind())
	assert.NotEqual(t, first, echo(t, client, server))
	assert.Equal(t, Traffic{Count{2, 8, 0}, Count{2, 10, 0}}, relay.Total())
}

func TestSameSeedLosesTheSamePackets(t *testing.T) {
	survivors := func() (got []byte) {
		server, relay := start(t, Config{Loss: 0.5, Seed: 7})
		client, buffer := dial(t, relay), make([]byte, 1)
		for i := range byte(100) {
			_, err := client.Write([]byte{i})
			require.NoError(t, err)
		}
		require.Eventually(t, func() bool { return relay.Total().ToServer.Packets == 100 }, time.Minute, time.Millisecond)
		for range 100 - relay.Total().ToServer.Dropped {
			_, err := server.Read(buffer)
			require.NoError(t, err)
			got = append(got, buffer[0])
		}
		return got
	}
	first := survivors()
	assert.InDelta(t, 50, len(first), 15)
	assert.Equal(t, first, survivors())
}

func TestBadSettingsAreRefused(t *testing.T) {
	_, err := New("no port", Config{})
	assert.ErrorContains(t, err, "give a loopback address")
	_, relay := start(t, Config{})
	assert.ErrorContains(t, relay.SetConfig(Config{Loss: 5}), "from 0 to 1")
}
