package aethertest_test

import (
	"testing"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/transport/sim"
)

// This is the body of a test. An example has no testing.T, so go test only compiles it.
func ExampleNew() {
	var t *testing.T
	options := aethertest.Options{Clients: 2, Link: sim.Link{Latency: 50 * time.Millisecond, Loss: 0.1}}
	match := aethertest.New(t, options, func(_ *aether.App, net *aether.Plugin) *aether.Component[Position] {
		return aether.Replicate[Position](net)
	})
	position := match.Server.Game
	position.Get(match.Spawn(position.ID())).X = 1.5
	match.Converge()
}
