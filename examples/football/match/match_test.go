//go:build !js

package match

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/mlange-42/arche/generic"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/physics/box2d"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

func TestAGuestJoinsByTheInviteAndSeesBotsPlayAndAGoalCount(t *testing.T) {
	config := aether.Config{Transports: []transport.Transport{local.New()}, BindAddr: "127.0.0.1:4433", Logger: slog.New(slog.DiscardHandler)}
	host, err := Host(config, game.Rules{Crates: 5}, 2)
	require.NoError(t, err)
	defer host.Close()
	require.Len(t, host.Invites(), 1)
	config.ServerAddr = host.Invites()[0]
	guest, err := Join(config)
	require.NoError(t, err)
	defer guest.Close()
	thumps := map[*Match]int{}
	play := func(d time.Duration) {
		for range d / host.App.Step() {
			require.NoError(t, host.Update(host.App.Step()))
			require.NoError(t, guest.Update(host.App.Step()))
		}
	}
	for _, m := range []*Match{host, guest} {
		m.Thumps.OnPlay(func(game.Thump) { thumps[m]++ })
	}
	play(5 * time.Second)
	assert.Positive(t, thumps[host])
	assert.InDelta(t, thumps[host], thumps[guest], 1)

	before := host.Score.Get().Goals[0]
	*host.Physics.Bodies.Get(host.Ball) = box2d.Body{Position: box2d.Vec{X: 18.5}, Velocity: box2d.Vec{X: 20}}
	play(time.Second / 2)
	assert.Equal(t, before+1, guest.Score.Get().Goals[0])
	assert.InDelta(t, 0, guest.Physics.Bodies.Get(guest.Ball).Position.X, 8)
}

func TestTooManyBotsOrCratesAreRefused(t *testing.T) {
	_, err := Host(aether.Config{}, game.Rules{}, 100)
	assert.ErrorContains(t, err, "-bots 100")
	_, err = Host(aether.Config{}, game.Rules{Crates: -1}, 0)
	assert.ErrorContains(t, err, "-crates -1")
}

func TestTheMatchGoesOnWhenItsHostLeavesOrCrashes(t *testing.T) {
	for _, crashes := range []bool{false, true} {
		config := aether.Config{Transports: []transport.Transport{local.New()}, BindAddr: "pitch", ServerAddr: "pitch", Logger: slog.New(slog.DiscardHandler)}
		host, err := Host(config, game.Rules{Crates: 5}, 2)
		require.NoError(t, err)
		defer host.Close()
		guest, err := Join(config)
		require.NoError(t, err)
		defer guest.Close()
		play := func(d time.Duration, matches ...*Match) {
			for range d / host.App.Step() {
				for _, m := range matches {
					require.NoError(t, m.Update(host.App.Step()))
				}
			}
		}
		host.Score.Get().Goals[1] = 3
		play(time.Second, host, guest)
		car, ball := guest.Me, guest.Ball
		if crashes {
			play(3*time.Second, guest)
		} else {
			host.Close()
		}
		play(time.Second, guest)
		server := guest.succession.Server()
		require.NotNil(t, server)
		assert.Len(t, slices.Collect(server.Clients()), 1)
		assert.Equal(t, []ecs.Entity{car, ball}, []ecs.Entity{guest.Me, guest.Ball})

		bodies := generic.NewMap[box2d.Body](server.App().World())
		*bodies.Get(server.Entity(guest.Net.ID(ball))) = box2d.Body{Position: box2d.Vec{X: 18.5}, Velocity: box2d.Vec{X: 20}}
		before := guest.Physics.Bodies.Get(car).Position
		guest.Controls.Set(game.Controls{Throttle: 1})
		play(time.Second/2, guest)
		assert.Equal(t, [2]uint16{1, 3}, guest.Score.Get().Goals)
		assert.Greater(t, bodies.Get(server.Entity(guest.Net.ID(car))).Position.X, before.X+0.1)
	}
}
