package aethertest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/transport/sim"
)

type game struct {
	position *aether.Component[Position]
	// inherited is the game of the server that this player has taken over.
	inherited *game
}

func setupGame(_ *aether.App, net *aether.Plugin) *game {
	g := &game{position: aether.Replicate[Position](net)}
	aether.Migrate(net, aether.Migration{
		Setup: func(app *aether.App, net *aether.Plugin) { g.inherited = setupGame(app, net) },
	})
	return g
}

func TestTheMatchOutlivesItsHost(t *testing.T) {
	match := aethertest.New(t, aethertest.Options{Host: true, Clients: 2}, setupGame)
	rock := match.Server.Net.ID(match.Spawn(match.Server.Game.position.ID()))
	match.Run(time.Second) // the heirs get their copies

	match.Crash(match.Server)
	match.Sync()
	match.Server.Game = match.Clients[0].Game.inherited
	match.Server.Game.position.Get(match.Server.Net.Entity(rock)).X = 2
	match.Converge()

	guest := match.Clients[1]
	assert.Equal(t, 2.0, guest.Game.position.Get(guest.Net.Entity(rock)).X)
}

func TestAMatchFollowsEachHeirHoweverItsHostEnds(t *testing.T) {
	type match = aethertest.Match[*game]
	for name, end := range map[string]func(*match){
		"quit":  func(m *match) { m.Server.App.Close() },
		"crash": func(m *match) { m.Crash(m.Server) },
		"stall": func(m *match) {
			old := m.Server
			old.Suspended = true
			m.Until(func() bool { return m.Server != old })
			old.Suspended = false
			m.Run(5 * time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := aethertest.New(t, aethertest.Options{Host: true, Clients: 3, Link: sim.Link{Latency: 40 * time.Millisecond, Loss: 0.02}}, setupGame)
			for range 2 {
				m.Run(2 * time.Second)
				heir := m.Clients[m.Server.Net.Succession().Heirs()[0]-1]
				end(m)
				m.Converge()
				require.Same(t, heir.Net.Succession().Server(), m.Server.Net)
				rock, late := m.Spawn(heir.Game.inherited.position.ID()), m.Join()
				m.Converge()
				assert.False(t, m.On(late, rock).IsZero())
			}
		})
	}
}

func TestEachSideTimesOutOnOneThatHasCrashed(t *testing.T) {
	match := aethertest.New(t, aethertest.Options{Clients: 2}, setup)
	match.Crash(match.Clients[0])
	match.Spawn(match.Server.Game.ID())
	match.Converge()
	assert.Equal(t, aether.Connected, match.Player(match.Clients[0]).State())
	match.Until(func() bool { return match.Player(match.Clients[0]).State() == aether.Reconnecting })
	match.Crash(match.Server)
	match.Until(func() bool { return match.Clients[1].Net.State() == aether.Reconnecting })
	assert.ErrorContains(t, match.Diff(), "the server has gone")
}
