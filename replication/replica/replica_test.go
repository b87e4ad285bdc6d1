package replica_test

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/transport/sim"
)

type counter struct{ N int32 }

func TestLatePacketsNeverTakeAnEntityBack(t *testing.T) {
	link := sim.Link{Latency: 50 * time.Millisecond, Jitter: 50 * time.Millisecond, Duplicate: 0.5, Reorder: 0.5, Seed: 1}
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: link}, func(_ *aether.App, net *aether.Plugin) *aether.Component[counter] {
		return aether.Replicate[counter](net)
	})
	client, spawns := m.Clients[0], 0
	client.Net.OnSpawn(func(ecs.Entity) { spawns++ })
	e, newest := m.Spawn(m.Server.Game.ID()), counter{}
	for range 200 {
		m.Server.Game.Get(e).N++
		m.Step(1)
		confirmed, _ := client.Game.ConfirmedByID(m.Server.Net.ID(e))
		assert.GreaterOrEqual(t, confirmed.N, newest.N)
		newest = confirmed
	}
	assert.Greater(t, newest.N, int32(180))
	m.Server.World.RemoveEntity(e)
	m.Run(2 * time.Second)
	assert.Empty(t, client.Entities())
	assert.Equal(t, 1, spawns)
}

func TestAnAnchorIsAStateThatTheServerKnowsTheClientToHave(t *testing.T) {
	// 5 was acknowledged. 10 and 11 came in a chain that broke, and 30 to 32 in the next, which starts from 5 again.
	r := &replica.Replica{States: []*replica.State{{Tick: 5}, {Tick: 10, Chained: true, Age: 5}, {Tick: 11, Chained: true, Age: 1},
		{Tick: 30, Chained: true, Age: 25}, {Tick: 31, Chained: true, Age: 1}, {Tick: 32, Chained: true}}}
	assert.EqualValues(t, 5, r.Anchor(31, 29))
	assert.EqualValues(t, 30, r.Anchor(31, 30))
	assert.EqualValues(t, 1, r.Anchor(32, 30), "one with no baseline tells nothing")
}
