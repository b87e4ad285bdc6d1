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
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport/sim"
)

type (
	orbit struct {
		X, Y float64 `net:"step=0.001"`
	}
	orbitOf   struct{ ecs.Relation }
	orbitName struct{ Text string }
	orbits    struct {
		*aether.Component[orbit]
		parent ecs.ID
	}
)

func orbitAt(e ecs.Entity, tick aether.Tick) orbit {
	y, x := math.Sincos(float64(tick)/20 + float64(e.ID()))
	return orbit{2 * x, 2 * y}
}

// newOrbits returns a match in which so many entities go round circles, each a child of the first if they are a family.
func newOrbits(t *testing.T, count int, family bool, link sim.Link) (*aethertest.Match[orbits], []ecs.Entity) {
	options := aethertest.Options{Clients: 1, Link: link, Config: aether.Config{Budget: aether.Unlimited}}
	m := aethertest.New(t, options, func(_ *aether.App, net *aether.Plugin) orbits {
		aether.Replicate[orbitName](net)
		return orbits{aether.Replicate[orbit](net), aether.Replicate[orbitOf](net).ID()}
	})
	g, all := m.Server.Game, []ecs.Entity{}
	for i := range count {
		if all = append(all, m.Spawn(g.ID())); family && i > 0 {
			m.Server.World.Add(all[i], g.parent)
			m.Server.World.Relations().Set(all[i], g.parent, all[0])
		}
	}
	m.Server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		g.Each(func(e ecs.Entity, o *orbit) { *o = orbitAt(e, m.Server.App.Tick()) })
	})
	return m, all
}

// follow returns the ticks of which the client got the last entity, and the bytes of each tick.
func follow[G any](t *testing.T, m *aethertest.Match[G], of *aether.Component[orbit], all []ecs.Entity, ticks int) (updates int, bytes float64) {
	client, e, last := m.Clients[0], all[len(all)-1], aether.Tick(0)
	before := m.Player(client).Stats().BytesSent
	for range ticks {
		m.Step(1)
		got, tick := of.ConfirmedByID(m.Server.Net.ID(e))
		require.InDelta(t, orbitAt(e, tick).X, got.X, 0.00051)
		if tick != last {
			updates, last = updates+1, tick
		}
	}
	return updates, float64(m.Player(client).Stats().BytesSent-before) / float64(ticks)
}

func TestBytesHardlyDependOnTheRoundTrip(t *testing.T) {
	var bytes []float64
	for _, latency := range []time.Duration{0, 90 * time.Millisecond} {
		m, all := newOrbits(t, 1000, false, sim.Link{Latency: latency})
		m.Run(8 * time.Second)
		_, each := follow(t, m, m.Clients[0].Game.Component, all, 60)
		bytes = append(bytes, each)
	}
	assert.InEpsilon(t, bytes[0], bytes[1], 0.02)
}

func TestGroupThatFitsNoDatagramIsSentOnEachTick(t *testing.T) {
	for _, loss := range []float64{0, 0.03} {
		m, all := newOrbits(t, 1500, true, sim.Link{Latency: 75 * time.Millisecond, Loss: loss, Seed: 1})
		m.Run(3 * time.Second)
		updates, _ := follow(t, m, m.Clients[0].Game.Component, all, 120)
		assert.Greater(t, updates, 95, loss)
	}
}

func TestUnlimitedSendsMoreThan32DatagramsATick(t *testing.T) {
	slow.Test(t)
	m, all := newOrbits(t, 70_000, false, sim.Link{Latency: 20 * time.Millisecond})
	m.Run(time.Second)
	updates, bytes := follow(t, m, m.Clients[0].Game.Component, all, 10)
	assert.Equal(t, 10, updates)
	assert.Greater(t, bytes, 32*1200.0)
}

func TestStreamFollowsAServerWhoseFramesAreUneven(t *testing.T) {
	m, all := newOrbits(t, 500, false, sim.Link{Latency: 40 * time.Millisecond, Loss: 0.02, Seed: 2})
	m.Run(time.Second)
	for i := range 200 {
		m.Frame(m.Server.App.Step() * time.Duration(1+i*i%7))
		follow(t, m, m.Clients[0].Game.Component, all, 1)
	}
	updates, _ := follow(t, m, m.Clients[0].Game.Component, all, 60)
	assert.Greater(t, updates, 40)
	assert.Zero(t, m.Clients[0].Net.Stats().Malformed)
}

