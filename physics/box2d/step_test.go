package box2d_test

import (
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	b2 "github.com/ByteArena/box2d"
	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/physics"
	"github.com/aethernet-go/aether/physics/box2d"
)

func TestBodiesMoveAsInAPlainBox2DWorld(t *testing.T) {
	r, plain := newRig(t, aethertest.Options{}, earth), b2.MakeB2World(b2.B2Vec2(earth.Gravity))
	twins := map[ecs.Entity]*b2.B2Body{}
	for _, s := range []struct {
		kind kind
		at   box2d.Body
	}{
		{floor, box2d.Body{}},
		{wall, box2d.Body{Position: vec{X: 4}}},
		{puck, box2d.Body{Position: vec{Y: 3}, Velocity: vec{X: 9}, Spin: 2}},
		{crate, box2d.Body{Position: vec{X: -5, Y: 2}, Angle: 0.3, Velocity: vec{X: -2}}},
	} {
		e, def := r.Spawn(), b2.MakeB2BodyDef()
		r.server.Add(e, shape{s.kind}, s.at)
		def.Type, def.Position, def.Angle = b2.B2BodyType.B2_dynamicBody, b2.B2Vec2(s.at.Position), s.at.Angle
		def.LinearVelocity, def.AngularVelocity = b2.B2Vec2(s.at.Velocity), s.at.Spin
		twins[e] = plain.CreateBody(&def)
		build(shape{s.kind}, twins[e])
	}
	for range 90 {
		r.Step(1)
		plain.Step(r.Server.App.Step().Seconds(), 8, 3)
	}
	for e, twin := range twins {
		assert.InDelta(t, 0, b2.B2Vec2Distance(twin.GetPosition(), b2.B2Vec2(r.body(e).Position)), 0.01)
	}
}

func TestAStackStandsSleepsAndFallsWhenItsSupportGoes(t *testing.T) {
	for name, remove := range map[string]func(r *rig, ground, bottom ecs.Entity){
		"despawned": func(r *rig, _, bottom ecs.Entity) { r.server.net.Despawn(bottom) },
		"moved":     func(r *rig, _, bottom ecs.Entity) { r.body(bottom).Position.X = 20 },
		"rebuilt":   func(r *rig, _, bottom ecs.Entity) { r.server.Shapes.Get(bottom).Kind = pellet },
		"lowered":   func(r *rig, ground, _ ecs.Entity) { r.body(ground).Position.Y = -1 },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, aethertest.Options{}, earth)
			ground, crates := r.add(floor, 0, 0), r.stack(0, 8)
			r.Run(4 * time.Second)
			require.True(t, r.asleep(crates...))
			require.InDelta(t, 8.1, r.body(crates[7]).Position.Y, 0.1)
			require.InDelta(t, 0, r.body(crates[7]).Position.X, 0.05)
			remove(r, ground, crates[0])
			r.Run(time.Second)
			assert.Less(t, r.body(crates[7]).Position.Y, 7.7)
		})
	}
}

func TestAGentlePushWakesABodyAndAKinematicOneCarriesIt(t *testing.T) {
	r := newRig(t, aethertest.Options{}, earth)
	lift, rider := r.add(platform, 0, 0), r.add(crate, 0, 1.02)
	r.Until(func() bool { return r.asleep(rider) })
	r.body(lift).Velocity.Y = 1
	r.Run(2 * time.Second)
	assert.InDelta(t, 3, r.body(rider).Position.Y, 0.05)

	r = newRig(t, aethertest.Options{}, box2d.Config{})
	drifter := r.add(puck, 0, 0)
	r.Until(func() bool { return r.asleep(drifter) })
	r.server.after = func() { r.body(drifter).Velocity.X += 0.005 }
	r.Run(2 * time.Second)
	assert.Greater(t, r.body(drifter).Position.X, 0.2)
}

func TestAFastPelletDoesNotPassThroughAThinWall(t *testing.T) {
	r := newRig(t, aethertest.Options{}, box2d.Config{})
	r.add(wall, 10, 0)
	shot := r.add(pellet, 0, 0)
	r.body(shot).Velocity.X = 100
	r.Run(time.Second)
	assert.InDelta(t, 9.95, r.body(shot).Position.X, 0.02)
}

func TestASensorReportsAndStopsNothing(t *testing.T) {
	r := newRig(t, aethertest.Options{}, box2d.Config{})
	gate, runner := r.add(sensor, 2, 0), r.add(puck, 0, 0)
	r.body(runner).Velocity.X = 6
	var seen []physics.Contact
	r.server.after = func() { seen = slices.AppendSeq(seen, r.server.Contacts(gate)) }
	r.Run(2 * time.Second)
	require.NotEmpty(t, seen)
	assert.Equal(t, physics.Contact{Entity: gate, Other: runner, Sensor: true}, seen[0])
	assert.Greater(t, r.body(runner).Position.X, 4.0)
	assert.Empty(t, slices.Collect(r.server.Contacts(gate)))
}

