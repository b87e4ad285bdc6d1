package box2d_test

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
	"github.com/aethernet-go/aether/physics"
	"github.com/aethernet-go/aether/physics/box2d"
	"github.com/aethernet-go/aether/tests/slow"
)

var oneGuest = aethertest.Options{Clients: 1, Link: cleanLink}

func TestAPredictedStackIsToppledAndReplayedWithNoCorrection(t *testing.T) {
	options := oneGuest
	options.Config.CheckDeterminism = true
	r := newRig(t, options, earth)
	client := r.Clients[0]
	client.Net.OnDivergence(func(d aether.Divergence) { t.Errorf("%+v", d) })
	r.add(floor, 0, 0)
	crates := append(r.stack(0, 4), r.own(crate, -4, 1.02))
	// One that is corrected on every tick, in their group, has them all replayed.
	decoy := r.add(puck, 30, 1)
	for _, e := range append(crates, decoy) {
		aether.Set(r.server.net, e, components.Strategies{Owner: components.Predict, Others: components.Predict})
		aether.Set(r.server.net, e, components.PredictionGroup{ID: 1})
	}
	r.server.after = func() { r.body(decoy).Position.X = 30 + float64(r.Server.App.Tick()%2) }
	r.Run(2 * time.Second)
	client.Net.OnReconcile(func(r2 aether.Reconciliation) {
		for _, c := range r2.Corrections {
			assert.Equal(t, r.mine(decoy), c.Entity, "%+v", c)
		}
	})
	client.Game.pads.Set(pad{Push: 3})
	r.Run(2 * time.Second)
	assert.Less(t, r.body(crates[3]).Position.Y, 3.5, "the stack has fallen")
	assert.Greater(t, client.Game.replayed[r.mine(crates[3])], 500)
}

func TestSleepingBodiesCostNoBytesAndNoReplay(t *testing.T) {
	cost := func(stacks int) (bytes uint64, replayed int) {
		r := newRig(t, oneGuest, earth)
		client := r.Clients[0]
		r.add(floor, 0, 0)
		own := r.own(crate, 0, 1.02)
		var crates []ecs.Entity
		for i := range stacks {
			crates = append(crates, r.stack(1.4+2*float64(i), 3)...)
		}
		r.Run(6 * time.Second)
		require.True(t, r.asleep(crates...))
		require.True(t, stacks == 0 || r.predicted(crates[0]), "it is near enough to touch")
		clear(client.Game.replayed)
		before := client.Net.Stats().BytesReceived
		r.server.after = func() { r.body(own).Position.X = -0.03 * float64(r.Server.App.Tick()%2) }
		r.Run(2 * time.Second)
		require.Greater(t, client.Game.replayed[r.mine(own)], 100)
		return client.Net.Stats().BytesReceived - before, len(client.Game.replayed)
	}
	alone, _ := cost(0)
	bytes, replayed := cost(20)
	assert.InEpsilon(t, alone, bytes, 0.1)
	assert.Equal(t, 1, replayed)
}

func TestABodyIsPredictedOnlyWhileItIsNearAndIsNeverSeenToJump(t *testing.T) {
	r := newRig(t, oneGuest, box2d.Config{})
	client := r.Clients[0]
	own, near, far := r.own(puck, 0, 0), r.add(puck, 5, 0.4), r.add(puck, 5, 20)
	r.Run(3 * time.Second)
	require.False(t, r.predicted(near))

	client.Game.pads.Set(pad{Push: 1})
	r.Until(func() bool { return client.Game.Bodies.Get(r.mine(near)).Velocity.X > 0 })
	assert.True(t, r.predicted(near))
	assert.True(t, r.asleep(near), "the client sees the blow before the server has it")
	client.Game.pads.Set(pad{Push: -1})

	drawn := func() vec {
		body, _ := client.Game.Bodies.Visual(r.mine(near))
		return body.Position
	}
	for was := drawn(); r.predicted(near) || !r.asleep(near); was = drawn() {
		r.Step(1)
		require.Less(t, math.Hypot(drawn().X-was.X, drawn().Y-was.Y), 0.15)
		require.False(t, r.predicted(far))
		require.Less(t, r.Server.App.Now(), time.Minute)
	}
	r.Run(2 * time.Second)
	assert.InDelta(t, r.body(near).Position.X, drawn().X, 0.001)
	assert.Negative(t, r.body(own).Position.X)
	assert.LessOrEqual(t, client.Net.Stats().Corrected, uint64(2))
}

