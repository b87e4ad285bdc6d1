package tests

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestInputMovesTheOwnedEntityInTheSameTick(t *testing.T) {
	m, server, client := duo(t, slowLink, walking)
	e, twin := avatar(m, client)
	client.Game.controls.Set(Controls{X: 1})
	m.Step(1)
	assert.InDelta(t, speed/60.0, client.Game.position.Get(twin).X, 1e-5)
	assert.Zero(t, server.Game.position.Get(e).X)
}

// wander changes a client's input at random every 1 to 10 ticks.
func wander(client *node, seed uint64) {
	random, left, held := rand.New(rand.NewPCG(seed, 1)), 0, Controls{}
	client.Game.controls.Sample(func(input *Controls) {
		if left--; left <= 0 {
			left, held = 1+random.IntN(10), Controls{X: 2*random.Float64() - 1, Z: 2*random.Float64() - 1}
		}
		*input = held
	})
}

func TestDeterministicGameIsAlmostNeverCorrected(t *testing.T) {
	for name, c := range map[string]struct {
		link    sim.Link
		allowed int
	}{"bad link": {badLink, 10}, "clean link": {slowLink, 0}, "no latency": {sim.Link{}, 0}} {
		t.Run(name, func(t *testing.T) {
			m, _, client := duo(t, c.link, walking)
			wander(client, 1)
			avatar(m, client)
			client.Game.corrections = nil
			m.Step(10000)
			t.Logf("%d of 10,000 ticks were corrected", len(client.Game.corrections))
			assert.LessOrEqual(t, len(client.Game.corrections), c.allowed)
			assert.Greater(t, client.Net.Stats().Confirmed, uint64(7000))
			assert.Zero(t, client.Net.Stats().Resyncs)
		})
	}
}

func TestShoveIsAgreedWithinARoundTripAndEasedOut(t *testing.T) {
	m, server, client := duo(t, slowLink, walking)
	e, twin := avatar(m, client)
	shown, _ := client.Game.position.Visual(twin)
	server.Game.position.Get(e).X++

	agreed, largest := 0, 0.0
	for frame := 1; agreed == 0 || frame <= agreed+60; frame++ {
		m.Step(1)
		if agreed == 0 && client.Game.position.Get(twin).X == 1 {
			agreed = frame
		}
		require.Contains(t, []float64{0, 1}, client.Game.position.Get(twin).X, "smoothing stays out of the simulation")
		now, _ := client.Game.position.Visual(twin)
		largest, shown = max(largest, math.Abs(now.X-shown.X)), now
	}
	assert.LessOrEqual(t, agreed, 12+2)
	assert.LessOrEqual(t, largest, 0.25)
	assert.InDelta(t, 1, shown.X, 0.01)
	require.Len(t, client.Game.corrections, 1)
	correction := client.Game.corrections[0]
	correction.Tick = 0
	assert.Equal(t, aether.Correction{Entity: twin, Field: "Position.X", Size: 1, Predicted: "0", Confirmed: "1"}, correction)
}

func TestLargeErrorsDecayFasterThanSmallOnes(t *testing.T) {
	left := func(shove float64) float64 {
		m, server, client := duo(t, sim.Link{}, walking)
		e, twin := avatar(m, client)
		client.Game.position.Visual(twin)
		server.Game.position.Get(e).X += shove
		m.Step(6)
		shown, _ := client.Game.position.Visual(twin)
		return 1 - shown.X/shove
	}
	assert.Less(t, left(5), 0.7*left(0.1))
}

func TestVisualValueIsBlendedBetweenTicksForFastDisplays(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Host: true, Link: slowLink}, setup(walking))
	for _, n := range []*node{m.Server, m.Clients[0]} {
		_, twin := avatar(m, n)
		n.Game.controls.Set(Controls{X: 1})
		var last Position
		for frame := range 480 {
			m.Frame(time.Second / 240)
			shown, _ := n.Game.position.Visual(twin)
			if frame > 12 {
				require.InEpsilon(t, speed/240.0, shown.X-last.X, 0.1)
			}
			last = shown
		}
	}
}

func TestPredictedMotionIsCorrectedWhileTheServerHoldsStill(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, client := duo(t, link, walking)
		e, twin := avatar(m, client)
		server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) { *server.Game.position.Get(e) = Position{} }, aether.After("walk"))
		client.Game.controls.Set(Controls{X: 1})
		m.Run(5 * time.Second)
		assert.Less(t, client.Game.position.Get(twin).X, 0.6*speed, "no more than its lead")
		client.Game.controls.Set(Controls{})
		m.Converge()
	})
}

