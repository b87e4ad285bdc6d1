//go:build !js

package sockets

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/tests/sockets/duel"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/udp"
	"github.com/aethernet-go/aether/transport/webrtc"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

// table runs several sides on one goroutine in real time, which real sockets need.
type table struct {
	t      *testing.T
	sides  []*duel.Side
	server *duel.Side
}

func everyTransport() []transport.Transport {
	native := quic.New(quic.Config{})
	return []transport.Transport{native, webtransport.New(webtransport.Config{QUIC: native}),
		websocket.New(websocket.Config{}), webrtc.New(webrtc.Config{}), udp.New(udp.Config{})}
}

func newTable(t *testing.T, transports ...transport.Transport) *table {
	tb := &table{t: t}
	tb.server = tb.add(aether.RoleServer, aether.Config{BindAddr: "127.0.0.1:0", Transports: transports, ConnectTimeout: time.Minute})
	return tb
}

func (tb *table) add(role aether.Role, config aether.Config) *duel.Side {
	side := duel.New(role, config)
	tb.t.Cleanup(side.App.Close)
	require.NoError(tb.t, side.App.Start())
	tb.sides = append(tb.sides, side)
	return side
}

func (tb *table) until(what string, done func() bool) {
	tb.t.Helper()
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for start, last := time.Now(), time.Now(); !done(); {
		<-ticker.C
		now := time.Now()
		require.Less(tb.t, now.Sub(start), time.Minute, "waiting until %s", what)
		for _, side := range tb.sides {
			require.NoError(tb.t, side.App.Update(now.Sub(last)))
		}
		last = now
	}
}

// exchange sends a note on each frame, calls disturb halfway, and checks that each came back once and in order.
func (tb *table) exchange(client *duel.Side, disturb func()) {
	const notes = 40
	client.Echoes = nil
	sent := 0
	tb.until("the notes are back", func() bool {
		if sent < notes {
			require.NoError(tb.t, client.Notes.Send(duel.Note{N: sent}))
			if sent++; sent == notes/2 {
				disturb()
			}
		}
		return len(client.Echoes) >= notes
	})
	assert.True(tb.t, len(slices.Compact(client.Echoes)) == notes && slices.IsSorted(client.Echoes), client.Echoes)
}

func TestOneServerTakesPlayersOnEveryTransportAtOnce(t *testing.T) {
	tb := newTable(t, everyTransport()...)
	for _, addr := range tb.server.Net.Addrs() {
		tb.add(aether.RoleClient, aether.Config{ServerAddr: addr, Transports: everyTransport(), ConnectTimeout: time.Minute}).Stick.Set(duel.Stick{X: 1})
	}
	tb.until("all have walked", func() bool { return tb.server.Arrived() == 5 })
	var names []string
	for _, client := range tb.sides[1:] {
		tb.until("it agrees", func() bool { return aethertest.Diff(tb.server.Net, client.Net) == nil })
		names = append(names, tb.server.Net.Client(client.Net.ClientID()).Stats().Transport)
	}
	assert.Equal(t, []string{"quic", "webtransport", "websocket", "webrtc", "udp"}, names)
}

func TestSessionResumesOntoAnotherTransport(t *testing.T) {
	tb := newTable(t, everyTransport()...)
	client := tb.add(aether.RoleClient, aether.Config{ServerAddr: tb.server.Net.Addr(), Transports: everyTransport()})
	tb.until("it has joined", client.Net.Synced)
	player := tb.server.Net.Client(client.Net.ClientID())
	for name, at := range map[string]int{"websocket": 2, "udp": 4} {
		tb.exchange(client, func() { require.NoError(t, client.Net.Reconnect(tb.server.Net.Addrs()[at])) })
		assert.Equal(t, name, player.Stats().Transport)
	}
	assert.Equal(t, []*aether.Client{player}, slices.Collect(tb.server.Net.Clients()))
}

func TestQUICClientChangesItsPortMidGameAndStaysConnected(t *testing.T) {
	tb := newTable(t)
	nat, err := udprelay.New(tb.server.Net.Addr(), udprelay.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, nat.Close()) })
	network := quic.New(quic.Config{})
	client := tb.add(aether.RoleClient, aether.Config{ServerAddr: nat.Addr(), Transports: []transport.Transport{network}})
	tb.until("it has joined", client.Net.Synced)
	var changes []aether.State
	client.Net.OnState(func(state aether.State, _ aether.Reason) { changes = append(changes, state) })

	tb.exchange(client, func() { require.NoError(t, nat.Rebind()) })
	tb.exchange(client, func() { require.NoError(t, network.Migrate(t.Context())) })
	client.Stick.Set(duel.Stick{X: 1})
	tb.until("it has walked", func() bool { return tb.server.Arrived() == 1 && aethertest.Diff(tb.server.Net, client.Net) == nil })
	assert.Empty(t, changes)
	assert.Len(t, nat.Clients(), 2)
}

func TestQUICOnlyGameLinksNoOtherTransport(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "../../examples/minimal").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), "quic-go")
	for _, other := range []string{"webtransport", "websocket", "pion", "prometheus", "gopus", "jwt", "http3", "testing"} {
		assert.NotContains(t, string(out), other)
	}
}
