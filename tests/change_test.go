package tests

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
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

func TestStoppedEntityAgreesThoughItsLastChangeWasLostAndThenCostsNothing(t *testing.T) {
	m, server, client := duo(t, slowLink)
	e := spawnAt(m, Position{})
	for range 30 {
		server.Game.position.Get(e).X += 0.1
		m.Step(1)
	}
	m.SetLink(outage)
	server.Game.position.Get(e).X = 9
	m.Step(10)
	m.SetLink(slowLink)
	m.Converge()
	m.Run(time.Second)
	assert.Equal(t, 9.0, client.Game.position.Get(m.On(client, e)).X)
	assert.LessOrEqual(t, stateBytes(m, client, func() { m.Run(time.Second) }), uint64(heartbeats))
}

func TestValueThatGoesAndComesBackWithinARoundTripEndsWhereItBegan(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, client := duo(t, link)
		e := m.Spawn()
		put(server, e, Health{Points: 10})
		m.Converge()
		server.Game.health.Get(e).Points = 20
		m.Step(1)
		server.Game.health.Get(e).Points = 10
		m.Run(2 * time.Second)
		assert.EqualValues(t, 10, client.Game.health.Get(m.On(client, e)).Points)
	})
}

func TestLateDoubledAndReorderedAcksNeverGiveAWrongValue(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, client := duo(t, link)
		e, truth, newest := spawnAt(m, Position{}), map[aether.Tick]float64{}, aether.Tick(0)
		for range 600 {
			x := 30 * math.Sin(float64(server.App.Tick())/20)
			server.Game.position.Get(e).X, truth[server.App.Tick()+1] = x, x
			m.Step(1)
			got, tick := client.Game.position.ConfirmedByID(server.Net.ID(e))
			require.GreaterOrEqual(t, tick, newest)
			require.InDelta(t, truth[tick], got.X, 0.0005)
			newest = tick
		}
		assert.Greater(t, newest+30, server.App.Tick())
	})
}

func TestChangesOfOneTickApplyTogether(t *testing.T) {
	m, server, client := duo(t, awfulLink)
	e := m.Spawn()
	for tick := range 300 {
		put(server, e, Health{Points: int16(tick % 100)})
		put(server, e, Target{[]ecs.Entity{{}, e}[tick%2]})
		m.Step(1)
		if twin := m.On(client, e); !twin.IsZero() {
			require.Equal(t, client.Game.health.Get(twin).Points%2 == 1, client.Game.target.Get(twin).Entity == twin)
		}
	}
	assert.Len(t, client.Entities(), 1)
}

func TestSlowComponentsCostNothingUntilTheyChange(t *testing.T) {
	cost := func(furnished bool) uint64 {
		m, server, client := duo(t, sim.Link{})
		e := spawnAt(m, Position{})
		if furnished {
			put(server, e, Label{strings.Repeat("a long name ", 20)})
			put(server, e, Health{Points: 50})
		}
		move := func() {
			for range 60 {
				server.Game.position.Get(e).X += 0.05
				m.Step(1)
			}
		}
		move()
		return stateBytes(m, client, move)
	}
	assert.Equal(t, cost(false), cost(true))
}

func TestLargeComponentArrivesWholeWhileOthersKeepFlowing(t *testing.T) {
	m, server, client := duo(t, sim.Link{Latency: 30 * time.Millisecond, Loss: 0.1, Seed: 3})
	land, runner := m.Spawn(), spawnAt(m, Position{})
	versions := [2][]byte{make([]byte, 100<<10), make([]byte, 100<<10)}
	for _, version := range versions {
		_, _ = rand.NewChaCha8([32]byte{versions[0][0]}).Read(version)
	}
	m.Converge()
	for _, version := range versions {
		put(server, land, Terrain{version})
		m.Until(func() bool {
			server.Game.position.Get(runner).X += 0.1
			_, confirmed := client.Game.position.Confirmed(m.On(client, runner))
			require.Less(t, server.App.Tick()-confirmed, aether.Tick(20), "the runner has stalled")
			got := client.Game.terrain.Get(m.On(client, land))
			require.True(t, got == nil || bytes.Equal(got.Cells, versions[0]) || bytes.Equal(got.Cells, versions[1]))
			return got != nil && bytes.Equal(got.Cells, version)
		})
	}
	// Opaque bytes go as an XOR delta.
	m.Run(time.Second)
	versions[1][5000]++
	assert.Less(t, stateBytes(m, client, m.Converge), uint64(500))
}

func TestIdentityZeroAndRangeEndsComeBackExactly(t *testing.T) {
	type Extremes struct {
		Low, Zero, High float64 `net:"min=-3.7,max=11.3,bits=7"`
		Least, Most     int64
		Turn            components.Quat
	}
	want := Extremes{-3.7, 0, 11.3, math.MinInt64, math.MaxInt64, components.Identity()}
	m, server, client := duo(t, awfulLink, func(_ *aether.App, net *aether.Plugin, _ *game) { aether.Replicate[Extremes](net) })
	e := m.Spawn()
	put(server, e, Extremes{1, 2, 3, math.MaxInt64, math.MinInt64, components.AxisAngle(components.Vec3{X: 1}, 2)})
	m.Converge()
	put(server, e, want)
	m.Run(2 * time.Second)
	assert.Equal(t, want, *(*Extremes)(client.World.Get(m.On(client, e), ecs.ComponentID[Extremes](client.World))))
}

func TestSlowDriftIsFollowedToHalfAStep(t *testing.T) {
	m, server, client := duo(t, sim.Link{})
	e := spawnAt(m, Position{X: 1e9})
	put(server, e, components.Strategies{Others: components.Direct})
	for range 200 {
		server.Game.position.Get(e).X += 0.0001
		m.Step(1)
		require.InDelta(t, server.Game.position.Get(e).X, client.Game.position.Get(m.On(client, e)).X, 0.000501)
	}
}

