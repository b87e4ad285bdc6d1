//go:build !js

package sockets

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/webrtc"
	"github.com/aethernet-go/aether/transport/websocket"
)

func TestGameInBrowsers(t *testing.T) {
	slow.Test(t)
	site := browsertest.ServeWasm(t, "./testdata/page")
	// Only with the right to a microphone does a browser offer WebRTC its loopback address.
	browsertest.Each(t, browsertest.Options{FakeMicrophone: true}, func(t *testing.T, browser *browsertest.Browser) { playIn(t, browser, site) })
}

func playIn(t *testing.T, browser *browsertest.Browser, site string) {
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
		if name == "webrtc" && browser.Firefox() {
			continue
		}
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
	t.Run("a page whose timers have stopped keeps its session on WebSocket", func(t *testing.T) {
		tb, page := &table{t: t}, open(t)
		defer page.Close()
		const idle = 2 * time.Second
		tb.server = tb.add(aether.RoleServer, aether.Config{BindAddr: "127.0.0.1:0", ConnectTimeout: time.Minute, IdleTimeout: idle,
			Transports: []transport.Transport{websocket.New(websocket.Config{})}})
		join(tb, page, tb.server.Net.Addr())
		page.Run(browsertest.ThrottleTimers(time.Minute))
		hidden := time.Now()
		tb.until("two timeouts have passed", func() bool { return time.Since(hidden) > 2*idle })
		assert.Equal(t, "Connected", browsertest.Eval[string](page, "report.state"))
		assert.Equal(t, 1, browsertest.Eval[int](page, "report.connections"))
	})
	if browser.Firefox() {
		t.Run("without WebRTC on loopback a page says why and falls back", func(t *testing.T) {
			tb, page := newTable(t, everyTransport()...), open(t)
			join(tb, page, tb.server.Net.Addrs()[3]+","+tb.server.Net.Addrs()[2])
			assert.Equal(t, "websocket", browsertest.Eval[string](page, "report.transport"))
			assert.Contains(t, strings.Join(page.Console(), "\n"), "only on loopback")
		})
		return // Package paths tests Firefox's WebRTC in a network namespace.
	}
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
