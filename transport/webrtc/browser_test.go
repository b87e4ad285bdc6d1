//go:build !js

package webrtc

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/internal/browsertest"
	"github.com/aethernet-go/aether/internal/rig"
	"github.com/aethernet-go/aether/transport"
)

func TestInChromium(t *testing.T) {
	// Only with the right to a microphone does Chromium offer its loopback address.
	browser := browsertest.Start(t, browsertest.Options{FakeMicrophone: true})
	site := browsertest.ServeWasm(t, "./testdata/page")
	open := func(t *testing.T, args ...string) *browsertest.Page {
		return browser.Open(t, site+"/?"+url.Values{"arg": args}.Encode())
	}
	reason := func(page *browsertest.Page) string {
		page.Wait("globalThis.reason || globalThis.exitCode")
		return browsertest.Eval[string](page, "String(globalThis.reason)")
	}
	bounce := func(r *rig.Rig, end *rig.Peer) {
		for mode := range transport.ReliableOrdered + 1 {
			r.Deliver(end, end, mode, rig.Payload(int(mode), end.MaxDatagram()))
		}
		r.Deliver(end, end, transport.ReliableOrdered, rig.Payload(9, transport.MaxMessage))
	}

	t.Run("a page joins a Go server", func(t *testing.T) {
		r := rig.New(t, false).Listen(New(Config{}), transport.ListenConfig{HandshakeTimeout: time.Minute})
		page := open(t, "echo", r.Addr)
		r.Until("the page joins", func() bool { return len(r.Accepted) == 1 })
		assert.EqualValues(t, 7, r.Accepted[0].Info().Client)
		bounce(r, r.Accepted[0])
		r.Accepted[0].Close(transport.Reason{Cause: transport.CauseKicked, Text: "enough"})
		assert.Equal(t, "kicked: enough", reason(page))
		assert.Empty(t, page.Errors())
	})
	t.Run("a page checks the fingerprint", func(t *testing.T) {
		bare, _, _ := strings.Cut(listen(t, Config{}).Addr, "#")
		assert.Contains(t, reason(open(t, "echo", bare+"#sha256="+strings.Repeat("0", 64))), "untrusted: ")
	})
	t.Run("a page hosts another page and a Go client", func(t *testing.T) {
		host := open(t, "host", serveBroker(t, BrokerConfig{}))
		host.Wait("globalThis.invite")
		invite := browsertest.Eval[string](host, "invite")

		guest := open(t, "check", invite)
		assert.Equal(t, "left: checked as client 7", reason(guest))
		assert.Equal(t, "left: checked as client 7", reason(host))

		r := rig.New(t, false)
		native := r.Dial(New(Config{}), transport.DialConfig{Addr: invite, Client: 8, ConnectTimeout: time.Minute})
		r.Until("the Go client joins", func() bool { return native.State == transport.Connected })
		bounce(r, native)
		assert.Empty(t, host.Errors())

		host.Close()
		assert.True(t, r.Ended(native).Cause.Retryable())
	})
}
