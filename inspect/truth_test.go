package inspect

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestChosenPlayerWhoLeftIsNotReplacedByAnother(t *testing.T) {
	m := play(t, faults{}, unlisted, 2)
	require.NoError(t, m.Clients[0].Net.Disconnect())
	m.Run(time.Second)
	r := ask(t, m, m.Server, "player=1")
	assert.Equal(t, aether.ClientID(1), r.Chosen)
	assert.Equal(t, "has left", r.Absence)
	assert.Nil(t, r.Bytes)
	assert.Nil(t, r.Entity.Sight)
}

func TestSilenceIsTimedOnBothSidesWithNoPageOpen(t *testing.T) {
	m := play(t, faults{}, unlisted, 2)
	m.Clients[0].Link.SetLink(sim.Link{Loss: 1})
	m.Run(4400 * time.Millisecond)
	r := ask(t, m, m.Server, "")
	assert.InDelta(t, 4.3, r.Players.Items[0].Silent, 0.3)
	assert.Zero(t, r.Players.Items[1].Silent)
	assert.Equal(t, "has been silent for 4 s.", r.Findings[0].Fact)
	assert.InDelta(t, 4.3, ask(t, m, m.Clients[0], "").Link.Silent, 0.3)

	m.Clients[0].Link.SetLink(sim.Link{})
	m.Run(4 * time.Second)
	assert.Zero(t, ask(t, m, m.Server, "").Players.Items[0].Silent)
}

func TestPauseIsShownAndIsNotSilence(t *testing.T) {
	m := play(t, faults{}, unlisted, 1)
	assert.False(t, ask(t, m, m.Server, "").Paused)
	require.NoError(t, m.Server.Net.SetPaused(true))
	m.Run(5 * time.Second)
	for _, r := range []*report{ask(t, m, m.Server, ""), ask(t, m, m.Clients[0], "")} {
		assert.True(t, r.Paused)
		assert.Empty(t, r.Findings)
	}
}

func TestSinglePushIsBlamedOnlyOnASystemThatWasSeenToMakeIt(t *testing.T) {
	const named, unknown = "System shove changed Position.X on this client", "cannot tell why"
	for name, c := range map[string]struct {
		pageOpen, byServer bool
		want               string
	}{
		"seen":          {pageOpen: true, want: named},
		"unseen":        {want: unknown},
		"by the server": {pageOpen: true, byServer: true, want: unknown},
	} {
		t.Run(name, func(t *testing.T) {
			m := play(t, faults{}, unlisted, 1)
			client := m.Clients[0]
			client.Game.controls.Set(Controls{Right: true})
			if c.pageOpen {
				watch(t, m, client)
			}
			if c.byServer {
				m.Server.Game.position.Each(func(_ ecs.Entity, p *Position) { p.X++ })
			} else {
				client.Game.shove = 1
			}
			found := watch(t, m, client).Findings
			require.Len(t, found, 1)
			assert.Contains(t, found[0].Fact, "corrected once")
			assert.Contains(t, found[0].Advice, c.want)
		})
	}
}

func TestEndedSessionLeavesNoCorrections(t *testing.T) {
	m := play(t, faults{wind: true}, unlisted, 1)
	before := watch(t, m, m.Clients[0])
	require.NotEmpty(t, before.Corrections)
	require.NoError(t, m.Server.Net.Shutdown(""))
	after := watch(t, m, m.Clients[0])
	assert.NotEqual(t, before.Match, after.Match)
	assert.Empty(t, after.Corrections)
	assert.Empty(t, after.Findings)
	assert.Contains(t, after.Link.Reason, "shutdown")
}

func TestSteadyGameUsesASteadyShareOfItsBudget(t *testing.T) {
	for _, budget := range []int{2000, 8000, 64000} {
		m := play(t, faults{noise: true}, unlisted, 1)
		m.SetLink(sim.Link{Latency: 30 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02})
		require.NoError(t, m.Player(m.Clients[0]).SetBudget(budget))
		m.Run(rateWindow + time.Second)
		var shares []float64
		for range 10 * m.Server.App.TickRate() {
			shares = append(shares, ask(t, m, m.Server, "filter=none").Players.Items[0].Rates.State/float64(budget))
		}
		assert.Positive(t, slices.Min(shares))
		assert.LessOrEqual(t, slices.Max(shares), 1.0)
		assert.Less(t, slices.Max(shares)-slices.Min(shares), 0.1)
	}
}

func TestEntitiesAreFoundByNameComponentOwnerAndID(t *testing.T) {
	m := play(t, faults{}, unlisted, 2)
	g := m.Server.Game
	e := m.Player(m.Clients[1]).Spawn(g.badge.ID())
	g.badge.Get(e).Name = "Kestrel"
	m.Step(2)
	want := entitySummary{ID: m.Server.Net.ID(e).String(), Name: "Kestrel", Components: "Badge", Owner: 2}
	for _, filter := range []string{"kEST", "badge", want.ID} {
		assert.Equal(t, []entitySummary{want}, ask(t, m, m.Server, "filter="+filter).Entities.Items, filter)
	}
	r := ask(t, m, m.Server, "filter=player+2")
	assert.Equal(t, 2, r.Entities.Total)
	assert.Equal(t, 33, r.Population)
}

func TestGameCanNameItsEntities(t *testing.T) {
	m := play(t, faults{}, Config{NoListen: true, Name: func(e ecs.Entity) string { return fmt.Sprint("drone <", e.ID(), ">") }}, 0)
	assert.Equal(t, 1, ask(t, m, m.Server, "filter=drone+<7>").Entities.Total)
}

func TestRowsKeepTheirOrderAsEntitiesChange(t *testing.T) {
	m := play(t, faults{}, unlisted, 0)
	ids := func() (all []string) {
		for _, row := range ask(t, m, m.Server, "").Entities.Items {
			all = append(all, row.ID)
		}
		return all
	}
	before, entities := ids(), m.Server.Entities()
	m.Server.World.Add(entities[3], m.Server.Game.badge.ID())
	m.Server.World.RemoveEntity(entities[pageSize-1])
	m.Spawn(m.Server.Game.position.ID())
	m.Step(2)
	assert.Equal(t, before[:pageSize-1], ids()[:pageSize-1])
}
