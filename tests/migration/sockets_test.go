//go:build !js

package migration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite"
	"github.com/aethernet-go/aether/transport/invite/hub"
)

func realTable(t *testing.T) *table {
	t.Parallel()
	tb := &table{t: t, ticker: time.NewTicker(frame)}
	t.Cleanup(tb.ticker.Stop)
	return tb
}

func (tb *table) prepare(host *side, heirs int) {
	tb.until("there are heirs", func() bool { return len(host.heirs.Heirs()) == heirs })
	tb.run(time.Second)
}

// quitAside keeps the others running while a host's listeners linger, as other machines would.
func (tb *table) quitAside(host *side) {
	closed := make(chan struct{})
	host.dead = true
	go func() {
		defer close(closed)
		host.app.Close()
	}()
	tb.t.Cleanup(func() { <-closed })
}

func TestAMatchOverQUICOutlivesItsHostWithNoHub(t *testing.T) {
	tb := realTable(t)
	host := tb.add(aether.RoleHost, aether.Config{BindAddr: "127.0.0.1:0"})
	for range 2 {
		tb.until("it has joined", tb.add(aether.RoleClient, aether.Config{BindAddr: "127.0.0.1:0", ServerAddr: host.net.Addr()}).net.Synced)
	}
	tb.prepare(host, 2)
	tb.quitAside(host)
	t.Log("play went on after", tb.goesOn(tb.sides[1], tb.sides[1:]...))
	require.NoError(t, tb.sides[2].net.Reconnect(""))
	tb.until("it is back at the new address", func() bool { return tb.sides[2].net.State() == aether.Connected })
}

func TestTheInviteCodeLeadsToEachNewHostAndTheOldOneStops(t *testing.T) {
	slow.Test(t)
	tb := realTable(t)
	h, err := hub.Start(hub.Config{Addr: "127.0.0.1:0"})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	var codes []*invite.Transport
	add := func(role aether.Role, addr string) *side {
		codes = append(codes, invite.New(invite.Config{Hub: h.URL()}))
		return tb.add(role, aether.Config{BindAddr: "127.0.0.1:0", ServerAddr: addr, Transports: []transport.Transport{codes[len(codes)-1]}})
	}
	host := add(aether.RoleHost, "")
	tb.until("it has a code", func() bool { return codes[0].Status().Code != "" })
	code := codes[0].Status().Code
	join := func() { tb.until("it has joined", add(aether.RoleClient, invite.Address(code)).net.Synced) }
	for range 3 {
		join()
	}

	tb.prepare(host, 2)
	tb.quitAside(host)
	t.Log("after a quit, play went on after", tb.goesOn(tb.sides[1], tb.sides[1:]...))
	tb.until("the hub has granted the code", func() bool { return codes[1].Status() == invite.Status{Code: code} })
	assert.Equal(t, invite.Address(code), tb.sides[1].heirs.Server().Addr())
	join()

	second := tb.sides[1]
	tb.prepare(second.inherits, 2)
	second.dead = true
	t.Log("after a freeze, play went on after", tb.goesOn(tb.sides[2], tb.sides[2:]...))
	assert.Equal(t, invite.Status{Code: code}, codes[2].Status())
	join()
	second.dead = false
	tb.until("the old host has stopped", func() bool { return second.heirs.Server() == nil })
	assert.Equal(t, aether.CauseReplaced, second.net.Reason().Cause)
	assert.Nil(t, tb.sides[3].heirs.Server())
}
