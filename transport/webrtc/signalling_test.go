//go:build !js

package webrtc

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/certs/certstest"
	"github.com/aethernet-go/aether/transport/internal/rig"
)

func post(url, origin, body string) (int, string, error) {
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Close = true
	request.Header.Set("Origin", origin)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	return response.StatusCode, string(reply), err
}

func listen(t *testing.T, cfg Config) *rig.Rig {
	return rig.New(t, false).Listen(New(cfg), transport.ListenConfig{Logger: slog.New(slog.DiscardHandler)})
}

func signallingURL(r *rig.Rig) string { return r.Listener.(*listener).invite().URL() }

func TestInvitePinsTheCertificateOverPlainHTTP(t *testing.T) {
	r, client := listen(t, Config{}), New(Config{InsecureSkipVerify: true})
	require.Regexp(t, `^webrtc\+http://127\.0\.0\.1:\d+#sha256=[0-9a-f]{64}$`, r.Addr)
	bare, _, _ := strings.Cut(r.Addr, "#")
	reason := r.Ended(r.Dial(client, transport.DialConfig{Addr: bare + "#sha256=" + strings.Repeat("0", 64)}))
	assert.Equal(t, transport.CauseUntrusted, reason.Cause)
	assert.Empty(t, r.Accepted)
	r.Connect(New(Config{}), transport.DialConfig{Addr: strings.TrimPrefix(bare, "webrtc+http://")})
}

func TestHostThatOnlyClaimsTheFingerprintIsNotJoined(t *testing.T) {
	r, pin := listen(t, Config{}), make([]byte, 32)
	liar := serve(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		theirs, _ := io.ReadAll(request.Body)
		_, reply, _ := post(signallingURL(r), "", string(theirs))
		ours, err := parseDescription(reply)
		ours.fingerprint = pin
		respond(w, ours, err)
	}))
	client := r.Dial(New(Config{}), transport.DialConfig{Addr: "webrtc+" + liar + "#sha256=" + strings.Repeat("0", 64)})
	assert.Equal(t, transport.CauseLost, r.Ended(client).Cause)
	assert.Empty(t, r.Accepted)
}

func TestHandlerServesOneListenerAtATimeOverHTTPS(t *testing.T) {
	var handler Handler
	web := httptest.NewTLSServer(&handler)
	t.Cleanup(web.Close)
	trusted := filepath.Join(t.TempDir(), "web.pem")
	require.NoError(t, os.WriteFile(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600))
	cfg := Config{Handler: &handler, HandlerURL: web.URL + "/signal"}

	r := listen(t, cfg)
	assert.Equal(t, "webrtc://"+web.Listener.Addr().String()+"/signal", r.Addr)
	_, err := New(cfg).Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
	assert.ErrorContains(t, err, "already has a listener")
	r.Connect(New(Config{}), transport.DialConfig{CertPath: trusted})

	require.NoError(t, r.Listener.Close())
	assert.Contains(t, r.Ended(r.Dial(New(Config{}), transport.DialConfig{CertPath: trusted})).Text, "no game is listening")
	listen(t, cfg).Connect(New(Config{}), transport.DialConfig{CertPath: trusted})
}

func TestOwnServerSpeaksHTTPSWithCertificateFiles(t *testing.T) {
	own, other := certstest.New(t, certstest.Spec{}), certstest.New(t, certstest.Spec{})
	r := rig.New(t, false).Listen(New(Config{}), transport.ListenConfig{CertPath: own.CertPath, KeyPath: own.KeyPath})
	require.Regexp(t, `^webrtc://.*#sha256=`, r.Addr)
	r.Connect(New(Config{}), transport.DialConfig{})
	bare, _, _ := strings.Cut(r.Addr, "#")
	assert.Equal(t, transport.CauseUntrusted, r.Ended(r.Dial(New(Config{}), transport.DialConfig{Addr: bare, CertPath: other.CertPath})).Cause)
}

