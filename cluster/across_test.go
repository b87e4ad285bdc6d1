//go:build !js

package cluster_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/tests/slow"
)

var town = lobby.Request{Kind: "town"}

func TestCharacterGoesWithItsPlayerAndLeavesNothingBehind(t *testing.T) {
	r := newRig(t, cluster.Config{})
	kinds := verbs{"erase": func(room *cluster.Room, from *aether.Client, _ string, reply func(string)) {
		reply(fmt.Sprint(room.SetCharacter(from, ecs.Entity{})))
	}}.kinds()
	a, b := r.node(cluster.Config{Kinds: kinds}), r.node(cluster.Config{Kinds: kinds})
	ann, bob := r.player(1), r.player(2)
	start := ann.enter(match)
	bob.enter(match)
	ann.earn(5)
	vault := ann.lands(func() { ann.order("go", "town vault") })
	assert.Equal(t, "vault", vault.ID)
	assert.Equal(t, []int{1, 1}, []int{a.Status().Players, b.Status().Players})
	assert.Equal(t, []Purse{{1, 5}}, all[Purse](&ann.world))
	assert.Len(t, all[Gem](&ann.world), 1)
	r.until("nothing of her is left", func() bool { return len(all[Purse](&bob.world)) == 1 && len(all[Gem](&bob.world)) == 1 })

	assert.Contains(t, ann.ask("go", " nowhere"), "no room")
	assert.Contains(t, ann.ask("go", "match vault"), "is of the kind")
	ann.earn(1)
	ann.lands(func() { ann.order("go", "menu") })
	assert.Contains(t, ann.ask("erase", ""), "Kind.Characters")
	ann.enter(lobby.Request{Room: start.ID})
	assert.EqualValues(t, 6, ann.gold(), "a room without characters left hers alone")
	assert.Equal(t, "<nil>", ann.ask("erase", ""))
	ann.enter(town)
	assert.Zero(t, ann.gold())
}

func TestMessagesFindPlayersAndRoomsOnAnyNode(t *testing.T) {
	r := newRig(t, cluster.Config{})
	kinds := verbs{
		"count": func(room *cluster.Room, _ *aether.Client, _ string, _ func(string)) {
			for i := range 20 {
				cluster.Send(room, cluster.Address{Player: 2}, Note{strconv.Itoa(i)}, nil)
			}
		},
		"shout": func(room *cluster.Room, _ *aether.Client, to string, reply func(string)) {
			cluster.Send(room, cluster.Address{Room: to}, Note{"hello"}, func(err error) { reply(fmt.Sprint(err)) })
		},
		"where": func(room *cluster.Room, _ *aether.Client, _ string, reply func(string)) {
			room.Locate(2, func(id string, err error) { reply(fmt.Sprint(id, err)) })
		},
	}.kinds()
	r.node(cluster.Config{Kinds: kinds})
	r.node(cluster.Config{Kinds: kinds})
	ann, bob := r.player(1), r.player(2)
	ann.enter(match)
	there := bob.enter(town).ID
	assert.Equal(t, there+"<nil>", ann.ask("where", ""))
	ann.order("count", "")
	r.until("all have arrived", func() bool { return len(bob.heard) == 20 })
	assert.Equal(t, "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19", strings.Join(bob.heard, " "))
	assert.Equal(t, "<nil>", ann.ask("shout", there))
	assert.Contains(t, ann.ask("shout", "nowhere"), "no room")

	ctx, to := t.Context(), cluster.Address{Player: 2}
	require.NoError(t, cluster.Post(ctx, r.hub, to, Note{"from outside"}))
	r.until("both have arrived", func() bool { return len(bob.heard) == 22 })
	assert.Equal(t, []string{"hello", "from outside"}, bob.heard[20:])
	assert.ErrorContains(t, cluster.Post(ctx, r.hub, to, Order{}), "OnMessage")
	assert.ErrorIs(t, cluster.Post(ctx, r.hub, to, Note{strings.Repeat("x", 64<<10)}), aether.ErrTooLarge)
	assert.ErrorContains(t, cluster.Post(ctx, r.hub, cluster.Address{}, Note{}), "Address")
	_, err := r.hub.Locate(ctx, 9)
	assert.ErrorIs(t, err, lobby.ErrNotFound)
}

