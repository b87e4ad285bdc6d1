package zones

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

func TestASetupThatSpawnsTheWorldTwiceIsWarnedOf(t *testing.T) {
	for _, c := range []struct{ checksRestored, checksHolds bool }{{true, true}, {false, true}, {true, false}} {
		var log strings.Builder
		options := aethertest.WorldOptions{Map: fourZones(), Config: aether.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}}
		w := aethertest.NewWorld(t, options, func(app *aether.App, net *aether.Plugin, restored bool) *game {
			g := new(journal).setup(app, net, restored)
			if (!restored || !c.checksRestored) && (!c.checksHolds || net.Zone().Holds(components.Vec3{X: 50, Y: 50})) {
				*g.position.Get(net.Spawn(g.position.ID())) = Position{50, 50}
			}
			return g
		})
		w.Step(10)
		w.Restart(3)
		assert.Equal(t, !c.checksRestored, strings.Contains(log.String(), "only if it is not Restored"), c)
		assert.Equal(t, !c.checksHolds, strings.Contains(log.String(), "only where Zone.Holds"), c)
	}
}

func TestAMapThatCouldNeverSplitIsRefused(t *testing.T) {
	layout := aether.ZoneMap{Cell: 10, Columns: 2, Rows: 2, SplitAt: 100, Spares: 1}
	assert.ErrorContains(t, layout.Validate(), "Zones to fewer than there are cells")
	layout.Zones = 2
	assert.NoError(t, layout.Validate())
	layout.Spares = 0
	assert.ErrorContains(t, layout.Validate(), "set Spares")
}
