package zones

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/aethertest"
)

func TestADeadZoneIsAWallAndComesBackWithNoTwinAndNoLoss(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{SaveEvery: 5 * time.Second, StoreTime: 100 * time.Millisecond})
	west, east := w.Zones[0].Game, w.Zones[1].Game
	w.Run(4 * time.Second)
	_, stays := east.creature(Position{50, -50}, Velocity{})
	_, leaves := east.creature(Position{10, -60}, Velocity{X: -5})
	_, arrives := west.creature(Position{-10, -70}, Velocity{X: 5})
	w.Run(2 * time.Second)
	_, newborn := east.creature(Position{50, -50}, Velocity{})
	_, emigrant := east.creature(Position{1, -50}, Velocity{X: -5})
	w.Run(2 * time.Second)
	require.Equal(t, []int{0, 1, 0}, []int{w.zoneOf(leaves), w.zoneOf(arrives), w.zoneOf(emigrant)})

	w.Crash(1)
	walker, walled := west.creature(Position{-10, -80}, Velocity{X: 5})
	w.Run(6 * time.Second)
	assert.InDelta(t, view/20.0, west.position.Get(walker).X, 0.1)
	assert.False(t, west.net.Zone().Up(1))

	w.Restart(1)
	w.Run(time.Second)
	assert.Equal(t, []int{1, 0, 1, -1, 0, 1}, []int{w.zoneOf(stays), w.zoneOf(leaves), w.zoneOf(arrives), w.zoneOf(newborn), w.zoneOf(emigrant), w.zoneOf(walled)})
	assert.Equal(t, 3, w.Zones[1].Net.Zone().Stats().Entities)
	_, fresh := w.Zones[1].Game.creature(Position{50, -50}, Velocity{})
	assert.NotEqual(t, newborn.Server(), fresh.Server())
}

func TestAPlayerFindsTheAvatarAgainAfterACrash(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Config: quiet(), Link: internet(1)})
	client, avatar := w.player(0, Position{-10, -60})
	client.Game.steer.Set(Steer{X: 1})
	w.until(func() bool { return w.zoneOf(avatar) == 1 })
	client.Game.steer.Set(Steer{})
	w.Run(time.Second)

	w.Restart(1)
	w.Run(2 * time.Second)
	require.Empty(t, client.Game.despawns)
	client.Game.steer.Set(Steer{X: -1})
	w.until(func() bool { return w.zoneOf(avatar) == 0 })
	w.Run(time.Second)
	assert.Equal(t, avatar, client.Net.ID(client.Game.avatar))
	assert.Equal(t, "ada", w.Zones[0].Game.who.Of(w.Zones[0].Net.Client(1)).Name)
	assert.Equal(t, []int{1, 0, 1}, []int{w.joins, w.leaves, w.resumes})
}
