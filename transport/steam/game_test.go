//go:build (linux || darwin) && (amd64 || arm64)

package steam_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/tests/sockets/duel"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/steam"
)

// On GameNetworkingSockets, the second guest's packets are also delayed and lost.
func TestAWholeGameFromJoinToShutdown(t *testing.T) {
	t.Parallel()
	library := os.Getenv(libraryVariable)
	sockets := library != ""
	if !sockets {
		library = standIn(t)
	}
	var sides []*duel.Side
	add := func(role aether.Role, addr string) *duel.Side {
		side := duel.New(role, aether.Config{ServerAddr: addr, ConnectTimeout: time.Minute,
			Transports: []transport.Transport{steam.New(steam.Config{Library: library, Addr: "127.0.0.1:0"})}})
		t.Cleanup(side.App.Close)
		require.NoError(t, side.App.Start())
		side.Stick.Set(duel.Stick{X: 1})
		sides = append(sides, side)
		return side
	}
	frames := time.NewTicker(5 * time.Millisecond)
	defer frames.Stop()
	until := func(what string, done func() bool) {
		for start, last := time.Now(), time.Now(); !done(); {
			now := <-frames.C
			require.Less(t, now.Sub(start), time.Minute, "waiting until %s", what)
			for _, side := range sides {
				require.NoError(t, side.App.Update(max(now.Sub(last), 0)))
			}
			last = now
		}
	}
	host := add(aether.RoleHost, "")
	far := host.Net.Addr()
	if sockets {
		relay, err := udprelay.New(far, udprelay.Config{Latency: 25 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05, Seed: 1})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, relay.Close()) })
		far = relay.Addr()
	}
	guests := []*duel.Side{add(aether.RoleClient, host.Net.Addr()), add(aether.RoleClient, far)}
	until("all have walked", func() bool { return host.Arrived() == 3 })

	for _, guest := range guests {
		var sent []int
		until("the notes are back, across a resume", func() bool {
			if n := len(sent); n < 40 {
				require.NoError(t, guest.Notes.Send(duel.Note{N: n}))
				if sent = append(sent, n); n == 20 {
					require.NoError(t, guest.Net.Reconnect(""))
				}
			}
			return len(guest.Echoes) >= 40
		})
		assert.Equal(t, sent, guest.Echoes)
		until("it agrees", func() bool { return aethertest.Diff(host.Net, guest.Net) == nil })
		assert.Equal(t, "steam", host.Net.Client(guest.Net.ClientID()).Stats().Transport)
	}
	require.NoError(t, host.Net.Shutdown("full time"))
	until("the guest is told", func() bool { return guests[0].Net.State() == aether.Disconnected })
	assert.Equal(t, aether.Reason{Cause: aether.CauseShutdown, Text: "full time"}, guests[0].Net.Reason())
}
