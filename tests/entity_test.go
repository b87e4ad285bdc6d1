package tests

import (
	"strings"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
)

func positionsOnly(_ *aether.App, net *aether.Plugin) *aether.Component[Position] {
	return aether.Replicate[Position](net)
}

func TestSpawnInTheWrongPlaceSaysWhatToUse(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1}, positionsOnly)
	assert.PanicsWithValue(t, "aether: Spawn was called on a client; check IsServer, or use SpawnPredicted", func() { m.Clients[0].Net.Spawn() })

	const inQuery = "aether: Spawn was called inside a query; call it through app.Defer, or use SpawnPredicted"
	query := m.Server.World.Query(ecs.All())
	defer query.Close()
	assert.PanicsWithValue(t, inQuery, func() { m.Server.Net.Spawn() })
	assert.PanicsWithValue(t, inQuery, func() { m.Player(m.Clients[0]).Spawn() })
}

func TestSetWaitsForAQueryAndLeavesTheDeadAlone(t *testing.T) {
	type Unseen struct{ N int }
	m := aethertest.New(t, aethertest.Options{}, positionsOnly)
	net, position, world := m.Server.Net, m.Server.Game, m.Server.World
	kept, doomed := net.Spawn(position.ID()), net.Spawn(position.ID())
	m.Server.App.AddFunc(aether.Update, func(*ecs.World) {
		position.Each(func(e ecs.Entity, _ *Position) {
			net.Despawn(doomed)
			aether.Set(net, e, Position{X: 2})
			aether.Set(net, e, Unseen{N: 3})
		})
	})
	aether.Set(net, ecs.Entity{}, Position{})
	m.Step(1)
	assert.Equal(t, 2.0, position.Get(kept).X)
	assert.Equal(t, &Unseen{N: 3}, (*Unseen)(world.Get(kept, ecs.ComponentID[Unseen](world))))
	assert.False(t, world.Alive(doomed))
}

func TestSetupCanNameTheFirstLevelAndStartPaused(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Host: true}, func(app *aether.App, net *aether.Plugin) *[]string {
		var seen []string
		net.OnLevel(func(level string) { seen = append(seen, level) })
		if net.IsServer() {
			require.NoError(t, net.ChangeLevel("lobby"))
			require.NoError(t, net.SetPaused(true))
			app.AddFunc(aether.FixedUpdate, func(*ecs.World) { seen = append(seen, "a tick") })
		} else {
			require.ErrorContains(t, net.ChangeLevel("lobby"), "only a server")
		}
		return &seen
	})
	for _, side := range append(m.Clients, m.Server) {
		assert.Equal(t, []string{"lobby"}, *side.Game)
		assert.True(t, side.Net.Paused())
	}

	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	defer app.Close()
	require.NoError(t, net.ChangeLevel(strings.Repeat("x", 1<<16)))
	app.AddPlugin(net)
	assert.ErrorContains(t, app.Start(), "the level's name has 65536 bytes")
}
