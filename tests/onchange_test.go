package tests

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

// changesOf collects the old and new values that a component's OnChange gives.
func changesOf[T any](t *testing.T, c *aether.Component[T]) *[][2]T {
	all := new([][2]T)
	c.OnChange(func(e ecs.Entity, was, now T) {
		assert.Equal(t, now, *c.Get(e), "it is in the world")
		*all = append(*all, [2]T{was, now})
	})
	return all
}

func TestOnChangeGivesEachShownChangeOnEveryRoleAndStrategy(t *testing.T) {
	for _, strategy := range []components.Strategy{components.Interpolate, components.Direct, components.Predict} {
		m := aethertest.New(t, aethertest.Options{Clients: 1, Host: true, Link: badLink}, setup(walking))
		server := m.Server
		var cells []*[][2]Terrain
		var scores [2][][2]Score
		for i, n := range []*node{server, m.Clients[0]} {
			cells = append(cells, changesOf(t, n.Game.terrain))
			n.Game.score.OnChange(func(was, now Score) { scores[i] = append(scores[i], [2]Score{was, now}) })
		}
		e := spawnAt(m, Position{})
		put(server, e, components.Strategies{Others: strategy})
		for _, change := range []func(){
			func() { aether.Set(server.Net, e, Terrain{[]byte{1}}) },
			func() { server.Game.terrain.Get(e).Cells[0] = 2 },
			func() { aether.Set(server.Net, e, Terrain{[]byte{2}}) },
			func() { server.World.Remove(e, server.Game.terrain.ID()) },
			func() { aether.Set(server.Net, e, Terrain{[]byte{3}}) },
			func() { aether.Set(server.Net, e, Terrain{[]byte{3, 4}}) },
			func() { server.World.RemoveEntity(e) },
			func() { server.Game.score.Set(Score{Red: 1}) },
			func() { server.Game.score.Get().Blue++ },
		} {
			change()
			m.Run(time.Second)
		}
		for i := range cells {
			assert.Equal(t, [][2]Terrain{{{[]byte{1}}, {[]byte{2}}}, {{[]byte{3}}, {[]byte{3, 4}}}}, *cells[i], strategy)
			assert.Equal(t, [][2]Score{{{}, {1, 0}}, {{1, 0}, {1, 1}}}, scores[i])
		}
	}
}

func TestReplayThatEndsOnTheSameValueCallsNoOnChange(t *testing.T) {
	m, server, client := duo(t, slowLink, walking, func(_ *aether.App, net *aether.Plugin, g *game) {
		net.AddPredictedFunc(func(*ecs.World) {
			g.label.Each(func(e ecs.Entity, l *Label) {
				if g.controls.For(e).Fire {
					l.Text += "!"
				}
			})
		})
	})
	e, _ := avatar(m, client)
	put(server, e, Label{})
	m.Run(time.Second)
	labels, replayed := changesOf(t, client.Game.label), client.Net.Stats().Replayed
	client.Game.controls.Set(Controls{Fire: true})
	m.Step(2)
	require.Len(t, *labels, 1, "a predicted change shows at once")
	for range 30 {
		server.Game.position.Get(e).Y++
		m.Step(1)
	}
	assert.Greater(t, client.Net.Stats().Replayed, replayed+100)
	assert.Equal(t, [][2]Label{{{""}, {"!"}}}, *labels)
}

func TestOnChangeIgnoresWhatTheWireDoesAndASteadyFrameAllocatesNothing(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Host: true}, setup())
	e := spawnAt(m, Position{X: 1})
	aether.Set(m.Server.Net, e, Label{"still"})
	m.Step(5)
	calls := 0
	m.Server.Game.position.OnChange(func(ecs.Entity, Position, Position) { calls++ })
	m.Server.Game.label.OnChange(func(ecs.Entity, Label, Label) { calls++ })
	m.Server.Game.position.Get(e).X += 0.0001
	m.Step(300)
	assert.Zero(t, calls)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		m.Server.Game.position.Get(e).X++
		m.Step(1)
	}))
	assert.Equal(t, 101, calls)
}

func TestOnChangeFindsAnEditInsideACollectionAndGivesValuesOfTheirOwn(t *testing.T) {
	type Chest struct {
		Counts map[string]int
		Slots  []Label
	}
	m := aethertest.New(t, aethertest.Options{Host: true, Clients: 1}, func(_ *aether.App, net *aether.Plugin) *aether.Component[Chest] {
		return aether.Replicate[Chest](net)
	})
	chest := func(count int, text string) Chest { return Chest{map[string]int{"a": count, "b": 0}, []Label{{text}}} }
	e, onHost, onGuest := m.Spawn(), changesOf(t, m.Server.Game), changesOf(t, m.Clients[0].Game)
	aether.Set(m.Server.Net, e, chest(1, "x"))
	m.Step(20)
	m.Server.Game.Get(e).Counts["a"]++
	m.Step(20)
	m.Server.Game.Get(e).Slots[0].Text = "y"
	m.Step(20)
	want := [][2]Chest{{chest(1, "x"), chest(2, "x")}, {chest(2, "x"), chest(2, "y")}}
	assert.Equal(t, want, *onHost)
	assert.Equal(t, want, *onGuest)
}

func TestOnChangeNeverTakesANewEntityForAnOldOneAfterAReset(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Host: true, Config: aether.Config{SendRate: 10}}, setup())
	moves := changesOf(t, m.Server.Game.position)
	spawnAt(m, Position{X: 1})
	m.Step(12)
	m.Server.World.Reset()
	e := spawnAt(m, Position{X: 2})
	m.Step(12)
	m.Server.Game.position.Get(e).X = 3
	m.Step(12)
	assert.Equal(t, [][2]Position{{{X: 2}, {X: 3}}}, *moves)
}

func TestOnChangeNeedsAFunctionAndAReplicatedType(t *testing.T) {
	net := aether.NewServer(aether.Config{Logger: quiet})
	aether.Rollback[Label](net).OnChange(func(ecs.Entity, Label, Label) {})
	aether.ReplicateResource[Score](net).OnChange(nil)
	assert.ErrorContains(t, net.Err(), "Label.OnChange needs")
	assert.ErrorContains(t, net.Err(), "Score.OnChange needs")
}
