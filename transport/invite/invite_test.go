//go:build !js

package invite_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/title"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/invite"
	"github.com/aethernet-go/aether/transport/invite/hub"
	"github.com/aethernet-go/aether/transport/transporttest"
)

func startHub(t *testing.T, cfg hub.Config) *hub.Hub {
	if cfg.Addr == "" {
		cfg.Addr = "127.0.0.1:0"
	}
	h, err := hub.Start(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	return h
}

func via(h *hub.Hub) *invite.Transport { return invite.New(invite.Config{Hub: h.URL()}) }

// host listens, and waits for its code.
func host(t *testing.T, tr *invite.Transport) *rig.Rig {
	r := listen(t, tr)
	r.Until("the host has a code", func() bool { return tr.Status().Code != "" })
	return r
}

func listen(t *testing.T, tr *invite.Transport) *rig.Rig {
	return rig.New(t, false).Listen(tr, transport.ListenConfig{Logger: slog.New(slog.DiscardHandler)})
}

func holder(r *rig.Rig) title.Holder { return r.Listener.(title.Holder) }

func TestConformance(t *testing.T) {
	slow.Test(t)
	transporttest.Run(t, transporttest.Subject{New: func(t *testing.T) (server, client transport.Transport) {
		h := startHub(t, hub.Config{Guesses: 1000})
		return via(h), via(h)
	}})
}

func TestFriendJoinsWithTheCodeAsTheyTypeIt(t *testing.T) {
	t.Parallel()
	h := startHub(t, hub.Config{})
	hosting := via(h)
	r := host(t, hosting)
	code := hosting.Status().Code
	assert.Regexp(t, "^[B-Z2-9]{6}$", code)
	assert.Equal(t, "invite://"+code, r.Listener.Addr())

	client, server := r.Connect(via(h), transport.DialConfig{Addr: invite.Address(strings.ToLower(" " + code[:3] + "-" + code[3:]))})
	r.Deliver(client, server, transport.ReliableOrdered, rig.Payload(1, 50_000))
	r.Deliver(server, client, transport.Unreliable, rig.Payload(2, server.MaxDatagram()))
	r.Until("the path is direct", func() bool { return !client.Stats().Relayed && !server.Stats().Relayed })
	assert.Equal(t, "quic", client.Info().Transport)
}

func TestWrongCodesAreRefusedAndThenRationed(t *testing.T) {
	t.Parallel()
	h := startHub(t, hub.Config{Guesses: 1})
	r := host(t, via(h))
	reason := r.Ended(r.Dial(via(h), transport.DialConfig{Addr: "BBBBBB"}))
	assert.Equal(t, transport.CauseRejected, reason.Cause)
	assert.Contains(t, reason.Text, "no game has that code")
	reason = r.Ended(r.Dial(via(h), transport.DialConfig{}))
	assert.Equal(t, transport.CauseFull, reason.Cause, "even the right code")
	assert.Contains(t, reason.Text, "wait a minute")
}

func TestBadSettingsSayWhatToDo(t *testing.T) {
	t.Setenv("AETHER_HUB_URL", "")
	for advice, cfg := range map[string]invite.Config{
		"need a hub": {}, "starts with https://": {Hub: "localhost:4400"}, "use HTTPS": {Hub: "http://hub.invalid"},
		"on loopback with http://": {Hub: "ws://127.0.0.1:4400"}, "no query": {Hub: "http://127.0.0.1:4400?a"}, "host and port": {Hub: "http://127.0.0.1:440000"},
	} {
		_, err := invite.New(cfg).Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
		require.ErrorContains(t, err, advice)
		_, err = invite.New(cfg).Dial(transport.DialConfig{Addr: "BBBBBB"})
		require.ErrorContains(t, err, advice)
	}
	tr := via(startHub(t, hub.Config{}))
	for _, typed := range []string{"", "BBBBB", "BBBBBO", "BBBBBB,quic://127.0.0.1:1"} {
		_, err := transport.Dial([]transport.Transport{tr}, transport.DialConfig{Addr: invite.Address(typed)})
		require.ErrorContains(t, err, "not an invite code")
	}
	require.ErrorContains(t, tr.Status().Err, "not listening")
	require.ErrorContains(t, holder(listen(t, tr)).Inherit(t.Context(), title.Title{}), "malformed")
	_, err := hub.Start(hub.Config{Addr: "127.0.0.1:0", PublicHost: "a b"})
	require.ErrorContains(t, err, "PublicHost")
	_, err = hub.Start(hub.Config{RelayRate: -1})
	require.ErrorContains(t, err, "negative")
}

func TestHubLetsOnlyThoseWithATokenHost(t *testing.T) {
	t.Parallel()
	h := startHub(t, hub.Config{MaxHosts: 1, Authenticate: func(_ context.Context, c transport.Credentials) error {
		if c.Client != 7 || string(c.Token) != "paid" {
			return errors.New("buy the game first")
		}
		return nil
	}})
	refusal := func(tr *invite.Transport) error {
		listen(t, tr).Until("the hub has refused", func() bool { return tr.Status().Err != nil })
		assert.Empty(t, tr.Status().Code)
		return tr.Status().Err
	}
	require.ErrorContains(t, refusal(via(h)), "buy the game first")
	paid := invite.Config{Hub: h.URL(), Client: 7, Token: []byte("paid")}
	host(t, invite.New(paid)).Connect(via(h), transport.DialConfig{})
	require.ErrorContains(t, refusal(invite.New(paid)), "no more hosts")
}

func TestEachEpochGoesToOneHeirAndGuestsFollowIt(t *testing.T) {
	t.Parallel()
	h := startHub(t, hub.Config{})
	old := via(h)
	first := holder(host(t, old))
	code, right := old.Status().Code, first.Title()
	heirs, rigs, errs := make([]*invite.Transport, 4), make([]*rig.Rig, 4), make([]error, 4)
	for i := range heirs {
		heirs[i] = via(h)
		rigs[i] = host(t, heirs[i])
	}
	var racing sync.WaitGroup
	for i, r := range rigs {
		racing.Go(func() { errs[i] = holder(r).Inherit(t.Context(), right) })
	}
	racing.Wait()
	winner := -1
	for i, err := range errs {
		if err == nil {
			require.Equal(t, -1, winner, "a second heir won")
			winner = i
		} else {
			require.ErrorIs(t, err, title.ErrSuperseded)
			assert.NoError(t, heirs[i].Status().Err, "a loser keeps its own code")
		}
	}
	r := rigs[winner]
	assert.Equal(t, invite.Status{Code: code}, heirs[winner].Status())
	assert.EqualValues(t, 2, holder(r).Title().Epoch)
	require.NoError(t, holder(r).Inherit(t.Context(), right), "asking again changes nothing")
	r.Until("the old host knows", first.Superseded)
	assert.Equal(t, invite.Status{Err: title.ErrSuperseded}, old.Status())
	require.NoError(t, holder(r).Reach(t.Context()))
	r.Connect(via(h), transport.DialConfig{Addr: code})
	r.Connect(via(h), transport.DialConfig{}) // its own first code
}

func TestMatchAndCodeOutliveARestartOfTheHub(t *testing.T) {
	t.Parallel()
	h := startHub(t, hub.Config{})
	old, heir := via(h), via(h)
	oldRig, r := host(t, old), host(t, heir)
	code := old.Status().Code
	require.NoError(t, oldRig.Listener.Close())
	require.NoError(t, holder(r).Inherit(t.Context(), holder(oldRig).Title()))
	client, server := r.Connect(via(h), transport.DialConfig{Addr: code})
	r.Until("the path is direct", func() bool { return !client.Stats().Relayed && !server.Stats().Relayed })

	require.NoError(t, h.Close())
	r.Until("the host knows", func() bool { return heir.Status().Err != nil })
	r.Deliver(client, server, transport.ReliableOrdered, rig.Payload(1, 5000))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, holder(r).Inherit(ctx, title.Title{Secret: "another", Epoch: 1}), context.DeadlineExceeded)

	h = startHub(t, hub.Config{Addr: strings.Trim(strings.TrimPrefix(h.URL(), "http://"), "/")})
	r.Until("the host is back", func() bool { return heir.Status() == invite.Status{Code: code} })
	r.Connect(via(h), transport.DialConfig{Addr: code})
}

func TestHostGetsANewCodeWhenItsOwnExpires(t *testing.T) {
	t.Parallel()
	h := startHub(t, hub.Config{CodeLifetime: 500 * time.Millisecond, Guesses: 1000})
	hosting := via(h)
	r := host(t, hosting)
	// A code may expire during the join itself.
	join := func(except string) (code string, client *rig.Peer) {
		r.Until("a guest has joined", func() bool {
			if now := hosting.Status().Code; now != "" && now != except && (client == nil || client.State == transport.Disconnected) {
				code, client = now, r.Dial(via(h), transport.DialConfig{Addr: now})
			}
			return client != nil && client.State == transport.Connected
		})
		return code, client
	}
	first, client := join("")
	r.Until("the host has the guest", func() bool { return len(r.Accepted) > 0 })
	server := r.Accepted[0]
	join(first)
	assert.Equal(t, transport.CauseRejected, r.Ended(r.Dial(via(h), transport.DialConfig{Addr: first})).Cause)
	r.Deliver(client, server, transport.ReliableOrdered, rig.Payload(1, 100))
}