func TestBadNumbersAreClampedOrHeldCountedAndLoggedOnce(t *testing.T) {
	var log bytes.Buffer
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Logger: logTo(&log)}}, setup())
	server, client := m.Server, m.Clients[0]
	e := spawnAt(m, Position{X: 5})
	m.Converge()
	for i := range 3 {
		put(server, e, Position{math.NaN(), math.Inf(1), float64(i)})
		put(server, e, Health{Points: int16(200 + i)})
		m.Converge()
	}
	got := client.Game.position.Get(m.On(client, e))
	assert.Equal(t, 5.0, got.X)
	assert.Greater(t, got.Y, 1e12)
	assert.False(t, math.IsInf(got.Y, 0))
	assert.Equal(t, 2.0, got.Z)
	assert.EqualValues(t, 100, client.Game.health.Get(m.On(client, e)).Points)
	assert.ElementsMatch(t, []aether.Clamp{{Field: "Position.X", Count: 3}, {Field: "Position.Y", Count: 3}, {Field: "Health.Points", Count: 3}}, server.Net.Clamps())
	for _, clamp := range server.Net.Clamps() {
		assert.Equal(t, 1, strings.Count(log.String(), "field="+clamp.Field))
	}
}

func TestCountersWrapWhileAnEntityRests(t *testing.T) {
	slow.Test(t)
	m, server, client := duo(t, sim.Link{})
	sleeper, runner := spawnAt(m, Position{X: 1}), spawnAt(m, Position{})
	m.Converge()
	for client.Net.Stats().Snapshots < 70000 {
		server.Game.position.Get(runner).X += 0.01
		m.Step(1)
	}
	require.NoError(t, server.Game.chat.Broadcast(Chat{Text: "after 70,000"}))
	server.Game.position.Get(sleeper).X = 2
	m.Converge()
	assert.Equal(t, []Chat{{Text: "after 70,000"}}, client.Game.heard)

	// The tick has 24 bits on the wire. Long frames get there in few steps.
	server.App.SetCatchUp(1 << 20)
	client.App.SetCatchUp(1)
	for server.App.Tick() < 1<<24+100 {
		m.Frame(25 * time.Second)
	}
	server.Game.position.Get(sleeper).X = 3
	m.Converge()
	assert.Equal(t, aether.Connected, client.Net.State())
	assert.Equal(t, 3.0, client.Game.position.Get(m.On(client, sleeper)).X)
}

func TestServerHitchCausesNoBurstAndNoSpiral(t *testing.T) {
	m, server, client := duo(t, slowLink, walking)
	avatar(m, client)
	var movers []ecs.Entity
	for i := range 50 {
		movers = append(movers, spawnAt(m, Position{Y: float64(i)}))
	}
	server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		for _, e := range movers {
			server.Game.position.Get(e).X += 0.1
		}
	})
	m.Run(2 * time.Second)
	usual := stateBytes(m, client, func() { m.Step(30) })

	server.Suspended = true
	m.Run(time.Second)
	server.Suspended = false
	before := server.App.Tick()
	assert.Less(t, stateBytes(m, client, func() { m.Step(30) }), usual*3/2)
	assert.EqualValues(t, 8+29, server.App.Tick()-before)

	m.Run(8 * time.Second)
	assert.InDelta(t, 15, client.Net.Stats().Lead, 4, "the client is back at its usual lead")
}

func TestStringsAndSlicesSurviveTheCollector(t *testing.T) {
	m, server, client := duo(t, sim.Link{})
	var entities []ecs.Entity
	for range 200 {
		entities = append(entities, m.Spawn(server.Game.label.ID()))
	}
	stop := make(chan struct{})
	defer close(stop)
	go func() {
		for {
			select {
			case <-stop:
				return
			default:
				runtime.GC()
			}
		}
	}()
	names := make([]string, len(entities))
	for round := range 30 {
		for i, e := range entities {
			if round == 0 || i%3 == 0 {
				names[i] = strings.Repeat(strconv.Itoa(i+round), 10)
				server.Game.label.Get(e).Text = names[i]
			}
			// Each change of archetype moves the string where the collector does not look.
			if has[Burning](server, e) {
				server.World.Remove(e, server.Game.burning.ID())
			} else {
				put(server, e, Burning{})
			}
		}
		m.Step(2)
	}
	m.Converge()
	for i, e := range entities {
		require.Equal(t, names[i], client.Game.label.Get(m.On(client, e)).Text)
	}
}

func TestBitsByFieldAndHeadersAddUpToTheBytesSent(t *testing.T) {
	m, server, client := duo(t, badLink)
	e, noise := spawnAt(m, Position{}), rand.New(rand.NewPCG(1, 1))
	m.Run(time.Second)
	m.Player(client).CountBits(true)
	sent := stateBytes(m, client, func() {
		for range 120 {
			put(server, e, Position{X: noise.Float64() * 1000})
			m.Step(1)
		}
	})
	bandwidth := m.Player(client).Bandwidth()
	require.Len(t, bandwidth.Fields, 1)
	assert.Equal(t, "X", bandwidth.Fields[0].Field)
	assert.Greater(t, bandwidth.Fields[0].Bits, uint64(120*19), "noise over a kilometre takes 20 bits")
	assert.Equal(t, 8*sent, bandwidth.HeaderBits+bandwidth.Fields[0].Bits)

	stats := m.Player(client).Stats()
	assert.InDelta(t, 240, stats.RTT.Milliseconds(), 40)
	assert.InDelta(t, 0.05, stats.Loss, 0.05)
	assert.Positive(t, stats.BytesReceived)
}