func TestOnlyTheIslandThatMissedIsReplayed(t *testing.T) {
	r := newRig(t, oneGuest, box2d.Config{})
	client := r.Clients[0]
	first, firstsLoad, second, secondsLoad := r.own(crate, 0, 0), r.add(crate, 1.1, 0), r.own(crate, 0, 20), r.add(crate, 1.1, 20)
	r.Run(2 * time.Second)
	client.Game.pads.Set(pad{Push: 1})
	r.Run(time.Second)
	require.True(t, r.predicted(firstsLoad) && r.predicted(secondsLoad))
	clear(client.Game.replayed)
	r.body(first).Velocity.X += 2
	r.Run(time.Second)
	assert.Contains(t, client.Game.replayed, r.mine(first))
	assert.Contains(t, client.Game.replayed, r.mine(firstsLoad))
	assert.NotContains(t, client.Game.replayed, r.mine(second))
	assert.NotContains(t, client.Game.replayed, r.mine(secondsLoad))
}

func TestAClientPredictsNoMoreNearbyBodiesThanItsLimit(t *testing.T) {
	r := newRig(t, oneGuest, box2d.Config{Physics: physics.Config{MaxNearby: 3}})
	r.own(crate, 0, 0)
	var row []ecs.Entity
	for i := range 10 {
		row = append(row, r.add(crate, 1.05*float64(i+1), 0))
	}
	r.Run(2 * time.Second)
	for i, e := range row {
		assert.Equal(t, i < 3, r.predicted(e), "crate %d", i)
	}
}

func TestAPredictedShotHitsBeforeTheServerHasIt(t *testing.T) {
	r := newRig(t, oneGuest, box2d.Config{})
	client, gun, target := r.Clients[0], r.own(puck, 0, 0), r.add(crate, 2.5, 0)
	r.Run(3 * time.Second)
	at := client.App.Tick() + 2
	for g, gun := range map[*game]ecs.Entity{r.server: gun, client.Game: r.mine(gun)} {
		g.after = func() {
			if g.app.Tick() == at {
				g.net.SpawnPredicted(gun, 0, func(e ecs.Entity) {
					g.Add(e, shape{puck}, box2d.Body{Position: vec{X: 1.1}, Velocity: vec{X: 8}})
				})
			}
		}
	}
	r.Until(func() bool { return client.Game.Bodies.Get(r.mine(target)).Velocity.X > 0 })
	assert.True(t, r.asleep(target))
}

// Each seed is a brawl in a pile, with bodies that come, go and jump, and clients that hitch.
func TestEveryScreenEndsAsTheServerDoesAfterARandomBrawl(t *testing.T) {
	for seed := range slow.Pick[uint64](2, 6) {
		random, link := rand.New(rand.NewPCG(seed, 0)), badLink
		link.Seed = seed
		r := newRig(t, aethertest.Options{Clients: 2, Host: seed%2 == 1, Link: link, Config: aether.Config{SendRate: 60 >> (seed % 3)}}, earth)
		r.add(floor, 0, 0)
		r.add(wall, -8, 0)
		r.add(wall, 8, 0)
		bodies := append(r.stack(-1, 4), r.stack(2, 4)...)
		for i, c := range r.Clients {
			r.server.net.SetOwner(r.add(crate, float64(10*i-5), 1.1), r.Player(c))
		}
		for range 20 {
			client, i := r.Clients[random.IntN(2)], random.IntN(len(bodies))
			client.Game.pads.Set(pad{Push: int8(random.IntN(7) - 3)})
			switch client.Suspended = random.IntN(10) == 0; random.IntN(5) {
			case 0:
				r.server.net.Despawn(bodies[i])
				bodies[i] = r.add(kind(random.IntN(2)), random.Float64()*10-5, 7)
			case 1:
				*r.body(bodies[i]) = box2d.Body{Position: vec{X: random.Float64()*10 - 5, Y: 7}}
				r.server.net.Teleport(bodies[i])
			}
			r.Step(1 + random.IntN(30))
			client.Suspended = false
		}
		for _, c := range r.Clients {
			c.Game.pads.Set(pad{})
		}
		r.Until(func() bool { return r.asleep(bodies...) })
		r.Run(3 * time.Second)
		for _, c := range r.Clients {
			for _, e := range bodies {
				got, _ := c.Game.Bodies.Visual(r.On(c, e))
				want := r.body(e).Position
				assert.InDelta(t, 0, math.Hypot(got.Position.X-want.X, got.Position.Y-want.Y), 0.011, "seed %d", seed)
			}
			before := c.Net.Stats().Replayed
			r.Run(time.Second)
			assert.Equal(t, before, c.Net.Stats().Replayed, "seed %d: nothing is replayed at rest", seed)
		}
	}
}
