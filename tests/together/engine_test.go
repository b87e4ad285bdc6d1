package together

import (
	"maps"
	"math"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// outsider is an engine that holds each body's Y itself, and only ever writes it to the world.
func outsider(g *game) {
	state, saved := map[ecs.Entity]float64{}, map[aether.Tick]map[ecs.Entity]float64{}
	g.body.Track(func(e ecs.Entity, b Body) { state[e] = b.Y }, func(e ecs.Entity, _ Body) { delete(state, e) })
	g.net.OnRollback(func(tick aether.Tick) { saved[tick] = maps.Clone(state) }, func(tick aether.Tick) { maps.Copy(state, saved[tick]) })
	g.net.OnCorrect(func(e ecs.Entity, _ aether.Tick) { state[e] = g.body.Get(e).Y })
	g.rule = func(g *game, e ecs.Entity) {
		if state[e]++; g.net.IsServer() && g.purse.Get(e).Coins > 0 {
			g.purse.Get(e).Coins, state[e] = 0, state[e]+1000
		}
		g.body.Get(e).Y = state[e]
	}
}

func TestAnOutsideEngineLearnsOfACorrection(t *testing.T) {
	fromEach(t, guests, predicts, func(t *testing.T, s seat) {
		st := s.open(t, outsider)
		e := st.subject()
		before := st.viewer.Net.Stats().Corrected
		st.server.purse.Get(e).Coins = 1
		st.Step(2 * settle)
		assert.EqualValues(t, 1, st.viewer.Net.Stats().Corrected-before)
		ahead := float64(st.viewer.App.Tick() - st.Server.App.Tick())
		assert.InDelta(t, st.server.body.Get(e).Y+ahead, st.viewer.Game.body.Get(st.mine(e)).Y, quantum)
	})
}

// ledger is what Track has told one side.
type ledger struct {
	held map[ecs.Entity]bool
	last []int
}

func trackPurses(t *testing.T, ledgers map[*game]*ledger) func(*game) {
	return func(g *game) {
		l := &ledger{held: map[ecs.Entity]bool{}}
		ledgers[g] = l
		g.purse.Track(func(e ecs.Entity, _ Purse) {
			assert.False(t, l.held[e], "added twice")
			l.held[e] = true
		}, func(e ecs.Entity, last Purse) {
			assert.True(t, l.held[e], "removed and never added")
			delete(l.held, e)
			l.last = append(l.last, last.Coins)
		})
	}
}

func TestTrackGivesTheLastValueOnEveryRoleHoweverAComponentGoes(t *testing.T) {
	for name, end := range map[string]func(*stage, ecs.Entity){
		"despawned":        func(st *stage, e ecs.Entity) { st.server.net.Despawn(e) },
		"removed by arche": func(st *stage, e ecs.Entity) { st.server.world.RemoveEntity(e) },
		"taken off":        func(st *stage, e ecs.Entity) { st.server.world.Remove(e, st.server.purse.ID()) },
		"reset":            func(st *stage, _ ecs.Entity) { st.server.world.Reset() },
		"closed": func(st *stage, _ ecs.Entity) {
			st.Server.App.Close()
			st.Server.Suspended = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			fromEach(t, guests, undriven, func(t *testing.T, s seat) {
				ledgers := map[*game]*ledger{}
				st := s.open(t, trackPurses(t, ledgers))
				e := st.subject()
				st.server.purse.Get(e).Coins = 7
				aether.Set(st.server.net, e, Coin{}) // a move to another table is no news
				st.Step(settle)
				for _, l := range ledgers {
					require.Len(t, l.held, 1)
					require.Empty(t, l.last)
				}
				end(st, e)
				st.Step(settle)
				for _, l := range ledgers {
					assert.Empty(t, l.held)
					assert.Equal(t, []int{7}, l.last)
				}
			})
		})
	}
}

func TestTrackSeesAWriteJustBeforeADespawnAndASpawnInItsPlace(t *testing.T) {
	ledgers := map[*game]*ledger{}
	st := seat{role: guest, style: predicted}.open(t, trackPurses(t, ledgers))
	e := st.subject()
	var next ecs.Entity
	st.server.once(func() {
		st.server.purse.Get(e).Coins = 3
		st.server.net.Despawn(e)
		next = st.Spawn(st.server.purse.ID())
	})
	st.Step(1)
	assert.Equal(t, &ledger{map[ecs.Entity]bool{next: true}, []int{3}}, ledgers[st.server])
}

func isPredicted(g *game, e ecs.Entity) bool {
	return g.world.Has(e, ecs.ComponentID[components.Predicted](g.world))
}

func TestAClientPassesBetweenInterpolationAndItsOwnPredictionWithNoJump(t *testing.T) {
	fromEach(t, guests, []style{interpolated}, func(t *testing.T, s seat) {
		st := s.open(t)
		st.share(func(g *game, e ecs.Entity) { g.body.Get(e).X += stride })
		e, g := st.subject(), st.viewer.Game
		mine := st.mine(e)
		was, _ := g.body.Visual(mine)
		for _, on := range []bool{true, false, true} {
			g.net.PredictLocally(mine, on)
			st.during(2*settle, func() {
				now, _ := g.body.Visual(mine)
				require.InDelta(t, stride, now.X-was.X, 4*stride)
				was = now
			})
			assert.Equal(t, on, isPredicted(g, mine))
			assert.Equal(t, on, was.X > st.server.body.Get(e).X, "it is ahead of the server only while predicted")
		}
		assert.Zero(t, g.net.Stats().Corrected)
	})
}

func TestALocalPredictionAtRestCostsNothingAndIsStillCorrected(t *testing.T) {
	st := seat{role: guest, style: interpolated, link: cleanLink}.open(t)
	e, g := st.subject(), st.viewer.Game
	traffic := func() uint64 {
		before := g.net.Stats().BytesReceived
		st.Step(4 * settle)
		return g.net.Stats().BytesReceived - before
	}
	idle := traffic()
	g.net.PredictLocally(st.mine(e), true)
	assert.InDelta(t, idle, traffic(), 16)
	require.True(t, isPredicted(g, st.mine(e)))
	assert.Zero(t, g.net.Stats().Replayed)

	g.body.Get(st.mine(e)).X = 5
	st.Step(settle)
	assert.Zero(t, g.body.Get(st.mine(e)).X, "the server's silence says that it has not moved")
	assert.EqualValues(t, 1, g.net.Stats().Corrected)
}

func TestAReplayTakesInOnlyTheEntitiesThatInteract(t *testing.T) {
	fromEach(t, guests, predicts, func(t *testing.T, s seat) {
		st := s.open(t)
		// Each of a chain follows the one before, and the last stands apart.
		var chain [4]ecs.Entity
		for i := range chain {
			if chain[i] = st.subject(); i == 1 || i == 2 {
				aether.Set(st.server.net, chain[i], Target{chain[i-1]})
			}
		}
		replayed := map[ecs.Entity]bool{}
		st.share(func(g *game, e ecs.Entity) {
			if target := g.target.Get(e); target != nil {
				g.net.Interact(e, target.Entity)
			}
			if g == st.viewer.Game && g.app.Replaying() {
				replayed[e] = true
			}
		})
		st.Step(settle)
		clear(replayed)
		st.server.body.Get(chain[0]).Y = math.Pi
		st.Step(settle)
		assert.Equal(t, map[ecs.Entity]bool{st.mine(chain[0]): true, st.mine(chain[1]): true, st.mine(chain[2]): true}, replayed)
	})
}
