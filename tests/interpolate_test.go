package tests

import (
	"math"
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

// cruise moves an entity along X on the server.
func cruise(m *match, e ecs.Entity, metresPerSecond *float64) {
	m.Server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		m.Server.Game.position.Get(e).X += *metresPerSecond * m.Server.App.Step().Seconds()
	})
}

// steadiness returns the fraction of frames in which an entity shows within 5% of a speed. It must never move backwards.
func steadiness(t *testing.T, m *match, e ecs.Entity, metresPerSecond float64, frames int) float64 {
	client, steady := m.Clients[0], 0
	for range frames {
		before := client.Game.position.Get(m.On(client, e)).X
		m.Step(1)
		shown := (client.Game.position.Get(m.On(client, e)).X - before) * 60
		require.GreaterOrEqual(t, shown, 0.0)
		if math.Abs(shown/metresPerSecond-1) <= 0.05 {
			steady++
		}
	}
	return float64(steady) / float64(frames)
}

func TestRemoteEntityMovesSteadilyOverABadLink(t *testing.T) {
	for name, config := range map[string]aether.Config{"default": {}, "adaptive": {AdaptiveDelay: true}, "20 Hz": {SendRate: 20}} {
		t.Run(name, func(t *testing.T) {
			m := aethertest.New(t, aethertest.Options{Clients: 1, Link: badLink, Config: config}, setup())
			e := spawnAt(m, Position{})
			cruise(m, e, new(float64(speed)))
			m.Run(time.Second)
			assert.GreaterOrEqual(t, steadiness(t, m, e, speed, 5000), 0.99)
		})
	}
}

func TestRenderTimeIs100msBehindOrFitsTheLink(t *testing.T) {
	behind := func(config aether.Config, jitter time.Duration) float64 {
		m := aethertest.New(t, aethertest.Options{Clients: 1, Link: sim.Link{Jitter: jitter}, Config: config}, setup())
		cruise(m, spawnAt(m, Position{}), new(1.0))
		m.Run(10 * time.Second)
		return float64(m.Server.App.Tick()) - m.Clients[0].Net.Stats().RenderTick
	}
	assert.InDelta(t, 6, behind(aether.Config{}, 0), 0.1)
	assert.InDelta(t, 3, behind(aether.Config{AdaptiveDelay: true}, 0), 0.1)
	assert.Greater(t, behind(aether.Config{AdaptiveDelay: true}, 200*time.Millisecond), 7.0)
}

func TestEntityMovesSteadilyThroughEveryBucket(t *testing.T) {
	m, _, client := duo(t, sim.Link{Latency: 50 * time.Millisecond}, located(aether.Interest{}))
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	e := spawnAt(m, Position{X: -99})
	cruise(m, e, new(float64(speed)))
	m.Run(time.Second)
	assert.GreaterOrEqual(t, steadiness(t, m, e, speed, 38*60), 0.99)
}

func TestRestingEntityStartsAndStopsOnTime(t *testing.T) {
	for _, distance := range []float64{1, 90} {
		m, server, client := duo(t, slowLink, located(aether.Interest{}))
		require.NoError(t, m.Player(client).LookFrom(components.Vec3{Y: distance}))
		e, pace, last := spawnAt(m, Position{}), 0.0, 0.0
		cruise(m, e, &pace)
		m.Run(10 * time.Second)
		for tick := range 180 {
			pace = map[bool]float64{true: speed}[tick < 43]
			m.Step(1)
			x := client.Game.position.Get(m.On(client, e)).X
			require.True(t, x >= last && x <= server.Game.position.Get(e).X+0.001, "it neither overshoots nor comes back")
			require.LessOrEqual(t, x-last, 1.02*speed/60, "it does not jump")
			require.True(t, tick >= 12 || x == 0, "it does not start early")
			last = x
		}
		assert.InDelta(t, 43*speed/60.0, last, 0.001)
	}
}

