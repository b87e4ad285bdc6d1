package tests

import (
	"errors"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestServerReadsAndCanRefuseTheJoinPayload(t *testing.T) {
	type Profile struct{ Name string }
	var joined []string
	m := aethertest.New(t, aethertest.Options{Clients: 2, Link: badLink}, setup(func(_ *aether.App, net *aether.Plugin, _ *game) {
		join := aether.Join[Profile](net)
		join.Set(Profile{map[aether.ClientID]string{1: "Ann"}[net.ClientID()]})
		join.Check(func(_ *aether.Client, p Profile) error {
			if p.Name == "" {
				return errors.New("give a name")
			}
			return nil
		})
		net.OnJoin(func(c *aether.Client) { joined = append(joined, join.Of(c).Name) })
	}))
	assert.Equal(t, []string{"Ann"}, joined)
	assert.Equal(t, []aether.State{aether.Connecting, aether.Handshaking, aether.Connected}, m.Clients[0].Game.states)
	assert.Equal(t, aether.Reason{Cause: transport.CauseRejected, Text: "give a name"}, m.Clients[1].Net.Reason())
}

func TestLoadingClientGetsNoStateUntilItIsReady(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: badLink, Config: aether.Config{ManualReady: true}}, setup())
	server, client := m.Server, m.Clients[0]
	e := spawnAt(m, Position{X: 1})
	m.Run(2 * time.Second)
	require.NoError(t, server.Game.chat.Broadcast(Chat{Text: "plain"}))
	require.NoError(t, server.Game.chat.Broadcast(Chat{About: e}))
	m.Run(40 * time.Second)
	assert.Zero(t, m.Player(client).Stats().StateBytes)
	assert.Len(t, client.Game.heard, 1)

	client.Net.MarkReady()
	m.Converge()
	m.Run(time.Second)
	assert.Equal(t, Chat{About: m.On(client, e)}, client.Game.heard[1])
}

func TestPauseStopsTheGameEverywhereAndGoesOnCleanly(t *testing.T) {
	m, server, client := duo(t, badLink, walking)
	e, _ := avatar(m, client)
	client.Game.controls.Set(Controls{X: 1})
	m.Run(time.Second)
	require.NoError(t, server.Net.SetPaused(true))
	at := *server.Game.position.Get(e)
	m.Converge()
	late := m.Join()
	m.Converge()
	assert.Equal(t, at, *server.Game.position.Get(e))
	assert.True(t, client.Net.Paused() && late.Net.Paused())

	require.NoError(t, server.Net.SetPaused(false))
	m.Run(time.Second)
	client.Game.corrections = nil
	m.Run(time.Second)
	assert.InDelta(t, at.X+2*speed, server.Game.position.Get(e).X, 0.1)
	assert.Empty(t, client.Game.corrections)
}

func TestLevelChangesWithoutDisconnecting(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, client := duo(t, link)
		var entitiesAtLoad []ecs.Entity
		client.Net.OnLevel(func(string) {
			entitiesAtLoad = client.Entities()
			client.World.Reset()
		})
		cruise(m, spawnAt(m, Position{}), new(0.0))
		m.Converge()
		require.NoError(t, server.Net.ChangeLevel("skipped"))
		m.Step(2)
		require.NoError(t, server.Net.ChangeLevel("cave"))
		spawnAt(m, Position{X: 5})
		m.Until(func() bool { return client.Net.Level() == "cave" && client.Net.Synced() })
		assert.Empty(t, entitiesAtLoad)
		assert.Len(t, client.Entities(), 2)
		assert.Len(t, client.Game.states, 3)
	})
}

func TestSinglePlayerRunsTheSameGameWithNoPort(t *testing.T) {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	defer app.Close()
	app.AddPlugin(net)
	g := setup(walking)(app, net)
	net.OnJoin(func(c *aether.Client) { c.Spawn(g.position.ID()) })
	g.controls.Set(Controls{X: 1})
	for range 60 {
		require.NoError(t, app.Update(app.Step()))
	}
	require.Len(t, g.spawns, 1)
	assert.InDelta(t, speed, g.position.Get(g.spawns[0]).X, 0.001)
	assert.True(t, net.Synced() && net.Owns(g.spawns[0]))
	assert.Empty(t, net.Addr())
}

func TestClientTakesTheServersTickRate(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Config: aether.Config{TickRate: 128}}, setup())
	client := m.Join(func(c *aether.Config) { c.TickRate = 0 })
	m.Sync()
	assert.Equal(t, 128, client.App.TickRate())
}

func TestLevelMayTakeLongerToLoadThanTheIdleTimeout(t *testing.T) {
	config := aether.Config{ManualReady: true, IdleTimeout: 2 * time.Second, ReconnectTimeout: -1}
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: slowLink, Config: config}, setup())
	client := m.Clients[0]
	cruise(m, spawnAt(m, Position{}), new(1.0))
	m.Run(time.Second)
	client.Net.MarkReady()
	m.Run(time.Second)

	require.NoError(t, m.Server.Net.ChangeLevel("vast"))
	m.Run(5 * time.Second)
	require.Equal(t, aether.Connected, client.Net.State())
	client.Net.MarkReady()
	m.Run(time.Second)
	assert.True(t, client.Net.Synced())
}

func TestRefusedPlayersHandleIsDisconnected(t *testing.T) {
	var refused *aether.Client
	m, server, _ := duo(t, sim.Link{}, func(_ *aether.App, net *aether.Plugin, _ *game) {
		aether.Join[Label](net).Check(func(c *aether.Client, _ Label) error {
			refused = c
			return errors.New("no")
		})
	})
	assert.Equal(t, aether.Disconnected, refused.State())
	assert.ErrorIs(t, server.Game.chat.SendTo(refused, Chat{About: m.Spawn()}), aether.ErrNotConnected)
}
