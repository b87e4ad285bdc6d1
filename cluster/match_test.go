//go:build !js

package cluster_test

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

var match = lobby.Request{Kind: "match"}

func TestPlayersWhoComeAtOnceFillRoomsOnEveryNodeAndTransport(t *testing.T) {
	r := newRig(t, cluster.Config{})
	a, b := r.node(cluster.Config{}), r.node(cluster.Config{})
	for id := range aether.ClientID(14) {
		routes := [][]transport.Transport{nil, {webtransport.New(webtransport.Config{})}, {websocket.New(websocket.Config{})}}
		r.playerWith(aether.Config{ClientID: id + 1, Transports: routes[id%3]}, lobby.Config{}).Join(match)
	}
	sizes, transports := map[string]int{}, map[string]bool{}
	for _, p := range r.players {
		r.until("all have joined", func() bool { return len(p.joins) > 0 })
		sizes[p.joins[0].ID]++
		transports[p.net.Stats().Transport] = true
	}
	assert.Len(t, sizes, 4)
	assert.Len(t, transports, 3)
	for _, p := range r.players {
		r.until("each sees just their own room", func() bool { return len(all[Purse](&p.world)) == sizes[p.joins[0].ID] })
		assert.LessOrEqual(t, sizes[p.joins[0].ID], 4)
	}
	assert.Equal(t, [3]int{2, 2, 14}, [3]int{a.Status().Rooms, b.Status().Rooms, a.Status().Players + b.Status().Players})
}

func TestPropertiesCodesPrivacyAndLocks(t *testing.T) {
	r := newRig(t, cluster.Config{})
	r.node(cluster.Config{Kinds: verbs{"begin": func(room *cluster.Room, _ *aether.Client, text string, reply func(string)) {
		room.SetLocked(true)
		assert.NoError(t, room.SetProperties(map[string]string{"phase": text}))
		assert.Error(t, room.SetProperties(map[string]string{"phase": strings.Repeat("x", 65)}))
		reply(room.Info().ID)
	}}.kinds()})
	ann, bob, cy := r.player(1), r.player(2), r.player(3)
	on := func(name string) lobby.Request {
		return lobby.Request{Kind: "match", Properties: map[string]string{"map": name}}
	}

	crypt := ann.enter(lobby.Request{Kind: "match", Properties: map[string]string{"map": "crypt", "title": "Ann's"}})
	assert.Regexp(t, "^[A-Z2-9]{6}$", crypt.ID)
	assert.Equal(t, crypt.ID, bob.enter(on("crypt")).ID)
	assert.NotEqual(t, crypt.ID, bob.enter(on("cave")).ID)
	private := cy.enter(lobby.Request{Kind: "match", Private: true, Properties: map[string]string{"map": "crypt"}})
	require.Len(t, bob.list(on("crypt")), 1)
	assert.Len(t, bob.list(match), 2)
	assert.Equal(t, private.ID, bob.enter(lobby.Request{Room: " " + strings.ToLower(private.ID)}).ID)

	assert.Equal(t, crypt.ID, ann.ask("begin", "late"))
	r.until("the list shows it", func() bool {
		return len(bob.list(lobby.Request{Kind: "match", Properties: map[string]string{"phase": "late"}})) == 1
	})
	assert.ErrorIs(t, bob.try(lobby.Request{Room: crypt.ID}), lobby.ErrFull)
	assert.ErrorIs(t, bob.try(lobby.Request{Room: "BBBBBB"}), lobby.ErrNotFound)
	assert.ErrorIs(t, bob.try(lobby.Request{Room: "a.>*\r\nPUB"}), lobby.ErrNotFound)
	assert.ErrorIs(t, bob.try(lobby.Request{Kind: "chess"}), lobby.ErrNotFound)
	assert.ErrorIs(t, r.player(4).try(lobby.Request{}), lobby.ErrNotFound)
	room, _ := bob.Room()
	assert.Equal(t, private.ID, room.ID, "a search that fails leaves the player where they were")
	assert.Equal(t, aether.Connected, bob.net.State())
}

