package flight_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight"
)

// duo is a server and a client with one body, of any model.
type duo[I, S, A any] struct {
	*aethertest.Match[*flight.Bodies[I, S, A]]
	server, client *flight.Bodies[I, S, A]
	body, mine     ecs.Entity
	corrections    []aether.Correction
}

func newDuo[I, S, A any](t *testing.T, model flight.Model[I, S, A], level flight.Level, sync S, aux A,
	more ...func(*aether.Plugin, *flight.Bodies[I, S, A]),
) *duo[I, S, A] {
	d := new(duo[I, S, A])
	d.Match = aethertest.New(t, aethertest.Options{Clients: 1, Link: badLink}, func(_ *aether.App, net *aether.Plugin) *flight.Bodies[I, S, A] {
		bodies := flight.Register(net, model, level)
		net.OnJoin(func(player *aether.Client) {
			d.body = player.Spawn()
			require.NoError(t, bodies.Place(d.body, sync, aux))
		})
		net.OnReconcile(func(r aether.Reconciliation) { d.corrections = append(d.corrections, r.Corrections...) })
		for _, add := range more {
			add(net, bodies)
		}
		return bodies
	})
	d.Run(time.Second)
	d.server, d.client, d.mine, d.corrections = d.Server.Game, d.Clients[0].Game, d.On(d.Clients[0], d.body), nil
	return d
}

type ships = flight.Bodies[flight.ShipInput, flight.ShipSync, flight.ShipAux]

var flatland = flight.Level{Scenery: flight.Plane{Normal: vec{Y: 1}}, Field: flight.Directional{Gravity: vec{Y: -9.8}}}

func TestWalkerIsPredictedByTheSameCodeAsAShip(t *testing.T) {
	d := newDuo(t, flight.Walker{}, flatland, flight.WalkerSync{Position: vec{Y: 0.6}}, flight.DefaultWalker())
	d.client.Input.Set(flight.WalkerInput{Forward: 1})
	d.Step(3)
	assert.Negative(t, d.client.Sync.Get(d.mine).Position.Z, "the client moves at once")
	assert.Zero(t, d.server.Sync.Get(d.body).Position.Z, "before the server has heard")

	var highest float64
	for tick := range 1200 {
		d.client.Input.Set(flight.WalkerInput{Forward: 1, Aim: vec{X: 600, Z: float64(tick - 600)}.Normalize(), Jump: tick%100 == 0})
		d.Step(1)
		highest = max(highest, d.server.Sync.Get(d.body).Position.Y)
	}
	assert.Greater(t, d.server.Sync.Get(d.body).Position.X, 80.0)
	assert.Greater(t, highest, 1.5)
	assert.Empty(t, d.corrections)
}

func TestShipIsCorrectedOnlyPastItsTolerances(t *testing.T) {
	for name, c := range map[string]struct {
		nudge     func(*flight.ShipSync)
		corrected string
	}{
		"9 cm":     {func(s *flight.ShipSync) { s.Position.X += 0.09 }, ""},
		"11 cm":    {func(s *flight.ShipSync) { s.Position.X += 0.11 }, "ShipSync.Position"},
		"0.04 rad": {func(s *flight.ShipSync) { s.Rotation = components.AxisAngle(vec{Y: 1}, 0.04) }, ""},
		"0.06 rad": {func(s *flight.ShipSync) { s.Rotation = components.AxisAngle(vec{Y: 1}, 0.06) }, "ShipSync.Rotation"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDuo(t, flight.Ship{}, flight.Level{}, flight.ShipSync{}, flight.DefaultShip())
			c.nudge(d.server.Sync.Get(d.body))
			d.Run(time.Second)
			if c.corrected == "" {
				assert.Empty(t, d.corrections)
			} else if assert.Len(t, d.corrections, 1) {
				assert.Contains(t, d.corrections[0].Field, c.corrected)
			}
		})
	}
	t.Run("gear", func(t *testing.T) {
		d := newDuo(t, flight.Ship{}, flight.Level{}, flight.ShipSync{}, flight.DefaultShip())
		d.client.Input.Set(flight.ShipInput{})
		d.server.Input.Check(func(_ *aether.Client, input *flight.ShipInput) { input.GearDown = true })
		d.Run(time.Second)
		require.NotEmpty(t, d.corrections)
		assert.Equal(t, "ShipSync.Gear.Down", d.corrections[0].Field)
	})
}

