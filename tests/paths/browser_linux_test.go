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
