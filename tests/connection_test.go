package tests

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/tests/bot"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

// presence notes what the server tells the game of its players.
func presence(log *[]string) extra {
	return func(_ *aether.App, net *aether.Plugin, _ *game) {
		note := func(what string) func(*aether.Client) { return func(*aether.Client) { *log = append(*log, what) } }
		net.OnJoin(note("join"))
		net.OnAway(note("away"))
		net.OnResume(note("resume"))
		net.OnLeave(func(_ *aether.Client, reason aether.Reason) { *log = append(*log, "leave: "+reason.Cause.String()) })
	}
}

func TestResumeAfterAnOutageSendsOnlyWhatChangedAndEachMessageOnce(t *testing.T) {
	var log []string
	m := aethertest.New(t, aethertest.Options{Link: badLink}, setup(presence(&log)))
	server := m.Server
	var entities []ecs.Entity
	for i := range 10000 {
		entities = append(entities, spawnAt(m, Position{float64(i), 1, 2}))
	}
	client := m.Join()
	m.Converge()
	ship := m.Player(client).Spawn()
	m.Run(time.Second)
	join, twin := m.Player(client).Stats().BytesSent, m.On(client, ship)

	chat := func(n int) {
		require.NoError(t, server.Game.chat.Broadcast(Chat{Number: n}))
		require.NoError(t, client.Game.chat.Send(Chat{Number: n}))
	}
	for n := range 20 {
		chat(n)
		m.Step(1)
	}
	m.SetLink(outage)
	client.Link.Cut()
	for i := range 100 {
		server.Game.position.Get(entities[100*i]).Y += 5
		chat(20 + i)
		m.Step(6)
	}
	server.World.RemoveEntity(entities[1])
	require.Equal(t, aether.Reconnecting, client.Net.State())
	require.Equal(t, aether.Reconnecting, m.Player(client).State())

	m.SetLink(badLink)
	m.Until(func() bool { return len(client.Game.heard) == 120 && len(server.Game.told) == 120 })
	m.Run(time.Second)
	require.NoError(t, m.Diff())
	resume := m.Player(client).Stats().BytesSent - join
	t.Logf("a join took %d bytes and the resume %d", join, resume)
	assert.Less(t, resume, join/10)
	for n := range 120 {
		require.Equal(t, []int{n, n}, []int{client.Game.heard[n].Number, server.Game.told[n].Number})
	}
	assert.Equal(t, twin, m.On(client, ship))
	assert.Len(t, client.Game.despawns, 1)
	assert.Equal(t, []string{"join", "away", "resume"}, log)
}

func TestResumeBeforeTheServerHasNoticedReplacesTheConnection(t *testing.T) {
	var log []string
	m, server, client := duo(t, badLink, walking, presence(&log))
	e, _ := avatar(m, client)
	client.Link.Abandon()
	m.Run(2 * time.Second)
	assert.Equal(t, []string{"join", "away", "resume"}, log)
	assert.Len(t, slices.Collect(server.Net.Clients()), 1)
	client.Game.controls.Set(Controls{X: 1})
	m.Run(time.Second)
	assert.Positive(t, server.Game.position.Get(e).X)
}

func TestLostConnectionEndsWithAReasonAfterTheWindow(t *testing.T) {
	var log []string
	m, server, client := duo(t, slowLink, presence(&log))
	ship := m.Player(client).Spawn()
	m.Converge()
	m.SetLink(outage)
	client.Link.Cut()
	m.Run(29 * time.Second)
	assert.True(t, server.World.Alive(ship))
	assert.Len(t, client.Entities(), 1)
	m.Run(5 * time.Second)
	assert.Equal(t, []string{"join", "away", "leave: lost"}, log)
	assert.Equal(t, []aether.State{aether.Reconnecting, aether.Disconnected}, client.Game.states[3:])
	assert.ErrorContains(t, client.Net.Reason(), "no new connection was made in time")
	assert.False(t, server.World.Alive(ship))
	assert.Empty(t, client.Entities())
	assert.ErrorIs(t, client.Game.chat.Send(Chat{}), aether.ErrNotConnected)
}

func TestKickAndShutdownGiveTheirReasonAndAreNotRetried(t *testing.T) {
	m, server, ann, bob := trio(t, badLink)
	require.NoError(t, server.Game.chat.Broadcast(Chat{Text: "last words"}))
	m.Player(ann).Kick("cheating")
	m.Run(2 * time.Second)
	require.NoError(t, server.Net.Shutdown("maintenance"))
	m.Run(2 * time.Second)
	assert.Equal(t, aether.Reason{Cause: transport.CauseKicked, Text: "cheating"}, ann.Net.Reason())
	assert.Equal(t, aether.Reason{Cause: transport.CauseShutdown, Text: "maintenance"}, bob.Net.Reason())
	for _, client := range m.Clients {
		assert.Equal(t, []aether.State{aether.Disconnected}, client.Game.states[3:])
		assert.Len(t, client.Game.heard, 1)
	}
}

