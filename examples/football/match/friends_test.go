//go:build !js

package match

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/physics/box2d"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite"
	"github.com/aethernet-go/aether/transport/invite/hub"
	"github.com/aethernet-go/aether/transport/quic"
)

// playUntil waits between frames, since the matches have sockets. A stall of the machine is no time to them.
func playUntil(t *testing.T, what string, done func() bool, matches ...*Match) {
	t.Helper()
	const frame = 10 * time.Millisecond
	for waited, frames := time.Duration(0), time.Tick(frame); !done(); <-frames {
		waited += frame
		require.Less(t, waited, time.Minute, "waiting until %s", what)
		for _, m := range matches {
			require.NoError(t, m.Update(frame))
		}
	}
}

func codeOf(m *Match) string {
	code, _ := m.Code()
	return code
}

func TestFriendsJoinByTheCodeAndPlayOnUnderItWhenTheHostLeaves(t *testing.T) {
	server, err := hub.Start(hub.Config{Addr: "127.0.0.1:0"})
	require.NoError(t, err)
	defer func() { require.NoError(t, server.Close()) }()
	config := func(addr string) aether.Config {
		return aether.Config{BindAddr: "127.0.0.1:0", ServerAddr: addr, ConnectTimeout: time.Minute, Logger: slog.New(slog.DiscardHandler),
			Transports: []transport.Transport{quic.New(quic.Config{}), invite.New(invite.Config{Hub: server.URL()})}}
	}
	host, err := Host(config(""), game.Rules{}, 0)
	require.NoError(t, err)
	defer host.Close()
	playUntil(t, "the host has a code", func() bool { return codeOf(host) != "" }, host)
	code := codeOf(host)
	join := func(others ...*Match) *Match {
		guest, err := Join(config(invite.Address(code)))
		require.NoError(t, err)
		t.Cleanup(guest.Close)
		playUntil(t, "the guest has a car", func() bool { return !guest.Me.IsZero() && !guest.Ball.IsZero() }, append(others, guest)...)
		return guest
	}
	heir := join(host)
	playUntil(t, "the guest is the heir", func() bool {
		return slices.Equal(host.succession.Heirs(), []aether.ClientID{heir.Net.ClientID()})
	}, host, heir)
	car := heir.Me
	host.Score.Get().Goals[1] = 5
	// The ball is still on its way into the goal when the host leaves.
	*host.Physics.Bodies.Get(host.Ball) = box2d.Body{Position: box2d.Vec{X: 16}, Velocity: box2d.Vec{X: 10}}
	require.NoError(t, host.Update(2*host.App.Step()))
	host.Close()
	playUntil(t, "the heir has the code", func() bool { return codeOf(heir) == code }, heir)
	late := join(heir)
	playUntil(t, "the heir has counted the goal", func() bool { return late.Score.Get() != nil && late.Score.Get().Goals == [2]uint16{1, 5} }, heir, late)
	require.Equal(t, car, heir.Me)
}