func TestExtrapolationIsBriefAndBounded(t *testing.T) {
	m, _, client := duo(t, slowLink)
	e := spawnAt(m, Position{})
	cruise(m, e, new(float64(speed)))
	m.Run(2 * time.Second)
	m.SetLink(outage)
	m.Run(2 * time.Second)
	confirmed, _ := client.Game.position.Confirmed(m.On(client, e))
	assert.InDelta(t, confirmed.X+0.1*speed, client.Game.position.Get(m.On(client, e)).X, 0.01)
}

func TestTeleportSnaps(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, ann, _ := trio(t, link, walking)
		e, _ := avatar(m, ann)
		for _, x := range []float64{1000, 0} {
			server.Game.position.Get(e).X = x
			server.Net.Teleport(e)
			for range 240 {
				m.Frame(time.Second / 144)
				for _, client := range m.Clients {
					shown, _ := client.Game.position.Visual(m.On(client, e))
					require.Contains(t, []float64{0, 1000}, shown.X)
				}
			}
			m.Converge()
		}
	})
}

func TestEachKindOfFieldBlendsItsOwnWay(t *testing.T) {
	type Pose struct {
		Height float64
		Yaw    float64 `net:"angle"`
		Gear   float64 `net:"snap"`
		Count  int
		Turn   components.Quat
	}
	type Stepped struct{ N float64 }
	type Custom struct{ N float64 }
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{TickRate: 10}}, setup(func(_ *aether.App, net *aether.Plugin, _ *game) {
		aether.Replicate[Pose](net)
		aether.Replicate[Stepped](net, aether.NoInterpolate())
		aether.Replicate[Custom](net).InterpolateWith(func(dst, from, to *Custom, f float64) { dst.N = from.N + (to.N-from.N)*f*f })
	}))
	server, client, up := m.Server, m.Clients[0], components.Vec3{Y: 1}
	e := m.Spawn()
	for i, yaw := range []float64{3, -3} {
		m.Step(10)
		n := float64(i)
		put(server, e, Pose{n, yaw, n, i, components.AxisAngle(up, 2*n)})
		put(server, e, Stepped{n})
		put(server, e, Custom{n})
	}
	twin, between := m.On(client, e), 0
	for range 100 {
		m.Frame(10 * time.Millisecond)
		pose := (*Pose)(client.World.Get(twin, ecs.ComponentID[Pose](client.World)))
		if f := pose.Height; f > 0 && f < 1 {
			between++
			assert.InDelta(t, 3+f*(2*math.Pi-6), pose.Yaw, 1e-9, "the short way round")
			assert.InDelta(t, 0, pose.Turn.Angle(components.AxisAngle(up, 2*f)), 0.006)
			assert.Zero(t, pose.Gear+float64(pose.Count)+(*Stepped)(client.World.Get(twin, ecs.ComponentID[Stepped](client.World))).N)
			assert.InDelta(t, f*f, (*Custom)(client.World.Get(twin, ecs.ComponentID[Custom](client.World))).N, 1e-9)
		}
	}
	assert.GreaterOrEqual(t, between, 8)
}

func TestSpawnsDespawnsAndEffectsHappenAtRenderTime(t *testing.T) {
	var at []float64
	var bangs *aether.Effects[Bang]
	m, server, client := duo(t, slowLink, func(_ *aether.App, net *aether.Plugin, _ *game) {
		note := func(ecs.Entity) { at = append(at, net.Stats().RenderTick) }
		effect := aether.Effect[Bang](net)
		effect.OnPlay(func(b Bang) {
			assert.False(t, b.Victim.IsZero())
			note(b.Victim)
		})
		net.OnSpawn(note)
		if net.OnDespawn(note); net.IsServer() {
			bangs = effect
		}
	})
	m.Run(time.Second)
	born, e := float64(server.App.Tick()+1), spawnAt(m, Position{})
	m.Step(30)
	require.NoError(t, bangs.Play(e, Bang{Victim: e}))
	server.World.RemoveEntity(e)
	m.Run(time.Second)
	assert.InDeltaSlice(t, []float64{born + 0.5, born + 29.5, born + 30.5}, at, 0.51)
	assert.Empty(t, client.Entities())
}
