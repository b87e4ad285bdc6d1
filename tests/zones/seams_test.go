package zones

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

type (
	Sign struct{ Text string }
	// Added is a message that an older build lacks. Its name moves the others' codes.
	Added struct{ N int32 }
)

func TestAnEffectCrossesOnceThoughPacketsAreLost(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	client, _ := w.player(0, Position{-10, -60})
	east := w.Zones[1].Game
	source, _ := east.creature(Position{5, -60}, Velocity{})
	w.Run(time.Second)
	packets := 0
	w.Route = func(int, int) time.Duration {
		packets++
		return time.Duration(packets%5) - 2
	}
	for n := range int32(60) {
		require.NoError(t, east.sparks.Play(source, Spark{n}))
		w.Step(1)
	}
	w.Route = nil
	w.Run(2 * time.Second)
	assert.ElementsMatch(t, upTo(60), client.Game.sparked)
}

func TestAResourceHasItsOwnZonesTextWhenThePlayerTurnsBack(t *testing.T) {
	signs := map[*game]*aether.Resource[Sign]{}
	w := newWorldAnd(t, aethertest.WorldOptions{}, func(g *game) {
		if signs[g] = aether.ReplicateResource[Sign](g.net); g.net.IsServer() {
			signs[g].Set(Sign{fmt.Sprint("zone ", g.net.Zone().Number())})
		}
	})
	client, avatar := w.player(0, Position{-3, -60})
	w.Run(time.Second)
	for _, zone := range []int{1, 0} {
		home, e := w.Find(avatar)
		home.Game.position.Get(e).X = float64(6*zone - 3)
		w.until(func() bool { now, _ := client.Net.HomeZone(); return now == zone })
		w.Step(2)
		require.Equal(t, fmt.Sprint("zone ", zone), signs[client.Game].Get().Text)
	}
}

func TestAScreenTakesNothingBackAsItsPlayerCrosses(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	w.Route = func(int, int) time.Duration { return 30 * time.Millisecond }
	client, avatar := w.player(0, Position{-10, -60})
	west := w.Zones[0].Game
	counter, id := west.creature(Position{-3, -60}, Velocity{})
	client.Game.steer.Set(Steer{X: 1})
	var shown []int32
	for range 120 {
		west.tally.Get(counter).Hits++
		if w.Step(1); !client.Net.Entity(id).IsZero() {
			shown = append(shown, client.Game.tally.Get(client.Net.Entity(id)).Hits)
		}
	}
	require.Equal(t, 1, w.zoneOf(avatar))
	assert.IsNonDecreasing(t, shown)
}

func TestAClientsWriteToAnotherZonesEntityIsOverruled(t *testing.T) {
	w := newWorldAnd(t, aethertest.WorldOptions{}, func(g *game) {
		g.position.Writable(func(*aether.Client, ecs.Entity, *Position) bool { return true })
	})
	client, _ := w.player(0, Position{-10, -60})
	e, id := w.Zones[1].Game.creature(Position{10, -60}, Velocity{})
	aether.Set(w.Zones[1].Net, e, components.Authority{Client: 1})
	w.Run(time.Second)
	client.Game.position.Get(client.Net.Entity(id)).X = 15
	w.Run(time.Second)
	assert.InDelta(t, 10, client.Game.position.Get(client.Net.Entity(id)).X, 0.01)
	assert.Empty(t, w.Zones[0].Game.errs)
}

func TestTheGameHearsOfAnArrivalBeforeItHearsThatThePlayerIsAway(t *testing.T) {
	var heard []string
	w := newWorldAnd(t, aethertest.WorldOptions{Config: quiet()}, func(g *game) {
		if zone := g.net.Zone(); zone != nil {
			zone.OnArrive(func(*aether.Client) { heard = append(heard, "arrive") })
			g.net.OnAway(func(*aether.Client) { heard = append(heard, "away") })
			g.net.OnResume(func(*aether.Client) { heard = append(heard, "resume") })
		}
	})
	w.player(0, Position{-50, -60})
	w.Stop(0)
	w.Restart(0)
	w.Run(2 * time.Second)
	assert.Equal(t, []string{"arrive", "away", "resume"}, heard)
}

func TestAnOlderClientGetsTheMessagesOfAZoneThatHasMoved(t *testing.T) {
	config := quiet()
	config.OlderSchemas = true
	w := newWorldAnd(t, aethertest.WorldOptions{Config: config}, func(g *game) {
		if zone := g.net.Zone(); zone != nil {
			aether.Message[Added](g.net, aether.ReliableOrdered)
			zone.OnArrive(func(c *aether.Client) { require.NoError(t, g.counts.SendTo(c, Count{7})) })
		}
	})
	client, _ := w.player(0, Position{-50, -60})
	w.Stop(0)
	w.Restart(0)
	w.Run(2 * time.Second)
	assert.Equal(t, []int32{7}, client.Game.heard)
	assert.Zero(t, client.Net.Stats().Malformed)
}

