//go:build !js

package integration

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/udp"
	"github.com/aethernet-go/aether/transport/webtransport"
)

func overQUIC() []transport.Transport {
	return []transport.Transport{quic.New(quic.Config{}), webtransport.New(webtransport.Config{})}
}

// relayed runs test on a connection of each transport, through a relay.
func relayed(t *testing.T, transports []transport.Transport, path udprelay.Config, test func(t *testing.T, r *rig.Rig, client, server *rig.Peer)) {
	for _, network := range transports {
		t.Run(network.Schemes()[0], func(t *testing.T) {
			t.Parallel()
			r := rig.New(t, false).Listen(network, transport.ListenConfig{})
			relay, err := udprelay.New(r.Addr, path)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, errors.Join(r.Listener.Close(), relay.Close())) })
			r.Addr = relay.Addr()
			client, server := r.Connect(network, transport.DialConfig{})
			test(t, r, client, server)
		})
	}
}

func TestUnorderedAndOversizedPayloadsPassALargeMessage(t *testing.T) {
	relayed(t, overQUIC(), udprelay.Config{Latency: 10 * time.Millisecond}, func(t *testing.T, r *rig.Rig, client, server *rig.Peer) {
		for _, from := range []*rig.Peer{client, server} {
			require.NoError(t, from.Send(transport.ReliableOrdered, rig.Payload(1, transport.MaxMessage)))
			r.Step()
			require.NoError(t, from.Send(transport.ReliableUnordered, rig.Payload(2, 100)))
			require.NoError(t, from.Send(transport.Unreliable, rig.Payload(3, 5000)))
		}
		for _, to := range []*rig.Peer{client, server} {
			r.Until("all arrive", func() bool { return len(to.Got) == 3 })
			assert.Equal(t, 1, to.Got[2].Number())
		}
	})
}

func TestEveryPacketFitsAnMTUOf1280(t *testing.T) {
	const ipv6Header, udpHeader = 40, 8
	path := udprelay.Config{MaxPayload: 1280 - ipv6Header - udpHeader}
	relayed(t, slices.Concat(overQUIC(), []transport.Transport{udp.New(udp.Config{})}), path, func(_ *testing.T, r *rig.Rig, client, server *rig.Peer) {
		for _, way := range [][2]*rig.Peer{{client, server}, {server, client}} {
			r.Deliver(way[0], way[1], transport.Unreliable, rig.Payload(1, way[0].MaxDatagram()))
			r.Deliver(way[0], way[1], transport.ReliableOrdered, rig.Payload(2, 50_000))
		}
	})
}
