//go:build !js

package lobby

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

func newClient(t *testing.T, role aether.Role, manual bool, config Config) (*aether.App, *Lobby) {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.New(role, aether.Config{ManualConnect: manual, Transports: []transport.Transport{local.New()}, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(app.Close)
	app.AddPlugin(net)
	l := New(net, config)
	app.AddPlugin(l)
	return app, l
}

func TestMistakesInSetupAreNamed(t *testing.T) {
	t.Setenv("AETHER_HUB_URL", "")
	start := func(role aether.Role, manual bool, config Config) error {
		app, _ := newClient(t, role, manual, config)
		return app.Start()
	}
	const hub = "http://127.0.0.1:1" // never called
	assert.ErrorContains(t, start(aether.RoleClient, true, Config{}), "AETHER_HUB_URL")
	assert.ErrorContains(t, start(aether.RoleClient, true, Config{Hub: "hub.example.com:4400"}), "write it like")
	assert.ErrorContains(t, start(aether.RoleClient, true, Config{Hub: "http://hub.example.com", Token: []byte("t")}), "use https")
	assert.ErrorContains(t, start(aether.RoleClient, false, Config{Hub: hub}), "ManualConnect")
	assert.ErrorContains(t, start(aether.RoleHost, true, Config{Hub: hub}), "client's plugin")
}

// outcome runs frames of 50 ms on a virtual clock, which stands while the hub is at work.
func outcome(t *testing.T, hub http.HandlerFunc) (after time.Duration, err error) {
	server := httptest.NewServer(hub)
	defer server.Close()
	app, l := newClient(t, aether.RoleClient, true, Config{Hub: server.URL})
	l.OnError(func(failure error) { err = failure })
	for l.Join(Request{Kind: "match"}); l.Joining(); {
		step := 50 * time.Millisecond
		if l.search.pending != nil {
			step = 0
			time.Sleep(100 * time.Microsecond)
		}
		require.NoError(t, app.Update(step))
	}
	return app.Now(), err
}

func TestOnlyAFailureThatMayPassIsTriedAgain(t *testing.T) {
	calls := 0
	after, err := outcome(t, func(w http.ResponseWriter, _ *http.Request) {
		calls++
		w.WriteHeader(http.StatusBadGateway)
	})
	assert.ErrorIs(t, err, ErrUnavailable)
	assert.InDelta(t, 10.7, after.Seconds(), 0.8)
	assert.InDelta(t, 13, calls, 3)

	after, err = outcome(t, func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(hubapi.Answer{Error: hubapi.Full.Errorf("no seat")})
	})
	assert.ErrorIs(t, err, ErrFull)
	assert.Less(t, after, time.Second)

	_, err = outcome(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	assert.ErrorContains(t, err, "check the URL")
}

func TestFramesGoOnWhileTheHubIsSilent(t *testing.T) {
	asked, release := make(chan bool, 1), make(chan bool)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		asked <- true
		<-release
	}))
	defer server.Close()
	defer close(release)
	app, l := newClient(t, aether.RoleClient, true, Config{Hub: server.URL})
	l.Join(Request{Kind: "match"})
	require.NoError(t, app.Update(app.Step()))
	<-asked
	require.NoError(t, app.Update(app.Step()))
	assert.True(t, l.Joining())
	l.Leave()
	assert.False(t, l.Joining())
}

func TestClientLinksNoNATS(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "..", "../transport/...").Output()
	require.NoError(t, err)
	assert.Contains(t, string(linked), "hubapi")
	assert.NotContains(t, string(linked), "nats-io")
}

func FuzzAnswer(f *testing.F) {
	f.Add(200, []byte(`{"room":{"id":"BCDFGH"},"addr":"quic://127.0.0.1:1","ticket":"AA=="}`))
	f.Add(409, []byte(`{"error":{"code":"full","text":"no seat"}}`))
	f.Fuzz(func(t *testing.T, status int, body []byte) {
		a := parseAnswer("hub", "join", status, body)
		require.True(t, a.Error != nil || status == 200 && a.Addr != "", "an empty address would be the client's default one")
	})
}
