package ledger_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/transport/sim"
)

type health struct{ Points int64 }

func TestLostChangeIsRepeatedAndThenCostsNothing(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1}, func(_ *aether.App, net *aether.Plugin) *aether.Component[health] {
		return aether.Replicate[health](net)
	})
	bytesInASecond := func() uint64 {
		before := m.Player(m.Clients[0]).Stats().BytesSent
		m.Run(time.Second)
		return m.Player(m.Clients[0]).Stats().BytesSent - before
	}
	m.Run(time.Second)
	empty := bytesInASecond()
	for range 100 {
		m.Spawn(m.Server.Game.ID())
	}
	m.Converge()

	m.SetLink(sim.Link{Loss: 1})
	for i, e := range m.Server.Entities() {
		m.Server.Game.Get(e).Points = int64(i + 1)
	}
	m.Run(300 * time.Millisecond)
	assert.Error(t, m.Diff())
	m.SetLink(sim.Link{})
	m.Run(time.Second)
	assert.NoError(t, m.Diff())
	assert.InDelta(t, empty, bytesInASecond(), 16)
}