func TestAuxChangeTakesEffectAtTheSameTickInAReplay(t *testing.T) {
	const loaded = 200
	for _, predicted := range []bool{true, false} {
		name := map[bool]string{true: "made by both sides", false: "made by the server alone"}[predicted]
		t.Run(name, func(t *testing.T) {
			// The speed after each tick, as the server had it and as the client last replayed it.
			served, replayed := map[aether.Tick]float64{}, map[aether.Tick]float64{}
			d := newDuo(t, flight.Ship{}, flight.Level{}, flight.ShipSync{}, flight.DefaultShip(), func(net *aether.Plugin, b *ships) {
				net.AddPredictedFunc(func(*ecs.World) {
					b.Sync.Each(func(e ecs.Entity, ship *flight.ShipSync) {
						tick := net.App().Tick()
						if tick == loaded && (predicted || net.IsServer()) {
							b.Aux.Get(e).Mass *= 4
						}
						if net.IsServer() {
							if served[tick] = -ship.Velocity.Z; predicted && tick == loaded-6 {
								ship.Position.X++ // forces a replay across the change
							}
						} else if net.App().Replaying() {
							replayed[tick] = -ship.Velocity.Z
						}
					})
				})
			})
			clear(replayed)
			d.client.Input.Set(flight.ShipInput{Forward: 1, Decoupled: true})
			d.Until(func() bool { return d.Server.App.Tick() > loaded+60 })

			assert.InDelta(t, 1, served[loaded]-served[loaded-1], 0.001)
			assert.InDelta(t, 0.25, served[loaded+1]-served[loaded], 0.001)
			require.Contains(t, replayed, aether.Tick(loaded+5))
			require.Equal(t, predicted, replayed[loaded] != 0)
			for tick, speed := range replayed {
				assert.InDelta(t, served[tick], speed, 1e-4, "tick %d", tick)
			}
			assert.Len(t, d.corrections, 1)
		})
	}
}

// probe is a level that counts what is asked of it in replays.
type probe struct {
	app               *aether.App
	live, inTheReplay int
}

func (p *probe) count() {
	if p.app.Replaying() {
		p.inTheReplay++
	} else {
		p.live++
	}
}

func (p *probe) At(vec) flight.Environment {
	p.count()
	return flatland.Field.At(vec{})
}

func (p *probe) Trace(sweep flight.Sweep) (flight.Hit, bool) {
	p.count()
	return flatland.Scenery.Trace(sweep)
}

func TestReplayNeitherSamplesNorTraces(t *testing.T) {
	d := newDuo(t, flight.Ship{}, flatland, flight.ShipSync{Position: vec{Y: 100}}, flight.DefaultShip())
	asked := &probe{app: d.Clients[0].App}
	d.client.SetLevel(flight.Level{Scenery: asked, Field: asked})
	d.client.Input.Set(flight.ShipInput{Forward: 1})
	d.Run(time.Second)
	before := d.Clients[0].Net.Stats().Replayed
	d.server.Sync.Get(d.body).Position.X++
	d.Run(time.Second)

	assert.Greater(t, d.Clients[0].Net.Stats().Replayed, before+10)
	assert.Greater(t, asked.live, 200)
	assert.Zero(t, asked.inTheReplay)
}

func TestCameraGlidesThroughACorrectionAndJumpsWithPlace(t *testing.T) {
	d := newDuo(t, flight.Ship{}, flight.Level{}, flight.ShipSync{}, flight.DefaultShip())
	longestMove := func() (longest, end float64) {
		last, _ := d.client.Visual(d.mine)
		for range 120 {
			d.Step(1)
			now, ok := d.client.Visual(d.mine)
			require.True(t, ok)
			longest, last = max(longest, now.Position.Sub(last.Position).Length()), now
		}
		return longest, last.Position.X
	}
	d.server.Sync.Get(d.body).Position.X = 2
	longest, end := longestMove()
	assert.Less(t, longest, 0.5)
	assert.InDelta(t, 2, end, 0.001)

	require.NoError(t, d.server.Place(d.body, flight.ShipSync{Position: vec{X: 502}}, flight.DefaultShip()))
	longest, _ = longestMove()
	assert.InDelta(t, 500, longest, 0.001)
}

