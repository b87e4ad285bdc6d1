package record_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/transport/sim"
)

var often = record.Config{KeyFrames: 700 * time.Millisecond}

func TestReplayEqualsTheServerAtEveryTick(t *testing.T) {
	for seed := range uint64(2) {
		take := film(t, seed, 300, often)
		g, player := watch(t, take.file)
		info := player.Info()
		require.Len(t, take.pictures, int(info.Last-info.First+1))
		assert.False(t, info.Cut)
		assert.Greater(t, info.KeyFrames, 5)
		for tick := info.First; tick <= info.Last; tick++ {
			if g.step(t); tick%100 == 0 {
				runtime.GC()
			}
			require.Equal(t, take.pictures[tick], g.picture(), "seed %d, tick %d", seed, tick)
			require.Equal(t, tick, g.app.Tick())
		}
		assert.True(t, player.Ended())
		g.step(t)
		assert.Equal(t, take.pictures[info.Last], g.picture())
		assert.NoError(t, player.Err())
	}
}

func TestReplayEqualsTheServerAfterAnySeek(t *testing.T) {
	take, random := film(t, 9, 300, often), rand.New(rand.NewPCG(1, 2))
	g, player := watch(t, take.file)
	info, spawned := player.Info(), 0
	g.net.OnSpawn(func(ecs.Entity) { spawned++ })
	g.net.OnDespawn(func(ecs.Entity) { spawned-- })
	for _, offset := range random.Perm(300) {
		tick := info.First + aether.Tick(offset)
		player.SeekTick(tick)
		for end := min(tick+2, info.Last); tick <= end; tick++ {
			g.step(t)
			require.Equal(t, take.pictures[tick], g.picture(), "tick %d", tick)
			require.Len(t, g.entities(), spawned)
		}
		require.NoError(t, g.app.Update(g.app.Step()/3))
	}
	for tick, want := range map[aether.Tick]aether.Tick{0: info.First, math.MaxUint64: info.Last} {
		player.SeekTick(tick)
		g.step(t)
		assert.Equal(t, take.pictures[want], g.picture())
	}
}

func TestReplayEqualsTheServerAtHighSpeed(t *testing.T) {
	take := film(t, 5, 400, often)
	for _, speed := range []float64{7, 150} {
		g, player := watch(t, take.file)
		require.NoError(t, player.SetSpeed(speed))
		for frames := 0; !player.Ended(); frames++ {
			g.step(t)
			require.Equal(t, take.pictures[min(player.Info().First+aether.Tick(frames*int(speed)), player.Info().Last)], g.picture())
		}
	}
}

// runner records one entity whose X is set on each tick, from tick 1.
func runner(t *testing.T, config aether.Config, ticks int, move func(g *game, e ecs.Entity, tick float64)) []byte {
	var file bytes.Buffer
	var recorder *record.Recorder
	m := aethertest.New(t, aethertest.Options{Config: config}, func(app *aether.App, net *aether.Plugin) *game {
		g, err := setup(app, net), error(nil)
		e := g.spawn(g.transform.ID())
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) { move(g, e, float64(app.Tick())) })
		recorder, err = record.Start(net, &file, record.Config{})
		require.NoError(t, err)
		return g
	})
	m.Step(ticks)
	require.NoError(t, recorder.Close())
	return file.Bytes()
}

func TestPlaybackInterpolatesAtAnySpeedAndSendRate(t *testing.T) {
	for _, config := range []aether.Config{{}, {TickRate: 30, SendRate: 10}} {
		file := runner(t, config, 60, func(g *game, e ecs.Entity, tick float64) { g.transform.Get(e).Position.X = tick })
		for _, speed := range []float64{0.1, 1, 2.7} {
			g, player := watch(t, file)
			require.NoError(t, player.SetSpeed(speed))
			for frame := range 40 {
				require.NoError(t, g.app.Update(7*time.Millisecond))
				want := float64(player.Info().First) + float64(frame)*0.007*speed*float64(player.Info().TickRate)
				visual, ok := g.transform.Visual(g.entities()[0])
				require.True(t, ok)
				require.InDelta(t, want, visual.Position.X, 1e-4)
			}
		}
	}
}

func TestPlaybackNeitherSweepsATeleportNorStartsARestingEntityEarly(t *testing.T) {
	g, player := watch(t, runner(t, aether.Config{}, 30, func(g *game, e ecs.Entity, tick float64) {
		switch tick {
		case 10:
			g.transform.Get(e).Position.X = 8
		case 20:
			g.transform.Get(e).Position.X = 500
			g.net.Teleport(e)
		}
	}))
	require.NoError(t, player.SetSpeed(0.5))
	seen := map[float64]float64{}
	for !player.Ended() {
		g.step(t)
		seen[player.Position()] = g.transform.Get(g.entities()[0]).Position.X
	}
	assert.Equal(t, []float64{0, 0, 4, 8, 8, 500}, []float64{seen[8.5], seen[9], seen[9.5], seen[10], seen[19.5], seen[20]})
}