func TestRollbackKeepsWhatDidNotChangeAndLeavesUnpredictedComponentsAlone(t *testing.T) {
	m, server, client := duo(t, badLink, walking, func(_ *aether.App, net *aether.Plugin, g *game) {
		net.AddPredictedFunc(func(*ecs.World) {
			g.health.Each(func(_ ecs.Entity, h *Health) { h.Points = map[bool]int16{true: 40, false: 1}[net.IsServer()] })
		})
	})
	e, twin := avatar(m, client)
	put(server, e, Label{"unchanged"})
	put(server, e, Burning{})
	put(server, e, Health{})
	m.Run(time.Second)
	client.Game.corrections = nil
	server.Game.position.Get(e).X++
	m.Run(time.Second)
	require.Len(t, client.Game.corrections, 1, "Health is not predicted, so it is never a miss")
	assert.Equal(t, "unchanged", client.Game.label.Get(twin).Text)
	assert.True(t, has[Burning](client, twin))
}

func TestSlowTurnSurvivesQuantizing(t *testing.T) {
	var transform *aether.Component[components.Transform]
	m, _, client := duo(t, slowLink, walking, func(app *aether.App, net *aether.Plugin, _ *game) {
		own := aether.Replicate[components.Transform](net)
		transform = own
		net.AddPredictedFunc(func(*ecs.World) {
			own.Each(func(_ ecs.Entity, t *components.Transform) {
				t.Rotation = t.Rotation.Mul(components.AxisAngle(components.Vec3{Y: 1}, math.Pi/180*app.Step().Seconds()))
			})
		})
	})
	e, twin := avatar(m, client)
	put(m.Server, e, components.Transform{Rotation: components.Identity()})
	m.Run(time.Second)
	client.Game.corrections = nil
	from := transform.Get(twin).Rotation
	m.Run(10 * time.Second)
	assert.InEpsilon(t, 10, from.Angle(transform.Get(twin).Rotation)*180/math.Pi, 0.02, "one degree a second")
	assert.Empty(t, client.Game.corrections)
}

func TestToleranceLetsSmallMissesStand(t *testing.T) {
	type Fuel struct {
		Litres float64 `net:"step=0.01,tolerance=0.5"`
	}
	m, server, client := duo(t, slowLink, walking, func(_ *aether.App, net *aether.Plugin, g *game) {
		aether.Replicate[Fuel](net)
		g.position.Tolerate(func(predicted, confirmed *Position) bool { return math.Abs(predicted.X-confirmed.X) < 2 })
	})
	e, _ := avatar(m, client)
	put(server, e, Fuel{})
	m.Run(time.Second)
	for _, c := range []struct {
		fuel, x float64
		field   string
	}{{0.4, 1.5, ""}, {0.6, 0, "Fuel.Litres"}, {0.6, 3, "Position.X"}} {
		client.Game.corrections = nil
		put(server, e, Fuel{c.fuel})
		put(server, e, Position{X: c.x})
		m.Run(time.Second)
		if c.field == "" {
			assert.Empty(t, client.Game.corrections)
		} else if assert.Len(t, client.Game.corrections, 1) {
			assert.Equal(t, c.field, client.Game.corrections[0].Field)
		}
	}
}

func TestOnlyTheMissAndItsGroupReplay(t *testing.T) {
	replayed := map[ecs.Entity]bool{}
	m, server, client := duo(t, slowLink, walking, func(app *aether.App, net *aether.Plugin, g *game) {
		filter := net.Filter(g.position.ID())
		net.AddPredictedFunc(func(w *ecs.World) {
			for query := w.Query(filter); query.Next(); {
				if app.Replaying() {
					replayed[query.Entity()] = true
				}
			}
		})
	})
	loner, lonerTwin := avatar(m, client)
	rider, riderTwin := avatar(m, client)
	horse, horseTwin := avatar(m, client)
	put(server, rider, components.PredictionGroup{ID: 1})
	put(server, horse, components.PredictionGroup{ID: 1})
	wander(client, 1)
	for shoved, want := range map[ecs.Entity]map[ecs.Entity]bool{loner: {lonerTwin: true}, rider: {riderTwin: true, horseTwin: true}} {
		m.Run(time.Second)
		clear(replayed)
		client.Game.corrections = nil
		server.Game.position.Get(shoved).Y++
		m.Run(time.Second)
		assert.Equal(t, want, replayed)
		assert.Len(t, client.Game.corrections, 1)
	}
}

// Stride, Dice and engine each feed the position, so a replay that missed one would be corrected again.
func TestUnsentStateIsRolledBack(t *testing.T) {
	type Stride struct{ Steps []int }
	type Dice struct{ Source rand.PCG }
	kept := map[*aether.Plugin][]int{}
	m, server, client := duo(t, slowLink, walking, func(app *aether.App, net *aether.Plugin, g *game) {
		stride, dice := aether.Rollback[Stride](net), aether.RollbackResource[Dice](net)
		dice.Set(Dice{})
		engine, saved := 0, map[aether.Tick]int{}
		net.OnRollback(func(tick aether.Tick) { saved[tick] = engine }, func(tick aether.Tick) { engine = saved[tick] })
		kept[net] = []int{0}
		net.AddPredictedFunc(func(*ecs.World) {
			stride.Each(func(e ecs.Entity, s *Stride) {
				if g.controls.For(e).X != 0 {
					s.Steps[0]++
					engine++
					g.position.Get(e).Y += float64(s.Steps[0]%3+engine%5) + float64(dice.Get().Source.Uint64()%7)
				}
			})
		})
	})
	e, twin := avatar(m, client)
	put(server, e, Stride{kept[server.Net]})
	put(client, twin, Stride{kept[client.Net]})
	m.Run(time.Second)
	client.Game.controls.Set(Controls{X: 1})
	m.Run(time.Second)
	server.Game.position.Get(e).Z++
	m.Run(2 * time.Second)
	assert.Greater(t, server.Game.position.Get(e).Y, 100.0)
	assert.Len(t, client.Game.corrections, 1)
}

