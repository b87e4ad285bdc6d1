package game

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight"
)

func TestCrateChangesOwnerAndScoresOnThePad(t *testing.T) {
	m := newMatch(t, "Ada", "Bob")
	crate := entities(m.server, m.server.Crates)[0]
	home := m.server.Crates.Get(crate).Position
	ada, _ := m.place(0, home)
	assert.True(t, has[components.Predicted](ada, m.On(m.Clients[0], crate)))

	m.place(0, openSpace)
	m.Step(crateGrace)
	bob, ship := m.place(1, openSpace.Add(vec{X: 20}))
	assert.True(t, bob.Net.Owns(m.On(m.Clients[1], crate)))
	assert.False(t, ada.Net.Owns(m.On(m.Clients[0], crate)))

	m.server.Pilots.Get(ship).Health = 10
	m.place(1, m.server.Level.Hangar.Center)
	bob.Ships.Input.Set(flight.ShipInput{GearDown: true, Up: -1})
	m.Until(func() bool { return bob.Pilots.Get(bob.MyShip()).Health == FullHealth })
	assert.EqualValues(t, crateScore, bob.Pilots.Get(bob.MyShip()).Score)
	assert.True(t, m.server.Crates.Get(crate).Carrier.IsZero())
	assert.InDelta(t, 0, m.server.Crates.Get(crate).Position.Sub(home).Length(), 0.01)
}

func TestCrateOutlivesItsOwner(t *testing.T) {
	m := newMatch(t, "Ada")
	crate := entities(m.server, m.server.Crates)[0]
	ada, ship := m.place(0, m.server.Crates.Get(crate).Position)
	require.Equal(t, ship, m.server.Crates.Get(crate).Carrier)
	require.NoError(t, ada.Net.Disconnect())
	m.Run(2 * time.Second)
	assert.True(t, m.server.Crates.Get(crate).Carrier.IsZero())
}

func TestCrateThatWasDroppedFarAwayReturns(t *testing.T) {
	m := newMatch(t, "Ada")
	crate := entities(m.server, m.server.Crates)[0]
	home := m.server.Crates.Get(crate).Position
	m.place(0, home)
	ada, _ := m.place(0, openSpace)
	require.NoError(t, ada.Net.Disconnect())
	m.Step(crateAdrift - second)
	assert.Greater(t, m.server.Crates.Get(crate).Position.Sub(home).Length(), 1000.0)
	m.Step(2 * second)
	assert.Equal(t, home, m.server.Crates.Get(crate).Position)
}

func TestOneOfTwoShipsAtTheCrateKeepsItUntilTheOtherComesAgain(t *testing.T) {
	m := newMatch(t, "Ada", "Bob")
	crate := entities(m.server, m.server.Crates)[0]
	home := m.server.Crates.Get(crate).Position
	keeps := func(ship ecs.Entity) {
		m.Step(crateGrace)
		for range 4 * crateGrace {
			m.Step(1)
			require.Equal(t, ship, m.server.Crates.Get(crate).Carrier)
		}
	}
	m.place(0, home)
	_, bob := m.place(1, home.Add(vec{X: 15}))
	keeps(bob)
	m.place(0, openSpace)
	_, ada := m.place(0, home.Add(vec{X: 30}))
	keeps(ada)
}
