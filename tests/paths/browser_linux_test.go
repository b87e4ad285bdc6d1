package paths

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/tests/sockets/duel"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/webrtc"
)

// Firefox has WebRTC only on an address that is not loopback, and only a namespace keeps that to ourselves.
func TestWebRTCInBrowsersBeyondLoopback(t *testing.T) {
	tn := newTunnel(t, 5*time.Millisecond)
	mustIP(t, "route add default dev %s", tn.name)
	site := browsertest.ServeWasm(t, "../sockets/testdata/page")
	browsertest.Each(t, browsertest.Options{}, func(t *testing.T, browser *browsertest.Browser) {
		start := func(t *testing.T, role, addr string) *browsertest.Page {
			page := browser.Open(t, site)
			page.Wait("globalThis.start")
			page.Run(fmt.Sprintf("start(%q, %q)", role, addr))
			return page
		}
		t.Run("a page joins a server", func(t *testing.T) {
			m := &match{t: t, stepped: time.Now(), server: duel.New(aether.RoleServer, aether.Config{BindAddr: "127.0.0.1:0", ConnectTimeout: time.Minute,
				Transports: []transport.Transport{webrtc.New(webrtc.Config{UDPAddr: "0.0.0.0:0"})}})}
			m.add(m.server)
			page := start(t, "join", m.server.Net.Addr())
			m.until("its player has walked", func() bool { return m.server.Arrived() == 1 })
			assert.Empty(t, page.Errors())
		})
		t.Run("by invite code", func(t *testing.T) {
			defer mustIP(t, "route replace default dev %s", tn.name)
			joinByCodeIn(t, browser, site)
		})
		t.Run("a page hosts another", func(t *testing.T) {
			broker, err := webrtc.NewBroker(webrtc.BrokerConfig{})
			require.NoError(t, err)
			defer func() { require.NoError(t, broker.Close()) }()
			host := start(t, "host", browsertest.Serve(t, broker))
			host.Wait("report.invite")
			guest := start(t, "join", browsertest.Eval[string](host, "report.invite"))
			host.Wait("report.arrived === 2")
			guest.Wait("report.arrived === 2")
			assert.Equal(t, browsertest.Eval[string](host, "report.world"), browsertest.Eval[string](guest, "report.world"))
		})
	})
}

func joinByCodeIn(t *testing.T, browser *browsertest.Browser, site string) {
	page := browser.Open(t, site)
	page.Wait("globalThis.start")
	start := func(relayed bool) (desktop *machine, hub, onLoopback string) {
		n := newInternet(t)
		n.onlyHub.Store(relayed)
		h, hub := n.serveHub(false)
		home, _ := n.home(restricted, 1)
		// A browser that may not use the microphone gathers only on the default route.
		mustIP(t, "route replace default dev wan%d-1", n.subnet)
		return home[0], hub, browsertest.Serve(t, h) // A test's browser speaks HTTP nowhere else.
	}

	host, hub, onLoopback := start(true)
	host.do(order{Host: true, Hub: hub})
	page.Run(fmt.Sprintf("start('join', %q, %q)", hostsCode(host), onLoopback))
	page.Wait("report.arrived === 2 && report.relayed")
	host.until("the desktop host has a relayed guest", pathIs(true))
	t.Logf("a page joined through TURN in %d ms", browsertest.Eval[int](page, "report.millis"))

	guest, hub, onLoopback := start(false)
	page.Run(fmt.Sprintf("start('host', %q, %[1]q)", onLoopback))
	page.Wait("report.invite")
	guest.do(order{Join: browsertest.Eval[string](page, "report.invite"), Hub: hub})
	joined := guest.until("the desktop guest plays", func(r report) bool { return r.Arrived == 2 && r.Joined > 0 })
	assert.Equal(t, []bool{false}, joined.Relayed)
	t.Logf("a desktop joined a page in %v", joined.Joined)
	assert.Empty(t, page.Errors())
}