func TestDrainMovesLastingRoomsAndWaitsForMatches(t *testing.T) {
	r := newRig(t, cluster.Config{})
	slowSaves := verbs{}.kinds()
	slowSaves["town"] = cluster.Kind{Setup: verbs{}.setup, Characters: true, Lasting: true, SaveEvery: time.Hour}
	old := r.node(cluster.Config{Kinds: slowSaves})
	ann, bob := r.player(1), r.player(2)
	home, playing := ann.enter(town), bob.enter(match)
	ann.order("wish", "")
	ann.earn(2)
	fresh, ended := r.node(cluster.Config{}), make(chan error, 1)
	go func() { ended <- old.Run(t.Context()) }()

	assert.Equal(t, home.ID, ann.lands(old.Drain).ID)
	assert.Equal(t, []Purse{{1, 2}}, all[Purse](&ann.world))
	assert.Len(t, all[Gem](&ann.world), 1)
	require.Len(t, all[Well](&ann.world), 1)
	assert.EqualValues(t, 1, ann.well().Wishes)
	assert.NotEqual(t, playing.ID, r.player(3).enter(match).ID)
	assert.Equal(t, 2, fresh.Status().Rooms)

	bob.earn(1)
	status := old.Status()
	assert.True(t, status.Draining && status.Healthy && !status.Ready)
	assert.Empty(t, ended)
	bob.Leave()
	r.until("the node has stopped", func() bool { return len(ended) == 1 })
	assert.NoError(t, <-ended)
	assert.False(t, old.Status().Healthy)
	bob.enter(match)
	assert.EqualValues(t, 1, bob.gold())
}

func TestLastingRoomRestsFailsAndFinishes(t *testing.T) {
	r := newRig(t, cluster.Config{})
	node := r.node(cluster.Config{Kinds: map[string]cluster.Kind{
		"town": {Setup: verbs{}.setup, Lasting: true, Characters: true, EmptyFor: 100 * time.Millisecond, SaveEvery: time.Hour},
	}})
	_, err := r.hub.Open(t.Context(), lobby.Request{Kind: "town", Room: "Bad.Name"})
	assert.ErrorContains(t, err, "cannot name a room")
	_, err = r.hub.Open(t.Context(), lobby.Request{Kind: "town", Room: "vault", Private: true})
	require.NoError(t, err)
	ann := r.player(1)
	assert.ErrorIs(t, ann.try(lobby.Request{Room: "vault"}), lobby.ErrNotFound, "a name can be guessed")
	home := ann.enter(town)
	ann.lands(func() { ann.order("go", " vault") })
	ann.order("wish", "")
	ann.earn(1)
	ann.Leave()
	r.until("both rooms rest", func() bool { return node.Status().Rooms == 0 })

	assert.Equal(t, "vault", ann.enter(lobby.Request{}).ID)
	assert.EqualValues(t, 1, ann.well().Wishes)
	ann.earn(1)
	assert.Equal(t, "vault", ann.lands(func() { ann.order("panic", "") }).ID)
	assert.EqualValues(t, []int32{1, 1}, []int32{ann.well().Wishes, ann.gold()}, "a panic saves nothing")

	ann.order("finish", "")
	r.until("the room is gone", func() bool { return !strings.Contains(r.admin(""), "vault") })
	assert.Equal(t, home.ID, ann.enter(town).ID)
}

