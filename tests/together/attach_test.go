package together

import (
	"math"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

func plus(parent, b Body) Body  { return Body{b.X + parent.X, b.Y + parent.Y} }
func minus(parent, b Body) Body { return Body{b.X - parent.X, b.Y - parent.Y} }

func attached(g *game) { g.places = aether.Attach(g.body, g.childOf, plus, minus) }

func (g *game) drawn(e ecs.Entity) Body {
	at, _ := g.places.Visual(e)
	return at
}

func (g *game) inWorld(e ecs.Entity) Body {
	at, _ := g.places.World(e)
	return at
}

// platform spawns an interpolated body that moves along X by some strides a tick.
func (st *stage) platform(at Body, strides float64) ecs.Entity {
	e, before := st.Spawn(st.server.body.ID()), st.server.tick
	*st.server.body.Get(e) = at
	st.server.tick = func() {
		if before(); st.server.alive(e) {
			st.server.body.Get(e).X += strides * stride
		}
	}
	return e
}

// longestStep plays some frames, and returns the farthest that the viewer sees an entity move in one.
func (st *stage) longestStep(e ecs.Entity, frames int) (longest float64) {
	last := st.viewer.Game.drawn(st.mine(e))
	for range frames {
		st.Step(1)
		at := st.viewer.Game.drawn(st.mine(e))
		longest, last = max(longest, math.Hypot(at.X-last.X, at.Y-last.Y)), at
	}
	return longest
}

func TestANewParentOrALostOneLeavesAnEntityWhereItIs(t *testing.T) {
	fromEach(t, everyone, anyStyle, func(t *testing.T, s seat) {
		s.config.SendRate = 20
		st := s.open(t, attached)
		dock, ship, crate := st.platform(Body{X: -40}, 0), st.platform(Body{X: 100, Y: 7}, 0), st.subject()
		for _, change := range []func(){
			func() { require.NoError(t, st.server.places.SetParent(crate, dock)) },
			func() { require.NoError(t, st.server.places.SetParent(crate, ship)) },
			func() { require.NoError(t, st.server.places.SetParent(ship, dock)) },
			func() { st.server.net.Despawn(ship) },
			func() { require.NoError(t, st.server.places.SetParent(crate, st.platform(Body{Y: 30}, 0))) },
			func() { require.NoError(t, st.server.places.SetParent(crate, ecs.Entity{})) },
		} {
			st.server.once(change)
			require.Less(t, st.longestStep(crate, settle), 3*quantum)
			require.InDelta(t, 0, st.server.inWorld(crate).X, quantum)
			require.InDelta(t, 0, st.viewer.Game.inWorld(st.mine(crate)).X, 3*quantum)
		}
	})
}

func TestARiderIsDrawnOnItsPlatform(t *testing.T) {
	fromEach(t, everyone, anyStyle, func(t *testing.T, s seat) {
		st := s.open(t, attached)
		rider, platform := st.subject(), st.platform(Body{}, 1)
		require.NoError(t, st.server.places.SetParent(rider, platform))
		st.Step(2 * settle)
		for range settle {
			st.Step(1)
			on, under := st.viewer.Game.drawn(st.mine(rider)), st.viewer.Game.drawn(st.mine(platform))
			require.Greater(t, under.X, 1.0)
			require.InDelta(t, under.X, on.X, 0.02)
		}
	})
}

func TestBoardingAMovingPlatformIsPredictedAndShowsNoJump(t *testing.T) {
	fromEach(t, everyone, predicts, func(t *testing.T, s seat) {
		st := s.open(t, attached)
		pilot, platform := st.subject(), st.platform(Body{X: 20}, 1)
		id := st.server.net.ID(platform)
		st.share(func(g *game, e ecs.Entity) {
			if to := g.net.Entity(id); g.pads.For(e).Act {
				if g.world.Has(e, g.childOf.ID()) {
					to = ecs.Entity{}
				}
				assert.NoError(t, g.places.SetParent(e, to))
			}
		})
		st.Step(settle)
		corrected := st.viewer.Net.Stats().Corrected
		for _, parent := range []ecs.Entity{st.mine(platform), {}} {
			st.viewer.Game.pads.Set(Pad{Act: true})
			// The platform is drawn about 15 strides behind where it is predicted to be.
			assert.Less(t, st.longestStep(pilot, 2), 4*stride)
			assert.Equal(t, parent, st.viewer.World.Relations().Get(st.mine(pilot), st.viewer.Game.childOf.ID()), "before the server could answer")
			assert.Less(t, st.longestStep(pilot, 2*settle), 4*stride)
			assert.InDelta(t, st.server.body.Get(pilot).X, st.viewer.Game.body.Get(st.mine(pilot)).X, 2*quantum)
		}
		assert.LessOrEqual(t, st.viewer.Net.Stats().Corrected-corrected, uint64(2))
	})
}

func TestABoardingThatTheServerRefusesIsTakenBackWithoutAJump(t *testing.T) {
	fromEach(t, guests, undriven, func(t *testing.T, s seat) {
		st := s.open(t, attached)
		pilot, crate, ship := st.pilot(), st.prop(Body{X: 3}), st.platform(Body{X: 100}, 0)
		st.Step(settle)
		own := st.viewer.Game
		own.rule = func(g *game, e ecs.Entity) {
			if g.pads.For(e).Act {
				assert.NoError(t, g.places.SetParent(st.mine(crate), st.mine(ship)))
			}
		}
		own.pads.Set(Pad{Act: true})
		assert.Less(t, st.longestStep(crate, 2), 3*quantum)
		require.True(t, own.world.Has(st.mine(crate), own.childOf.ID()))
		st.server.body.Get(pilot).X++ // a replay, too
		assert.Less(t, st.longestStep(crate, 2*settle), 3*quantum)
		assert.False(t, own.world.Has(st.mine(crate), own.childOf.ID()))
	})
}

func TestAnItemPassesFromAnInterpolatedPathToAPredictedHandWithoutAJump(t *testing.T) {
	fromEach(t, guests, []style{interpolated, direct}, func(t *testing.T, s seat) {
		st := s.open(t, attached)
		pilot, sword := st.pilot(), st.prop(Body{X: 5})
		st.run(pilot)
		st.Step(settle)
		st.server.once(func() { require.NoError(t, st.server.places.SetParent(sword, pilot)) })
		assert.Less(t, st.longestStep(sword, 2*settle), 5*stride)
		own := st.viewer.Game
		assert.InDelta(t, st.server.body.Get(sword).X, own.drawn(st.mine(sword)).X-own.drawn(st.mine(pilot)).X, 0.02)
	})
}

func TestLeavingAParentThatHasJustTeleportedIsNotSwept(t *testing.T) {
	fromEach(t, everyone, undriven, func(t *testing.T, s seat) {
		s.config.SendRate = 10
		for wait := range 6 {
			st := s.open(t, attached)
			rider, lift := st.subject(), st.platform(Body{}, 0)
			require.NoError(t, st.server.places.SetParent(rider, lift))
			st.longestStep(rider, settle+wait)
			st.server.once(func() { st.server.jump(lift, 50) })
			st.longestStep(rider, 1)
			st.server.once(func() { require.NoError(t, st.server.places.SetParent(rider, ecs.Entity{})) })
			for range settle {
				st.Step(1)
				y := st.viewer.Game.drawn(st.mine(rider)).Y
				require.Less(t, min(math.Abs(y), math.Abs(y-50)), 0.01)
			}
		}
	})
}

func TestSeenByGivesThePlaceInTheWorld(t *testing.T) {
	fromEach(t, everyone, undriven, func(t *testing.T, s seat) {
		s.config.SendRate = 20
		st := s.open(t, attached)
		shooter, target := st.pilot(), st.prop(Body{X: 2})
		slow, fast := st.platform(Body{X: -30}, 1), st.platform(Body{X: 60}, -2)
		require.NoError(t, st.server.places.SetParent(target, slow))
		st.Step(2 * settle)
		mine, seen, judged := st.mine(target), map[aether.Tick]float64{}, 0
		st.share(func(g *game, e ecs.Entity) {
			if g == st.viewer.Game && e == st.mine(shooter) && !g.app.Replaying() {
				at, _ := g.body.SeenBy(e, mine)
				seen[g.app.Tick()] = at.X
				assert.InDelta(t, g.drawn(mine).X, at.X, 30*stride)
			}
			if want, ok := seen[g.app.Tick()]; ok && g == st.server && e == shooter {
				at, _ := g.body.SeenBy(e, target)
				judged++
				// What is not interpolated changes its parent at the client's present, and so a round trip off.
				if s.style == interpolated || g.world.Relations().Get(target, g.childOf.ID()) == slow {
					assert.InDelta(t, want, at.X, stride/4)
				}
			}
		})
		st.Step(settle)
		require.NoError(t, st.server.places.SetParent(target, fast))
		st.Step(settle)
		assert.Greater(t, judged, settle)
	})
}

func TestInterestAndViewpointsGoByThePlaceInTheWorld(t *testing.T) {
	fromEach(t, guests, predicts, func(t *testing.T, s seat) {
		st := s.open(t, attached, located)
		place := func(at Body, parent ecs.Entity) ecs.Entity {
			e := st.platform(at, 0)
			require.NoError(t, st.server.places.SetParent(e, parent))
			return e
		}
		// The train's own place is far from its last carriage.
		train, sign := place(Body{X: 1000}, ecs.Entity{}), place(Body{X: 510}, ecs.Entity{})
		carriage, pilot := place(Body{X: 10}, train), st.pilot()
		st.Step(settle)
		sees := st.Player(st.viewer).Sees
		assert.True(t, sees(carriage) && sees(train), "a group is as near as its nearest member")
		assert.False(t, sees(sign))

		st.server.body.Get(train).X += 500
		st.Step(settle)
		assert.False(t, sees(carriage) || sees(train), "the carriage has left without changing")

		require.NoError(t, st.server.places.SetParent(pilot, carriage))
		st.server.body.Get(pilot).X = 0
		st.Step(settle)
		assert.True(t, sees(sign) && sees(train), "the player looks from the carriage")
		assert.InDelta(t, 510, st.viewer.Game.drawn(st.mine(pilot)).X, 0.5)
	})
}

func TestOneCallDespawnsATree(t *testing.T) {
	fromEach(t, everyone, undriven, func(t *testing.T, s seat) {
		st := s.open(t)
		root, other := st.subject(), st.prop(Body{})
		tree := []ecs.Entity{root}
		for i := range 6 {
			tree = append(tree, st.prop(Body{}))
			st.adopt(tree[i+1], tree[i/2])
		}
		st.adopt(root, tree[6]) // a cycle is no trouble
		st.Step(settle)
		var own []ecs.Entity
		for _, e := range tree {
			own = append(own, st.mine(e))
		}
		st.share(func(g *game, e ecs.Entity) {
			if g.pads.For(e).Act {
				g.childOf.DespawnTree(e)
			}
		})
		st.viewer.Game.pads.Set(Pad{Act: true})
		st.Step(2)
		for i := 0; s.style == predicted && i < len(own); i++ {
			assert.False(t, st.viewer.Game.shows(own[i]), "at once")
		}
		st.Step(settle)
		for i := range tree {
			assert.False(t, st.server.alive(tree[i]) || st.viewer.Game.alive(own[i]))
		}
		assert.True(t, st.viewer.Game.shows(st.mine(other)))
	})
}

func TestBadAttachmentsAreNamed(t *testing.T) {
	st := seat{role: guest, style: interpolated, link: cleanLink}.open(t, attached)
	g := st.server
	a, b, dead := st.prop(Body{}), st.prop(Body{}), st.prop(Body{})
	g.net.Despawn(dead)
	require.NoError(t, g.places.SetParent(a, b))
	assert.ErrorContains(t, g.places.SetParent(b, a), "cycle")
	assert.ErrorContains(t, g.places.SetParent(a, a), "cycle")
	assert.ErrorContains(t, g.places.SetParent(a, dead), "parent that is dead")
	assert.ErrorContains(t, g.places.SetParent(st.Spawn(), a), "has no Body")
	type Follows struct{ ecs.Relation }
	g.world.Add(b, ecs.ComponentID[Follows](g.world))
	assert.ErrorContains(t, g.places.SetParent(b, st.prop(Body{})), "the relation Follows")
	g.world.Remove(b, ecs.ComponentID[Follows](g.world))
	top := a
	for err := error(nil); err == nil; {
		next := st.prop(Body{})
		if err, top = g.places.SetParent(next, top), next; err != nil {
			assert.ErrorContains(t, err, "over 256 deep")
		}
	}
	st.Step(settle)
	assert.ErrorContains(t, st.viewer.Game.places.SetParent(st.mine(a), ecs.Entity{}), "outside predicted code")
}

func TestACycleMadeThroughArcheIsReportedAndStallsNobody(t *testing.T) {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{Logger: quiet})
	app.AddPlugin(net)
	g := newGame(app, net)
	attached(g)
	var reported []error
	net.OnError(func(err error) { reported = append(reported, err) })
	a, b := net.Spawn(g.body.ID(), g.childOf.ID()), net.Spawn(g.body.ID(), g.childOf.ID())
	world.Relations().Set(a, g.childOf.ID(), b)
	world.Relations().Set(b, g.childOf.ID(), a)
	for range 3 {
		require.NoError(t, app.Update(app.Step()))
		g.drawn(a)
	}
	require.Len(t, reported, 1)
	assert.ErrorContains(t, reported[0], "cycle")
}

