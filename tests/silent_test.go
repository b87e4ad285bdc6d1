package tests

import (
	"bytes"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

func TestPluginThatWasNeverAddedSaysSoOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logged bytes.Buffer
		world := ecs.NewWorld()
		aether.NewApp(&world).AddPlugin(aether.NewServer(aether.Config{Logger: logTo(&logged)}))
		forgotten := aether.NewClient(aether.Config{Logger: logTo(&logged)})
		time.Sleep(time.Minute)
		synctest.Wait()
		assert.Equal(t, 1, strings.Count(logged.String(), "\n"))
		assert.Contains(t, logged.String(), `call app.AddPlugin" role=client`)
		assert.ErrorContains(t, aether.Message[Chat](forgotten, aether.Unreliable).Send(Chat{}), "app.AddPlugin")
	})
}

func TestMessageWithNoHandlerSaysSoOnceForEachSide(t *testing.T) {
	var logged bytes.Buffer
	m := aethertest.New(t, aethertest.Options{Host: true, Clients: 1, Config: aether.Config{Logger: logTo(&logged)}},
		func(_ *aether.App, net *aether.Plugin) *aether.Messages[Chat] {
			return aether.Message[Chat](net, aether.ReliableOrdered)
		})
	for range 3 {
		require.NoError(t, m.Clients[0].Game.Send(Chat{}))
		require.NoError(t, m.Server.Game.Broadcast(Chat{}))
		m.Step(5)
	}
	assert.Equal(t, 1, strings.Count(logged.String(), `call its OnServer" message=Chat`))
	assert.Equal(t, 2, strings.Count(logged.String(), `call its OnClient" message=Chat`), "the host and its guest")
}

func TestExplainListsTheComponentsThatAreNotRegistered(t *testing.T) {
	type (
		Mana     struct{ Points int }
		Cooldown struct{ Ticks int }
	)
	m, server, client := duo(t, slowLink, walking, func(_ *aether.App, net *aether.Plugin, _ *game) { aether.Rollback[Cooldown](net) })
	e, twin := avatar(m, client)
	put(server, e, Cooldown{})
	put(server, e, components.Relevance{})
	put(server, e, components.Strategies{})
	assert.Empty(t, m.Player(client).Explain(e).Unregistered)
	assert.Empty(t, client.Net.Unregistered(twin))

	put(server, e, Mana{})
	put(server, e, components.Transform{})
	assert.Equal(t, "Mana, Transform", m.Player(client).Explain(e).Unregistered)
	server.World.RemoveEntity(e)
	assert.Empty(t, server.Net.Unregistered(e))
}