func TestOriginsAndOffersAreChecked(t *testing.T) {
	allowed := []string{"https://game.example"}
	for _, url := range []string{signallingURL(listen(t, Config{Origins: allowed})), serveBroker(t, BrokerConfig{Origins: allowed})} {
		for _, c := range []struct{ origin, body, want string }{
			{"https://other.example", "", "add it to Origins"},
			{"http://game.example", "", "add it to Origins"},
			{"null", "", "add it to Origins"},
			{"https://game.example", "hello", "not a WebRTC session description"},
			{"http://localhost:8080", "", "not a WebRTC session description"},
			{"", strings.Repeat("a", maxDescription+1), "16384 bytes"},
		} {
			status, reply, err := post(url, c.origin, c.body)
			require.NoError(t, err)
			assert.Contains(t, reply, c.want)
			assert.False(t, reasonFor(status, reply).Cause.Retryable())
		}
	}
}

func TestPublicUDPAddrIsTheOnlyCandidate(t *testing.T) {
	r := listen(t, Config{UDPAddr: "127.0.0.1:0", PublicUDPAddr: "127.0.0.9:4500"})
	_, reply, err := post(signallingURL(r), "", sample().String())
	require.NoError(t, err)
	ours, err := parseDescription(reply)
	require.NoError(t, err)
	assert.Equal(t, []candidate{{"127.0.0.9", "host", 4500, hostPriority}}, ours.candidates)
}

func TestServerSendsNothingToAnAddressThatAnOfferNames(t *testing.T) {
	bystander, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer func() { _ = bystander.Close() }()
	var heard atomic.Bool
	go func() {
		_, err := bystander.Read(make([]byte, 1500))
		heard.Store(err == nil)
	}()
	theirs := sample()
	theirs.candidates = []candidate{{"127.0.0.1", "host", bystander.LocalAddr().(*net.UDPAddr).AddrPort().Port(), 1}}

	r := listen(t, Config{})
	status, _, err := post(signallingURL(r), "", theirs.String())
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, status)
	r.Connect(New(Config{}), transport.DialConfig{})
	assert.False(t, heard.Load())

	// A host behind a broker may be behind a NAT, so it must send first.
	r = listen(t, Config{BrokerURL: serveBroker(t, BrokerConfig{})})
	r.Connect(New(Config{}), transport.DialConfig{})
	_, _, err = post(signallingURL(r), "", theirs.String())
	require.NoError(t, err)
	r.Until("the host sends", heard.Load)
}

func TestGameAndInviteOutliveABrokerRestart(t *testing.T) {
	var current atomic.Pointer[Broker]
	restart := func() {
		fresh, err := NewBroker(BrokerConfig{})
		require.NoError(t, err)
		if old := current.Swap(fresh); old != nil {
			require.NoError(t, old.Close())
		}
	}
	restart()
	r := listen(t, Config{BrokerURL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }))})
	client, server := r.Connect(New(Config{}), transport.DialConfig{})
	restart()
	r.Deliver(client, server, transport.ReliableOrdered, []byte("no broker needed"))
	r.Connect(New(Config{}), transport.DialConfig{})
}

func TestBrokerBoundsRoomsAndJoinsAndAGuestCannotTakeARoom(t *testing.T) {
	url := serveBroker(t, BrokerConfig{MaxRooms: 2, MaxPending: 1})
	r := listen(t, Config{BrokerURL: url})
	r.Connect(New(Config{}), transport.DialConfig{})

	_, id, _ := strings.Cut(signallingURL(r), "room=")
	silent, _, err := websocket.Dial(t.Context(), url, nil)
	require.NoError(t, err)
	defer func() { _ = silent.CloseNow() }()
	require.NoError(t, writeNote(t.Context(), silent, note{Key: id}))
	r.Connect(New(Config{}), transport.DialConfig{})

	_, response, err := websocket.Dial(t.Context(), url, nil)
	require.Error(t, err)
	assert.Equal(t, http.StatusTooManyRequests, response.StatusCode)

	waiting := r.Dial(New(Config{}), transport.DialConfig{Addr: "webrtc+" + url + "/?room=" + roomID(id)})
	request, err := readNote(t.Context(), silent, signalTimeout)
	require.NoError(t, err)
	assert.Equal(t, transport.CauseFull, r.Ended(r.Dial(New(Config{}), transport.DialConfig{})).Cause)
	require.NoError(t, writeNote(t.Context(), silent, note{ID: request.ID, SDP: "<script>"}))
	assert.Equal(t, transport.CauseProtocol, r.Ended(waiting).Cause)
}

