package state_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/tests/fixture"
)

type game struct {
	position *aether.Component[fixture.Position]
	label    *aether.Component[fixture.Label]
	target   *aether.Component[fixture.Target]
}

func newMatch(t *testing.T) *aethertest.Match[game] {
	return aethertest.New(t, aethertest.Options{}, func(_ *aether.App, net *aether.Plugin) game {
		return game{aether.Replicate[fixture.Position](net), aether.Replicate[fixture.Label](net), aether.Replicate[fixture.Target](net)}
	})
}

// follow returns each entity's lanes, as a feed that starts now has them.
func follow(net *aether.Plugin) (lanes map[aether.NetworkID][]int64, stop func()) {
	lanes = map[aether.NetworkID][]int64{}
	return lanes, net.WatchState(func(frame *aether.StateFrame) *aether.StateFrame {
		for _, id := range frame.Removed {
			delete(lanes, id)
		}
		for _, e := range frame.Entities {
			lanes[e.ID] = slices.Clone(e.Lanes)
		}
		return frame
	})
}

func TestFeedOfChangesAddsUpToAWholeFrame(t *testing.T) {
	m, random := newMatch(t), rand.New(rand.NewPCG(1, 1))
	g, world := m.Server.Game, m.Server.World
	changes, _ := follow(m.Server.Net)
	for range 100 {
		m.Spawn(g.position.ID())
		for _, e := range m.Server.Entities() {
			switch luck := random.IntN(20); {
			case luck == 0:
				world.RemoveEntity(e)
			case luck == 1 && g.label.Get(e) != nil:
				world.Remove(e, g.label.ID())
			case luck == 2:
				aether.Set(m.Server.Net, e, fixture.Label{Text: "abcdef"[random.IntN(6):]})
			case luck < 8:
				g.position.Get(e).X++
			}
		}
		whole, stop := follow(m.Server.Net)
		m.Step(1)
		stop()
		require.Len(t, whole, len(m.Server.Entities())+1)
		require.Equal(t, whole, changes)
	}
}

func TestImportRestoresReferencesOrChangesNothing(t *testing.T) {
	from, to := newMatch(t), newMatch(t)
	hunter, prey := from.Spawn(), from.Spawn()
	aether.Set(from.Server.Net, hunter, fixture.Target{Entity: prey})
	aether.Set(from.Server.Net, prey, fixture.Label{Text: "hare"})
	frame, err := from.Server.Net.ExportState()
	require.NoError(t, err)

	broken := *frame
	broken.Entities = append(slices.Clone(frame.Entities), frame.Entities[1])
	_, err = to.Server.Net.ImportState(&broken)
	assert.ErrorContains(t, err, "listed twice")
	assert.Empty(t, to.Server.Entities())

	made, err := to.Server.Net.ImportState(frame)
	require.NoError(t, err)
	g := to.Server.Game
	assert.Equal(t, "hare", g.label.Get(g.target.Get(made[from.Server.Net.ID(hunter)]).Entity).Text)
}
