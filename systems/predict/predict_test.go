package predict

import (
	"testing"
	"time"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/tests/fixture"
)

// rig predicts one entity, which walks a metre a tick from zero at tick 1.
type rig struct {
	*Predictor
	w      *fixture.World
	walker *apply.Mirror
	// also runs in each simulated tick.
	also func()
}

func newRig(t *testing.T) *rig {
	r := &rig{also: func() {}}
	r.w = fixture.New(t, func(w *fixture.World) {
		w.App.AddFunc(ecs.FixedUpdate, func(*arche.World) {
			if r.walker != nil {
				fixture.Get[fixture.Position](w, r.walker.Entity).X++
				r.also()
			}
		}, ecs.Replayable(func(name string, system ecs.System) { r.Run(name, system) }))
	})
	w := r.w.World
	rows, smoothing := world.NewRows(w), NewSmoothing(w, func(*registry.Component, world.Entity) bool { return true })
	r.Predictor = New(w, rows, apply.New(w, rows, player.New(w, 1, false), smoothing.Snap), smoothing, new(player.Match), new(Hooks))
	r.step(t, 1)
	r.walker = r.mirror(1, wire.Predict, fixture.Row(r.w, r.w.Position, fixture.Position{}))
	r.Confirm(r.walker, r.walker.Replica.Newest())
	r.Reconcile()
	return r
}

func (r *rig) mirror(slot uint32, strategy wire.Strategy, row store.Row) *apply.Mirror {
	m := r.mirrors.Add()
	m.Strategy = strategy
	r.mirrors.Bind(m, &replica.Replica{ID: netid.New(0, 0, slot), States: []*replica.State{{Row: row, Tick: 1}}})
	r.mirrors.Show(m, m.Replica.Newest(), apply.All)
	return m
}

func (r *rig) step(t *testing.T, ticks int) {
	for range ticks {
		require.NoError(t, r.w.App.Update(r.w.App.Step()))
		r.Record()
	}
}

func (r *rig) confirm(tick netid.Tick, x float64) {
	state := &replica.State{Row: fixture.Row(r.w, r.w.Position, fixture.Position{X: x}), Tick: tick}
	r.walker.Replica.States = append(r.walker.Replica.States, state)
	r.Confirm(r.walker, state)
	r.Reconcile()
}

func TestOnlyAMissIsReplayedFromTheServersState(t *testing.T) {
	r := newRig(t)
	r.step(t, 10)
	r.confirm(4, 3)
	assert.Equal(t, Counts{Confirmed: 1}, r.Counts)
	r.confirm(5, 104)
	assert.Equal(t, Counts{Confirmed: 2, Corrected: 1, Replayed: 6}, r.Counts)
	assert.Equal(t, 110.0, fixture.Get[fixture.Position](r.w, r.walker.Entity).X)
	r.confirm(6, 105)
	assert.EqualValues(t, 1, r.Counts.Corrected, "the replay rewrote the history")
}

func TestReplayDoesNotRepeatAWriteToAnotherEntity(t *testing.T) {
	r := newRig(t)
	crate := r.mirror(2, wire.Direct, fixture.Lanes(r.w, r.w.Health, 100)).Entity
	r.also = func() { fixture.Get[fixture.Health](r.w, crate).Points-- }
	r.step(t, 10)
	r.confirm(5, 104)
	assert.EqualValues(t, 6, r.Counts.Replayed)
	assert.EqualValues(t, 90, fixture.Get[fixture.Health](r.w, crate).Points)
}

func TestCorrectionIsEasedOutOnScreen(t *testing.T) {
	r := newRig(t)
	drawn := func() float64 {
		var p fixture.Position
		r.smoothing.Visual(unsafe.Pointer(&p), r.w.Position, r.walker.Entity)
		return p.X
	}
	r.step(t, 10)
	before := drawn()
	r.confirm(5, 6)
	assert.InDelta(t, before, drawn(), 1e-9)
	for range time.Second / r.w.App.Delta() {
		last := drawn()
		r.smoothing.Decay()
		assert.InDelta(t, 0.25, drawn()-last, 0.25)
	}
	assert.InDelta(t, before+2, drawn(), 0.01)
}
