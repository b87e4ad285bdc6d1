//go:build !js

package migration

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

// crowd is a host with two heirs, and walkers of which some walk and turn. No guest sees them, so what is sent is the heirs'.
type crowd struct {
	*table
	host *side
}

func newCrowd(t testing.TB, walkers, walking int) *crowd {
	c := &crowd{table: &table{t: t, network: local.New()}}
	c.extend = func(s *side) {
		transforms := aether.Replicate[components.Transform](s.net)
		if s.net.Role() != aether.RoleHost {
			return
		}
		random, all := rand.New(rand.NewPCG(1, 1)), make([]ecs.Entity, walkers)
		for i := range all {
			all[i] = s.net.Spawn(s.pawns.ID())
			aether.Set(s.net, all[i], components.Relevance{Room: 7})
			aether.Set(s.net, all[i], components.Transform{Position: components.Vec3{X: 500 * random.Float64(), Z: 500 * random.Float64()}, Rotation: components.Quat{W: 1}})
		}
		s.app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			for i, e := range all[:walking] {
				sin, cos := math.Sincos(float64(i) + float64(s.app.Tick())/100)
				at := transforms.Get(e)
				at.Position.X, at.Position.Z, at.Rotation = at.Position.X+sin/20, at.Position.Z+cos/20, components.Quat{Y: sin, W: cos}
			}
		})
	}
	c.host = c.addLocal(aether.RoleHost, "")
	for range 2 {
		c.addLocal(aether.RoleClient, "match")
	}
	c.until("there are heirs", func() bool { return len(c.host.heirs.Heirs()) == 2 })
	c.run(time.Second)
	return c
}

// bytesIn returns what the first heir gets in some time.
func (c *crowd) bytesIn(d time.Duration) uint64 {
	before := c.sides[1].net.Stats().BytesReceived
	c.run(d)
	return c.sides[1].net.Stats().BytesReceived - before
}

func TestEntitiesAtRestCostNoBytesAndNoAllocations(t *testing.T) {
	cost := func(walkers int) (bytes uint64, allocations float64) {
		c := newCrowd(t, walkers, 10)
		return c.bytesIn(time.Second), testing.AllocsPerRun(1, func() { c.run(time.Second) })
	}
	bytes, allocations := cost(10)
	moreBytes, moreAllocations := cost(2000)
	assert.InEpsilon(t, bytes, moreBytes, 0.05)
	assert.InDelta(t, allocations, moreAllocations, 200)
}

func TestOneChangeInALongStringCostsAnHeirLittle(t *testing.T) {
	c, face := newCrowd(t, 0, 0), make([]byte, 50_000)
	for i := range face {
		face[i] = byte('a' + i*i%1009%26)
	}
	card := c.host.net.Spawn()
	aether.Set(c.host.net, card, components.Relevance{Room: 7})
	aether.Set(c.host.net, card, Card{string(face)})
	c.run(time.Second)
	usual := c.bytesIn(time.Second)
	aether.Set(c.host.net, card, Card{string(face[:700]) + "!" + string(face[700:])})
	assert.Less(t, c.bytesIn(time.Second), usual+300)
}

func TestAnHeirOnAThinLinkSkipsCopiesAndStillEndsWithTheLast(t *testing.T) {
	c := newCrowd(t, 500, 500)
	heir := c.sides[1]
	heir.link.SetLink(sim.Link{Latency: 25 * time.Millisecond, Bandwidth: 25_000})
	c.run(10 * time.Second)
	behind := c.host.counter.Get().Ticks
	heir.link.SetLink(sim.Link{Latency: 25 * time.Millisecond})
	c.run(4 * time.Second)
	require.Len(t, c.host.heirs.Heirs(), 2)
	first := c.sides[c.host.heirs.Heirs()[0]-1]
	c.inherited(c.host, first)
	assert.Greater(t, first.inherits.counter.Get().Ticks, behind)
}

// inherited has a host quit, and holds what its heir starts with to what it had.
func (tb *table) inherited(host, heir *side) {
	want, got := values(tb.t, host.net), map[aether.NetworkID]string(nil)
	tb.onInherit = func(s *side) { got = values(tb.t, s.net) }
	host.quit()
	tb.until("the heir hosts", func() bool { return heir.heirs.Server() != nil })
	require.Equal(tb.t, want, got)
}

func values(t testing.TB, net *aether.Plugin) map[aether.NetworkID]string {
	frame, err := net.ExportState()
	require.NoError(t, err)
	all := map[aether.NetworkID]string{}
	for _, e := range frame.Entities {
		for _, kind := range e.Layout.Types {
			all[e.ID] += kind.Name
		}
		all[e.ID] += fmt.Sprint(e.StateValues)
	}
	return all
}

func TestAnHeirHasEveryKindOfChange(t *testing.T) {
	for seed := range uint64(20) {
		tb := &table{t: t, network: local.New(), extend: func(s *side) { aether.Replicate[Point](s.net) }}
		host, heir := tb.addLocal(aether.RoleServer, ""), tb.addLocal(aether.RoleClient, "match")
		world, random := host.app.World(), rand.New(rand.NewPCG(seed, 0))
		marker := ecs.ComponentID[components.NetworkEntity](world)
		toggle := func(e ecs.Entity, id ecs.ID) {
			if world.Has(e, id) {
				world.Remove(e, id)
			} else {
				world.Add(e, id)
			}
		}
		var all [12]ecs.Entity
		for range 150 {
			at, other := random.IntN(len(all)), all[random.IntN(len(all))]
			switch e, how := all[at], random.IntN(14); {
			case e.IsZero():
				all[at] = host.net.Spawn()
			case how == 0:
				world.RemoveEntity(e)
				all[at] = ecs.Entity{}
			case how < 4:
				toggle(e, marker)
			case how < 5:
				toggle(e, host.pawns.ID())
			case how < 8:
				aether.Set(host.net, e, Pawn{random.IntN(100)})
			case how < 9:
				aether.Set(host.net, e, Card{fmt.Sprint(random.IntN(100))})
			case how < 13:
				aether.Set(host.net, e, Point{other})
			case random.IntN(8) == 0:
				world.Reset()
				clear(all[:])
				host.counter.Set(Counter{})
			}
			tb.run(time.Duration(random.IntN(4)) * frame)
		}
		tb.inherited(host, heir)
	}
}
