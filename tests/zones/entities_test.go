package zones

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

func TestAGhostIsSeenUnderTheSameRules(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	east := w.Zones[1].Game
	e, near := east.creature(Position{10, -30}, Velocity{Y: -0.5})
	*east.label.Get(e) = Label{Name: "fox", Secret: 9, Bag: []int16{1, 2}}
	spy, hidden := east.creature(Position{10, -30}, Velocity{})
	aether.Set(east.net, spy, components.Relevance{Room: 5})
	_, far := east.creature(Position{90, -30}, Velocity{})
	beacon, always := w.Zones[3].Game.creature(Position{95, 95}, Velocity{})
	aether.Set(w.Zones[3].Net, beacon, components.Relevance{Always: true})
	client, _ := w.player(0, Position{-20, -30})
	w.Run(time.Second)

	west := w.Zones[0].Game
	ghost := west.net.Entity(near)
	require.True(t, west.isGhost(ghost))
	assert.InDelta(t, east.position.Get(e).Y, west.position.Get(ghost).Y, 1e-4, "it is as of the same tick")
	assert.Zero(t, west.net.Entity(far))
	west.position.Each(func(each ecs.Entity, _ *Position) { assert.NotEqual(t, ghost, each) })
	assert.Equal(t, Label{Name: "fox", Bag: []int16{1, 2}}, *client.Game.label.Get(client.Net.Entity(near)))
	assert.Zero(t, client.Game.spawns[hidden])
	assert.NotZero(t, client.Net.Entity(always))

	west.net.Client(1).JoinRoom(5)
	east.net.Despawn(e)
	w.Run(time.Second)
	assert.NotZero(t, client.Net.Entity(hidden))
	assert.Zero(t, client.Net.Entity(near))
	assert.False(t, west.world.Alive(ghost))
	assert.Empty(t, west.errs)
}

func TestAWriteToAGhostIsReportedAndPutBack(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Config: quiet()})
	_, id := w.Zones[1].Game.creature(Position{10, -30}, Velocity{})
	w.Step(5)
	west := w.Zones[0].Game
	west.tally.Get(west.net.Entity(id)).Hits = 5
	w.Step(1)
	assert.Zero(t, west.tally.Get(west.net.Entity(id)).Hits)
	west.net.Despawn(west.net.Entity(id))
	w.Step(2)
	assert.Equal(t, 10.0, west.position.Get(west.net.Entity(id)).X)
	require.Len(t, west.errs, 2)
	assert.ErrorContains(t, west.errs[0], "changed a ghost (Tally)")
	assert.ErrorContains(t, west.errs[1], "despawned")
}

func TestAnEntityCrossesWithItsChildrenAndKeepsItsID(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{SaveEvery: time.Second})
	west, east := w.Zones[0].Game, w.Zones[1].Game
	e, id := west.creature(Position{-10, -70}, Velocity{X: 20})
	home, homeID := west.creature(Position{-90, -70}, Velocity{})
	west.label.Get(home).Friend, *west.label.Get(e) = e, Label{Name: "fox", Secret: 3, Friend: home}
	aether.Set(west.net, e, Mind{[]string{"east", "west"}})
	child := west.net.Spawn(west.parent.ID())
	west.world.Relations().Set(child, west.parent.ID(), e)
	childID := west.net.ID(child)

	w.until(func() bool { return w.zoneOf(id) != 0 })
	assert.InDelta(t, view/20.0, west.position.Get(e).X, 0.4, "only past the hysteresis")
	w.Step(1)
	there := east.net.Entity(id)
	require.Equal(t, []int{1, 1}, []int{w.zoneOf(id), w.zoneOf(childID)})
	assert.InDelta(t, west.position.Get(e).X, east.position.Get(there).X, 1e-4, "no tick is lost")
	assert.Equal(t, there, east.world.Relations().Get(east.net.Entity(childID), east.parent.ID()))
	assert.Equal(t, []string{"east", "west"}, (*Mind)(east.world.Get(there, ecs.ComponentID[Mind](east.world))).Plan)
	assert.False(t, west.world.Has(e, ecs.ComponentID[Mind](west.world)))

	// Out of reach, and back.
	w.Run(5 * time.Second)
	assert.Nil(t, west.position.Get(e))
	east.velocity.Get(there).X = -20
	w.until(func() bool { return w.zoneOf(id) == 0 })
	assert.Equal(t, e, west.net.Entity(id))
	assert.Equal(t, Label{Name: "fox", Secret: 3, Friend: west.net.Entity(homeID), Bag: west.label.Get(e).Bag}, *west.label.Get(e))
	assert.Equal(t, e, west.label.Get(home).Friend)
	assert.Empty(t, append(west.errs, east.errs...))
}

