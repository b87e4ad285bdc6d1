package tests

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestPressIsNeitherLostNorDoubledAtAnyFrameRate(t *testing.T) {
	for _, fps := range []time.Duration{15, 60, 144, 1000} {
		overLinks(t, func(t *testing.T, link sim.Link) {
			m, server, client := duo(t, link, walking)
			e, _ := avatar(m, client)
			fired, pressed, random := 0, 0, rand.New(rand.NewPCG(1, 1))
			server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
				if server.Game.controls.For(e).Fire {
					fired++
				}
			})
			var last bool
			for range 3 * fps {
				press := !last && random.Float64() < 8/float64(fps)
				if last = press; press {
					pressed++
				}
				client.Game.controls.Set(Controls{Fire: press})
				m.Frame(time.Second / fps)
			}
			m.Run(2 * time.Second)
			require.Positive(t, pressed)
			assert.Equal(t, pressed, fired)
		})
	}
}

func TestMissingInputRepeatsForABoundedTimeAndItsLatePressStillCounts(t *testing.T) {
	m, server, client := duo(t, slowLink, walking)
	e, _ := avatar(m, client)
	fired := 0
	server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		if server.Game.controls.Of(m.Player(client)).Fire {
			fired++
		}
	})
	client.Game.controls.Set(Controls{X: 1})
	m.Run(time.Second)
	m.SetLink(outage)
	client.Game.controls.Set(Controls{X: 1, Fire: true})
	m.Until(func() bool { return m.Player(client).Stats().MissedInputs > 0 })
	from := server.Game.position.Get(e).X
	m.Step(25)
	assert.InDelta(t, speed*0.25, server.Game.position.Get(e).X-from, 0.1)
	assert.Zero(t, fired)

	m.SetLink(slowLink)
	m.Run(time.Second)
	assert.Equal(t, 1, fired)
	require.NotEmpty(t, client.Game.corrections)
}

func TestFastClockGainsNoSpeed(t *testing.T) {
	m, server, client := duo(t, slowLink, walking)
	e, _ := avatar(m, client)
	client.Game.controls.Set(Controls{X: 1})
	for range 300 {
		m.Step(1)
		require.NoError(t, client.App.Update(2*client.App.Step()))
	}
	assert.Positive(t, server.Game.position.Get(e).X)
	assert.LessOrEqual(t, server.Game.position.Get(e).X, 5.0*speed)
}

func TestServerCanClampAnInputAndNeedNotTrustItsSamples(t *testing.T) {
	type Wind struct {
		Claimed float64
		Sampled float64 `net:"-"`
	}
	samples := 0
	m, server, client := duo(t, slowLink, walking, func(app *aether.App, net *aether.Plugin, g *game) {
		g.controls.Check(func(_ *aether.Client, input *Controls) { input.X = min(input.X, 0) })
		wind := aether.Input[Wind](net)
		wind.Set(Wind{Sampled: 1000})
		wind.Prepare(func(_ ecs.Entity, w *Wind) {
			require.False(t, app.Replaying() && samples > 0)
			if w.Sampled = 1; !net.IsServer() && !app.Replaying() {
				samples++
			}
		})
		net.AddPredictedFunc(func(*ecs.World) {
			g.position.Each(func(e ecs.Entity, p *Position) { p.Y = wind.For(e).Sampled })
		})
	})
	e, twin := avatar(m, client)
	client.Game.controls.Set(Controls{X: 1})
	m.Run(time.Second)
	assert.Equal(t, Position{Y: 1}, *server.Game.position.Get(e))
	assert.NotEmpty(t, client.Game.corrections)
	assert.Equal(t, 1.0, client.Game.position.Get(twin).Y)
}

func TestClockFollowsLatencyByStretchingAndRenderTimeNeverRunsBackwards(t *testing.T) {
	m, _, client := duo(t, sim.Link{Latency: 20 * time.Millisecond}, walking)
	avatar(m, client)
	wander(client, 1)
	for _, latency := range []time.Duration{200, 20, 120} {
		m.SetLink(sim.Link{Latency: latency * time.Millisecond, Jitter: 10 * time.Millisecond})
		for range 600 {
			tick, render := client.App.Tick(), client.Net.Stats().RenderTick
			m.Step(1)
			require.LessOrEqual(t, client.App.Tick()-tick, aether.Tick(2))
			require.GreaterOrEqual(t, client.Net.Stats().RenderTick, render)
		}
		assert.InDelta(t, float64(2*latency)*0.06+4, client.Net.Stats().Lead, 2.5, "just far enough ahead")
		missed := m.Player(client).Stats().MissedInputs
		m.Run(2 * time.Second)
		assert.Equal(t, missed, m.Player(client).Stats().MissedInputs)
	}
	assert.True(t, client.Game.corrections[0].LateInput)
}

func TestPrepareRunsOnceATickForAnEntityThatNoPlayerDrives(t *testing.T) {
	m, server, _ := duo(t, sim.Link{}, walking)
	calls, bot := 0, spawnAt(m, Position{})
	server.Game.controls.Prepare(func(_ ecs.Entity, input *Controls) { calls, input.X = calls+1, 1 })
	server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) { assert.Equal(t, 1.0, server.Game.controls.For(bot).X) })
	m.Step(10)
	assert.Equal(t, 10, calls)
}

func TestEveryPressFromAStallFires(t *testing.T) {
	m, server, client := duo(t, sim.Link{}, walking)
	avatar(m, client)
	fired := 0
	server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		if server.Game.controls.Of(m.Player(client)).Fire {
			fired++
		}
	})
	m.SetLink(outage)
	for range 10 {
		client.Game.controls.Set(Controls{Fire: true})
		m.Step(5)
	}
	m.SetLink(sim.Link{})
	m.Run(time.Second)
	assert.Equal(t, 10, fired)
}
