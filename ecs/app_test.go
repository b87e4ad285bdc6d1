package ecs

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	arche "github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type journal struct {
	*App
	lines []string
}

func newJournal() *journal {
	world := arche.NewWorld()
	return &journal{App: NewApp(&world)}
}

func (j *journal) add(phase Phase, name string, order ...Order) {
	j.AddFunc(phase, func(*arche.World) { j.lines = append(j.lines, name) }, append(order, Named(name))...)
}

func TestPhasesRunInOrderWithAFixedUpdateForEachTick(t *testing.T) {
	j := newJournal()
	for _, phase := range []Phase{LateUpdate, Update, FixedUpdate, EarlyUpdate} {
		j.add(phase, phase.String())
	}
	require.NoError(t, j.Update(j.Step()*5/2))
	assert.Equal(t, []string{"EarlyUpdate", "FixedUpdate", "FixedUpdate", "Update", "LateUpdate"}, j.lines)
	assert.InDelta(t, 0.5, j.Fraction(), 1e-6)
	require.NoError(t, j.Update(j.Step()/2))
	assert.EqualValues(t, 3, j.Tick())
}

func TestCatchUpIsCapped(t *testing.T) {
	j := newJournal()
	require.NoError(t, j.SetTickRate(128))
	require.NoError(t, j.Update(time.Hour))
	require.NoError(t, j.Update(0))
	assert.EqualValues(t, DefaultCatchUp, j.Tick())
	assert.Equal(t, time.Hour, j.Now())
	assert.ErrorContains(t, j.SetTickRate(129), "use 1 to 128")
}

func TestSystemsRunAsAddedUnlessOrdered(t *testing.T) {
	j := newJournal()
	j.add(Update, "draw", After("move"))
	j.add(Update, "move")
	j.add(Update, "sound")
	j.add(Update, "think", Before("move"))
	j.add(Update, "plugin", Rank(-1))
	require.NoError(t, j.Update(0))
	assert.Equal(t, []string{"plugin", "think", "move", "draw", "sound"}, j.lines)
}

func TestMisuseIsAnErrorThatNamesTheCause(t *testing.T) {
	for want, misuse := range map[string]func(*journal){
		`ordered against "mvoe"`: func(j *journal) { j.add(Update, "a", After("mvoe")) },
		"must each run before the other": func(j *journal) {
			j.add(Update, "a", After("b"))
			j.add(Update, "b", After("a"))
		},
		"is nil":     func(j *journal) { j.AddFunc(Update, nil) },
		"closed app": func(j *journal) { j.Close() },
		"system leaky left a query open": func(j *journal) {
			j.AddFunc(Update, func(w *arche.World) { w.Query(arche.All()) }, Named("leaky"))
		},
		"inside a frame": func(j *journal) { j.AddFunc(Update, func(*arche.World) { j.Stop(j.Update(0)) }) },
		"needs a world":  func(j *journal) { j.App = NewApp(nil) },
	} {
		j := newJournal()
		misuse(j)
		assert.ErrorContains(t, j.Update(0), want)
	}
}

type lifecycle struct{ *journal }

func (l *lifecycle) Initialize(*arche.World) { l.lines = append(l.lines, "initialize") }
func (l *lifecycle) Update(*arche.World)     { l.lines = append(l.lines, "update") }
func (l *lifecycle) Finalize(*arche.World)   { l.lines = append(l.lines, "finalize") }

func TestHooksSurroundEachSystemBetweenItsInitializeAndFinalize(t *testing.T) {
	j := newJournal()
	j.AddSystem(Update, &lifecycle{j})
	hook := func(when string) func(SystemInfo) {
		return func(s SystemInfo) { j.lines = append(j.lines, fmt.Sprint(when, s.Name, " in ", s.Phase)) }
	}
	j.AddHook(Hook{hook("before "), hook("after ")})
	require.NoError(t, j.Update(0))
	j.Close()
	j.Close()
	assert.Equal(t, []string{"initialize", "before lifecycle in Update", "update", "after lifecycle in Update", "finalize"}, j.lines)
}

func TestDeferWaitsForTheQueryToEnd(t *testing.T) {
	j := newJournal()
	e := j.World().NewEntity()
	j.AddFunc(Update, func(w *arche.World) {
		for query := w.Query(arche.All()); query.Next(); {
			j.Defer(func() { w.RemoveEntity(e) })
		}
		assert.True(t, w.Alive(e))
	})
	require.NoError(t, j.Update(0))
	assert.False(t, j.World().Alive(e))
}

func TestRunKeepsTheTickRateUntilItIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, frames := newJournal(), 0
		j.AddFunc(Update, func(*arche.World) { frames++ })
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second+time.Millisecond)
		defer cancel()
		require.NoError(t, j.Run(ctx))
		assert.EqualValues(t, 600, j.Tick())
		assert.Equal(t, 601, frames)

		j, failure := newJournal(), errors.New("lost")
		j.AddFunc(FixedUpdate, func(*arche.World) { j.Stop(failure) })
		assert.ErrorIs(t, j.Run(t.Context()), failure)
	})
}
