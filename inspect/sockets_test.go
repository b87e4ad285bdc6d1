//go:build !js

package inspect

import (
	"log/slog"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/webtransport"
)

// onSockets starts one side of a noisy game on loopback. Its caller runs the frames.
func onSockets(t *testing.T, role aether.Role, over transport.Transport, serverAddr string) *game {
	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	net := aether.New(role, aether.Config{
		Transports: []transport.Transport{over}, BindAddr: "127.0.0.1:0", ServerAddr: serverAddr, Logger: slog.New(slog.DiscardHandler),
	})
	app.AddPlugin(net)
	g := newGame(app, net, faults{noise: true}, unlisted)
	require.NoError(t, app.Start())
	t.Cleanup(app.Close)
	return g
}

// The relay is the witness: it delays, drops and counts the UDP packets, and knows nothing of the game.
func TestFiguresMatchAKnownBadLink(t *testing.T) {
	slow.Test(t)
	const (
		latency, loss = 40 * time.Millisecond, 0.15
		// The headers of QUIC and HTTP/3, the cipher's tag and an acknowledgement, in bytes.
		leastOverhead, mostOverhead = 18, 70
	)
	for name, over := range map[string]func() transport.Transport{
		"quic":         func() transport.Transport { return quic.New(quic.Config{}) },
		"webtransport": func() transport.Transport { return webtransport.New(webtransport.Config{}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := onSockets(t, aether.RoleServer, over(), "")
			server.addDrones()
			relay, err := udprelay.New(server.net.Addr(), udprelay.Config{Latency: latency, Seed: 1})
			require.NoError(t, err)
			defer func() { _ = relay.Close() }()
			client := onSockets(t, aether.RoleClient, over(), relay.Addr())

			frames, last := time.Tick(server.app.Step()/4), time.Now()
			frame := func() {
				<-frames
				passed := time.Since(last)
				last = last.Add(passed)
				require.NoError(t, server.app.Update(passed))
				require.NoError(t, client.app.Update(passed))
			}
			for !client.net.Synced() {
				require.NotEqual(t, aether.Disconnected, client.net.State(), client.net.Reason())
				frame()
			}
			require.NoError(t, relay.SetConfig(udprelay.Config{Latency: latency, Loss: loss}))
			// The window starts and ends with a sample of the inspector's.
			runFor := func(d time.Duration) {
				for end := (server.app.Now() + d).Truncate(sampleInterval); server.app.Now() < end; {
					frame()
				}
			}
			runFor(2 * sampleInterval)
			from := relay.Total()
			runFor(rateWindow)
			to := relay.Total()
			player, link := askWith(t, frame, server.Inspector, "").Players.Items[0], askWith(t, frame, client.Inspector, "").Link
			t.Logf("server: RTT %v, loss %.3f, %+v\nclient: RTT %v, %+v\nrelay: from %+v to %+v", player.RTT, player.Loss, *player.Rates, link.RTT, *link.Rates, from, to)

			assert.Equal(t, []string{name, name}, []string{player.Transport, link.Transport})
			// A round trip also waits for a tick at each end, and for its next chance after a loss.
			for _, rtt := range []time.Duration{player.RTT, link.RTT} {
				assert.GreaterOrEqual(t, rtt, 2*latency)
				assert.Less(t, rtt, 4*latency)
			}
			dropped := float64(to.ToClient.Dropped-from.ToClient.Dropped) / float64(to.ToClient.Packets-from.ToClient.Packets)
			assert.InDelta(t, dropped, link.Rates.Lost/(link.Rates.Lost+link.Rates.Snapshots), 0.06)
			assert.InDelta(t, dropped, player.Loss, 0.11, "the server's figure follows the last 64 snapshots or so")
			assert.InDelta(t, 1-dropped, link.Rates.Received/player.Rates.Sent, 0.07)
			for _, way := range []struct {
				shown    float64
				from, to udprelay.Count
			}{{player.Rates.Sent, from.ToClient, to.ToClient}, {link.Rates.Sent, from.ToServer, to.ToServer}} {
				overhead := (float64(way.to.Bytes-way.from.Bytes) - way.shown*rateWindow.Seconds()) / float64(way.to.Packets-way.from.Packets)
				t.Logf("%.0f bytes a packet are the transport's", overhead)
				assert.Greater(t, overhead, float64(leastOverhead))
				assert.Less(t, overhead, float64(mostOverhead))
			}
		})
	}
}
