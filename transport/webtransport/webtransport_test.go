//go:build !js

package webtransport_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	quicgo "github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/quiclink"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/transporttest"
	"github.com/aethernet-go/aether/transport/webtransport"
)

// Native players and browsers reach one UDP port.
func Example() {
	native := quic.New(quic.Config{})
	browsers := webtransport.New(webtransport.Config{QUIC: native})

	for _, t := range []transport.Transport{native, browsers} {
		listener, err := t.Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
		if err != nil {
			panic(err)
		}
		defer func() { _ = listener.Close() }()
		scheme, _, _ := strings.Cut(listener.Addr(), "://")
		fmt.Println(scheme, strings.Contains(listener.Addr(), "#sha256="))
	}
	// Output:
	// quic true
	// https true
}

func plain() *webtransport.Transport { return webtransport.New(webtransport.Config{}) }

func parse(t *testing.T, addr string) address.Address {
	a, err := address.Parse(addr, "https", "quic")
	require.NoError(t, err)
	return a
}

func dialRaw(t *testing.T, addr string) *quicgo.Conn {
	client, err := quiclink.Dial(t.Context(), parse(t, addr), nil,
		&tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h3"}}, quiclink.Config(time.Minute, time.Minute, true))
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Conn.CloseWithError(0, "") })
	return client.Conn
}

func TestConformance(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, transporttest.Subject{UDP: true, New: func(*testing.T) (_, _ transport.Transport) { return plain(), plain() }})
}

func TestSharesItsPortWithNativeQUIC(t *testing.T) {
	native := quic.New(quic.Config{})
	web := rig.New(t, false).Listen(webtransport.New(webtransport.Config{QUIC: native}), transport.ListenConfig{})
	raw := rig.New(t, false).Listen(native, transport.ListenConfig{})
	require.Equal(t, parse(t, raw.Addr).Port, parse(t, web.Addr).Port)

	_, server := raw.Connect(native, transport.DialConfig{})
	assert.Equal(t, "quic", server.Info().Transport)
	client, server := web.Connect(plain(), transport.DialConfig{})
	assert.Equal(t, "webtransport", server.Info().Transport)

	require.NoError(t, raw.Listener.Close())
	web.Deliver(server, client, transport.Unreliable, []byte("the port is still open"))
	_, err := plain().Listen(transport.ListenConfig{Addr: parse(t, web.Addr).HostPort()})
	assert.ErrorContains(t, err, "set QUIC in webtransport.Config")
}

func TestServerSendsTheSettingsThatSafariNeeds(t *testing.T) {
	const initialMaxData, initialMaxUniStreams, initialMaxStreams = 0x2b61, 0x2b64, 0x2b65
	r := rig.New(t, false).Listen(plain(), transport.ListenConfig{})
	h3 := (&http3.Transport{EnableDatagrams: true}).NewClientConn(dialRaw(t, r.Addr))
	<-h3.ReceivedSettings()
	for _, setting := range []uint64{initialMaxData, initialMaxUniStreams, initialMaxStreams} {
		assert.Positive(t, h3.Settings().Other[setting], "%#x", setting)
	}
}

func TestSharingQUICWithoutDatagramsIsRefusedAtOnce(t *testing.T) {
	shared := webtransport.New(webtransport.Config{QUIC: quic.New(quic.Config{DisableDatagrams: true})})
	_, err := shared.Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
	assert.ErrorContains(t, err, "unset DisableDatagrams")
}

func TestOriginsAreChecked(t *testing.T) {
	r := rig.New(t, false).Listen(webtransport.New(webtransport.Config{Origins: []string{"*.example.com"}}), transport.ListenConfig{})
	for page, want := range map[string]int{"https://play.example.com": http.StatusOK, "https://example.org": http.StatusForbidden} {
		h3, err := new(wt.Transport).NewClientConn(dialRaw(t, r.Addr))
		require.NoError(t, err)
		response, _, _ := h3.Dial(t.Context(), parse(t, r.Addr).URL()+"/", http.Header{"Origin": {page}})
		require.NotNil(t, response)
		assert.Equal(t, want, response.StatusCode, page)
	}
}

func TestSessionWithHeadersOver16KiBIsRefused(t *testing.T) {
	r := rig.New(t, false).Listen(plain(), transport.ListenConfig{})
	for size, opens := range map[int]bool{15 << 10: true, 16 << 10: false} {
		h3, err := new(wt.Transport).NewClientConn(dialRaw(t, r.Addr))
		require.NoError(t, err)
		_, _, err = h3.Dial(t.Context(), parse(t, r.Addr).URL()+"/", http.Header{"X": {strings.Repeat("x", size)}})
		assert.Equal(t, opens, err == nil, "%d bytes: %v", size, err)
	}
}

func TestConnectionThatOpensNoSessionIsDropped(t *testing.T) {
	t.Parallel()
	r := rig.New(t, false).Listen(plain(), transport.ListenConfig{HandshakeTimeout: time.Second})
	conn := dialRaw(t, r.Addr)
	r.Until("the server hangs up", func() bool { return conn.Context().Err() != nil })
	assert.ErrorContains(t, context.Cause(conn.Context()), "no WebTransport session")
}
