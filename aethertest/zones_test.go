package aethertest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

type realm struct {
	position *aether.Component[Position]
	hero     aether.NetworkID
}

func setupRealm(_ *aether.App, net *aether.Plugin, _ bool) *realm {
	r := &realm{position: aether.Replicate[Position](net)}
	r.position.Locate(aether.Interest{Low: 40}, func(p *Position) components.Vec3 { return components.Vec3{X: p.X, Y: p.Y} })
	net.OnJoin(func(player *aether.Client) { r.hero = net.ID(player.Spawn(r.position.ID())) })
	return r
}

func TestAHeroCrossesAndOutlivesACrash(t *testing.T) {
	world := aethertest.NewWorld(t, aethertest.WorldOptions{
		Map:  aether.ZoneMap{Cell: 100, Columns: 2, Rows: 1},
		Link: sim.Link{Latency: 40 * time.Millisecond, Loss: 0.02, Seed: 1},
	}, setupRealm)
	client := world.Join(0)
	world.Until(client.Net.Synced)

	hero := world.Zones[0].Game.hero
	zone, e := world.Find(hero)
	zone.Game.position.Get(e).X = 103
	world.Until(func() bool { return world.Zones[1].Net.Client(client.Net.ClientID()) != nil })

	world.Crash(1)
	world.Run(time.Second)
	world.Restart(1)
	world.Until(func() bool { return client.Net.State() == aether.Connected })

	zone, _ = world.Find(hero)
	assert.Equal(t, 1, zone.Net.Zone().Number())
	assert.Equal(t, 103.0, client.Game.position.Get(client.Net.Entity(hero)).X)
}

// This is the body of a test. An example has no testing.T, so go test only compiles it.
func ExampleNewWorld() {
	var t *testing.T
	world := aethertest.NewWorld(t, aethertest.WorldOptions{Map: aether.ZoneMap{Cell: 100, Columns: 2, Rows: 1}}, setupRealm)
	client := world.Join(0)
	world.Until(client.Net.Synced)

	zone, hero := world.Find(world.Zones[0].Game.hero)
	zone.Game.position.Get(hero).X = 150
	world.Until(func() bool { return world.Zones[1].Net.Client(client.Net.ClientID()) != nil })
}
