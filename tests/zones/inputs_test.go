package zones

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport/sim"
)

// Wheel is a shared input.
type Wheel struct {
	X, Y int8
	Hop  bool `net:"press"`
	At   ecs.Entity
}

// racer is one side of a game in which everyone predicts every car.
type racer struct {
	position *aether.Component[Position]
	velocity *aether.Component[Velocity]
	tally    *aether.Component[Tally]
	wheel    *aether.Inputs[Wheel]
}

type race struct {
	*aethertest.World[*racer]
	cars []aether.NetworkID
}

func newRace(t testing.TB, options aethertest.WorldOptions, starts ...Position) *race {
	r := &race{cars: make([]aether.NetworkID, len(starts))}
	r.World = aethertest.NewWorld(t, options, func(app *aether.App, net *aether.Plugin, _ bool) *racer {
		g := &racer{aether.Replicate[Position](net), aether.Replicate[Velocity](net), aether.Replicate[Tally](net), aether.Input[Wheel](net, aether.Shared())}
		g.position.Locate(aether.Interest{Low: view}, func(p *Position) components.Vec3 { return components.Vec3{X: p.X, Y: p.Y} })
		net.AddPredictedFunc(func(*ecs.World) {
			g.velocity.Each(func(e ecs.Entity, v *Velocity) {
				in, at := g.wheel.For(e), g.position.Get(e)
				v.X, v.Y = v.X+(float64(in.X)*speed-v.X)/8, v.Y+(float64(in.Y)*speed-v.Y)/8
				if at.X, at.Y = at.X+v.X/60, at.Y+v.Y/60; in.Hop {
					g.tally.Get(e).Presses++
				}
			})
		})
		net.OnJoin(func(c *aether.Client) {
			e := c.Spawn(g.position.ID(), g.velocity.ID(), g.tally.ID())
			aether.Set(net, e, components.Strategies{Others: components.Predict})
			*g.position.Get(e), r.cars[c.ID()-1] = starts[c.ID()-1], net.ID(e)
		})
		return g
	})
	r.Step(10)
	for _, at := range starts {
		for number, zone := range r.Zones {
			if zone.Net.Zone().Holds(components.Vec3{X: at.X, Y: at.Y}) {
				r.Join(number)
			}
		}
	}
	r.Run(2 * time.Second)
	return r
}

// laps returns how often the first player's client was corrected while the second, and with both the first too, drove the route.
func laps(t *testing.T, options aethertest.WorldOptions, both bool) (corrected uint64) {
	r := newRace(t, options, Position{3, 4}, Position{-6, -6})
	r.Route = func(int, int) time.Duration { return 5 * time.Millisecond }
	watcher, driver, random, hops := r.Clients[0], r.Clients[1], rand.New(rand.NewPCG(1, 2)), int32(0)
	before := watcher.Net.Stats().Corrected
	for frame := range 720 {
		steer := route(frame)
		wheel := Wheel{X: steer.X, Y: steer.Y, Hop: random.IntN(10) == 0}
		if frame%100 > 90 {
			wheel = Wheel{}
		}
		if wheel.Hop {
			hops++
		}
		if driver.Game.wheel.Set(wheel); both {
			watcher.Game.wheel.Set(Wheel{X: -steer.X, Y: -steer.Y})
		}
		r.Step(1)
	}
	driver.Game.wheel.Set(Wheel{})
	r.Run(time.Second)
	assert.Equal(t, hops, watcher.Game.tally.Get(watcher.Net.Entity(r.cars[1])).Presses)
	if len(r.Zones) > 1 {
		require.GreaterOrEqual(t, r.Zones[1].Net.Zone().Stats().Arrivals, uint64(3))
	}
	return watcher.Net.Stats().Corrected - before
}

func TestAPredictedNeighbourIsCorrectedNoMoreThanOnOneServer(t *testing.T) {
	links := []sim.Link{{Latency: 40 * time.Millisecond}}
	for seed := range uint64(slow.Pick(0, 2)) {
		links = append(links, internet(seed))
	}
	for i, link := range links {
		for _, rate := range []int{60, 20} {
			for _, both := range []bool{true, false}[:slow.Pick(1, 2)] {
				t.Run(fmt.Sprint(i, rate, both), func(t *testing.T) {
					options := aethertest.WorldOptions{Map: aether.ZoneMap{Cell: cell, Columns: 1, Rows: 1}, Link: link, Config: aether.Config{SendRate: rate}}
					one := laps(t, options, both)
					options.Map = fourZones()
					four := laps(t, options, both)
					t.Logf("corrected in 780 frames: %d on one server, %d in four zones", one, four)
					if link.Loss == 0 {
						assert.Equal(t, one, four)
					}
					assert.LessOrEqual(t, four, one+7)
				})
			}
		}
	}
}

func TestInputsCrossOnlyToThoseWhoSeeAndPredictTheEntity(t *testing.T) {
	r := newRace(t, aethertest.WorldOptions{Map: fourZones()}, Position{-20, -60}, Position{15, -60}, Position{15, -61}, Position{15, -62}, Position{90, -60})
	driver, watcher, east := r.Clients[0], r.Clients[1], r.Zones[1].Net
	secret := r.Zones[0].Net.Client(1).Spawn(r.Zones[0].Game.position.ID())
	*r.Zones[0].Game.position.Get(secret) = Position{-20, -60}
	aether.Set(r.Zones[0].Net, secret, components.Relevance{OwnerOnly: true})
	for _, car := range r.cars {
		if e := east.Entity(car); car != r.cars[2] {
			east.Client(3).Hide(e)
			east.Client(4).SetStrategy(e, components.Interpolate)
		} else {
			east.Client(4).Hide(e)
		}
	}
	r.Run(time.Second)
	besides := func() (bytes []uint64) {
		for id := aether.ClientID(3); id <= 5; id++ {
			bytes = append(bytes, east.Client(id).Stats().BytesSent-east.Client(id).Stats().StateBytes)
		}
		return bytes
	}
	before, car := besides(), watcher.Net.Entity(r.cars[0])
	named := driver.Net.Entity(r.Zones[0].Net.ID(secret))
	require.NotZero(t, named)
	driver.Game.wheel.Set(Wheel{Y: 1, At: named})
	r.Step(20)
	assert.Equal(t, Wheel{Y: 1}, watcher.Game.wheel.For(car))
	driver.Game.wheel.Set(Wheel{Y: -1, At: driver.Net.Entity(r.cars[1])})
	r.Step(20)
	assert.Equal(t, Wheel{Y: -1, At: watcher.Net.Entity(r.cars[1])}, watcher.Game.wheel.For(car))
	assert.Equal(t, before, besides())
}

func TestAPredictedGhostStopsWhenItsZoneIsDown(t *testing.T) {
	r := newRace(t, aethertest.WorldOptions{Map: fourZones(), Link: sim.Link{Latency: 40 * time.Millisecond}}, Position{-20, -60}, Position{10, -60})
	driver, watcher := r.Clients[0], r.Clients[1]
	driver.Game.wheel.Set(Wheel{Y: 1})
	r.Step(30)
	r.Crash(0)
	r.Run(3 * time.Second)
	ghost := r.Zones[1].Game.position.Get(r.Zones[1].Net.Entity(r.cars[0]))
	assert.InDelta(t, ghost.Y, watcher.Game.position.Get(watcher.Net.Entity(r.cars[0])).Y, 2)
}
