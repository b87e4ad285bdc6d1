package zones

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

func TestAGhostWhoseUpdateWasLostIsNotConfirmedAtRest(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	client, _ := w.player(0, Position{-10, -60})
	east := w.Zones[1]
	e, id := east.Game.creature(Position{5, -60}, Velocity{})
	aether.Set(east.Net, e, components.Strategies{Others: components.Predict})
	w.Run(time.Second)

	// The update is lost, and so is the request to start the stream again.
	changedAt := east.App.Tick() + 1
	east.Game.tally.Get(e).Hits = 1
	w.Route = func(from, to int) time.Duration {
		if now := east.App.Tick(); from == 1 && now <= changedAt+3 || to == 1 && now <= changedAt+12 {
			return -1
		}
		return 0
	}
	for range 60 {
		w.Step(1)
		tally, tick := client.Game.tally.ConfirmedByID(id)
		require.Equal(t, tick >= changedAt, tally.Hits == 1, "as of %d, with a change at %d", tick, changedAt)
	}
	assert.Equal(t, int32(1), client.Game.tally.Get(client.Net.Entity(id)).Hits)
}
