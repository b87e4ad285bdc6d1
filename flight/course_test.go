package flight_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight/testdata/course"
	"github.com/aethernet-go/aether/transport/sim"
)

type vec = components.Vec3

var (
	badLink = sim.Link{Latency: 100 * time.Millisecond, Loss: 0.05, Seed: 1}
	farAway = vec{X: 1e9, Y: -1e9, Z: 1e9}
)

func TestFiveMinuteFlightOnABadLinkIsSeldomCorrected(t *testing.T) {
	t.Parallel()
	jittery := badLink
	jittery.Jitter = 40 * time.Millisecond
	for name, c := range map[string]struct {
		centre vec
		link   sim.Link
	}{"at the origin": {vec{}, badLink}, "1e9 m out": {farAway, badLink}, "with jitter": {vec{}, jittery}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			match := aethertest.New(t, aethertest.Options{Clients: 1, Link: c.link}, func(app *aether.App, net *aether.Plugin) *course.Log {
				return course.Setup(app, net, c.centre)
			})
			match.Run(course.Length)
			assertWellFlown(t, *match.Server.Game, *match.Clients[0].Game)
		})
	}
}

func assertWellFlown(t *testing.T, server, client course.Log) {
	t.Helper()
	t.Logf("%d corrections in %d ticks, over %.0f m with %d landings and %d impacts",
		client.Corrections, client.Ticks, server.Metres, server.Landings, server.Impacts)
	assert.Greater(t, client.Ticks, 17_900)
	assert.Less(t, client.Corrections, client.Ticks/100)
	assert.Greater(t, server.Metres, 10_000.0)
	assert.Positive(t, server.Landings)
	assert.Positive(t, server.Impacts)
}
