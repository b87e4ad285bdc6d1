package apply

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/tests/fixture"
)

func newMirrors(t *testing.T) (*fixture.World, *Mirrors) {
	w := fixture.New(t)
	return w, New(w.World, world.NewRows(w.World), player.New(w.World, 1, false), func(world.Entity) {})
}

// show makes a row the state of the server's entity in a slot.
func (ms *Mirrors) show(slot uint32, row store.Row) *Mirror {
	id, state := netid.New(0, 0, slot), &replica.State{Row: row, Tick: 1}
	m := ms.ByID(id)
	if m == nil {
		m = ms.Add()
	}
	m.Strategy = wire.Direct
	ms.Bind(m, &replica.Replica{ID: id, States: []*replica.State{state}})
	ms.Show(m, state, All)
	return m
}

func TestEntityTakesTheStatesComponentsAndKeepsTheGamesOwn(t *testing.T) {
	type sprite struct{ Frame int }
	w, ms := newMirrors(t)
	e := ms.show(1, fixture.Row(w, w.Health, fixture.Health{Points: 50})).Entity
	assert.Equal(t, &fixture.Health{Points: 50}, fixture.Get[fixture.Health](w, e))
	world.Put(w.World, e, sprite{3})
	ms.show(1, fixture.Row(w, w.Position, fixture.Position{X: 2}))
	assert.Nil(t, fixture.Get[fixture.Health](w, e))
	assert.Equal(t, &fixture.Position{X: 2}, fixture.Get[fixture.Position](w, e))
	assert.Equal(t, &sprite{3}, fixture.Get[sprite](w, e))
}

func TestReferenceFollowsItsTargetAndIsGoodBeforeTheGameHears(t *testing.T) {
	w, ms := newMirrors(t)
	hunter := ms.show(1, fixture.Lanes(w, w.Target, int64(netid.New(0, 0, 2)))).Entity
	var seen []world.Entity
	ms.player.OnSpawn = append(ms.player.OnSpawn, func(world.Entity) { seen = append(seen, fixture.Get[fixture.Target](w, hunter).Entity) })
	prey := ms.show(2, fixture.Lanes(w, w.Health, 1))
	ms.Finish()
	assert.Equal(t, []world.Entity{prey.Entity, prey.Entity}, seen)
	ms.Destroy(prey)
	ms.Finish()
	assert.Zero(t, fixture.Get[fixture.Target](w, hunter).Entity)
}

func TestAuditComesRoundToEveryMirror(t *testing.T) {
	_, ms := newMirrors(t)
	for range 100 {
		ms.Add()
	}
	audited := map[*Mirror]bool{}
	for range auditFrames {
		ms.Audit(func(m *Mirror) { audited[m] = true })
	}
	assert.Len(t, audited, 100)
}
