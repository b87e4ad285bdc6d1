package world_test

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"
	"weak"

	arche "github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/tests/fixture"
)

func TestDeadEntityIsNotTheOneThatTookItsPlace(t *testing.T) {
	w := fixture.New(t)
	dead, id := w.Spawn(7, nil), netid.New(0, 0, 1)
	w.IDs.Bind(id, dead)
	w.Destroy(dead)
	heir := w.Spawn(8, nil)
	require.Equal(t, dead.ID(), heir.ID())
	assert.Zero(t, w.OwnerOf(dead))
	assert.Zero(t, w.Entity(id))

	for e, want := range map[arche.Entity]arche.Entity{dead: {}, heir: heir} {
		target := fixture.Target{Entity: e}
		w.ForgetDead(w.Target.Type, unsafe.Pointer(&target))
		assert.Equal(t, want, target.Entity)
	}
}

func TestResetIsNoticedOnceAndForgetsTheIDs(t *testing.T) {
	w, resets, id := fixture.New(t), 0, netid.New(0, 0, 1)
	w.OnReset(func() { resets++ })
	w.IDs.Bind(id, w.Spawn(0, nil))
	w.NoticeReset()
	w.Reset()
	w.Spawn(0, nil)
	w.NoticeReset()
	w.NoticeReset()
	assert.Equal(t, 1, resets)
	assert.Zero(t, w.Entity(id))
}

func TestStringIsKeptUntilItsComponentIsGone(t *testing.T) {
	w := fixture.New(t)
	e, text := w.Spawn(0, nil), strings.Repeat("x", 100)
	world.Put(w.World, e, fixture.Label{Text: text})
	data := weak.Make(unsafe.StringData(text))
	held := func() bool {
		for range 64 {
			w.Sweep()
		}
		runtime.GC()
		return data.Value() != nil
	}
	// From here on, only the kept copy points to it.
	fixture.Get[fixture.Label](w, e).Text = ""
	assert.True(t, held())
	w.Toggle(e, w.Label.ID, false)
	assert.False(t, held())
	runtime.KeepAlive(w)
}

func TestRowsAreBlendedAndComparedAsValues(t *testing.T) {
	w := fixture.New(t)
	rows := world.NewRows(w.World)
	from, to := fixture.Row(w, w.Position, fixture.Position{X: 1}), fixture.Row(w, w.Position, fixture.Position{X: 1, Y: 4})
	var got fixture.Position
	assert.False(t, rows.Decode(w.Health.New(), w.Health, &from))
	assert.True(t, rows.DecodeBetween(unsafe.Pointer(&got), w.Position, &from, &to, 0.25))
	assert.Equal(t, fixture.Position{X: 1, Y: 1}, got)
	field, size := rows.Compare(w.Position, unsafe.Pointer(&got), &to)
	assert.Equal(t, "Y", field.Name)
	assert.InDelta(t, 3, size, 1e-9)
}

func TestHandlersPanicIsReportedWithItsSender(t *testing.T) {
	w := fixture.New(t)
	var reported error
	w.Log.OnError = append(w.Log.OnError, func(err error) { reported = err })
	func() {
		defer w.Contain("Chat", 7)
		panic("oops")
	}()
	assert.ErrorContains(t, reported, "the handler of Chat from client 7 panicked: oops")
	assert.NoError(t, w.App.Update(0))
}