func TestPredictedCodeReadsOthersAsOfItsTick(t *testing.T) {
	var platformID aether.NetworkID
	m, server, client := duo(t, badLink, walking, func(_ *aether.App, net *aether.Plugin, g *game) {
		net.AddPredictedFunc(func(*ecs.World) {
			g.position.Each(func(e ecs.Entity, p *Position) {
				if platform, ok := g.position.At(net.Entity(platformID)); ok && net.ID(e) != platformID {
					p.Y = platform.Y + 1
				}
			})
		}, aether.Named("ride"))
	})
	platform := spawnAt(m, Position{})
	platformID = server.Net.ID(platform)
	server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) { server.Game.position.Get(platform).Y += 0.05 }, aether.Before("ride"))
	avatar(m, client)
	client.Game.corrections = nil
	m.Run(5 * time.Second)
	assert.Empty(t, client.Game.corrections)
}

func TestStrategySwitchesWithoutAJump(t *testing.T) {
	m, server, client := duo(t, slowLink, func(app *aether.App, net *aether.Plugin, g *game) {
		net.AddPredictedFunc(func(*ecs.World) {
			g.position.Each(func(_ ecs.Entity, p *Position) { p.X += speed * app.Step().Seconds() })
		})
	})
	e := spawnAt(m, Position{})
	m.Run(time.Second)
	twin := m.On(client, e)
	last, _ := client.Game.position.Visual(twin)
	for _, c := range []struct {
		strategy components.Strategy
		ahead    float64
	}{{components.Predict, 9}, {components.Direct, -6}, {components.Interpolate, -12}, {components.Predict, 9}, {components.Automatic, -12}} {
		m.Player(client).SetStrategy(e, c.strategy)
		for range 90 {
			m.Step(1)
			shown, _ := client.Game.position.Visual(twin)
			require.InDelta(t, speed/60.0, shown.X-last.X, 0.4, "the switch spans 1.75 m")
			last = shown
		}
		assert.InDelta(t, c.ahead, (client.Game.position.Get(twin).X-server.Game.position.Get(e).X)/speed*60, 2, c.strategy)
		assert.Equal(t, c.strategy == components.Predict, has[components.Predicted](client, twin))
	}
}

func TestSuspendedClientResyncsInBoundedWorkAndPlaysOn(t *testing.T) {
	for _, nap := range []time.Duration{5 * time.Second, 25 * time.Second} {
		m, server, client := duo(t, badLink, walking)
		e, _ := avatar(m, client)
		wander(client, 1)
		client.Suspended = true
		m.Run(nap)
		client.Suspended = false
		for range 120 {
			before := client.Net.Stats().Replayed
			m.Step(1)
			require.LessOrEqual(t, client.Net.Stats().Replayed-before, uint64(128))
		}
		client.Game.corrections = nil
		from := *server.Game.position.Get(e)
		m.Run(3 * time.Second)
		assert.NotEqual(t, from, *server.Game.position.Get(e))
		assert.Empty(t, client.Game.corrections)
		assert.EqualValues(t, 1, client.Net.Stats().Resyncs)
	}
}

func TestDeterminismCheckNamesTheSystemAndField(t *testing.T) {
	var found []aether.Divergence
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: slowLink, Config: aether.Config{CheckDeterminism: true, Logger: quiet}},
		setup(walking, func(_ *aether.App, net *aether.Plugin, g *game) {
			forgotten := 0.0
			net.AddPredictedFunc(func(*ecs.World) {
				g.position.Each(func(e ecs.Entity, p *Position) {
					if g.controls.For(e).Z != 0 {
						forgotten++
						p.Y = forgotten
					}
				})
			}, aether.Named("bob"))
			net.OnDivergence(func(d aether.Divergence) { found = append(found, d) })
		}))
	client := m.Clients[0]
	_, twin := avatar(m, client)
	client.Game.controls.Set(Controls{X: 1})
	m.Run(time.Second)
	require.Empty(t, found)
	require.Empty(t, client.Game.corrections, "the check itself changes nothing")

	client.Game.controls.Set(Controls{Z: 1})
	m.Step(1)
	assert.Equal(t, []aether.Divergence{{Tick: client.App.Tick(), System: "bob", Entity: twin, Field: "Position.Y"}}, found)
}
