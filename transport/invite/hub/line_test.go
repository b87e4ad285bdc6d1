//go:build !js

package hub

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

// proxied is a mounted hub that sees each caller at the address in a header, as behind a proxy.
type proxied struct {
	t   *testing.T
	url string
}

func newProxied(t *testing.T, cfg Config) proxied {
	cfg.Addr, cfg.Mounted = "127.0.0.1:0", true
	h, err := Start(cfg)
	require.NoError(t, err)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.RemoteAddr = r.Header.Get("From") + ":1"
		h.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	t.Cleanup(func() { assert.NoError(t, h.Close()) })
	return proxied{t, web.URL + "/" + protocol.LinePath}
}

// say sends notes on a new line, and returns the first answer that is not the greeting.
func (p proxied) say(header http.Header, notes ...string) protocol.Note {
	socket, _, err := websocket.Dial(p.t.Context(), p.url, &websocket.DialOptions{HTTPHeader: header})
	require.NoError(p.t, err)
	p.t.Cleanup(func() { _ = socket.CloseNow() })
	for {
		n, err := protocol.Read(p.t.Context(), socket)
		require.NoError(p.t, err)
		if n.Greeting == nil {
			return n
		}
		for _, note := range notes {
			_ = socket.Write(p.t.Context(), websocket.MessageText, []byte(note)) // The hub may have refused already.
		}
	}
}

func from(last int) http.Header { return http.Header{"From": {fmt.Sprint("203.0.113.", last)}} }

func TestBadCallersAreToldWhy(t *testing.T) {
	p := newProxied(t, Config{Origins: []string{"https://game.example"}})
	for _, note := range []string{"hello", "{}", `{"Host":{}}`, `{"Host":{"Key":"k","Room":"../other"}}`} {
		assert.Contains(t, p.say(from(1), note).Refusal.Text, "not the protocol", note)
	}
	chatter := append([]string{`{"Host":{"Key":"k"}}`}, slices.Repeat([]string{"{}"}, 2*noteBurst)...)
	assert.Contains(t, p.say(from(1), chatter...).Refusal.Text, "too many calls")
	assert.Contains(t, p.say(http.Header{"Origin": {"https://other.example"}}).Refusal.Text, "add it to the hub's Origins")
	assert.Contains(t, p.say(http.Header{"Origin": {"https://game.example"}}, "{}").Refusal.Text, "not the protocol")
}

func TestOneAddressHasItsShareOfPairsAndCalls(t *testing.T) {
	p := newProxied(t, Config{})
	room := strings.Repeat("a", 32)
	code := p.say(from(1), `{"Host":{"Key":"k","Room":"`+room+`"}}`, `{"Claim":{"Secret":"s","Epoch":1}}`).Verdict.Code
	call := `{"Call":{"Code":"` + code + `"}}`
	for range 64 {
		require.Equal(t, room, p.say(from(2), call).Pairing.Room)
	}
	assert.Contains(t, p.say(from(2), call).Refusal.Text, "too many connections")
	for calls := 0; !strings.Contains(p.say(from(2), call).Refusal.Text, "too many calls"); calls++ {
		require.Less(t, calls, 1000)
	}
	assert.NotNil(t, p.say(from(3), call).Pairing)
}

func TestSTUNRequestsAreRationedAndTURNDataIsNot(t *testing.T) {
	for first, want := range map[[2]byte]bool{{0, 0x01}: true, {0, 0x03}: true, {0, 0x09}: true, {0, 0x16}: false, {0x40, 0}: false} {
		assert.Equal(t, want, isRequest(first[:]), "%x", first)
	}
	d, answered := newDesk(), 0
	p := port{requests: newRequestLimiter()}
	for range 10 * requestRate {
		if p.charge(d.now, addr(2)) {
			answered++
		}
	}
	assert.Equal(t, 2*requestRate, answered)
	assert.True(t, p.charge(d.now, addr(3)))
}
