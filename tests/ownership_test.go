package tests

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

func trio(t *testing.T, link sim.Link, extras ...extra) (m *match, server, ann, bob *node) {
	m = aethertest.New(t, aethertest.Options{Clients: 2, Link: link}, setup(extras...))
	return m, m.Server, m.Clients[0], m.Clients[1]
}

func TestOwnershipMovesItsFieldsAndItsPrediction(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, ann, bob := trio(t, link, walking)
		e, _ := avatar(m, ann)
		put(server, e, Health{Points: 9, Ammo: 30})
		m.Converge()
		assert.Equal(t, Health{9, 30}, *ann.Game.health.Get(m.On(ann, e)))
		assert.Equal(t, Health{9, 0}, *bob.Game.health.Get(m.On(bob, e)))

		put(server, e, components.NetworkOwner{Client: bob.Net.ClientID()})
		m.Until(func() bool {
			// All of it changes in the frame that the news arrives.
			for _, client := range m.Clients {
				twin := m.On(client, e)
				require.Equal(t, client.Net.Owns(twin), client.Game.health.Get(twin).Ammo == 30)
				require.Equal(t, client.Net.Owns(twin), has[components.Predicted](client, twin))
				require.NotEqual(t, client.Net.Owns(twin), has[components.Interpolated](client, twin))
			}
			return bob.Net.Owns(m.On(bob, e)) && !ann.Net.Owns(m.On(ann, e))
		})
		m.Converge()
	})
}

func TestOthersCannotTellThatAnOwnersFieldChanged(t *testing.T) {
	m, server, ann, bob := trio(t, sim.Link{})
	e := m.Player(ann).Spawn(server.Game.health.ID())
	m.Run(time.Second)
	assert.LessOrEqual(t, stateBytes(m, bob, func() {
		for range 60 {
			server.Game.health.Get(e).Ammo++
			m.Step(1)
		}
	}), uint64(heartbeats))
}

func TestWriteAndTransferInOneTickKeepTheWriteAndDropLateInputs(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, ann, bob := trio(t, link, walking)
		e, _ := avatar(m, ann)
		ann.Game.controls.Set(Controls{X: 1})
		m.Run(time.Second)
		put(server, e, Position{X: -7})
		put(server, e, components.NetworkOwner{Client: bob.Net.ClientID()})
		m.Run(2 * time.Second)
		for _, n := range []*node{server, ann, bob} {
			assert.Equal(t, Position{X: -7}, *n.Game.position.Get(m.On(n, e)))
		}
	})
}

func TestInputForAnothersEntityIsIgnoredAndCounted(t *testing.T) {
	m, server, ann, bob := trio(t, slowLink, walking)
	e, _ := avatar(m, ann)
	bob.Game.controls.SetFor(m.On(bob, e), Controls{X: 1})
	m.Run(time.Second)
	assert.Zero(t, *server.Game.position.Get(e))
	assert.EqualValues(t, 1, m.Player(bob).Stats().RejectedInputs)
}

func TestEachOwnedEntityCanHaveItsOwnInput(t *testing.T) {
	m, server, client := duo(t, slowLink, walking)
	first, _ := avatar(m, client)
	second, twin := avatar(m, client)
	client.Game.controls.Set(Controls{X: 1})
	client.Game.controls.SetFor(twin, Controls{Z: 1})
	m.Run(time.Second)
	assert.Positive(t, server.Game.position.Get(first).X)
	assert.Zero(t, server.Game.position.Get(second).X)
	assert.Positive(t, server.Game.position.Get(second).Z)
	assert.Empty(t, client.Game.corrections)
}

func TestLeaversEntitiesGoUnlessPersistent(t *testing.T) {
	m, server, ann, bob := trio(t, badLink)
	ship, crate := m.Player(ann).Spawn(), m.Spawn()
	put(server, crate, components.NetworkOwner{Client: ann.Net.ClientID(), Persistent: true})
	m.Converge()
	require.NoError(t, ann.Net.Disconnect())
	m.Run(2 * time.Second)
	assert.False(t, server.World.Alive(ship))
	assert.Nil(t, server.Net.Owner(crate))
	assert.Equal(t, []ecs.Entity{m.On(bob, crate)}, bob.Entities())
}