func TestClientThatLiesAboutGravityGainsNothing(t *testing.T) {
	fall := func(lie bool) (flight.ShipSync, int) {
		d := newDuo(t, flight.Ship{}, flatland, flight.ShipSync{Position: vec{Y: 1000}}, flight.DefaultShip())
		if lie {
			d.client.Input.Prepare(func(_ ecs.Entity, input *flight.ShipInput) { input.Environment.Gravity = vec{Y: 50} })
		}
		d.client.Input.Set(flight.ShipInput{Decoupled: true})
		d.Run(5 * time.Second)
		return *d.server.Sync.Get(d.body), len(d.corrections)
	}
	honest, fewCorrections := fall(false)
	liar, manyCorrections := fall(true)
	assert.Less(t, honest.Position.Y, 900.0)
	assert.Equal(t, honest, liar)
	assert.Zero(t, fewCorrections)
	assert.Greater(t, manyCorrections, 30)
}

// stone is a model whose input carries its gravity over the wire.
type (
	stone      struct{}
	stoneInput struct{ Gravity vec }
	stoneSync  struct{ Position vec }
	stoneAux   struct{ Sink float64 }
)

func (stone) Check(stoneAux) error { return nil }
func (stone) Transform(s stoneSync) components.Transform {
	return components.Transform{Position: s.Position}
}

func (stone) Sample(_ stoneInput, s stoneSync, field flight.Field) stoneInput {
	return stoneInput{field.At(s.Position).Gravity}
}

func (stone) Step(in stoneInput, s stoneSync, aux stoneAux, _ flight.Collider, dt float64) stoneSync {
	return stoneSync{s.Position.Add(in.Gravity.Scale(aux.Sink * dt))}
}

func TestServerSamplesGravityEvenIfAModelSendsIt(t *testing.T) {
	d := newDuo(t, stone{}, flatland, stoneSync{}, stoneAux{Sink: 1})
	d.client.Input.Set(stoneInput{vec{Y: 50}})
	d.Run(time.Second)
	require.Equal(t, 50.0, d.server.Input.Of(d.Player(d.Clients[0])).Gravity.Y, "the lie arrives")
	before := d.server.Sync.Get(d.body).Position.Y
	d.Step(60)
	assert.InDelta(t, -9.8, d.server.Sync.Get(d.body).Position.Y-before, 0.001)
}

func TestAutopilotSteersOnlyBodiesWithoutAnOwner(t *testing.T) {
	d := newDuo(t, flight.Ship{}, flight.Level{}, flight.ShipSync{}, flight.DefaultShip())
	d.server.Autopilot(func(_ ecs.Entity, input *flight.ShipInput) { input.Forward = 1 })
	bot := d.Spawn()
	require.NoError(t, d.server.Place(bot, flight.ShipSync{}, flight.DefaultShip()))
	d.Run(2 * time.Second)
	assert.Less(t, d.client.Sync.Get(d.On(d.Clients[0], bot)).Position.Z, -50.0)
	assert.Zero(t, d.server.Sync.Get(d.body).Position)
}

func TestBadBodyIsRefusedOrReportedOnce(t *testing.T) {
	var logged bytes.Buffer
	options := aethertest.Options{Config: aether.Config{Logger: slog.New(slog.NewTextHandler(&logged, nil))}}
	match := aethertest.New(t, options, func(_ *aether.App, net *aether.Plugin) *ships {
		return flight.Register(net, flight.Ship{}, flatland)
	})
	bodies, e := match.Server.Game, match.Spawn()
	require.ErrorContains(t, bodies.Place(e, flight.ShipSync{}, flight.ShipAux{}), "ShipAux.Mass")
	require.ErrorContains(t, bodies.Place(ecs.Entity{}, flight.ShipSync{}, flight.DefaultShip()), "living entity")
	assert.Nil(t, bodies.Sync.Get(e))

	match.Spawn(bodies.Sync.ID(), bodies.Aux.ID())
	match.Step(1)
	match.Spawn(bodies.Sync.ID())
	match.Step(10)
	assert.Equal(t, 1, strings.Count(logged.String(), "a body cannot move"))
	assert.Contains(t, logged.String(), "ShipAux.Mass")
}
