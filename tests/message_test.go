package tests

import (
	"slices"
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

func TestEachModeKeepsItsPromiseInBothDirections(t *testing.T) {
	type Ping struct{ N int }
	for _, mode := range []aether.Mode{aether.Unreliable, aether.UnreliableSequenced, aether.ReliableUnordered, aether.ReliableOrdered} {
		t.Run(mode.String(), func(t *testing.T) {
			var up, down []int
			m := aethertest.New(t, aethertest.Options{Clients: 1, Link: awfulLink}, func(_ *aether.App, net *aether.Plugin) *aether.Messages[Ping] {
				ping := aether.Message[Ping](net, mode)
				ping.OnServer(func(_ *aether.Client, p Ping) { up = append(up, p.N) })
				ping.OnClient(func(p Ping) { down = append(down, p.N) })
				return ping
			})
			for n := range 200 {
				require.NoError(t, m.Server.Game.Broadcast(Ping{n}))
				require.NoError(t, m.Clients[0].Game.Send(Ping{n}))
				m.Step(1)
			}
			m.Run(5 * time.Second)
			for _, got := range [][]int{up, down} {
				distinct := slices.Compact(slices.Sorted(slices.Values(got)))
				assert.Greater(t, len(got), 50)
				assert.Equal(t, mode.Reliable(), len(distinct) == 200)
				assert.Equal(t, mode != aether.Unreliable, len(distinct) == len(got))
				if mode == aether.UnreliableSequenced || mode == aether.ReliableOrdered {
					assert.True(t, slices.IsSorted(got))
				}
			}
		})
	}
}

func TestMessageGoesToOneToAllOrToAllButOne(t *testing.T) {
	m, server, ann, bob := trio(t, badLink)
	require.NoError(t, server.Game.chat.SendTo(m.Player(ann), Chat{Number: 1}))
	require.NoError(t, server.Game.chat.Broadcast(Chat{Number: 2}))
	require.NoError(t, server.Game.chat.BroadcastExcept(m.Player(ann), Chat{Number: 3}))
	m.Run(time.Second)
	assert.Equal(t, []Chat{{Number: 1}, {Number: 2}}, ann.Game.heard)
	assert.Equal(t, []Chat{{Number: 2}, {Number: 3}}, bob.Game.heard)
	assert.ErrorContains(t, ann.Game.chat.Broadcast(Chat{}), "a player uses Send")
	assert.ErrorContains(t, server.Game.chat.Send(Chat{}), "a player uses Send")
	assert.ErrorIs(t, server.Game.chat.SendTo(nil, Chat{}), aether.ErrNotConnected)
}

func TestMessageComesAfterTheSpawnOfWhatItNamesHoweverFarOrShortLived(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		var found []float64
		m, server, client := duo(t, link, located(aether.Interest{}), func(_ *aether.App, _ *aether.Plugin, g *game) {
			g.chat.OnClient(func(c Chat) {
				if found = append(found, 0); c.Number > 0 {
					found[len(found)-1] = g.position.Get(c.About).X
				}
			})
		})
		far, fleeting := spawnAt(m, Position{X: 5000}), spawnAt(m, Position{X: 7})
		for _, c := range []Chat{{Number: 1, About: far}, {}, {Number: 2, About: fleeting}} {
			require.NoError(t, server.Game.chat.Broadcast(c))
		}
		server.World.RemoveEntity(fleeting)
		m.Run(5 * time.Second)
		assert.Equal(t, []float64{5000, 0, 7}, found)
		assert.Empty(t, client.Entities(), "and then neither stays")
	})
}

func TestMessageWhoseEntityIsHiddenMeanwhileBlocksNothing(t *testing.T) {
	m, server, client := duo(t, slowLink)
	e := m.Spawn()
	require.NoError(t, server.Game.chat.Broadcast(Chat{Number: 1, About: e}))
	require.NoError(t, server.Game.chat.Broadcast(Chat{Number: 2}))
	m.Player(client).Hide(e)
	m.Run(time.Second)
	assert.Equal(t, []Chat{{Number: 1}, {Number: 2}}, client.Game.heard)
	assert.Empty(t, client.Game.spawns)
}