func TestAuthorityIsGrantedCheckedRelayedAndTakenBack(t *testing.T) {
	m, server, ann, bob := trio(t, badLink, func(_ *aether.App, _ *aether.Plugin, g *game) {
		g.position.Writable(func(_ *aether.Client, _ ecs.Entity, p *Position) bool {
			p.Y = min(p.Y, 2)
			return p.X < 100
		})
	})
	hand := spawnAt(m, Position{})
	m.Converge()
	move := func(client *node, to Position) {
		*client.Game.position.Get(m.On(client, hand)) = to
		m.Run(2 * time.Second)
	}
	move(ann, Position{X: 1})
	assert.Zero(t, *server.Game.position.Get(hand), "there is no authority yet")

	put(server, hand, components.Authority{Client: ann.Net.ClientID()})
	m.Converge()
	for _, c := range []struct{ written, kept Position }{
		{Position{X: 3}, Position{X: 3}},
		{Position{X: 4, Y: 50}, Position{X: 4, Y: 2}},
		{Position{X: 500}, Position{X: 4, Y: 2}},
	} {
		move(ann, c.written)
		for _, n := range []*node{server, ann, bob} {
			assert.Equal(t, c.kept, *n.Game.position.Get(m.On(n, hand)))
		}
	}

	// While it moves the entity, the server's echo does not pull it back.
	for i := range 60 {
		require.InDelta(t, 4+float64(i)/10, ann.Game.position.Get(m.On(ann, hand)).X, 1e-9)
		ann.Game.position.Get(m.On(ann, hand)).X += 0.1
		m.Step(1)
	}
	put(server, hand, components.Authority{})
	put(server, hand, Position{X: -1})
	m.Converge()
	assert.Equal(t, Position{X: -1}, *ann.Game.position.Get(m.On(ann, hand)))
	assert.Positive(t, m.Player(ann).Stats().RejectedInputs, "writes that were on their way")
}

func writablePosition(_ *aether.App, _ *aether.Plugin, g *game) {
	g.position.Writable(func(*aether.Client, ecs.Entity, *Position) bool { return true })
}

func TestWrittenValueIsNotPulledBackWhenTheEntityGainsAComponentOrAReference(t *testing.T) {
	m, server, client := duo(t, slowLink, writablePosition)
	crate := spawnAt(m, Position{})
	put(server, crate, components.Authority{Client: client.Net.ClientID()})
	put(server, crate, Target{})
	m.Converge()
	for i := range 90 {
		switch i {
		case 30:
			put(server, crate, Burning{})
		case 60:
			put(server, crate, Target{crate})
		}
		require.InDelta(t, float64(i)/10, client.Game.position.Get(m.On(client, crate)).X, 1e-9)
		client.Game.position.Get(m.On(client, crate)).X += 0.1
		m.Step(1)
	}
}

func TestAuthorityCannotWriteAComponentThatIsHiddenFromIt(t *testing.T) {
	type Combination struct{ Number int }
	visible := true
	m, server, client := duo(t, slowLink, writablePosition, func(_ *aether.App, net *aether.Plugin, g *game) {
		g.position.VisibleTo(func(*aether.Client, ecs.Entity) bool { return visible })
		aether.Replicate[Combination](net, aether.OwnerOnly()).Writable(func(*aether.Client, ecs.Entity, *Combination) bool { return true })
	})
	safe := m.Player(client).Spawn(server.Game.position.ID())
	put(server, safe, Combination{1})
	put(server, safe, components.Authority{Client: client.Net.ClientID()})
	m.Converge()

	// The client writes before it has heard that it lost sight of both.
	server.Net.SetOwner(safe, nil)
	visible = false
	put(client, m.On(client, safe), Combination{2})
	put(client, m.On(client, safe), Position{X: 2})
	m.Run(time.Second)
	assert.Equal(t, Combination{1}, *(*Combination)(server.World.Get(safe, ecs.ComponentID[Combination](server.World))))
	assert.Zero(t, *server.Game.position.Get(safe))
	assert.Positive(t, m.Player(client).Stats().RejectedInputs)
}

func TestAuthorityEndsWhenItsPlayerLeaves(t *testing.T) {
	m, server, ann, bob := trio(t, slowLink, writablePosition)
	authority := ecs.ComponentID[components.Authority](server.World)
	dropped, held := spawnAt(m, Position{}), spawnAt(m, Position{})
	put(server, dropped, components.Authority{Client: ann.Net.ClientID()})
	put(server, held, components.Authority{Client: bob.Net.ClientID()})
	m.Player(ann).Kick("")
	m.Step(2)
	assert.Zero(t, *(*components.Authority)(server.World.Get(dropped, authority)), "the next to use that ID must not inherit it")
	assert.NotZero(t, *(*components.Authority)(server.World.Get(held, authority)))
}

func TestEntityThatChangesHandsOftenHoldsNoMoreMemory(t *testing.T) {
	type Cargo struct {
		Text  string
		Cells [1024]int64
	}
	m, server, client := duo(t, sim.Link{}, walking, func(_ *aether.App, net *aether.Plugin, _ *game) { aether.Rollback[Cargo](net) })
	crate, twin := avatar(m, client)
	put(client, twin, Cargo{Text: "tea"})
	pass := func(times int) {
		for range times {
			server.Net.SetOwner(crate, nil)
			m.Step(2)
			server.Net.SetOwner(crate, m.Player(client))
			m.Step(2)
		}
	}
	pass(50)
	before := liveHeap()
	pass(300)
	assert.Less(t, liveHeap(), before+1<<20)
	assert.Equal(t, "tea", (*Cargo)(client.World.Get(twin, ecs.ComponentID[Cargo](client.World))).Text)
}