func TestPauseHoldsTimeAndASeekKeepsEntities(t *testing.T) {
	g, player := watch(t, runner(t, aether.Config{}, 60, func(g *game, e ecs.Entity, tick float64) { g.transform.Get(e).Position.X = tick }))
	g.step(t)
	e := g.entities()[0]
	player.SetPaused(true)
	player.SeekTick(40)
	for range 3 {
		g.step(t)
		assert.Equal(t, 40.0, g.transform.Get(e).Position.X)
		assert.EqualValues(t, 40, g.app.Tick())
	}
	player.SetPaused(false)
	g.step(t)
	assert.Equal(t, 41.0, g.transform.Get(e).Position.X)
	for _, speed := range []float64{0, -1, 1025, math.NaN(), math.Inf(1)} {
		assert.ErrorContains(t, player.SetSpeed(speed), "out of range")
	}
}

func TestPlaybackGivesAClientsCallbacksAndLeavesNothingBehind(t *testing.T) {
	file := runner(t, aether.Config{}, 9, func(g *game, e ecs.Entity, tick float64) {
		if g.score.Set(Score{}); tick == 3 || tick == 5 {
			g.toggle(e, g.flag.ID())
		} else if tick == 7 {
			require.NoError(t, g.net.ChangeLevel("caves"))
		}
	})
	for name, leave := range map[string]func(*game, *record.Player){
		"Close":      func(_ *game, player *record.Player) { player.Close() },
		"Disconnect": func(g *game, _ *record.Player) { require.NoError(t, g.net.Disconnect()) },
	} {
		g, log := side(t, aether.RoleClient, setup), ""
		g.net.OnState(func(state aether.State, _ aether.Reason) {
			if state != aether.Disconnecting {
				log += state.String() + " "
			}
		})
		g.net.OnLevel(func(level string) {
			log += "level:" + level + " "
			g.world.Reset()
		})
		g.net.OnSynced(func() { log += "synced " })
		g.net.OnSpawn(func(e ecs.Entity) { log += "spawn "; assert.NotNil(t, g.transform.Get(e)) })
		g.net.OnDespawn(func(e ecs.Entity) { log += "despawn "; assert.NotNil(t, g.transform.Get(e)) })
		g.flag.OnAdd(func(ecs.Entity) { log += "add " })
		g.flag.OnRemove(func(ecs.Entity) { log += "remove " })
		for range 2 {
			player, err := record.Play(g.net, bytes.NewReader(file))
			require.NoError(t, err)
			for !player.Ended() {
				g.step(t)
			}
			assert.NotNil(t, g.score.Get())
			assert.True(t, g.world.Has(g.entities()[0], ecs.ComponentID[components.Interpolated](g.world)))
			leave(g, player)
			g.step(t)
			g.step(t)
			assert.Equal(t, "Connected level: spawn synced add remove despawn level:caves spawn synced Disconnected despawn ", log, name)
			assert.Equal(t, "level \"\", paused false\n", g.picture(), name)
			log = ""
		}
	}
}

func TestAClientCanJoinAMatchFromAPlayback(t *testing.T) {
	take := film(t, 1, 30, often)
	m := aethertest.New(t, aethertest.Options{}, setup)
	m.Spawn(m.Server.Game.flag.ID())
	client := m.Join(func(config *aether.Config) { config.ManualConnect = true })
	_, err := record.Play(client.Net, bytes.NewReader(take.file))
	require.NoError(t, err)
	m.Step(10)
	require.Greater(t, len(client.Entities()), 5)

	require.ErrorContains(t, client.Net.Reconnect(""), "no session")
	require.NoError(t, client.Net.Connect(""))
	m.Sync()
	m.Converge()
	assert.Len(t, client.Entities(), 1)
	_, err = record.Play(client.Net, bytes.NewReader(take.file))
	assert.ErrorContains(t, err, "ManualConnect")
	_, err = record.Play(m.Server.Net, bytes.NewReader(take.file))
	assert.ErrorContains(t, err, "only a client")
}

