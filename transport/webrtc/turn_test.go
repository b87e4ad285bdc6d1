//go:build !js

package webrtc

import (
	"log/slog"
	"net"
	"testing"

	"github.com/pion/turn/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/pionlog"
	"github.com/aethernet-go/aether/transport/internal/rig"
)

func TestClientJoinsThroughATURNServer(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	relay, err := turn.NewServer(turn.ServerConfig{
		Realm: "test", LoggerFactory: pionlog.Factory(slog.Default()),
		AuthHandler: func(*turn.RequestAttributes) (string, []byte, bool) {
			return "player", turn.GenerateAuthKey("player", "test", "secret"), true
		},
		PacketConnConfigs: []turn.PacketConnConfig{{
			PacketConn:            socket,
			RelayAddressGenerator: &turn.RelayAddressGeneratorStatic{RelayAddress: net.IPv4(127, 0, 0, 1), Address: "127.0.0.1"},
		}},
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = relay.Close() })

	r := listen(t, Config{})
	client, server := r.Connect(New(Config{
		ICEServers: []ICEServer{{URLs: []string{"turn:" + socket.LocalAddr().String()}, Username: "player", Credential: "secret"}},
		RelayOnly:  true, UDPAddr: "127.0.0.1:0",
	}), transport.DialConfig{})
	r.Deliver(server, client, transport.ReliableOrdered, rig.Payload(1, 50_000))
	r.Deliver(client, server, transport.Unreliable, rig.Payload(2, client.MaxDatagram()))
	assert.Equal(t, 1, relay.AllocationCount())
}