func TestNodeThatIsCutOffPausesLastingRoomsAndLosesThem(t *testing.T) {
	slow.Test(t)
	r := newRig(t, cluster.Config{})
	wire := r.wire()
	lonely := r.node(cluster.Config{NATSURL: wire.url, Lease: 3 * time.Second, HubAddr: anyPort})
	ann, bob := r.player(1), r.player(2)
	home := ann.enter(town)
	bob.enter(match)
	ann.order("wish", "")
	ann.earn(3)
	ticks := ann.well().Ticks
	r.until("that has been saved", func() bool { return ann.well().Ticks > ticks+60 })

	wire.set(true)
	r.until("the lasting room pauses", func() bool { return ann.net.State() == aether.Reconnecting })
	bob.earn(1)
	assert.False(t, lonely.Status().Ready)
	assert.True(t, lonely.Status().Healthy)
	err := r.playerWith(aether.Config{}, lobby.Config{Hub: lonely.Status().HubURL, Timeout: 1}).try(match)
	assert.ErrorIs(t, err, lobby.ErrUnavailable)
	assert.ErrorContains(t, err, "NATS")

	wire.set(false)
	r.until("it goes on, since nobody took it", func() bool { return ann.net.State() == aether.Connected })
	ann.earn(1)
	assert.Len(t, ann.joins, 1)
	ticks = ann.well().Ticks
	r.until("that has been saved", func() bool { return ann.well().Ticks > ticks+60 })

	heir := r.node(cluster.Config{Lease: 3 * time.Second})
	assert.Equal(t, home.ID, ann.lands(func() { wire.set(true) }).ID)
	assert.Equal(t, 1, heir.Status().Players)
	assert.Equal(t, []Purse{{1, 4}}, all[Purse](&ann.world))
	assert.Len(t, all[Gem](&ann.world), 1, "a checkpoint holds no part of a character")
	assert.EqualValues(t, 1, ann.well().Wishes)
	ann.earn(1)

	wire.set(false)
	r.until("the stale copy stops", func() bool { return lonely.Status().Ready && lonely.Status().Rooms == 1 })
	bob.earn(1)
	ann.lands(func() { ann.order("go", "match") })
	assert.EqualValues(t, 5, ann.gold(), "the stale copy saved nothing")
}

func TestWhatIsOverALimitIsRefusedAndTheLastSaveStands(t *testing.T) {
	type Sack struct{ A, B []byte }
	r := newRig(t, cluster.Config{})
	commands := verbs{
		"hoard": func(room *cluster.Room, from *aether.Client, _ string, reply func(string)) {
			sack := Sack{make([]byte, 300<<10), make([]byte, 300<<10)}
			_, _ = rand.Read(sack.A)
			_, _ = rand.Read(sack.B)
			aether.Set(room.Net, room.Character(from), sack)
			reply("")
		},
		"flood": func(room *cluster.Room, _ *aether.Client, _ string, reply func(string)) {
			for range 1100 {
				cluster.Send(room, cluster.Address{Room: room.Info().ID}, Order{}, func(err error) {
					if errors.Is(err, lobby.ErrUnavailable) {
						reply(err.Error())
					}
				})
			}
		},
	}
	r.node(cluster.Config{Kinds: map[string]cluster.Kind{"match": {Characters: true, Setup: func(room *cluster.Room) error {
		aether.Replicate[Sack](room.Net).VisibleTo(func(*aether.Client, ecs.Entity) bool { return false })
		return commands.setup(room)
	}}}})
	r.register = func(net *aether.Plugin) {
		aether.Replicate[Sack](net).VisibleTo(func(*aether.Client, ecs.Entity) bool { return false })
	}
	ann, another := r.player(1), lobby.Request{Kind: "match", Create: true}
	ann.enter(match)
	ann.earn(1)
	ann.enter(another)
	ann.earn(1)
	ann.ask("hoard", "")
	assert.Contains(t, ann.ask("go", "match other"), "the limit is 524288")
	ann.enter(another)
	assert.EqualValues(t, 1, ann.gold())
	assert.Contains(t, r.log.String(), "a save failed")
	assert.Contains(t, ann.ask("flood", ""), "1024 messages")
}