func TestClientCanNameOnlyWhatItSees(t *testing.T) {
	m, server, client := duo(t, slowLink)
	open, secret := m.Spawn(), m.Spawn()
	m.Converge()
	require.NoError(t, client.Game.chat.Send(Chat{About: m.On(client, open)}))
	require.NoError(t, client.Game.chat.Send(Chat{About: m.On(client, secret)}))
	m.Player(client).Hide(secret)
	m.Run(time.Second)
	assert.Equal(t, []Chat{{About: open}, {}}, server.Game.told)
}

func TestMessageLargerThanADatagramArrivesAndOneAboveTheLimitIsRefused(t *testing.T) {
	var got []byte
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: slowLink}, func(_ *aether.App, net *aether.Plugin) *aether.Messages[[]byte] {
		raw := aether.Bytes(net, "raw", aether.Unreliable)
		raw.OnClient(func(data []byte) { got = slices.Clone(data) })
		return raw
	})
	require.NoError(t, m.Server.Game.Broadcast(make([]byte, 50000)))
	m.Run(time.Second)
	assert.Len(t, got, 50000)
	assert.ErrorIs(t, m.Server.Game.Broadcast(make([]byte, 512<<10+1)), aether.ErrTooLarge)
}

func TestFullReliableQueueIsAnErrorAndLosesNothingThatItTook(t *testing.T) {
	for _, text := range []string{"", strings.Repeat("x", 100<<10)} {
		m, server, client := duo(t, slowLink)
		fill := func(send func(Chat) error) (taken int) {
			for ; send(Chat{Number: taken, Text: text}) == nil; taken++ {
				require.LessOrEqual(t, taken, 8192)
			}
			require.ErrorIs(t, send(Chat{Text: text}), aether.ErrQueueFull)
			return taken
		}
		down, up := fill(server.Game.chat.Broadcast), fill(client.Game.chat.Send)
		m.Run(12 * time.Second)
		require.Len(t, client.Game.heard, down)
		require.Len(t, server.Game.told, up)
		assert.Equal(t, up-1, server.Game.told[up-1].Number)
		assert.NoError(t, client.Game.chat.Send(Chat{}))
	}
}

func TestPanicInAHandlerIsReportedWithItsClientAndMessage(t *testing.T) {
	var reported []error
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Logger: quiet}}, setup(func(_ *aether.App, net *aether.Plugin, g *game) {
		g.chat.OnServer(func(_ *aether.Client, c Chat) { _ = 1 / c.Number })
		net.OnError(func(err error) { reported = append(reported, err) })
	}))
	require.NoError(t, m.Clients[0].Game.chat.Send(Chat{}))
	require.NoError(t, m.Clients[0].Game.chat.Send(Chat{Number: 1}))
	m.Step(5)
	require.Len(t, reported, 1)
	assert.ErrorContains(t, reported[0], "Chat from client 1 panicked: runtime error: integer divide by zero")
	assert.Len(t, m.Server.Game.told, 2, "the match goes on")
}

func TestHostHearsOfASpawnBeforeAMessageThatNamesIt(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Host: true, Config: aether.Config{SendRate: 5}}, setup())
	host := m.Server.Game
	host.chat.OnClient(func(c Chat) { assert.Contains(t, host.spawns, c.About) })
	for range 20 {
		require.NoError(t, host.chat.Broadcast(Chat{About: m.Spawn()}))
		m.Step(1)
	}
	m.Run(time.Second)
	assert.Len(t, host.heard, 20)
	assert.Len(t, host.spawns, 20)
}

func TestMessageFromAHostsCallbackMayNameAnEntityThatDiesAtOnce(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Host: true, Clients: 1, Link: slowLink}, setup())
	host, barrel := m.Server, m.Spawn()
	m.Converge()
	host.Net.OnDespawn(func(e ecs.Entity) {
		if e == barrel {
			blast := spawnAt(m, Position{X: 3})
			require.NoError(t, host.Game.chat.Broadcast(Chat{About: blast}))
			host.World.RemoveEntity(blast)
		}
	})
	var at Position
	guest := m.Clients[0].Game
	guest.chat.OnClient(func(c Chat) { at = *guest.position.Get(c.About) })
	host.World.RemoveEntity(barrel)
	m.Run(2 * time.Second)
	assert.Equal(t, Position{X: 3}, at)
}