func TestAttachRefusesWhatCannotWork(t *testing.T) {
	for cause, attach := range map[string]func(*aether.Plugin){
		"must be a relation": func(p *aether.Plugin) {
			aether.Attach(aether.Replicate[Body](p), aether.Replicate[Coin](p), plus, minus)
		},
		"remove Independent": func(p *aether.Plugin) {
			aether.Attach(aether.Replicate[Body](p), aether.Replicate[ChildOf](p, aether.Independent()), plus, minus)
		},
		"NoPredict to both": func(p *aether.Plugin) {
			aether.Attach(aether.Replicate[Body](p), aether.Replicate[ChildOf](p, aether.NoPredict()), plus, minus)
		},
		"given nil": func(p *aether.Plugin) {
			aether.Attach(aether.Replicate[Body](p), aether.Replicate[ChildOf](p), plus, nil)
		},
	} {
		world := ecs.NewWorld()
		app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{Logger: quiet})
		app.AddPlugin(net)
		attach(net)
		assert.ErrorContains(t, app.Start(), cause)
	}
}

func TestATurningParentCarriesItsChildRound(t *testing.T) {
	type rig struct {
		transform *aether.Component[components.Transform]
		places    *aether.Attachments[components.Transform]
	}
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: cleanLink}, func(_ *aether.App, net *aether.Plugin) rig {
		transform := aether.Replicate[components.Transform](net)
		return rig{transform, aether.Attach(transform, aether.Replicate[ChildOf](net), components.Transform.ToWorld, components.Transform.ToLocal)}
	})
	s, c, up := m.Server.Game, m.Clients[0], components.Vec3{Z: 1}
	table, cup := m.Spawn(s.transform.ID()), m.Spawn(s.transform.ID())
	*s.transform.Get(table) = components.Transform{Position: components.Vec3{X: 10}, Rotation: components.AxisAngle(up, math.Pi/2)}
	s.transform.Get(cup).Position.X = 11
	require.NoError(t, s.places.SetParent(cup, table))
	s.transform.Get(table).Rotation = components.AxisAngle(up, math.Pi)
	m.Step(settle)
	at, _ := c.Game.places.Visual(m.On(c, cup))
	assert.InDelta(t, 0, at.Position.Sub(components.Vec3{X: 10, Y: 1}).Length(), 0.02)
	assert.InDelta(t, 0, at.Rotation.Angle(components.AxisAngle(up, math.Pi/2)), 0.02)
}
