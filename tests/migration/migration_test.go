//go:build !js

package migration

import (
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestGuestsKeepTheirEntitiesAndTheHeirHasWhatWasHidden(t *testing.T) {
	tb, host := newTable(t, 2, aether.Migration{})
	heir, guest := tb.sides[1], tb.sides[2]
	assert.Equal(t, []aether.ClientID{2, 3}, guest.heirs.Heirs())
	card := host.net.Spawn()
	aether.Set(host.net, card, Card{"ace"})
	aether.Set(host.net, card, components.Relevance{Room: 7})
	host.net.Client(3).JoinRoom(7)
	tb.run(time.Second)
	pawn, spawns, id, tick := guest.pawnOf(3), guest.spawns, host.net.ID(card), host.app.Tick()

	host.quit()
	assert.Less(t, tb.goesOn(heir, heir, guest), time.Second)
	tb.run(time.Second)
	server := heir.inherits
	assert.ElementsMatch(t, []string{"inherit", "leave 1", "resume 2", "resume 3"}, server.events)
	assert.Equal(t, Name{"player 3"}, server.names.Of(server.net.Client(3)))
	assert.Greater(t, server.app.Tick(), tick)
	assert.True(t, !pawn.IsZero() && pawn == guest.pawnOf(3))
	assert.Equal(t, spawns, guest.spawns)
	assert.Equal(t, &Card{"ace"}, server.cards.Get(server.net.Entity(id)))
	assert.ElementsMatch(t, []string{"from setup", "ace"}, guest.faces())
	assert.Equal(t, []string{"from setup"}, heir.faces(), "the heir's own player is not in the room")
	assert.NotEqual(t, id.Server(), server.net.ID(server.net.Spawn()).Server())
	assert.True(t, server.pawnOf(1).IsZero())

	tb.until("a newcomer has joined", tb.addLocal(aether.RoleClient, server.net.Addr()).net.Synced)
	require.NoError(t, heir.heirs.Server().Shutdown("over"))
	tb.run(5 * time.Second)
	for _, s := range tb.sides[1:] {
		assert.Equal(t, aether.Reason{Cause: aether.CauseShutdown, Text: "over"}, s.net.Reason())
		assert.Nil(t, s.heirs.Server())
	}
}

func TestPressesAndMessagesThatNameEntitiesCrossAQuit(t *testing.T) {
	tb, host := newTable(t, 2, aether.Migration{})
	heir, guest := tb.sides[1], tb.sides[2]
	const presses = 20
	for i := range presses {
		guest.sticks.Set(Stick{true})
		guest.sticks.Set(Stick{})
		require.NoError(t, guest.points.Send(Point{guest.pawnOf(3)}))
		if tb.run(4 * frame); i == presses/2 {
			host.quit()
		}
	}
	tb.run(time.Second)
	server := heir.inherits
	assert.Equal(t, presses, server.pawns.Get(server.pawnOf(3)).Steps)
	assert.Len(t, append(host.pointed, server.pointed...), presses)
	for _, e := range server.pointed {
		assert.Equal(t, server.pawnOf(3), e)
	}
}

func TestAMatchIsHandedDownUntilOnePlayerIsLeft(t *testing.T) {
	tb, host := newTable(t, 4, aether.Migration{Heirs: 1})
	require.NoError(t, host.net.SetPaused(true))
	require.NoError(t, host.net.ChangeLevel("finals"))
	tb.run(time.Second)
	host.quit()
	for i, heir := range tb.sides[1:4] {
		tb.until("the next heir is ready", func() bool { return heir.heirs.Server() != nil && len(heir.inherits.heirs.Heirs()) == 1 })
		tb.run(time.Second)
		if i == 1 {
			heir.dead = true
		} else {
			require.NoError(t, heir.net.Disconnect())
		}
	}
	last := tb.sides[4]
	tb.until("the last hosts", func() bool { return last.heirs.Server() != nil })
	tb.run(time.Second)
	assert.True(t, last.net.Paused() && last.inherits.net.Paused())
	assert.Equal(t, "finals", last.inherits.net.Level())
	assert.NoError(t, aethertest.Diff(last.inherits.net, last.net))
}

func TestOnlyEligiblePlayersAreSentTheMatch(t *testing.T) {
	tb, host := newTable(t, 2, aether.Migration{Eligible: func(c *aether.Client) bool { return c.ID() == 3 }})
	assert.Equal(t, []aether.ClientID{3}, host.heirs.Heirs())
	before := tb.sides[1].net.Stats().BytesReceived
	secret := host.net.Spawn()
	aether.Set(host.net, secret, Card{string(make([]byte, 50_000))})
	aether.Set(host.net, secret, components.Relevance{Room: 7})
	tb.run(time.Second)
	assert.Less(t, tb.sides[1].net.Stats().BytesReceived-before, uint64(5000))
	assert.Greater(t, tb.sides[2].net.Stats().BytesReceived, uint64(50_000))
	assert.Less(t, tb.sides[2].net.Stats().BytesReceived, uint64(75_000), "what has not changed is not sent again")
}

func TestWithNoHeirTheMatchEndsWithItsHost(t *testing.T) {
	tb, host := newTable(t, 1, aether.Migration{Eligible: func(*aether.Client) bool { return false }})
	host.quit()
	tb.run(time.Second)
	assert.Equal(t, aether.CauseShutdown, tb.sides[1].net.Reason().Cause)
}

func TestAnHeirWhoIsCutOffIsReplacedAndUnseatsNobody(t *testing.T) {
	tb, host := newTable(t, 3, aether.Migration{Heirs: 1})
	heir := tb.sides[1]
	heir.link.SetLink(sim.Link{Loss: 1})
	tb.run(6 * time.Second)
	assert.Equal(t, []aether.ClientID{3}, host.heirs.Heirs())
	heir.link.SetLink(sim.Link{})
	tb.run(15 * time.Second)
	for _, s := range tb.sides {
		assert.Equal(t, aether.Connected, s.net.State())
		assert.Nil(t, s.heirs.Server())
	}
}

// mute keeps all but the first few notes of a migration from reaching the host.
type mute struct {
	transport.Transport
	transport.Conn
	notes int
}

func (m *mute) Dial(config transport.DialConfig) (_ transport.Conn, err error) {
	dialled := new(mute)
	dialled.Conn, err = m.Transport.Dial(config)
	return dialled, err
}

func (m *mute) Send(mode transport.Mode, payload []byte) error {
	if wire.Kind(payload[0]) == wire.KindHandover {
		if m.notes++; m.notes > 2 {
			return nil
		}
	}
	return m.Conn.Send(mode, payload)
}

func TestAnHeirWhoConfirmsNothingGivesUpItsPlace(t *testing.T) {
	tb, host := newTable(t, 0, aether.Migration{Heirs: 1})
	tb.add(aether.RoleClient, aether.Config{Transports: []transport.Transport{&mute{Transport: tb.network}}, BindAddr: "match", ServerAddr: "match"})
	tb.run(time.Second)
	tb.addLocal(aether.RoleClient, "match")
	assert.InDelta(t, 10, tb.until("there is an heir", func() bool { return len(host.heirs.Heirs()) > 0 }).Seconds(), 1)
	assert.Equal(t, []aether.ClientID{3}, host.heirs.Heirs())
}

func TestAHostWhoWasOnlyCutOffStopsWhenItLearnsOfItsHeir(t *testing.T) {
	tb, host := newTable(t, 2, aether.Migration{})
	host.link.SetLink(sim.Link{Loss: 1})
	assert.Less(t, tb.goesOn(tb.sides[1], tb.sides[1:]...), 5*time.Second)
	tb.run(5 * time.Second)
	assert.Equal(t, aether.Connected, host.net.State())
	host.link.SetLink(sim.Link{})
	tb.until("it has stopped", func() bool { return host.net.State() == aether.Disconnected })
	assert.Equal(t, aether.CauseReplaced, host.net.Reason().Cause)
	assert.Equal(t, aether.Connected, tb.sides[2].net.State())
}

func TestBadSettingsSayWhatToDo(t *testing.T) {
	setup := func(*aether.App, *aether.Plugin) {}
	for advice, m := range map[string]aether.Migration{"Setup": {}, "Heirs is 5": {Setup: setup, Heirs: 5}, "at least 2 s": {Setup: setup, Timeout: time.Second}} {
		world := ecs.NewWorld()
		app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
		app.AddPlugin(net)
		aether.Migrate(net, m)
		assert.ErrorContains(t, app.Start(), advice)
	}
}

func TestOnInheritRunsWhenMigrateIsCalledOutsideSetup(t *testing.T) {
	tb := &table{t: t, network: local.New()}
	var inherited []int
	for _, role := range []aether.Role{aether.RoleHost, aether.RoleClient, aether.RoleClient} {
		world := ecs.NewWorld()
		s := &side{app: aether.NewApp(&world), net: aether.New(role, aether.Config{Transports: []transport.Transport{tb.network}, BindAddr: "match", ServerAddr: "match"})}
		s.app.AddPlugin(s.net)
		s.heirs = aether.Migrate(s.net, aether.Migration{
			Setup:     func(*aether.App, *aether.Plugin) {},
			OnInherit: func() { inherited = append(inherited, len(slices.Collect(s.heirs.Server().Clients()))) },
		})
		t.Cleanup(s.app.Close)
		tb.sides = append(tb.sides, s)
	}
	for _, host := range tb.sides[:2] {
		tb.run(2 * time.Second)
		host.quit()
	}
	tb.run(time.Second)
	assert.Equal(t, []int{3, 2}, inherited)
}
