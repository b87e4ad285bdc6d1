package together

import (
	"fmt"
	"math/bits"
	"slices"
	"sort"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
)

// A tag registers a type of its own under a name. Each level below has four times the types of the one before.
type (
	tag          func(net *aether.Plugin, name string) ecs.ID
	flag[T any]  struct{}
	north[T any] struct{}
	south[T any] struct{}
	east[T any]  struct{}
	west[T any]  struct{}
)

func tagOf[T any](net *aether.Plugin, name string) ecs.ID {
	return aether.Replicate[flag[T]](net, aether.Name(name)).ID()
}

func tags4[T any]() []tag {
	return []tag{tagOf[north[T]], tagOf[south[T]], tagOf[east[T]], tagOf[west[T]]}
}

func tags16[T any]() []tag {
	return slices.Concat(tags4[north[T]](), tags4[south[T]](), tags4[east[T]](), tags4[west[T]]())
}

func tags64[T any]() []tag {
	return slices.Concat(tags16[north[T]](), tags16[south[T]](), tags16[east[T]](), tags16[west[T]]())
}

func register(net *aether.Plugin, count int) (ids []ecs.ID) {
	for i, add := range slices.Concat(tags64[int8](), tags64[int16](), tags64[int32](), tags64[int64]())[:count] {
		ids = append(ids, add(net, fmt.Sprint("Flag", i)))
	}
	return ids
}

func TestAsManyTypesAsAreAcceptedCanBePlayedWith(t *testing.T) {
	refused := func(count int) (refused bool) {
		for _, role := range []aether.Role{aether.RoleSinglePlayer, aether.RoleClient} {
			require.NotPanics(t, func() {
				world := ecs.NewWorld()
				app, net := aether.NewApp(&world), aether.New(role, aether.Config{ManualConnect: true, Logger: quiet})
				defer app.Close()
				app.AddPlugin(net)
				located(newGame(app, net))
				register(net, count)
				refused = app.Start() != nil || refused
			}, "%d types on a %v", count, role)
		}
		return refused
	}
	require.True(t, refused(ecs.MaskTotalBits))
	most := sort.Search(ecs.MaskTotalBits, refused) - 1
	require.Greater(t, most, ecs.MaskTotalBits-48, "the library and this game need fewer types than that")
	fromEach(t, everyone, anyStyle, func(t *testing.T, s seat) {
		require.NotPanics(t, func() {
			flags := map[*game][]ecs.ID{}
			st := s.open(t, located, func(g *game) { flags[g] = register(g.net, most) })
			e := st.subject()
			st.server.world.Add(e, flags[st.server]...)
			aether.Set(st.server.net, e, components.Relevance{Always: true})
			aether.Set(st.server.net, e, components.PredictionGroup{})
			st.server.jump(e, far)
			st.Converge()
			st.viewer.Game.body.Visual(st.mine(e))
			st.Step(1)
		})
	})
}

func TestAClientOutlastsMoreSetsOfComponentsThanItMayHold(t *testing.T) {
	slow.Test(t)
	const held, limit = 200, 16384
	options := aethertest.Options{Clients: 1, Config: aether.Config{Budget: aether.Unlimited, Workers: 1, Logger: quiet}}
	m := aethertest.New(t, options, func(_ *aether.App, net *aether.Plugin) []ecs.ID { return register(net, 15) })
	world, flags := m.Server.World, m.Server.Game
	// Each entity has its number in the low flags, and counts through a Gray code in the rest, so no set comes twice.
	var units []ecs.Entity
	for number := range held {
		units = append(units, m.Spawn())
		for bit, id := range flags[:8] {
			if number>>bit&1 == 1 {
				world.Add(units[number], id)
			}
		}
	}
	for round := uint(1); round < limit/held+5; round++ {
		m.Step(1)
		require.Equal(t, aether.Connected, m.Clients[0].Net.State(), "after %d sets: %v", round*held, m.Clients[0].Net.Reason())
		for _, e := range units {
			if id := flags[8+bits.TrailingZeros(round)]; world.Has(e, id) {
				world.Remove(e, id)
			} else {
				world.Add(e, id)
			}
		}
	}
	m.Converge()
	assert.Len(t, m.Clients[0].Entities(), held)
}

func TestAnOldIDNamesNothingAfterAWorldIsReset(t *testing.T) {
	fromEach(t, everyone, undriven, func(t *testing.T, s seat) {
		st := s.open(t)
		e := st.subject()
		id := st.server.net.ID(e)
		if s.role != host {
			// A client's own entities take the places of those that it had.
			g := st.viewer.Game
			g.world.Reset()
			for range 3 {
				assert.NotEqual(t, g.world.NewEntity(), g.net.Entity(id), "on the client")
			}
			st.Step(settle)
			assert.NoError(t, st.Diff())
		}
		st.server.world.Reset()
		fresh := st.Spawn(st.server.body.ID())
		assert.Zero(t, st.server.net.Entity(id), "on the server")
		assert.NotEqual(t, id, st.server.net.ID(fresh))
		st.Step(settle)
		assert.Zero(t, st.server.net.Entity(id))
		assert.Zero(t, st.viewer.Net.Entity(id))
		assert.Len(t, st.viewer.Entities(), 1)
	})
}

func TestAnImportedTickIsRefusedOrClientsCanJoinAtIt(t *testing.T) {
	for _, tick := range []aether.Tick{1 << 32, 1<<40 - 1, 1 << 40, 1 << 62} {
		t.Run(fmt.Sprint(tick), func(t *testing.T) {
			m := aethertest.New(t, aethertest.Options{Config: aether.Config{Logger: quiet}}, newGame)
			m.Spawn(m.Server.Game.body.ID())
			frame, err := m.Server.Net.ExportState()
			require.NoError(t, err)
			frame.Tick = tick
			if _, err := m.Server.Net.ImportState(frame); err != nil {
				assert.Greater(t, tick, aether.Tick(1<<32), "a server reaches that tick in two years")
				assert.Len(t, m.Server.Entities(), 1, "nothing has changed")
			}
			m.Step(settle)
			client := m.Join()
			m.Step(settle)
			require.Equal(t, aether.Connected, client.Net.State(), client.Net.Reason())
			assert.NoError(t, m.Diff())
		})
	}
}
