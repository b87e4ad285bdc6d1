package aethertest_test

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/transport/sim"
)

type Position struct {
	X, Y float64 `net:"step=0.001"`
}

func setup(_ *aether.App, net *aether.Plugin) *aether.Component[Position] {
	return aether.Replicate[Position](net)
}

func TestClientsFollowTheServer(t *testing.T) {
	link := sim.Link{Latency: 100 * time.Millisecond, Loss: 0.1, Seed: 1}
	match := aethertest.New(t, aethertest.Options{Clients: 2, Link: link}, setup)
	position := match.Server.Game
	rock := match.Spawn(position.ID())
	position.Get(rock).X = 1.5
	match.Converge()

	client := match.Clients[1]
	assert.Equal(t, 1.5, client.Game.Get(match.On(client, rock)).X)
}

func TestDiffNamesTheFirstThingThatDiffers(t *testing.T) {
	match := aethertest.New(t, aethertest.Options{Clients: 2}, setup)
	server, client := match.Server, match.Clients[1]
	rock := match.Spawn(server.Game.ID())
	match.Step(1)
	assert.EqualError(t, match.Diff(), "aethertest: client 1 lacks entity 1.0")
	match.Run(time.Second)

	twin := match.On(client, rock)
	client.Game.Get(twin).Y = 0.0004
	assert.NoError(t, match.Diff(), "within the field's step")
	client.Game.Get(twin).Y = 2
	assert.EqualError(t, match.Diff(), "aethertest: client 2, entity 1.0: Position.Y is 0 on the server and 2 on the client")
	client.World.Remove(twin, ecs.ComponentID[Position](client.World))
	assert.ErrorContains(t, match.Diff(), "Position.X is 0 on the server and absent on the client")
	server.World.RemoveEntity(rock)
	assert.EqualError(t, match.Diff(), "aethertest: client 1 has entity 1.0, which it should not")
}

func TestSyncWaitsForANewLevel(t *testing.T) {
	link := sim.Link{Latency: 100 * time.Millisecond}
	match := aethertest.New(t, aethertest.Options{Clients: 1, Host: true, Link: link}, setup)
	require.NoError(t, match.Server.Net.ChangeLevel("cave"))
	match.Spawn(match.Server.Game.ID())
	match.Sync()
	assert.Equal(t, "cave", match.Clients[0].Net.Level())
	assert.Len(t, match.Clients[0].Entities(), 1)
}
