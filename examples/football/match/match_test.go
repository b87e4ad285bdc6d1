//go:build !js

package match

import (
	"log/slog"
	"testing"
	"time"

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
