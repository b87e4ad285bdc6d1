//go:build !js

package migration

import (
	"slices"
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

// prepare returns the first heir, who is whichever was quicker. It waits until the guests have long known of it, and so have had time to connect.
func (tb *table) prepare(host *side, guests ...*side) (heir *side) {
	known := time.Duration(0)
	tb.until("there are heirs", func() bool {
		heirs := host.heirs.Heirs()
		if known += frame; len(heirs) < 2 || slices.ContainsFunc(guests, func(s *side) bool { return !slices.Equal(s.heirs.Heirs(), heirs) }) {
			known = 0
		}
		return known > time.Second
	})
	return tb.sides[host.heirs.Heirs()[0]-1]
}

func (tb *table) living() []*side {
	return slices.DeleteFunc(slices.Clone(tb.sides), func(s *side) bool { return s.dead })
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
	heir := tb.prepare(host, tb.sides[1:]...)
	tb.quitAside(host)
	t.Log("play went on after", tb.goesOn(heir, tb.living()...))
	guest := tb.sides[4-heir.net.ClientID()]
	require.NoError(t, guest.net.Reconnect(""))
	tb.until("it is back at the new address", func() bool { return guest.net.State() == aether.Connected })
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

	hasCode := func(s *side) {
		assert.Equal(t, invite.Address(code), s.heirs.Server().Addr())
		join()
		for _, s := range tb.living() {
			assert.Equal(t, invite.Status{Code: code}, codes[s.net.ClientID()-1].Status())
		}
	}
	second := tb.prepare(host, tb.sides[1:]...)
	for _, tr := range codes {
		assert.Equal(t, invite.Status{Code: code}, tr.Status(), "an heir's own code leads to no match")
	}
	tb.onInherit = func(s *side) { assert.Equal(t, invite.Address(code), s.net.Addr()) }
	tb.quitAside(host)
	t.Log("after a quit, play went on after", tb.goesOn(second, tb.living()...))
	hasCode(second)

	third := tb.prepare(second.inherits, tb.living()...)
	second.dead = true
	t.Log("after a freeze, play went on after", tb.goesOn(third, tb.living()...))
	hasCode(third)
	second.dead = false
	tb.until("the old host has stopped", func() bool { return second.heirs.Server() == nil })
	assert.Equal(t, aether.CauseReplaced, second.net.Reason().Cause)
	for _, s := range tb.living() {
		assert.Equal(t, s == third, s.heirs.Server() != nil)
	}
}

func TestTheNextHeirGetsTheCodeWhenTheFirstFailsAfterTheHubsGrant(t *testing.T) {
	slow.Test(t)
	tb := realTable(t)
	h, err := hub.Start(hub.Config{Addr: "127.0.0.1:0"})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	add := func(role aether.Role, addr string) *side {
		return tb.add(role, aether.Config{BindAddr: "127.0.0.1:0", ServerAddr: addr, Transports: []transport.Transport{invite.New(invite.Config{Hub: h.URL()})}})
	}
	host := add(aether.RoleHost, "")
	for range 2 {
		tb.until("it has joined", add(aether.RoleClient, host.net.Addr()).net.Synced)
	}
	first := tb.prepare(host, tb.sides[1:]...)
	second := tb.sides[4-first.net.ClientID()]
	tb.onInherit = func(s *side) {
		if s == first.inherits {
			panic("forgot the deck")
		}
	}
	host.dead = true
	tb.goesOn(second, second)
	assert.Equal(t, host.net.Addr(), second.heirs.Server().Addr())
}
