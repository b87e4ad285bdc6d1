package together

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
)

func TestAClientsWrongWriteIsPutBack(t *testing.T) {
	for what, write := range map[string]func(g *game, e ecs.Entity){
		"a resource":         func(g *game, _ ecs.Entity) { g.score.Get().Goals++ },
		"a removed resource": func(g *game, _ ecs.Entity) { g.world.Resources().Remove(ecs.ResourceID[Score](g.world)) },
		"a field":            func(g *game, e ecs.Entity) { g.purse.Get(e).Coins++ },
		"a reference":        func(g *game, e ecs.Entity) { g.target.Get(e).Entity = e },
		"a relation":         func(g *game, e ecs.Entity) { g.world.Relations().Set(e, g.childOf.ID(), ecs.Entity{}) },
		"an added component": func(g *game, e ecs.Entity) { aether.Set(g.net, e, Shield{5}) },
		"a lost component":   func(g *game, e ecs.Entity) { g.world.Remove(e, g.purse.ID()) },
		"a despawn":          func(g *game, e ecs.Entity) { g.net.Despawn(e) },
		"a removed entity":   func(g *game, e ecs.Entity) { g.world.RemoveEntity(e) },
	} {
		for _, from := range []string{"predicted code", "Update"} {
			t.Run(what+" from "+from, func(t *testing.T) {
				fromEach(t, guests, anyStyle, func(t *testing.T, s seat) {
					st := s.open(t)
					me, e, g := st.pilot(), st.prop(Body{X: 1}), st.viewer.Game
					aether.Set(st.server.net, e, Target{me})
					st.adopt(e, st.Spawn())
					st.Step(settle)
					victim, written := st.mine(e), false
					scribble := func() {
						if !written {
							written = true
							write(g, victim)
						}
					}
					if from == "Update" {
						g.frame = scribble
					} else {
						g.rule = func(*game, ecs.Entity) { g.app.Defer(scribble) }
					}
					st.Step(2 * settle)
					require.True(t, written)
					assert.NoError(t, st.Diff())
					assert.True(t, g.shows(st.mine(e)))
				})
			})
		}
	}
}

// steadily runs a match in which the viewer keeps replaying, and returns what count gave after each frame, without repeats.
func steadily(t *testing.T, st *stage, me ecs.Entity, count func() int) []int {
	st.upset(me)
	st.Step(settle)
	st.viewer.Game.pads.Set(Pad{Run: 1})
	counts := []int{count()}
	st.during(2*settle, func() { counts = append(counts, count()) })
	if st.role != host {
		require.Positive(t, st.viewer.Net.Stats().Corrected)
	}
	return slices.Compact(counts)
}

func TestAReplayKeepsAPredictedPickup(t *testing.T) {
	fromEach(t, everyone, undriven, func(t *testing.T, s seat) {
		st := s.open(t)
		me, coin, g := st.pilot(), st.prop(Body{X: 2.05}), st.viewer.Game
		aether.Set(st.server.net, coin, Coin{})
		st.Step(settle)
		st.share(func(g *game, e ecs.Entity) {
			coins := ecs.All(g.coin.ID()).Without(g.disabled)
			for query := g.world.Query(&coins); query.Next(); {
				if g.body.Get(e).X > g.body.Get(query.Entity()).X {
					g.purse.Get(e).Coins++
					g.net.Despawn(query.Entity())
				}
			}
		})
		own, shown := st.mine(coin), []bool{}
		coins := steadily(t, st, me, func() int {
			shown = append(shown, g.shows(own))
			return g.purse.Get(st.mine(me)).Coins
		})
		assert.Equal(t, []int{0, 1}, coins)
		assert.Equal(t, []bool{true, false}, slices.Compact(shown), "the coin")
	})
}

func TestAReplayKeepsAPredictedSpawnAndItsDespawn(t *testing.T) {
	for _, lasts := range []int{3, 30} {
		t.Run(fmt.Sprint(lasts, " ticks"), func(t *testing.T) {
			fromEach(t, everyone, predicts, func(t *testing.T, s seat) {
				st := s.open(t)
				me, g := st.pilot(), st.viewer.Game
				shots := func(g *game) int {
					filter := ecs.All(g.shield.ID()).Without(g.disabled)
					query := g.world.Query(&filter)
					defer query.Close()
					return query.Count()
				}
				st.share(func(g *game, e ecs.Entity) {
					if fuse := g.shield.Get(e); fuse != nil {
						fuse.Left--
						if fuse.Left == 0 {
							g.net.Despawn(e)
						}
						return
					}
					// A replay that finds the shot of the run before it holds its fire, and so loses the count.
					if x := g.body.Get(e).X; 1.95 < x && x < 2.05 && shots(g) == 0 {
						g.purse.Get(e).Coins++
						g.net.SpawnPredicted(e, 0, func(shot ecs.Entity) { g.shield.Get(shot).Left = lasts }, g.body.ID(), g.shield.ID())
					}
				})
				var fired []int
				flying := steadily(t, st, me, func() int {
					fired = append(fired, g.purse.Get(st.mine(me)).Coins)
					return shots(g)
				})
				assert.Equal(t, []int{0, 1, 0}, flying)
				assert.Equal(t, []int{0, 1}, slices.Compact(fired))
			})
		})
	}
}

