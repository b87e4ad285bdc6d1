package zones

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/aethertest"
)

func TestATeleportIsNotTakenForOneThatACrashUndid(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Config: quiet(), SaveEvery: 5 * time.Second})
	client, avatar := w.player(0, Position{-50, -50})
	teleport := func(y float64) {
		zone, e := w.Find(avatar)
		zone.Game.position.Get(e).Y = y
		zone.Net.Teleport(e)
	}
	drawn := func() float64 {
		at, _ := client.Game.position.Visual(client.Game.avatar)
		return at.Y
	}
	w.Run(5 * time.Second)
	teleport(-60)
	w.until(func() bool { return drawn() == -60 })

	w.Restart(0)
	w.until(func() bool { return w.zoneOf(avatar) == 0 })
	zone, e := w.Find(avatar)
	require.Equal(t, -50.0, zone.Game.position.Get(e).Y)
	teleport(-70)
	w.until(func() bool { return drawn() != -60 })
	require.Equal(t, -70.0, drawn())
}
