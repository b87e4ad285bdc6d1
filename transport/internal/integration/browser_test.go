//go:build !js

package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/webrtc"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

// tab runs testdata/page.
type tab struct{ *browsertest.Page }

func (p tab) start(role, addr string) { p.Run(fmt.Sprintf("start(%q, %q)", role, addr)) }

func reported[T any](p tab, field string) T {
	p.Wait("report." + field + " !== undefined || globalThis.exitCode")
	return browsertest.Eval[T](p.Page, "report."+field)
}

// join has the page join as an echo, and returns the server's end.
func (p tab) join(t *testing.T, r *rig.Rig, addr string) *rig.Peer {
	before := len(r.Accepted)
	p.start("echo", addr)
	reported[int](p, "millis")
	require.Empty(t, browsertest.Eval[string](p.Page, `report.reason ?? ""`))
	r.Until("the page joins", func() bool { return len(r.Accepted) > before })
	assert.EqualValues(t, 7, r.Accepted[before].Info().Client)
	return r.Accepted[before]
}

func bounce(r *rig.Rig, end *rig.Peer) {
	for mode := range transport.ReliableOrdered + 1 {
		r.Deliver(end, end, mode, rig.Payload(int(mode), end.MaxDatagram()))
	}
	r.Deliver(end, end, transport.ReliableOrdered, rig.Payload(9, transport.MaxMessage))
}

// One browser and one build serve every case, since each costs seconds.
func TestInBrowsers(t *testing.T) {
	slow.Test(t)
	site := browsertest.ServeWasm(t, "./testdata/page")
	// Only with the right to a microphone does a browser offer WebRTC its loopback address.
	browsertest.Each(t, browsertest.Options{FakeMicrophone: true}, func(t *testing.T, browser *browsertest.Browser) { connectIn(t, browser, site) })
}

func connectIn(t *testing.T, browser *browsertest.Browser, site string) {
	open := func(t *testing.T) tab {
		page := browser.Open(t, site)
		page.Wait("globalThis.start")
		page.Run(browsertest.LoopbackOnly)
		return tab{page}
	}
	listen := func(t *testing.T, server transport.Transport) *rig.Rig {
		return rig.New(t, false).Listen(server, transport.ListenConfig{HandshakeTimeout: time.Minute})
	}
	t.Run("a page joins over each transport and uses every mode", func(t *testing.T) {
		native := quic.New(quic.Config{})
		servers := map[string]*rig.Rig{
			"webtransport": listen(t, webtransport.New(webtransport.Config{QUIC: native})),
			"websocket":    listen(t, websocket.New(websocket.Config{})),
			"webrtc":       listen(t, webrtc.New(webrtc.Config{})),
		}
		require.Equal(t, parse(t, listen(t, native).Addr).Port, parse(t, servers["webtransport"].Addr).Port)

		page := open(t)
		if browser.Firefox() {
			page.start("echo", servers["webrtc"].Addr)
			assert.Contains(t, reported[string](page, "reason"), "only on loopback")
			page = open(t)
		}
		for name, r := range servers {
			if name == "webrtc" && browser.Firefox() {
				continue
			}
			server := page.join(t, r, r.Addr)
			t.Logf("%s: joined in %d ms", name, reported[int](page, "millis"))
			assert.Equal(t, name, server.Info().Transport)
			bounce(r, server)
			server.Close(transport.Reason{Cause: transport.CauseKicked, Text: "enough"})
			assert.Equal(t, "kicked: enough", reported[string](page, "reason"), name)
		}
		assert.Empty(t, page.Errors())

		page.start("echo", withWrongPin(t, servers["webrtc"].Addr))
		assert.Contains(t, reported[string](page, "reason"), "untrusted: ")
		page.start("echo", withWrongPin(t, servers["webtransport"].Addr))
		assert.Contains(t, reported[string](page, "reason"), "fingerprint")
	})
	t.Run("with UDP blocked a page falls back within 3 s", func(t *testing.T) {
		firewall, err := udprelay.New(listen(t, webtransport.New(webtransport.Config{})).Addr, udprelay.Config{Loss: 1})
		require.NoError(t, err)
		defer func() { require.NoError(t, firewall.Close()) }()
		page, r := open(t), listen(t, websocket.New(websocket.Config{}))
		bounce(r, page.join(t, r, firewall.Addr()+","+r.Addr))
		assert.Positive(t, firewall.Total().ToServer.Dropped, "WebTransport was tried")
		t.Logf("joined in %d ms", reported[int](page, "millis"))
		assert.Less(t, reported[int](page, "millis"), 3000)
	})
	t.Run("a page whose timers are throttled stays connected", func(t *testing.T) {
		const idle = 1500 * time.Millisecond
		for _, server := range []transport.Transport{websocket.New(websocket.Config{}), webtransport.New(webtransport.Config{})} {
			page, r := open(t), rig.New(t, false).Listen(server, transport.ListenConfig{HandshakeTimeout: time.Minute, IdleTimeout: idle})
			page.Run(fmt.Sprintf("idleMillis = %d", idle.Milliseconds()))
			end := page.join(t, r, r.Addr)
			page.Run(browsertest.ThrottleTimers(2 * idle))
			r.Run(3 * idle)
			require.Equal(t, transport.Connected, end.State, "%s: %v", r.Addr, end.Reason())
			r.Deliver(end, end, transport.ReliableOrdered, []byte("still here"))
			page.Close()
		}
	})
	t.Run("a page that stops reading its WebSocket stays bounded", func(t *testing.T) {
		page, r := open(t), listen(t, websocket.New(websocket.Config{}))
		server, payload := page.join(t, r, r.Addr), make([]byte, 60_000)
		page.Run("report.deaf = true")
		r.Until("the page hangs up", func() bool {
			_ = server.Send(transport.ReliableOrdered, payload) // The queue may be full.
			return server.State == transport.Disconnected
		})
		page.Run("report.deaf = false")
		assert.Contains(t, reported[string](page, "reason"), "too far behind")
	})
	if browser.Firefox() {
		return // It has no WebRTC on loopback, so package paths tests that in a network namespace.
	}
	t.Run("a page hosts another page and a Go client", func(t *testing.T) {
		broker, err := webrtc.NewBroker(webrtc.BrokerConfig{})
		require.NoError(t, err)
		defer func() { require.NoError(t, broker.Close()) }()
		host, guest := open(t), open(t)
		host.start("host", browsertest.Serve(t, broker))
		invite := reported[string](host, "invite")

		guest.start("check", invite)
		assert.Equal(t, "left: checked as client 7", reported[string](guest, "reason"))
		assert.Equal(t, "left: checked as client 7", reported[string](host, "reason"))

		r := rig.New(t, false)
		client := r.Dial(webrtc.New(webrtc.Config{}), transport.DialConfig{Addr: invite, Client: 8})
		r.Until("the Go client joins", func() bool { return client.State == transport.Connected })
		bounce(r, client)
		host.Close()
		assert.Equal(t, transport.CauseLost, r.Ended(client).Cause, "told at once, with no timeout")
	})
}