func TestAReplayDoesNotRepeatAWriteOutsideItsEntity(t *testing.T) {
	for what, counter := range map[string]func(g *game, other ecs.Entity) *int{
		"a resource":     func(g *game, _ ecs.Entity) *int { return &g.score.Get().Goals },
		"another entity": func(g *game, other ecs.Entity) *int { return &g.purse.Get(other).Coins },
	} {
		t.Run(what, func(t *testing.T) {
			fromEach(t, everyone, undriven, func(t *testing.T, s seat) {
				st := s.open(t)
				me, other := st.pilot(), st.prop(Body{})
				aether.Set(st.server.net, me, Target{other})
				st.Step(settle)
				st.share(func(g *game, e ecs.Entity) {
					if x := g.body.Get(e).X; 1.95 < x && x < 2.05 {
						*counter(g, g.target.Get(e).Entity)++
					}
				})
				counts := steadily(t, st, me, func() int { return *counter(st.viewer.Game, st.mine(other)) })
				// It may be put back for a while, until the server's own write shows.
				assert.Equal(t, 1, slices.Max(counts), counts)
				assert.Equal(t, 1, counts[len(counts)-1])
			})
		})
	}
}

func TestAReferenceThatLosesItsTargetReadsAsZero(t *testing.T) {
	for _, how := range []string{"despawned", "hidden"} {
		for _, c := range []struct {
			prey    style
			replays bool
		}{{interpolated, false}, {interpolated, true}, {direct, false}, {direct, true}, {predicted, false}, {predicted, true}} {
			t.Run(fmt.Sprintf("%s %+v", how, c), func(t *testing.T) {
				fromEach(t, guests, anyStyle, func(t *testing.T, s seat) {
					st := s.open(t)
					e, prey, g := st.subject(), st.Spawn(st.server.body.ID()), st.viewer.Game
					aether.Set(st.server.net, e, Target{prey})
					st.Player(st.viewer).SetStrategy(prey, strategy[c.prey])
					st.Step(settle)
					own, ownPrey, wrong := st.mine(e), st.mine(prey), 0
					require.Equal(t, ownPrey, g.target.Get(own).Entity)
					look := func() {
						if named := g.target.Get(own).Entity; !named.IsZero() && (named != ownPrey || !g.alive(named)) {
							wrong++
						}
					}
					g.frame, g.rule = look, func(*game, ecs.Entity) { look() }
					if c.replays {
						st.upset(e)
					}
					if how == "hidden" {
						st.Player(st.viewer).Hide(prey)
					} else {
						st.server.net.Despawn(prey)
					}
					st.during(settle, func() { st.Spawn() })
					assert.Zero(t, wrong, "reads of a dead or another entity")
					assert.Zero(t, g.target.Get(own).Entity)
				})
			})
		}
	}
}

func TestAReferenceToASpawnThatTheServerNeverMadeReadsAsZero(t *testing.T) {
	fromEach(t, guests, predicts, func(t *testing.T, s seat) {
		st := s.open(t)
		e, g := st.subject(), st.viewer.Game
		aether.Set(st.server.net, e, Target{})
		st.Step(settle)
		g.rule = func(g *game, e ecs.Entity) {
			if g.pads.For(e).Act {
				g.net.SpawnPredicted(e, 0, func(pet ecs.Entity) { g.target.Get(e).Entity = pet }, g.coin.ID())
			}
		}
		g.pads.Set(Pad{Act: true})
		var named []bool
		st.during(settle, func() {
			pet := g.target.Get(st.mine(e)).Entity
			require.True(t, pet.IsZero() || g.alive(pet), "it names a dead entity")
			named = append(named, !pet.IsZero())
		})
		assert.Contains(t, named, true)
		assert.NoError(t, st.Diff())
	})
}

func TestAnEffectShowsOnceWhenACorrectionMovesIt(t *testing.T) {
	for _, shift := range []int{-9, -3, 0, 3, 9, 15} {
		t.Run(fmt.Sprint(shift, " ticks"), func(t *testing.T) {
			fromEach(t, everyone, undriven, func(t *testing.T, s seat) {
				st := s.open(t)
				e := st.subject()
				st.share(func(g *game, e ecs.Entity) {
					if fuse := g.shield.Get(e); fuse != nil && fuse.Left > 0 {
						fuse.Left--
						if fuse.Left == 0 {
							assert.NoError(t, g.sounds.Play(e, Sound{"bang"}))
						}
					}
				})
				aether.Set(st.server.net, e, Shield{settle})
				// The change comes too late for one who predicts, or just in time for the server.
				st.Step(settle - max(2, 1-shift))
				st.server.shield.Get(e).Left += shift
				st.Step(15 + settle)
				assert.Equal(t, []string{"bang"}, st.viewer.Game.heard)
				assert.Equal(t, []string{"bang"}, st.other.Game.heard)
			})
		})
	}
}

func TestEffectsThatDifferInTheirPayloadEachShow(t *testing.T) {
	for _, gap := range []int{0, 2, 4, 6, 8} {
		t.Run(fmt.Sprint("the server's after ", gap), func(t *testing.T) {
			fromEach(t, everyone, anyStyle, func(t *testing.T, s seat) {
				st := s.open(t)
				e := st.subject()
				st.share(func(g *game, e ecs.Entity) {
					if g.pads.For(e).Act {
						assert.NoError(t, g.sounds.Play(e, Sound{"jump"}))
						assert.NoError(t, g.sounds.Play(e, Sound{"grunt"}))
					}
				})
				st.viewer.Game.pads.Set(Pad{Act: true})
				st.other.Game.pads.Set(Pad{Act: true})
				st.Step(gap)
				st.server.once(func() { assert.NoError(t, st.server.sounds.Play(e, Sound{"hurt"})) })
				st.Step(settle)
				assert.ElementsMatch(t, []string{"jump", "grunt", "hurt"}, st.viewer.Game.heard)
				assert.ElementsMatch(t, []string{"jump", "grunt", "hurt"}, st.other.Game.heard)
			})
		})
	}
}
