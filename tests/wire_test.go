package tests

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

func TestManualsExampleIsWhatGoesOnTheWire(t *testing.T) {
	type Point struct {
		X float64 `net:"step=0.001"`
	}
	m := aethertest.New(t, aethertest.Options{}, func(_ *aether.App, net *aether.Plugin) *aether.Component[Point] {
		return aether.Replicate[Point](net)
	})
	tapped := new(splice)
	m.Join(func(c *aether.Config) {
		tapped.Transport, c.Transports = c.Transports[0], []transport.Transport{tapped}
	})
	m.Sync()
	tapped.received = nil
	e := m.Spawn(m.Server.Game.ID())
	for range 4 {
		m.Server.Game.Get(e).X += 0.1
		m.Step(1)
	}
	var dump strings.Builder
	for _, payload := range slices.DeleteFunc(tapped.received, func(p []byte) bool { return wire.Kind(p[0]) != wire.KindState }) {
		fmt.Fprintf(&dump, "    % x\n", payload)
	}
	page, err := os.ReadFile("../docs/wire-format.md")
	require.NoError(t, err)
	require.Equal(t, 4, strings.Count(dump.String(), "\n"))
	assert.True(t, strings.Contains(strings.ReplaceAll(string(page), "\r", ""), dump.String()), "docs/wire-format.md should have:\n%s", &dump)
}
