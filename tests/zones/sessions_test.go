package zones

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
)

// entities counts what all the zones own.
func (w *world) entities() (count int) {
	for _, n := range w.Zones {
		count += n.Net.Zone().Stats().Entities
	}
	return count
}

func TestASessionThatACrashPutBackInAnotherZoneIsFound(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Config: quiet(), Link: internet(1), SaveEvery: 5 * time.Second})
	client, avatar := w.player(0, Position{-10, -60})
	w.Run(5 * time.Second)
	client.Game.steer.Set(Steer{X: 1})
	w.until(func() bool { return w.zoneOf(avatar) == 1 })
	client.Game.steer.Set(Steer{})
	w.Run(time.Second)

	w.Crash(0)
	w.Restart(1)
	w.Run(time.Second)
	w.Restart(0)
	w.Run(5 * time.Second)
	assert.Equal(t, aether.Connected, client.Net.State())
	assert.Equal(t, avatar, client.Net.ID(client.Game.avatar))
	assert.Equal(t, []int{1, 0, 0, 1}, []int{w.joins, w.leaves, w.zoneOf(avatar), w.entities()})
	assert.Empty(t, client.Game.despawns)
}

func TestAPlayerWhoJoinedSinceTheCheckpointJoinsAgain(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Config: quiet(), Link: internet(1)})
	client, _ := w.player(0, Position{-60, -60})
	w.Restart(0)
	w.Run(3 * time.Second)
	assert.True(t, client.Net.Synced())
	assert.Equal(t, []int{2, 1}, []int{w.joins, w.entities()})
}

func TestAStoredSecretTakesThePlaceBackThroughAnyZone(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Config: quiet()})
	first, avatar := w.player(0, Position{-60, -60})
	first.Suspended = true
	w.Run(2 * time.Second)
	second := w.Join(3, func(c *aether.Config) { c.ClientID, c.Secret = 1, first.Net.Secret() })
	w.until(second.Net.Synced)
	assert.Equal(t, avatar, second.Net.ID(second.Game.avatar))
	assert.Equal(t, []int{1, 0, 0}, []int{w.joins, w.leaves, w.zoneOf(avatar)})
}

func TestTheEndOfASessionNeverTakesWhatTheNextOwns(t *testing.T) {
	for _, leaves := range []bool{false, true} {
		for late := range 12 {
			w := newWorld(t, aethertest.WorldOptions{Config: quiet()})
			first, old := w.player(0, Position{-50, -50})
			// One route is slow, so that the news of either session is overtaken.
			w.Route = func(from, to int) time.Duration {
				if from == late/3 && to == (from+1+late%3)%4 {
					return 400 * time.Millisecond
				}
				return 0
			}
			if leaves {
				require.NoError(t, first.Net.Disconnect())
			}
			w.start = Position{50, 50}
			w.Join(3, func(c *aether.Config) { c.ClientID = 1 })
			w.until(func() bool { return w.joins == 2 })
			var things []aether.NetworkID
			for _, at := range []Position{{-90, -90}, {90, -90}, {-90, 90}} {
				g := w.Zones[3].Game
				e := g.net.Client(1).Spawn(g.position.ID())
				*g.position.Get(e), things = at, append(things, g.net.ID(e))
			}
			w.Run(2 * time.Second)
			assert.Equal(t, []int{-1, 0, 1, 2, 4}, []int{w.zoneOf(old), w.zoneOf(things[0]), w.zoneOf(things[1]), w.zoneOf(things[2]), w.entities()}, late)
			assert.Equal(t, 1, w.leaves)
		}
	}
}

func TestASlowClientThatJoinsFarFromItsAvatarFollowsIt(t *testing.T) {
	link := internet(1)
	link.Latency = 400 * time.Millisecond
	w := newWorld(t, aethertest.WorldOptions{Link: link})
	_, neighbour := w.Zones[3].Game.creature(Position{85, 85}, Velocity{})
	client, avatar := w.player(0, Position{80, 80})
	assert.False(t, client.Net.Entity(neighbour).IsZero(), "it is not synced before it has what is in view")
	w.Run(3 * time.Second)
	assert.NotNil(t, w.Zones[3].Net.Client(1))
	assert.Equal(t, 3, w.zoneOf(avatar))
	assert.Empty(t, client.Game.despawns)
}

func TestAZoneMovesWithNoMessageLost(t *testing.T) {
	// It stops before, while and after the player crosses into it, and the one that is left likewise.
	for stopAt := 20; stopAt < 80; stopAt += 3 {
		zone := stopAt % 2
		w := newWorld(t, aethertest.WorldOptions{Config: quiet(), Link: internet(uint64(stopAt)), StoreTime: 50 * time.Millisecond})
		w.Route = func(int, int) time.Duration { return 50 * time.Millisecond }
		client, avatar := w.player(0, Position{-6, -60})
		w.Run(time.Second)
		client.Game.steer.Set(Steer{X: 1})
		const frames = 150
		for frame := range int32(frames) {
			require.NoError(t, client.Game.counts.Send(Count{frame}))
			switch w.Step(1); int(frame) {
			case stopAt:
				w.Stop(zone)
			case stopAt + 30:
				w.Restart(zone)
			}
		}
		client.Game.steer.Set(Steer{})
		w.Run(4 * time.Second)
		assert.Equal(t, upTo(frames), w.heard[1], stopAt)
		assert.Equal(t, upTo(frames), client.Game.heard, stopAt)
		assert.Equal(t, []int{1, 1, 0, 1}, []int{w.joins, w.readies, w.leaves, w.zoneOf(avatar)}, stopAt)
		assert.Empty(t, client.Game.despawns, stopAt)
	}
}

func TestAPlayerWhoWasHandedToADeadZoneKeepsTheWorld(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Config: quiet(), Link: internet(1)})
	w.Route = func(int, int) time.Duration { return 50 * time.Millisecond }
	client, avatar := w.player(0, Position{-10, -60})
	client.Game.steer.Set(Steer{X: 1})
	w.until(func() bool { return w.zoneOf(avatar) != 0 })
	client.Game.steer.Set(Steer{})
	w.Crash(1)
	w.Run(15 * time.Second)
	assert.Equal(t, aether.Reconnecting, client.Net.State())
	w.Restart(1)
	w.Run(5 * time.Second)
	assert.Equal(t, aether.Connected, client.Net.State())
	assert.Equal(t, avatar, client.Net.ID(client.Game.avatar))
	assert.Equal(t, []int{1, 0, 1}, []int{w.joins, w.leaves, w.zoneOf(avatar)})
}

func TestASessionLeavesBeforeTheNextJoinsInAnyZone(t *testing.T) {
	for zone := range 4 {
		w := newWorld(t, aethertest.WorldOptions{Config: quiet()})
		w.Route = func(int, int) time.Duration { return 50 * time.Millisecond }
		w.player(0, Position{-50, -50})
		w.Run(time.Second)
		leftBefore := -1
		w.Zones[zone].Net.OnJoin(func(*aether.Client) { leftBefore = w.leaves })
		second := w.Join(zone, func(c *aether.Config) { c.ClientID = 1 })
		w.Until(second.Net.Synced)
		assert.Equal(t, []int{1, 2, 1}, []int{leftBefore, w.joins, w.leaves}, zone)
	}
}
