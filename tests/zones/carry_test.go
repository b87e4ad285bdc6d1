package zones

import (
	"bytes"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
)

type (
	// Hunter has what is not replicated at every depth.
	Hunter struct {
		Level  int8
		Hunger float64    `net:"-"`
		Prey   ecs.Entity `net:"-"`
		route  []Position `net:"-"`
		Paws   [2]Paw
		Cubs   []Paw
		Dens   map[string]Paw
		Cache  *int `net:"-"`
	}
	Paw struct {
		Size  int8
		Thorn int16 `net:"-"`
	}
	Cooldown struct{ Ticks int32 }
)

// logged returns a config, and the lines that are logged through it.
func logged() (aether.Config, func() []string) {
	out := new(bytes.Buffer)
	return aether.Config{Logger: slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelWarn}))},
		func() []string { return strings.FieldsFunc(out.String(), func(r rune) bool { return r == '\n' }) }
}

// newWorldWith registers more on every side.
func newWorldWith(t testing.TB, options aethertest.WorldOptions, more func(*aether.Plugin)) *world {
	if options.Map.Cell == 0 {
		options.Map = fourZones()
	}
	j := &journal{start: Position{-30, -30}}
	w := &world{aethertest.NewWorld(t, options, func(app *aether.App, net *aether.Plugin, restored bool) *game {
		more(net)
		return j.setup(app, net, restored)
	}), j, t}
	w.Step(10)
	return w
}

func get[T any](n *node, id aether.NetworkID) *T {
	return (*T)(n.World.Get(n.Net.Entity(id), ecs.ComponentID[T](n.World)))
}

func TestCarryMovesAllOfAReplicatedComponentAndSendsNoMore(t *testing.T) {
	config, lines := logged()
	w := newWorldWith(t, aethertest.WorldOptions{Config: config, SaveEvery: time.Second}, func(net *aether.Plugin) {
		aether.Carry[Hunter](net, aether.Tag("Cache", "-"))
		aether.Replicate[Hunter](net)
		aether.Rollback[Cooldown](net)
		aether.Carry[Cooldown](net)
	})
	client, _ := w.player(0, Position{-10, -60})
	west := w.Zones[0].Game
	prey, preyID := west.creature(Position{-90, -70}, Velocity{})
	e, id := west.creature(Position{-3, -70}, Velocity{X: 5})
	hunter := Hunter{3, 0.123456789, prey, []Position{{1, 2}}, [2]Paw{{1, 2}, {3, 4}}, []Paw{{5, 6}}, map[string]Paw{"oak": {7, 8}}, new(int)}
	aether.Set(west.net, e, hunter)
	aether.Set(west.net, e, Cooldown{9})
	w.Step(10)
	assert.Zero(t, get[Hunter](w.Zones[1], id).Hunger, "a ghost lacks it")

	check := func() {
		t.Helper()
		require.Equal(t, 1, w.zoneOf(id))
		hunter.Cache, hunter.Prey = nil, get[Hunter](w.Zones[1], id).Prey
		assert.Equal(t, hunter, *get[Hunter](w.Zones[1], id))
		assert.Equal(t, &Cooldown{9}, get[Cooldown](w.Zones[1], id))
		assert.Equal(t, Hunter{Level: 3, Paws: [2]Paw{{Size: 1}, {Size: 3}}, Cubs: []Paw{{Size: 5}}, Dens: map[string]Paw{"oak": {Size: 7}}}, *get[Hunter](client, id))
	}
	w.Run(2500 * time.Millisecond)
	check()
	w.Restart(1)
	w.Run(time.Second)
	check()
	get[Velocity](w.Zones[1], id).X = -20
	w.until(func() bool { return w.zoneOf(id) == 0 })
	assert.Equal(t, west.net.Entity(preyID), get[Hunter](w.Zones[0], id).Prey)
	assert.Empty(t, lines())
}

func TestWhatAnEntityWouldLoseIsNamedOnce(t *testing.T) {
	config, lines := logged()
	w := newWorldWith(t, aethertest.WorldOptions{Config: config}, func(net *aether.Plugin) { aether.Replicate[Hunter](net) })
	cross := func(value Hunter, more ...ecs.ID) []string {
		before := len(lines())
		for range 2 {
			e, id := w.Zones[0].Game.creature(Position{1, -70}, Velocity{X: 20})
			aether.Set(w.Zones[0].Net, e, value)
			for _, component := range more {
				w.Zones[0].World.Add(e, component)
			}
			w.until(func() bool { return w.zoneOf(id) == 1 })
		}
		return lines()[before:]
	}
	named := func(lines []string, want ...string) {
		t.Helper()
		require.Len(t, lines, 1)
		for _, text := range want {
			assert.Contains(t, lines[0], text)
		}
	}
	assert.Empty(t, cross(Hunter{Level: 1, Cubs: []Paw{{Size: 1}}, Dens: map[string]Paw{"oak": {Size: 1}}}))
	named(cross(Hunter{Hunger: 1}), "field=Hunter.Hunger", "call aether.Carry[Hunter]")
	named(cross(Hunter{Cubs: []Paw{{}, {Thorn: 1}}}), "field=Hunter.Cubs")
	named(cross(Hunter{Dens: map[string]Paw{"oak": {Thorn: 1}}}), "field=Hunter.Dens")
	named(cross(Hunter{Paws: [2]Paw{1: {Thorn: 1}}}), "field=Hunter.Paws[1].Thorn")
	named(cross(Hunter{}, ecs.ComponentID[Cooldown](w.Zones[0].World)), "call aether.Carry[Cooldown]")

	before := len(lines())
	e, _ := w.Zones[3].Game.creature(Position{70, 70}, Velocity{})
	aether.Set(w.Zones[3].Net, e, Hunter{route: []Position{{}}})
	w.Run(10 * time.Second)
	named(lines()[before:], "field=Hunter.route", "checkpoint")
}

// The file is from the first release with zones.
func TestAStoredCheckpointHasWhatWasCarried(t *testing.T) {
	b := newBench(t)
	var err error
	b.checkpoints[0], err = os.ReadFile("testdata/carried-1.checkpoint")
	require.NoError(t, err)
	b.now += time.Minute
	z := b.add(aether.ZoneMap{Cell: cell, Columns: 1, Rows: 1}, 0)
	z.play()
	hunters, cooldowns := aether.Replicate[Hunter](z.net), aether.PerPlayer[Cooldown](z.net)
	aether.Carry[Hunter](z.net, aether.Tag("Cache", "-"))
	require.NoError(t, b.step(5))

	var found []Hunter
	hunters.Each(func(_ ecs.Entity, h *Hunter) { found = append(found, *h) })
	assert.Equal(t, []Hunter{{Level: 3, Hunger: 0.5, Cubs: []Paw{{5, 6}}, Dens: map[string]Paw{}}}, found)
	assert.Equal(t, Cooldown{9}, cooldowns.Of(z.net.Client(1)))
}
