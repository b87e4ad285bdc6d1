package player

import (
	"fmt"
	"testing"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/tests/fixture"
)

func TestEachCallbackComesOnceAndHasItsPartner(t *testing.T) {
	w := fixture.New(t)
	l, e := New(w.World, 1, false), w.Spawn(0, []arche.ID{w.Health.ID})
	var heard []string
	hear := func(what string) []func(arche.Entity) {
		return []func(arche.Entity){func(e arche.Entity) { heard = append(heard, fmt.Sprint(what, fixture.Get[fixture.Health](w, e))) }}
	}
	l.OnSpawn, l.OnDespawn, w.Health.OnAdd, w.Health.OnRemove = hear("spawn"), hear("despawn"), hear("add"), hear("remove")
	var told Told
	var has store.Mask
	has.Set(w.Health.Index)
	l.Announce(&told, e, has, false)
	l.Announce(&told, e, has, false)
	// The game has removed it, and still reads its last value in the callback.
	w.Toggle(e, w.Health.ID, false)
	for range 2 {
		l.Farewell(&told, func(_ *registry.Component, value unsafe.Pointer) (none world.Entity) {
			(*fixture.Health)(value).Points = 9
			return none
		})
	}
	assert.Equal(t, []string{"spawn&{0}", "add&{0}", "remove&{9}", "despawn<nil>"}, heard)
}

func TestReadyIsSaidOnceForEachLevel(t *testing.T) {
	l := New(fixture.New(t).World, 1, true)
	var said []uint64
	l.Say = func(_ uint64, rest []byte) {
		_, numbers, _ := wire.ParseControl(rest, 1)
		said = append(said, numbers[0])
	}
	l.MarkReady()
	l.EnterLevel(1, "skipped")
	l.EnterLevel(2, "cave")
	l.MarkReady()
	l.MarkReady()
	assert.Equal(t, []uint64{2}, said)
}

func TestReplayKnowsWhichTicksWerePaused(t *testing.T) {
	app, m := fixture.New(t).App, Match{}
	assert.True(t, m.SetPaused(app, true, 10))
	assert.False(t, m.SetPaused(app, true, 11))
	assert.True(t, m.PausedAt(99))
	m.SetPaused(app, false, 12)
	for tick := range netid.Tick(20) {
		assert.Equal(t, tick == 10 || tick == 11, m.PausedAt(tick), tick)
	}
}
