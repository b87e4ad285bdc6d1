package game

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
	"github.com/aethernet-go/aether/transport/sim"
)

func (m match) join(hello Hello) *aethertest.Node[*Game] {
	node := m.Join()
	node.Game.Hello.Set(hello)
	m.Until(func() bool { return node.Net.Synced() || node.Net.Reason().Cause != aether.CauseNone })
	return node
}

func (m match) scores() map[string]uint16 {
	scores := map[string]uint16{}
	m.server.Pilots.Each(func(_ ecs.Entity, pilot *Pilot) {
		require.NotContains(m.t, scores, pilot.Name())
		scores[pilot.Name()] = pilot.Score
	})
	return scores
}

func TestNameOver16CharactersIsRefused(t *testing.T) {
	longest := strings.Repeat("🚀", 16)
	m := newMatch(t, longest, strings.Repeat("b", 17))
	assert.Equal(t, map[string]uint16{longest: 0}, m.scores())
	assert.Contains(t, m.Clients[1].Net.Reason().Text, "the limit is 16")
}

func TestNameThatCouldMisleadIsRefused(t *testing.T) {
	m := newMatch(t, "Zoë")
	m.server.AddBot("Rook")
	for name, why := range map[string]string{
		"A\nB": "control characters", "A\u202eB": "control characters", "\u200b": "can be seen",
		"Zoë": "another pilot", "ZOE\u0308": "another pilot", "Z\u200boë": "another pilot", "rook": "another pilot",
	} {
		assert.Contains(t, m.join(Hello{Name: name}).Net.Reason().Text, why, "%q", name)
	}
}

func TestPilotsWithoutNamesGetDifferentOnes(t *testing.T) {
	m := newMatch(t, "Pilot 2")
	m.join(Hello{})
	m.join(Hello{})
	assert.Equal(t, map[string]uint16{"Pilot 1": 0, "Pilot 2": 0, "Pilot 3": 0}, m.scores())
}

func TestPilotWhoComesBackHasOneShipAndTheOldScore(t *testing.T) {
	for name, farewell := range map[string]sim.Link{"heard": {}, "lost": {Loss: 1}} {
		t.Run("farewell "+name, func(t *testing.T) {
			m, hello := newMatch(t), Hello{Name: "Ada", Ticket: "secret"}
			before := m.join(hello)
			m.server.Pilots.Each(func(_ ecs.Entity, pilot *Pilot) { pilot.Score = 7 })
			before.Link.SetLink(farewell)
			require.NoError(t, before.Net.Disconnect())
			m.Run(time.Second)
			assert.Equal(t, aether.Connected, m.join(hello).Net.State())
			assert.Equal(t, map[string]uint16{"Ada": 7}, m.scores())
		})
	}
}

func TestOnly64ScoresAreKeptForPilotsWhoLeft(t *testing.T) {
	m := newMatch(t)
	m.SetLink(sim.Link{})
	for i := range 65 {
		node := m.join(Hello{Ticket: fmt.Sprint(i)})
		m.server.Pilots.Each(func(_ ecs.Entity, pilot *Pilot) { pilot.Score = 7 })
		require.NoError(t, node.Net.Disconnect())
		m.Until(func() bool { return len(m.scores()) == 0 })
	}
	m.join(Hello{Name: "First", Ticket: "0"})
	m.join(Hello{Name: "Second", Ticket: "1"})
	assert.Equal(t, map[string]uint16{"First": 0, "Second": 7}, m.scores())
}