func TestPartyGetsInTogether(t *testing.T) {
	r := newRig(t, cluster.Config{})
	r.node(cluster.Config{Kinds: verbs{"all": func(room *cluster.Room, from *aether.Client, _ string, _ func(string)) {
		room.Transfer(from, lobby.Request{Kind: "town", Party: []aether.ClientID{4, 5}}, nil)
	}}.kinds()})
	half := r.player(1).enter(match)
	r.player(2).enter(match)
	leader, early, late := r.player(3), r.player(4), r.player(5)
	early.Join(lobby.Request{Leader: 3})
	room := leader.enter(lobby.Request{Kind: "match", Party: []aether.ClientID{4, 5}})
	assert.NotEqual(t, half.ID, room.ID)
	r.player(6).enter(lobby.Request{Room: room.ID})
	assert.ErrorIs(t, r.player(7).try(lobby.Request{Room: room.ID}), lobby.ErrFull, "the party's seats are held")
	assert.ErrorContains(t, r.playerWith(aether.Config{}, lobby.Config{Timeout: 1}).try(lobby.Request{Leader: 3}), "Party")
	assert.Equal(t, room.ID, late.enter(lobby.Request{Leader: 3}).ID)
	r.until("the early member is in", func() bool { return len(early.joins) == 1 })
	assert.Equal(t, room.ID, early.joins[0].ID)

	town := leader.lands(func() { leader.order("all", "") })
	r.until("the party has moved", func() bool { return len(early.joins) == 2 && len(late.joins) == 2 })
	assert.Equal(t, []string{town.ID, town.ID}, []string{early.joins[1].ID, late.joins[1].ID})
	assert.ErrorIs(t, leader.try(lobby.Request{Kind: "match", Party: []aether.ClientID{4, 5, 6, 7}}), lobby.ErrFull)
}

func TestGameChoosesTheRoom(t *testing.T) {
	r := newRig(t, cluster.Config{Choose: func(player aether.ClientID, _ lobby.Request, rooms iter.Seq[lobby.Room]) (id string, _ error) {
		switch player {
		case 2:
			return "", nil
		case 5:
			return "", errors.New("you are banned")
		case 6:
			panic("a fault of the game's")
		}
		for room := range rooms {
			id = room.ID // the emptiest
		}
		return id, nil
	}})
	r.node(cluster.Config{})
	first := r.player(1).enter(match)
	assert.Equal(t, first.ID, r.player(3).enter(match).ID)
	second := r.player(2).enter(match)
	assert.NotEqual(t, first.ID, second.ID)
	assert.Equal(t, second.ID, r.player(4).enter(match).ID)
	assert.EqualError(t, r.player(5).try(match), "aether: you are banned")
	assert.ErrorIs(t, r.player(6).try(match), lobby.ErrRefused)
}

func TestTicketAdmitsOnceAndAResumePassesByItsSecret(t *testing.T) {
	r := newRig(t, cluster.Config{})
	node := r.node(cluster.Config{})
	seat := r.call("join", hubapi.Call{Client: 1, Request: hubapi.Request{Kind: "match"}})
	show := func(id aether.ClientID, ticket []byte) *player {
		p := r.playerWith(aether.Config{ClientID: id, Token: ticket}, lobby.Config{})
		require.NoError(t, p.net.Connect(seat.Addr))
		r.until("the node decides", func() bool { return p.net.Synced() || p.net.State() == aether.Disconnected })
		return p
	}
	assert.Contains(t, show(1, nil).net.Reason().Text, "through the hub")
	assert.Equal(t, aether.CauseRejected, show(2, seat.Ticket).net.Reason().Cause)

	ann := show(1, seat.Ticket)
	ann.earn(1)
	assert.Contains(t, show(1, seat.Ticket).net.Reason().Text, "in use", "the ticket alone does not take the session")
	require.NoError(t, ann.net.Reconnect(""))
	r.until("the session is resumed", func() bool { return ann.net.State() == aether.Connected })
	ann.earn(1)

	ann.Leave()
	r.until("the player has left", func() bool { return node.Status().Players == 0 })
	assert.Equal(t, hubapi.NoSeat, show(1, seat.Ticket).net.Reason().Text)
}