func TestInstancesAtOnePlaceShareOnlyTheFixedBodiesThatAllPlayersHave(t *testing.T) {
	r := newRig(t, aethertest.Options{}, earth)
	aether.Set(r.server.net, r.add(floor, 0, 0), components.Relevance{Always: true})
	r.server.Add(r.Server.World.NewEntity(), shape{wall}, box2d.Body{Position: vec{X: 2}})
	r.add(platform, 0, 2)
	var crates [3]ecs.Entity
	for room := range uint32(3) {
		if crates[room] = r.add(crate, 0, 4); room > 0 {
			require.NoError(t, r.server.net.SetInstance(room, true))
			aether.Set(r.server.net, crates[room], components.Relevance{Room: room})
			r.body(crates[room]).Velocity.X = 4
		}
	}
	r.Run(3 * time.Second)
	assert.InDelta(t, 3, r.body(crates[0]).Position.Y, 0.05, "the open world has the platform")
	assert.InDelta(t, 1, r.body(crates[1]).Position.Y, 0.05)
	assert.Less(t, r.body(crates[1]).Position.X, 2.0)
	assert.Equal(t, r.body(crates[1]).Position, r.body(crates[2]).Position)
}

// The race detector sees Box2D's counters if they are not guarded.
func TestAppsInOneProcessStepAtOnceAndAgree(t *testing.T) {
	var ends [4]box2d.Body
	t.Run("apps", func(t *testing.T) {
		for i := range ends {
			t.Run("", func(t *testing.T) {
				t.Parallel()
				r := newRig(t, aethertest.Options{}, earth)
				r.add(floor, 0, 0)
				r.add(sensor, -1, 1)
				top, shot := r.stack(0, 4)[3], r.add(puck, -4, 1.2)
				r.body(shot).Velocity.X = 30
				r.Run(2 * time.Second)
				ends[i] = *r.body(top)
			})
		}
	})
	assert.Less(t, ends[0].Position.Y, 3.5)
	assert.Equal(t, [4]box2d.Body{ends[0], ends[0], ends[0], ends[0]}, ends)
}

func TestABadShapeOrPlaceIsLoggedOnceAndHarmsNoOtherBody(t *testing.T) {
	var log strings.Builder
	r := newRig(t, aethertest.Options{Config: aether.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}}, earth)
	r.add(floor, 0, 0)
	r.add(broken, 0, 2)
	r.add(broken, 0, 2)
	r.add(crate, math.NaN(), 2)
	r.body(r.add(crate, 0, 1)).Velocity.X = math.Inf(1)
	sound := r.add(crate, 0, 3)
	r.Run(2 * time.Second)
	assert.InDelta(t, 1, r.body(sound).Position.Y, 0.05)
	assert.Equal(t, 1, strings.Count(log.String(), "each polygon is convex"))
	assert.Equal(t, 1, strings.Count(log.String(), "keep its place and speed finite"))
}

func TestABadSettingStopsTheStartAndIsNamed(t *testing.T) {
	for want, config := range map[string]box2d.Config{
		"Gravity":    {Gravity: vec{Y: math.NaN()}},
		"SleepSpeed": {SleepSpeed: -1},
		"iterations": {VelocityIterations: -1},
		"Margin":     {Physics: physics.Config{Margin: -1}},
		"Lookahead":  {Physics: physics.Config{Lookahead: time.Minute}},
	} {
		w := ecs.NewWorld()
		app, net := aether.NewApp(&w), aether.NewSinglePlayer(aether.Config{})
		world := box2d.New(net, config, build)
		app.AddPlugin(net)
		app.AddPlugin(world)
		assert.ErrorContains(t, app.Start(), want)
		app.Close()
	}
}

func TestASleepingWorldAllocatesNothing(t *testing.T) {
	r := newRig(t, aethertest.Options{}, earth)
	r.add(floor, 0, 0)
	crates := r.stack(0, 3)
	r.Until(func() bool { return r.asleep(crates...) })
	r.Step(200)
	assert.Zero(t, testing.AllocsPerRun(50, func() { _ = r.Server.App.Update(r.Server.App.Step()) }))
}

// BenchmarkServerTick has ten bodies move among some that sleep.
func BenchmarkServerTick(b *testing.B) {
	for _, sleepers := range []int{100, 10000} {
		b.Run(strconv.Itoa(sleepers), func(b *testing.B) {
			r := newRig(b, aethertest.Options{}, box2d.Config{})
			var movers []ecs.Entity
			for i := range sleepers + 10 {
				if e := r.add(crate, float64(i%100)*3, float64(i/100)*3); i < 10 {
					movers = append(movers, e)
				}
			}
			r.server.after = func() {
				for _, e := range movers {
					r.body(e).Spin = 1
				}
			}
			r.Run(time.Second)
			for b.Loop() {
				r.Step(1)
			}
		})
	}
}

func TestAWorldThatWasNeverAddedStopsTheApp(t *testing.T) {
	w := ecs.NewWorld()
	app, net := aether.NewApp(&w), aether.NewSinglePlayer(aether.Config{})
	defer app.Close()
	box2d.New(net, box2d.Config{}, build)
	app.AddPlugin(net)
	assert.ErrorContains(t, app.Update(2*app.Step()), "pass it to App.AddPlugin")
}