func TestBadSettingsSayWhatToDo(t *testing.T) {
	for want, cfg := range map[string]Config{
		"stun:host:port":     {ICEServers: []ICEServer{{URLs: []string{"stun://127.0.0.1"}}}},
		"has no URLs":        {ICEServers: []ICEServer{{}}},
		"Credential":         {ICEServers: []ICEServer{{URLs: []string{"turn:127.0.0.1"}}}},
		"at most 8":          {ICEServers: []ICEServer{{URLs: strings.Fields(strings.Repeat("stun:127.0.0.1 ", 9))}}},
		"needs a TURN":       {RelayOnly: true},
		"go together":        {Handler: &Handler{}},
		"choose one":         {Handler: &Handler{}, HandlerURL: "http://127.0.0.1", BrokerURL: "http://127.0.0.1"},
		"HandlerURL is":      {Handler: &Handler{}, HandlerURL: "/signal"},
		"BrokerURL is":       {BrokerURL: "ws://127.0.0.1"},
		"with no path":       {Origins: []string{"https://game.example/"}},
		"set UDPAddr":        {PublicUDPAddr: "127.0.0.1:4500"},
		"cannot listen on U": {UDPAddr: "127.0.0.1"},
	} {
		_, err := New(cfg).Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
		assert.ErrorContains(t, err, want)
	}
	_, err := New(Config{}).Dial(transport.DialConfig{Addr: "webrtc+http://127.0.0.1:port"})
	assert.ErrorContains(t, err, "webrtc://host:port")
}

func TestPlainHTTPOffLoopbackNeedsAFingerprint(t *testing.T) {
	for text, trusted := range map[string]bool{
		"webrtc+http://game.example":                                   false,
		"webrtc+http://game.example#sha256=" + strings.Repeat("0", 64): true,
		"webrtc+http://localhost:80":                                   true,
		"webrtc://game.example/signal":                                 true,
		"game.example:4433":                                            true,
	} {
		server, err := parseAddress(text)
		require.NoError(t, err)
		assert.Equal(t, trusted, New(Config{}).vouchesFor(server), text)
		assert.True(t, New(Config{InsecureSkipVerify: true}).vouchesFor(server), text)
	}
}

// FuzzNote follows a host's reply through the broker to the guest.
func FuzzNote(f *testing.F) {
	for _, n := range []note{{ID: 1, SDP: sample().String()}, {ID: 2, Refusal: &transport.Reason{Cause: transport.CauseFull, Text: "<b>"}}, {Key: "k"}} {
		data, err := json.Marshal(n)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var n note
		if json.Unmarshal(data, &n) != nil {
			return
		}
		reply, w := n.outcome(), httptest.NewRecorder()
		respond(w, reply.answer, reply.err)
		require.NotContains(t, w.Header().Get("Content-Type"), "html")
		if w.Code == http.StatusOK {
			_, err := parseDescription(w.Body.String())
			require.NoError(t, err)
			return
		}
		reason := reasonFor(w.Code, w.Body.String())
		require.NotEqual(t, transport.CauseNone, reason.Cause)
		require.True(t, utf8.ValidString(reason.Text) && len(reason.Text) <= transport.MaxReasonText)
	})
}

func FuzzAddress(f *testing.F) {
	f.Add("webrtc://game.example/signal?room=ab")
	f.Add("WebRTC+HTTP://[::1]:4433#sha256=" + strings.Repeat("0", 64))
	f.Add("localhost:4433")
	f.Fuzz(func(t *testing.T, text string) {
		if server, err := parseAddress(text); err == nil {
			again, err := parseAddress(formatAddress(server))
			require.NoError(t, err)
			require.Equal(t, server, again)
		}
	})
}

func TestJoinsThatWaitForOneHostAreBounded(t *testing.T) {
	busy := room{waiting: map[uint64]chan outcome{}}
	for id := range uint64(maxRoomJoins) {
		busy.waiting[id] = nil
	}
	assert.ErrorContains(t, busy.ask(t.Context(), "", sample()).err, "server full")
}