func TestMailReachesAMovingEntityOnce(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	packets := 0
	w.Route = func(int, int) time.Duration {
		if packets++; packets%7 == 0 {
			return -1
		}
		return time.Duration(packets%3) * 20 * time.Millisecond
	}
	_, id := w.Zones[0].Game.creature(Position{-8, -4}, Velocity{X: 8, Y: 3})
	w.Step(30)
	sent := int32(0)
	for range 150 {
		for _, zone := range w.Zones {
			if e := zone.Net.Entity(id); !e.IsZero() {
				require.NoError(t, zone.Game.hits.Send(e, Hit{}))
				sent++
			}
		}
		w.Step(1)
	}
	w.Run(2 * time.Second)
	zone, e := w.Find(id)
	assert.Equal(t, 2, w.handovers())
	assert.Greater(t, sent, int32(500))
	assert.Equal(t, sent, zone.Game.tally.Get(e).Hits)
}

func TestAShotAcrossTheBorderHitsWhatThePlayerSaw(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Link: internet(1)})
	_, id := w.Zones[1].Game.creature(Position{4, -60}, Velocity{Y: 3})
	client, avatar := w.player(0, Position{-4, -55})
	w.Run(time.Second)
	west, drawn := w.Zones[0], map[aether.Tick]float64{}
	client.App.AddFunc(aether.FixedUpdate, func(*ecs.World) { drawn[client.App.Tick()] = client.Game.position.Get(client.Net.Entity(id)).Y })
	w.Step(30)
	for range 30 {
		w.Step(1)
		seen, ok := west.Game.position.SeenBy(west.Net.Entity(avatar), west.Net.Entity(id))
		require.True(t, ok)
		assert.InDelta(t, drawn[west.App.Tick()], seen.Y, 0.002)
		assert.Less(t, seen.Y, west.Game.position.Get(west.Net.Entity(id)).Y-0.3)
	}
}

func TestACrowdedZoneSplitsAndQuietOnesMerge(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Link: internet(1), Map: aether.ZoneMap{Cell: 50, Columns: 4, Rows: 1, Zones: 1, Spares: 1, SplitAt: 100, MergeAt: 50}})
	first := w.Zones[0].Game
	var ids []aether.NetworkID
	client, avatar := w.player(0, Position{30, 25})
	for i := range 200 {
		_, id := first.creature(Position{float64(i), 20}, Velocity{})
		ids = append(ids, id)
	}
	w.until(func() bool { return w.zoneOf(avatar) == 1 })
	assert.InDelta(t, 100, w.Zones[1].Net.Zone().Stats().Entities, 5)
	w.Run(2 * time.Second)
	assert.Empty(t, client.Game.despawns)

	for _, id := range ids[40:] {
		zone, e := w.Find(id)
		zone.Net.Despawn(e)
	}
	w.until(func() bool { return w.zoneOf(avatar) == 0 })
	w.Run(2 * time.Second)
	assert.Equal(t, 41, w.Zones[0].Net.Zone().Stats().Entities)
	for _, id := range ids[:40] {
		assert.Equal(t, []int{1, 0}, []int{client.Game.spawns[id], client.Game.despawns[id]})
	}
	assert.Equal(t, []int{1, 0}, []int{w.joins, w.leaves})
}