func TestSecondClientTakesOverOnlyWithAToken(t *testing.T) {
	slow.Test(t)
	accept := func(context.Context, transport.Credentials) error { return nil }
	r := newRig(t, cluster.Config{Authenticate: accept})
	r.node(cluster.Config{})
	first := r.player(1)
	first.enter(match)
	first.earn(3)
	second := r.player(1)
	second.enter(lobby.Request{Kind: "town"})
	assert.EqualValues(t, 3, second.gold(), "what was not yet saved comes along")
	r.until("the first is out", func() bool { return first.net.State() == aether.Disconnected && !first.Joining() })
	assert.Contains(t, first.net.Reason().Text, "elsewhere")

	open := r.start(cluster.Config{NATSURL: r.hub.Status().NATSURL, HubAddr: anyPort})
	claimant := r.playerWith(aether.Config{ClientID: 1}, lobby.Config{Hub: open.Status().HubURL})
	assert.ErrorIs(t, claimant.try(lobby.Request{}), lobby.ErrNotFound, "it does not learn where the player is")
	assert.ErrorContains(t, claimant.try(match), "in use")
	second.earn(1)
}

func TestTwoVersionsRunSideBySide(t *testing.T) {
	r := newRig(t, cluster.Config{})
	older, newer := r.node(cluster.Config{Version: "1"}), r.node(cluster.Config{Version: "2"})
	of := func(version string) *player { return r.playerWith(aether.Config{}, lobby.Config{Version: version}) }
	room := of("1").enter(match)
	assert.NotEqual(t, room.ID, of("2").enter(match).ID)
	assert.Equal(t, []int{1, 1}, []int{older.Status().Players, newer.Status().Players})
	assert.ErrorIs(t, of("2").try(lobby.Request{Room: room.ID}), lobby.ErrVersion)
	assert.ErrorIs(t, of("3").try(match), lobby.ErrVersion)

	veteran := of("1")
	town := veteran.enter(lobby.Request{Kind: "town"})
	_, err := veteran.outcome(older.Drain)
	assert.ErrorContains(t, err, "update")
	assert.Equal(t, "2", of("2").enter(lobby.Request{Room: town.ID}).Version)
}

func TestRoomsFailAloneAndEmptyOnesClose(t *testing.T) {
	slow.Test(t)
	release := make(chan struct{})
	defer close(release)
	r := newRig(t, cluster.Config{})
	kinds := verbs{"hang": func(*cluster.Room, *aether.Client, string, func(string)) { <-release }}.kinds()
	kinds["brief"] = cluster.Kind{Setup: verbs{}.setup, EmptyFor: 100 * time.Millisecond}
	kinds["broken"] = cluster.Kind{Setup: func(*cluster.Room) error { return errors.New("no map") }}
	node := r.node(cluster.Config{Kinds: kinds, Lease: 2 * time.Second})
	calm, unlucky, stuck, visitor := r.player(1), r.player(2), r.player(3), r.player(4)
	for _, p := range []*player{calm, unlucky, stuck} {
		p.enter(lobby.Request{Kind: "match", Create: true})
	}
	stuck.order("hang", "")
	unlucky.order("panic", "")
	r.until("the room's players are told", func() bool { return unlucky.net.State() == aether.Disconnected })
	assert.Contains(t, unlucky.net.Reason().Text, "failed")
	assert.Contains(t, r.log.String(), "the well has run dry")
	calm.earn(2)

	visitor.enter(lobby.Request{Kind: "brief"})
	visitor.Leave()
	assert.ErrorIs(t, r.playerWith(aether.Config{}, lobby.Config{Timeout: 1}).try(lobby.Request{Kind: "broken"}), lobby.ErrUnavailable)
	r.until("only the calm room is left", func() bool { return node.Status().Rooms == 1 && len(calm.list(match)) == 1 })
	assert.Contains(t, r.log.String(), "its Setup: no map")
	stuck.enter(match)
	calm.earn(1)
}