func TestAClientsRecordingShowsWhatThatClientShowed(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: sim.Link{Latency: 30 * time.Millisecond, Loss: 0.1}}, setup)
	server, client, random := m.Server.Game, m.Clients[0].Game, rand.New(rand.NewPCG(3, 4))
	mine := m.Player(m.Clients[0]).Spawn(server.transform.ID(), server.unit.ID())
	hidden := server.spawn(server.transform.ID(), server.unit.ID())
	m.Player(m.Clients[0]).Hide(hidden)
	var file bytes.Buffer
	recorder, err := record.Start(client.net, &file, often)
	require.NoError(t, err)
	shown := map[aether.Tick]map[aether.NetworkID]float64{}
	look := func(g *game) map[aether.NetworkID]float64 {
		places := map[aether.NetworkID]float64{}
		for _, e := range g.entities() {
			places[g.net.ID(e)] = g.transform.Get(e).Position.X
		}
		return places
	}
	for i := range 120 {
		server.transform.Get(mine).Position.X += random.Float64()
		if i%10 == 0 {
			server.spawn(server.transform.ID())
		}
		if m.Step(1); shown[client.app.Tick()] == nil {
			shown[client.app.Tick()] = look(client)
		}
	}
	require.NoError(t, recorder.Close())

	g, player := watch(t, file.Bytes())
	assert.Equal(t, client.net.ClientID(), player.Info().Viewer)
	require.Greater(t, len(shown), 100)
	for tick := player.Info().First; tick <= player.Info().Last; tick++ {
		if g.step(t); shown[tick] != nil {
			require.InDeltaMapValues(t, shown[tick], look(g), 0.00051)
		}
	}
	assert.True(t, g.net.Owns(g.net.Entity(server.net.ID(mine))))
	assert.Zero(t, g.net.Entity(server.net.ID(hidden)))
}

func TestARecordingPlaysAfterTheGamesTypesHaveChanged(t *testing.T) {
	file := runner(t, aether.Config{}, 3, func(g *game, e ecs.Entity, tick float64) {
		if tick == 1 {
			g.world.Add(e, g.unit.ID(), g.cargo.ID(), g.flag.ID())
		}
		*g.transform.Get(e) = components.Transform{Position: components.Vec3{X: 1.234, Y: -900}, Rotation: components.Quat{X: 0.6, W: 0.8}}
		*g.unit.Get(e) = Unit{Health: 90, Score: -70000, Serial: math.MaxUint64, Heat: 2.75, Mass: -4, Hunting: e}
		g.alive = append(g.alive, Cargo{Name: "box", Items: []Item{{1.25, "rope", e, []uint16{300}}}})
		*g.cargo.Get(e) = g.alive[len(g.alive)-1]
	})
	type Transform struct {
		Scale    float64
		Rotation struct{ W, X, Y, Z float32 } `net:"quat,bits=14"`
		Position struct{ Y, X float32 }       `net:"min=-100,max=100,step=0.1"`
	}
	type Unit struct {
		Hunting ecs.Entity
		Shield  int32
		Health  float64
		Score   int16
		Serial  int64
		Heat    uint8
		Mass    uint64
		Angry   string
	}
	type Item struct {
		Marks []float32
		New   bool
		From  ecs.Entity
	}
	type Cargo struct {
		Items []Item
		Notes []string
		Name  []byte
	}
	type Added struct{ Level int }
	var (
		transform *aether.Component[Transform]
		unit      *aether.Component[Unit]
		cargo     *aether.Component[Cargo]
		added     *aether.Component[Added]
		e         ecs.Entity
	)
	net := side(t, aether.RoleClient, func(_ *aether.App, net *aether.Plugin) *aether.Plugin {
		transform, unit, cargo, added = aether.Replicate[Transform](net), aether.Replicate[Unit](net), aether.Replicate[Cargo](net), aether.Replicate[Added](net)
		net.OnSpawn(func(spawned ecs.Entity) { e = spawned })
		return net
	})
	player, err := record.Play(net, bytes.NewReader(file))
	require.NoError(t, err)
	require.NoError(t, net.App().Update(0))
	require.NoError(t, player.Err())

	assert.InDelta(t, 1.234, transform.Get(e).Position.X, 0.001)
	assert.EqualValues(t, -100, transform.Get(e).Position.Y)
	assert.InDelta(t, 0.6, transform.Get(e).Rotation.X, 0.002)
	assert.InDelta(t, 0.8, transform.Get(e).Rotation.W, 0.002)
	assert.Zero(t, transform.Get(e).Scale)
	assert.Equal(t, Unit{Hunting: e, Health: 90, Score: math.MinInt16, Serial: math.MaxInt64, Heat: 3}, *unit.Get(e))
	assert.Equal(t, Cargo{Items: []Item{{Marks: []float32{300}, From: e}}, Name: []byte("box")}, *cargo.Get(e))
	assert.Nil(t, added.Get(e))
}
