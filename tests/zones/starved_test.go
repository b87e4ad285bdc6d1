package zones

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

func TestSharedInputsOfAnOwnerOnlyGhostReachWhoeverIsShownIt(t *testing.T) {
	r := newRace(t, aethertest.WorldOptions{Map: fourZones()}, Position{3, 4}, Position{-6, -6})
	watcher, driver := r.Clients[0], r.Clients[1]
	home, _ := r.Find(r.cars[0])
	keeper, car := r.Find(r.cars[1])
	require.NotSame(t, home, keeper)
	home.Net.Client(watcher.Net.ClientID()).Show(home.Net.Entity(r.cars[1]))
	aether.Set(keeper.Net, car, components.Relevance{OwnerOnly: true})
	r.Run(time.Second)

	driver.Game.wheel.Set(Wheel{X: -1})
	r.Step(20)
	assert.Equal(t, Wheel{X: -1}, watcher.Game.wheel.For(watcher.Net.Entity(r.cars[1])))
}

// Freight is bytes that do not compress.
type Freight struct{ Bytes []byte }

func TestAGroupThatNearlyFillsADatagramArrivesOnAThinLink(t *testing.T) {
	const members = 8
	random := rand.New(rand.NewPCG(1, 2))
	load := func(size int) Freight {
		f := Freight{make([]byte, size)}
		for i := range f.Bytes {
			f.Bytes[i] = byte(random.Uint32())
		}
		return f
	}
	for size := 120; size < 150; size++ {
		options := aethertest.WorldOptions{Map: aether.ZoneMap{Cell: cell, Columns: 1, Rows: 1}, Config: aether.Config{Budget: 3000, SendRate: 10}}
		world := aethertest.NewWorld(t, options, func(_ *aether.App, net *aether.Plugin, _ bool) *aether.Component[Freight] {
			aether.Replicate[Position](net).Locate(aether.Interest{Low: view}, func(p *Position) components.Vec3 { return components.Vec3{X: p.X, Y: p.Y} })
			return aether.Replicate[Freight](net)
		})
		client, zone := world.Join(0), world.Zones[0]
		world.Until(client.Net.Synced)
		busy := zone.Net.Spawn(zone.Game.ID())
		churn := func(ticks int) {
			for range ticks {
				*zone.Game.Get(busy) = load(300)
				world.Step(1)
			}
		}
		churn(60)
		var root ecs.Entity
		for range members {
			e := zone.Net.Spawn(zone.Game.ID())
			*zone.Game.Get(e) = load(size)
			if aether.Set(zone.Net, e, components.Relevance{With: root}); root.IsZero() {
				root = e
			}
		}
		churn(300)
		assert.False(t, client.Net.Entity(zone.Net.ID(root)).IsZero(), "members of %d bytes", size)
	}
}