func TestMailFollowsAnEntityThatLeftAZoneJustBeforeThatMoved(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	west, north := w.Zones[0].Game, w.Zones[2].Game
	e, id := west.creature(Position{-5, -5}, Velocity{})
	w.Run(time.Second)
	west.position.Get(e).X = 5
	w.Step(1)
	w.Stop(0)
	require.NoError(t, north.hits.Send(north.net.Entity(id), Hit{}))
	w.Run(time.Second)
	w.Restart(0)
	w.Run(2 * time.Second)
	home, e := w.Find(id)
	assert.EqualValues(t, 1, home.Game.tally.Get(e).Hits)
}

func TestAZoneThatAPlayerHasLeftSendsNothingThatIsHiddenSince(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	client, avatar := w.player(0, Position{-3, -60})
	w.Zones[0].Net.Client(1).JoinRoom(3)
	w.Run(time.Second)
	w.Zones[0].Game.position.Get(w.Zones[0].Net.Entity(avatar)).X = 30
	w.Run(2000 * time.Millisecond)
	require.Equal(t, 1, w.Zones[0].Net.Zone().Stats().Visitors)
	w.Zones[1].Net.Client(1).LeaveRoom(3)
	w.Step(4)
	west, before := w.Zones[0].Game, client.Net.Stats().BytesReceived
	e, _ := west.creature(Position{-30, -60}, Velocity{})
	west.label.Get(e).Name = strings.Repeat("for room 3 ", 90)
	aether.Set(west.net, e, components.Relevance{Room: 3, Always: true})
	w.Step(5)
	assert.Less(t, client.Net.Stats().BytesReceived-before, uint64(900))
	w.Run(time.Second)
	assert.Equal(t, aether.Connected, client.Net.State())
	assert.Empty(t, client.Game.despawns)
}

func TestAZoneStartsAgainWhileSharedInputsCross(t *testing.T) {
	w := newWorldAnd(t, aethertest.WorldOptions{Config: quiet()}, func(g *game) {
		aether.Input[Added](g.net, aether.Shared()).Set(Added{1})
	})
	_, avatar := w.player(0, Position{-5, -5})
	aether.Set(w.Zones[0].Net, w.Zones[0].Net.Entity(avatar), components.Strategies{Others: components.Predict})
	w.player(1, Position{5, -5})
	w.Run(time.Second)
	w.Route = func(int, int) time.Duration { return 50 * time.Millisecond }
	w.Step(5)
	w.Restart(1)
	w.Run(2 * time.Second)
	assert.True(t, w.Zones[0].Net.Zone().Up(1))
}

func TestWhatAPlayerComesToOwnAcrossTheEdgeIsFetchedAndGetsInputs(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	client, _ := w.player(0, Position{-30, -60})
	e, pet := w.Zones[1].Game.creature(Position{10, -60}, Velocity{})
	aether.Set(w.Zones[1].Net, e, components.NetworkOwner{Client: 1})
	w.Run(2 * time.Second)
	require.Equal(t, 0, w.zoneOf(pet))
	client.Game.steer.Set(Steer{Y: 1})
	w.Run(time.Second)
	assert.Positive(t, w.Zones[0].Game.tally.Get(w.Zones[0].Net.Entity(pet)).Moves)
}

func TestAHiddenGhostStaysHiddenFromAVisitorUntilItsZoneSaysThatItLives(t *testing.T) {
	for _, dies := range []bool{true, false} {
		w := newWorld(t, aethertest.WorldOptions{})
		client, _ := w.player(0, Position{-1, -20})
		// It lives in a third zone, which the visited one stops hearing.
		e, id := w.Zones[2].Game.creature(Position{-5, 5}, Velocity{})
		aether.Set(w.Zones[2].Net, e, components.Relevance{Room: 3})
		w.Run(time.Second)
		home, player := w.Zones[0].Net, w.Zones[0].Net.Client(1)
		player.Hide(home.Entity(id))
		player.JoinRoom(3)
		w.Run(time.Second)
		require.Equal(t, 1, w.Zones[1].Net.Zone().Stats().Visitors)

		w.Route = func(from, to int) time.Duration { return map[[2]int]time.Duration{{2, 1}: -1}[[2]int{from, to}] }
		if dies {
			w.Zones[2].Net.Despawn(e)
		} else {
			player.ResetVisibility(home.Entity(id))
		}
		client.Game.steer.Set(Steer{X: 1})
		w.until(func() bool { return w.Zones[1].Net.Client(1) != nil })
		client.Game.steer.Set(Steer{})
		east := w.Zones[1].Net
		for range 20 {
			w.Step(1)
			require.False(t, east.Entity(id).IsZero())
			require.False(t, east.Client(1).Sees(east.Entity(id)))
		}
		w.Route = nil
		w.Run(2 * time.Second)
		assert.Equal(t, dies, client.Net.Entity(id).IsZero())
	}
}