// farOrbits returns the bytes of each tick, and how far from its circle any entity of the slowest bucket was drawn.
func farOrbits(t *testing.T, options ...aether.Option) (bytes, off float64) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: sim.Link{Latency: 30 * time.Millisecond}}, func(_ *aether.App, net *aether.Plugin) *aether.Component[orbit] {
		orbits := aether.Replicate[orbit](net, options...)
		orbits.Locate(aether.Interest{}, func(o *orbit) components.Vec3 { return components.Vec3{X: o.X, Y: o.Y} })
		return orbits
	})
	client, moving := m.Clients[0], true
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{X: 80}))
	for range 400 {
		m.Spawn(m.Server.Game.ID())
	}
	m.Server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		if moving {
			m.Server.Game.Each(func(e ecs.Entity, o *orbit) { *o = orbitAt(e, m.Server.App.Tick()) })
		}
	})
	m.Run(2 * time.Second)
	before := m.Player(client).Stats().BytesSent
	for range 64 {
		m.Step(1)
		for _, e := range client.Entities() {
			off = max(off, math.Abs(math.Hypot(client.Game.Get(e).X, client.Game.Get(e).Y)-2))
		}
	}
	bytes = float64(m.Player(client).Stats().BytesSent-before) / 64

	require.NoError(t, m.Player(client).LookFrom(components.Vec3{}))
	m.Step(20)
	follow(t, m, client.Game, m.Server.Entities(), 10)
	require.NoError(t, m.Player(client).LookFrom(components.Vec3{X: 80}))
	m.Run(time.Second)
	moving = false
	m.Converge()
	return bytes, off
}

func TestFarEntitiesCanBeCurvedAndCoarseAndAreExactWhenNearOrAtRest(t *testing.T) {
	bytes, off := farOrbits(t)
	fewer, nearer := farOrbits(t, aether.Curved(), aether.CoarseWhenFar())
	assert.Less(t, fewer, 0.75*bytes)
	assert.Less(t, nearer, 0.7*off)
}

func TestFarOptionsAreRefusedWhereTheyCanDoNothing(t *testing.T) {
	type count struct{ N int }
	for want, option := range map[string]aether.Option{"is Curved": aether.Curved(), "is CoarseWhenFar": aether.CoarseWhenFar()} {
		world := ecs.NewWorld()
		app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
		app.AddPlugin(net)
		aether.Replicate[count](net, option)
		assert.ErrorContains(t, app.Start(), want)
	}
}

// A component with a function of its own is drawn the plain way, and the other by the fast one.
func TestGlideDrawsWhatPlainInterpolationDoes(t *testing.T) {
	type twin orbit
	type both struct {
		fast  *aether.Component[orbit]
		plain *aether.Component[twin]
	}
	link := sim.Link{Latency: 40 * time.Millisecond, Jitter: 60 * time.Millisecond, Loss: 0.3, Reorder: 0.2, Seed: 3}
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: link}, func(_ *aether.App, net *aether.Plugin) both {
		g := both{aether.Replicate[orbit](net), aether.Replicate[twin](net)}
		g.plain.InterpolateWith(func(dst, a, b *twin, at float64) { *dst = twin{a.X + (b.X-a.X)*at, a.Y + (b.Y-a.Y)*at} })
		return g
	})
	server, client := m.Server.Game, m.Clients[0]
	a, b := m.Spawn(server.fast.ID()), m.Spawn(server.plain.ID())
	m.Converge()
	for step := range 600 {
		if at := orbitAt(a, m.Server.App.Tick()); step%100 < 70 {
			*server.fast.Get(a), *server.plain.Get(b) = at, twin(at)
		}
		m.Frame(m.Server.App.Step() * 2 / 3)
		require.InDelta(t, client.Game.plain.Get(m.On(client, b)).X, client.Game.fast.Get(m.On(client, a)).X, 1e-9, step)
	}
}

// BenchmarkArchetypes is a server's tick with 10,000 parents of one child each, which arche keeps in as many tables, beside as many loose entities.
func BenchmarkArchetypes(b *testing.B) {
	for name, related := range map[string]bool{"related": true, "loose": false} {
		b.Run(name, func(b *testing.B) {
			m := aethertest.New(b, aethertest.Options{Config: aether.Config{Workers: 1}}, func(_ *aether.App, net *aether.Plugin) orbits {
				return orbits{aether.Replicate[orbit](net), aether.Replicate[orbitOf](net).ID()}
			})
			g := m.Server.Game
			for range 10_000 {
				if parent, child := m.Spawn(g.ID()), m.Spawn(g.ID(), g.parent); related {
					m.Server.World.Relations().Set(child, g.parent, parent)
				}
			}
			m.Step(2)
			for b.Loop() {
				m.Step(1)
			}
		})
	}
}

func TestAStreamedEntityFlowsAgainRightAfterALongAbsence(t *testing.T) {
	for away := 56; away < 140; away += slow.Pick(44, 7) {
		m, all := newOrbits(t, 300, false, sim.Link{Latency: 20 * time.Millisecond})
		client := m.Clients[0]
		// A string is left out of an update if the server believes that the client still has it.
		aether.Set(m.Server.Net, all[len(all)-1], orbitName{"moon"})
		m.Run(2 * time.Second)
		client.Link.Cut()
		client.Suspended = true
		m.Step(away)
		client.Suspended = false
		m.Step(1)
		m.Until(func() bool { return client.Net.State() == aether.Connected })
		m.Step(10)
		updates, _ := follow(t, m, client.Game.Component, all, 30)
		assert.Greater(t, updates, 25, "away for %d ticks", away)
	}
}
