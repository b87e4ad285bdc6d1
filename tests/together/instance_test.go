package together

import (
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

const cave, crypt, team = 1, 2, 3

func caves(g *game) {
	if g.net.IsServer() {
		_, _ = g.net.SetInstance(cave, true), g.net.SetInstance(crypt, true)
	}
}

func (st *stage) propIn(rules components.Relevance, at Body) ecs.Entity {
	e := st.prop(at)
	aether.Set(st.server.net, e, rules)
	return e
}

// travel takes the viewer and one of its entities to a room.
func (st *stage) travel(e ecs.Entity, room uint32) {
	st.Player(st.viewer).LeaveRoom(st.Player(st.viewer).Instance())
	st.Player(st.viewer).JoinRoom(room)
	aether.Set(st.server.net, e, components.Relevance{Room: room})
}

// inView lets the match settle, and returns the names of those entities that the viewer has.
func (st *stage) inView(named map[string]ecs.Entity) (names []string) {
	st.Step(settle)
	for name, e := range named {
		if !st.mine(e).IsZero() {
			names = append(names, name)
		}
	}
	return names
}

func TestAPlayerSeesOnePlaceAtATime(t *testing.T) {
	for name, distance := range map[string]func(*game){"by distance": located, "with dormancy": func(g *game) { g.locate(true) }, "all": func(*game) {}} {
		t.Run(name, func(t *testing.T) {
			st := seat{role: guest, style: interpolated, link: cleanLink}.open(t, caves, distance)
			hero, player := st.pilot(), st.Player(st.viewer)
			player.JoinRoom(team)
			all := map[string]ecs.Entity{
				"townsman": st.prop(Body{}), "flag": st.propIn(components.Relevance{Room: team}, Body{}),
				"bat": st.propIn(components.Relevance{Room: cave}, Body{}), "fang": st.prop(Body{}),
				"ghost": st.propIn(components.Relevance{Room: crypt}, Body{}), "moon": st.propIn(components.Relevance{Always: true}, Body{}),
			}
			st.adopt(all["fang"], all["bat"])
			outside := []string{"townsman", "flag", "moon"}
			assert.ElementsMatch(t, outside, st.inView(all))

			st.travel(hero, cave)
			assert.ElementsMatch(t, []string{"bat", "fang", "moon"}, st.inView(all))
			assert.Equal(t, "it is outside the client's instance", player.Explain(all["townsman"]).Why)
			assert.ErrorIs(t, st.server.notes.SendTo(player, Note{all["townsman"]}), aether.ErrHidden)
			st.server.net.Despawn(all["bat"])
			assert.ElementsMatch(t, []string{"fang", "moon"}, st.inView(all), "an orphan stays inside")
			assert.EqualValues(t, cave, st.server.net.InstanceOf(all["fang"]))

			player.JoinRoom(crypt)
			aether.Set(st.server.net, hero, components.Relevance{Room: crypt})
			assert.ElementsMatch(t, []string{"ghost", "moon"}, st.inView(all))
			assert.True(t, player.InRoom(team) && !player.InRoom(cave))

			require.NoError(t, st.server.net.SetInstance(crypt, false))
			assert.ElementsMatch(t, append(outside, "ghost"), st.inView(all), "an ordinary room again")
			assert.NotNil(t, st.viewer.Game.score.Get())
			assert.ErrorContains(t, st.server.net.SetInstance(0, true), "open world")
		})
	}
}

func TestAPredictedSpawnAndItsEffectStayInTheMakersInstance(t *testing.T) {
	fromEach(t, everyone, predicts, func(t *testing.T, s seat) {
		st := s.open(t, caves, located)
		st.Player(st.other).Spawn(st.server.body.ID())
		// The maker is in the instance only by what it rides in.
		hero := st.pilot()
		st.adopt(hero, st.propIn(components.Relevance{Room: cave}, Body{}))
		st.Player(st.viewer).JoinRoom(cave)
		var shot ecs.Entity
		st.share(func(g *game, e ecs.Entity) {
			if g.pads.For(e).Act && g.purse.Get(e) != nil {
				g.net.SpawnPredicted(e, 0, func(made ecs.Entity) {
					if aether.Set(g.net, made, components.Relevance{Critical: true}); g.net.IsServer() {
						shot = made
					}
				}, g.body.ID())
				_ = g.sounds.Play(e, Sound{"bang"})
			}
		})
		st.Step(settle)
		st.viewer.Game.pads.Set(Pad{Act: true})
		st.during(settle, func() { require.Len(t, st.other.Entities(), 1) })
		assert.EqualValues(t, cave, st.server.net.InstanceOf(shot))
		assert.Equal(t, []string{"bang"}, st.viewer.Game.heard)
		assert.Empty(t, st.other.Game.heard)

		require.NoError(t, st.server.sounds.Play(st.prop(Body{}), Sound{"bell"}))
		st.Step(settle)
		assert.Equal(t, []string{"bang"}, st.viewer.Game.heard)
		assert.Equal(t, []string{"bell"}, st.other.Game.heard)
	})
}

func TestWhatAPlayerLeftOutsideIsNoViewpointInAnInstance(t *testing.T) {
	st := seat{role: guest, style: interpolated, link: cleanLink}.open(t, caves, located)
	var mule ecs.Entity
	for range 20 {
		mule = st.pilot()
		st.server.body.Get(mule).X = 500
	}
	st.Player(st.viewer).JoinRoom(cave)
	st.pilot()
	all := map[string]ecs.Entity{"mule": mule, "stall": st.prop(Body{X: 500}), "quest": st.Spawn(),
		"bat": st.propIn(components.Relevance{Room: cave}, Body{}), "hoard": st.propIn(components.Relevance{Room: cave}, Body{X: 500})}
	assert.ElementsMatch(t, []string{"mule", "bat", "quest"}, st.inView(all))
	require.NoError(t, st.Player(st.viewer).Follow(all["stall"]))
	assert.ElementsMatch(t, []string{"mule", "quest"}, st.inView(all))
}

func TestAPlayerWhoWaitsToRespawnKeepsTheLastViewpoint(t *testing.T) {
	keep := func(g *game) {
		g.body.Locate(aether.Interest{Low: 50, KeepViewpoint: true}, func(b *Body) components.Vec3 { return components.Vec3{X: b.X} })
	}
	for name, c := range map[string]struct {
		then func(*stage)
		sees []string
	}{
		"waiting":      {func(*stage) {}, []string{"slayer"}},
		"a resume":     {func(st *stage) { st.viewer.Link.Cut() }, []string{"slayer"}},
		"a respawn":    {func(st *stage) { st.pilot() }, []string{"shrine"}},
		"a new level":  {func(st *stage) { _ = st.server.net.ChangeLevel("next") }, nil},
		"an instance":  {func(st *stage) { st.Player(st.viewer).JoinRoom(cave) }, nil},
		"a team alone": {func(st *stage) { st.Player(st.viewer).JoinRoom(team) }, []string{"slayer"}},
	} {
		t.Run(name, func(t *testing.T) {
			st := seat{role: guest, style: interpolated, link: cleanLink}.open(t, caves, keep)
			hero := st.pilot()
			st.server.body.Get(hero).X = 500
			all := map[string]ecs.Entity{"shrine": st.prop(Body{}), "slayer": st.prop(Body{X: 510}), "bat": st.propIn(components.Relevance{Room: cave}, Body{X: 500})}
			st.Step(settle)
			st.server.net.Despawn(hero)
			st.during(settle, func() { require.NotZero(t, st.mine(all["slayer"])) })
			c.then(st)
			assert.ElementsMatch(t, c.sees, st.inView(all))
		})
	}
}

// BenchmarkOtherInstances has a player stand among the entities of an instance that is not the player's, or far from them.
func BenchmarkOtherInstances(b *testing.B) {
	for name, x := range map[string]float64{"at the same place": 0, "far away": 5000} {
		b.Run(name, func(b *testing.B) {
			st := seat{role: guest, style: interpolated}.open(b, caves, located)
			st.travel(st.pilot(), cave)
			for range 10_000 {
				st.propIn(components.Relevance{Room: crypt}, Body{X: x})
			}
			st.Step(settle)
			for b.Loop() {
				st.Step(1)
			}
		})
	}
}
