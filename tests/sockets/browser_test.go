//go:build !js

package sockets

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/transport/webrtc"
)

func TestGameInChromium(t *testing.T) {
	// Only with the right to a microphone does Chromium offer WebRTC its loopback address.
	browser := browsertest.Start(t, browsertest.Options{FakeMicrophone: true})
	site := browsertest.ServeWasm(t, "./testdata/page")
	open := func(t *testing.T) *browsertest.Page {
		page := browser.Open(t, site)
		page.Wait("globalThis.start")
		page.Run(browsertest.LoopbackOnly)
		return page
	}
	join := func(tb *table, page *browsertest.Page, addr string) {
		page.Run(fmt.Sprintf(`start("join", %q)`, addr))
		tb.until("the page's input has moved its player, and the worlds agree", func() bool {
			player := tb.server.Net.Client(aether.ClientID(browsertest.Eval[float64](page, "report.id ?? 0")))
			return player != nil && tb.server.Arrived() == 1 &&
				tb.server.Describe(player.Values) == browsertest.Eval[string](page, `report.world ?? ""`)
		})
	}

	for at, name := range []string{"webtransport", "websocket", "webrtc"} {
		t.Run("a page plays over "+name, func(t *testing.T) {
			tb, page := newTable(t, everyTransport()...), open(t)
			defer page.Close()
			join(tb, page, tb.server.Net.Addrs()[1+at])
			assert.Equal(t, name, browsertest.Eval[string](page, "report.transport"))
			assert.Empty(t, page.Errors())
		})
	}
	t.Run("with UDP blocked a page falls back", func(t *testing.T) {
		tb, page := newTable(t, everyTransport()...), open(t)
		defer page.Close()
		firewall, err := udprelay.New(tb.server.Net.Addrs()[1], udprelay.Config{Loss: 1})
		require.NoError(t, err)
		defer func() { require.NoError(t, firewall.Close()) }()
		join(tb, page, firewall.Addr()+","+tb.server.Net.Addrs()[2])
		assert.Equal(t, "websocket", browsertest.Eval[string](page, "report.transport"))
		t.Logf("it had joined after %d ms", browsertest.Eval[int](page, "report.millis"))
	})
	t.Run("a page hosts another", func(t *testing.T) {
		broker, err := webrtc.NewBroker(webrtc.BrokerConfig{})
		require.NoError(t, err)
		defer func() { require.NoError(t, broker.Close()) }()
		host, guest := open(t), open(t)
		host.Run(fmt.Sprintf(`start("host", %q)`, browsertest.Serve(t, broker)))
		host.Wait("report.invite")
		guest.Run(fmt.Sprintf(`start("join", %q)`, browsertest.Eval[string](host, "report.invite")))
		host.Wait("report.arrived === 2")
		guest.Wait("report.arrived === 2")
		world := browsertest.Eval[string](host, "report.world")
		assert.Equal(t, 302, strings.Count(world, "\n"))
		assert.Equal(t, world, browsertest.Eval[string](guest, "report.world"))
	})
}