func TestLeavingClientsLastMessageArrives(t *testing.T) {
	var log []string
	m, server, client := duo(t, badLink, presence(&log))
	require.NoError(t, client.Game.chat.Send(Chat{Text: "bye"}))
	require.NoError(t, client.Net.Disconnect())
	m.Run(2 * time.Second)
	assert.Len(t, server.Game.told, 1)
	assert.Equal(t, []string{"join", "leave: left"}, log)
	assert.Equal(t, []aether.State{aether.Disconnecting, aether.Disconnected}, client.Game.states[3:])
}

func TestSecondMatchInheritsNothingFromTheFirst(t *testing.T) {
	var network transport.Transport
	first := aethertest.New(t, aethertest.Options{Link: slowLink}, setup(walking))
	client := first.Join(func(c *aether.Config) { network = c.Transports[0] })
	first.Sync()
	wander(client, 1)
	avatar(first, client)
	put(first.Server, first.Spawn(), Label{"first match"})
	first.Server.Game.score.Set(Score{Red: 9})
	require.NoError(t, first.Server.Net.SetPaused(true))
	first.Run(time.Minute)

	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewServer(aether.Config{BindAddr: "second", TickRate: 30, Transports: []transport.Transport{network}})
	defer app.Close()
	app.AddPlugin(net)
	g := setup(walking)(app, net)
	net.OnJoin(func(c *aether.Client) { c.Spawn(g.position.ID()) })
	require.NoError(t, app.Start())
	require.NoError(t, client.Net.Connect("second"))
	for tick := range 300 {
		if tick == 100 {
			client.Game.corrections = nil
		}
		require.NoError(t, app.Update(app.Step()))
		first.Frame(app.Step())
	}
	assert.InDelta(t, float64(app.Tick()), float64(client.App.Tick()), 20)
	require.Len(t, client.Entities(), 1)
	assert.Nil(t, client.Game.label.Get(client.Entities()[0]))
	assert.Nil(t, client.Game.score.Get())
	assert.False(t, client.Net.Paused())
	assert.Empty(t, client.Game.corrections)
	assert.Greater(t, client.Net.Stats().Confirmed, uint64(200))
}

func TestAnIDInUseIsRefusedUnlessAnAuthenticatorVouchesForIt(t *testing.T) {
	sameID := func(c *aether.Config) { c.ClientID, c.Token = 1, []byte("good") }
	m, _, first := duo(t, sim.Link{})
	second := m.Join(sameID)
	m.Run(time.Second)
	assert.Equal(t, aether.Connected, first.Net.State())
	assert.ErrorContains(t, second.Net.Reason(), "in use")

	m = aethertest.New(t, aethertest.Options{Config: aether.Config{Authenticate: func(_ context.Context, c transport.Credentials) error {
		if string(c.Token) != "good" {
			return errors.New("bad token")
		}
		return nil
	}}}, setup())
	first = m.Join(sameID)
	m.Sync()
	second, third := m.Join(sameID), m.Join()
	m.Run(time.Second)
	assert.Equal(t, transport.CauseReplaced, first.Net.Reason().Cause)
	assert.Equal(t, aether.Connected, second.Net.State())
	assert.ErrorContains(t, third.Net.Reason(), "bad token")
}

func TestFullServerSaysSo(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 3, Config: aether.Config{MaxClients: 2}}, setup())
	assert.Equal(t, transport.CauseFull, m.Clients[2].Net.Reason().Cause)
	assert.Len(t, slices.Collect(m.Server.Net.Clients()), 2)
}

func TestClientCanJoinTheSameServerAfreshAtOnce(t *testing.T) {
	overLinks(t, func(t *testing.T, link sim.Link) {
		m, server, client := duo(t, link)
		ship := m.Player(client).Spawn()
		m.Converge()
		require.NoError(t, client.Net.Connect(""))
		m.Run(5 * time.Second)
		assert.True(t, client.Net.Synced())
		assert.False(t, server.World.Alive(ship))
		assert.Len(t, slices.Collect(server.Net.Clients()), 1)
	})
}

func TestServerThatHoldsNoPlacesResumesNobody(t *testing.T) {
	var log []string
	m := aethertest.New(t, aethertest.Options{Config: aether.Config{ReconnectTimeout: -1}}, setup(presence(&log)))
	tapped := new(splice)
	client := m.Join(func(c *aether.Config) {
		tapped.Transport, c.Transports = c.Transports[0], []transport.Transport{tapped}
	})
	m.Sync()
	var welcome wire.Welcome
	require.True(t, welcome.Parse(tapped.received[0]))
	conn, err := tapped.Transport.Dial(transport.DialConfig{Addr: "match", Client: client.Net.ClientID()})
	require.NoError(t, err)
	mover := bot.New(conn, m.Server.Net.SchemaHash())
	mover.Hello.Secret, mover.Hello.Intent = welcome.Secret, wire.Resume
	m.Until(func() bool { return mover.Update(m.Server.App.Now()) == aether.Disconnected })
	assert.Equal(t, transport.CauseRejected, conn.Reason().Cause)
	assert.Equal(t, []string{"join"}, log)
}
