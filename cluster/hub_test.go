//go:build !js

package cluster_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/transport"
)

// request calls a handler as if from an address. Nothing is sent.
func request(handler http.Handler, method, path, remote string, body []byte, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, "http://127.0.0.1"+path, bytes.NewReader(body)), httptest.NewRecorder()
	r.RemoteAddr = remote
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host += r.Header.Get("Host")
	handler.ServeHTTP(w, r)
	return w
}

const near, afar = "127.0.0.1:1", "192.0.2.1:1"

func (r *rig) admin(path string) string {
	return request(r.hub.Admin(), http.MethodGet, "/"+path, near, nil).Body.String()
}

func (r *rig) call(action string, call hubapi.Call) (answer hubapi.Answer) {
	body, _ := json.Marshal(call)
	require.NoError(r, json.NewDecoder(request(r.hub.Hub(), http.MethodPost, "/mounted/"+action, near, body).Body).Decode(&answer))
	return answer
}

func TestHubChecksTokensOriginsAndRates(t *testing.T) {
	r := newRig(t, cluster.Config{HubRate: 0.5, Origins: []string{"*.example.com"}, Authenticate: func(_ context.Context, c transport.Credentials) error {
		if string(c.Token) != "good" {
			return errors.New("log in first")
		}
		return nil
	}})
	r.node(cluster.Config{})
	ann := r.player(1)
	assert.ErrorIs(t, ann.try(match), lobby.ErrRefused)
	ann.SetToken([]byte("good"))
	ann.enter(match)

	list := func(id aether.ClientID, remote string, headers ...string) int {
		body, _ := json.Marshal(hubapi.Call{Client: id, Token: []byte("good"), Request: hubapi.Request{Kind: "match"}})
		return request(r.hub.Hub(), http.MethodPost, "/rooms", remote, body, headers...).Code
	}
	assert.Equal(t, http.StatusOK, list(2, near, "Origin", "https://play.example.com"))
	assert.Equal(t, http.StatusForbidden, list(2, near, "Origin", "https://example.org"))
	served := func(calls int, call func(aether.ClientID) int) (count int) {
		for i := range aether.ClientID(calls) {
			if code := call(i); code == http.StatusOK {
				count++
			} else {
				assert.Equal(t, http.StatusTooManyRequests, code)
			}
		}
		return count
	}
	assert.InDelta(t, 5, served(20, func(aether.ClientID) int { return list(3, near) }), 1)
	assert.InDelta(t, 55, served(200, func(i aether.ClientID) int { return list(100+i, afar) }), 5)
	assert.Equal(t, http.StatusOK, list(4, "192.0.2.2:1"))

	for _, body := range []string{"", "[]", `{"client":0}`, `{"client":5,"create":true}`, `{"client":5,"key":"` + strings.Repeat("x", 16<<10) + `"}`} {
		assert.Equal(t, http.StatusBadRequest, request(r.hub.Hub(), http.MethodPost, "/join", near, []byte(body)).Code)
	}
	assert.Equal(t, http.StatusNotFound, request(r.hub.Hub(), http.MethodGet, "/", near, nil).Code, "the hub's own port shows no page")
}

func TestOnlyTheOperatorSeesThePageAndTheInspector(t *testing.T) {
	r := newRig(t, cluster.Config{})
	node := r.node(cluster.Config{AdminPassword: "secret"})
	room := r.player(1).enter(lobby.Request{Kind: "match", Private: true, Properties: map[string]string{"title": "<script>"}})
	r.until("the page lists the room", func() bool { return strings.Contains(r.admin(""), `href="room/`+room.ID+`/"`) })
	assert.Contains(t, r.admin(""), "&lt;script&gt;")
	assert.NotContains(t, r.admin("?find=nothing"), room.ID)
	assert.Contains(t, r.admin("room/"+room.ID+"/"), "main.js")
	r.until("the inspector reports", func() bool { return strings.Contains(r.admin("room/"+room.ID+"/state"), "Purse") })
	assert.Contains(t, r.admin("room/nowhere/"), "no room")

	const password = "Basic Om5vbmU=" // ":none"
	for _, path := range []string{"/", "/metrics", "/room/" + room.ID + "/state"} {
		status := func(n *cluster.Node, remote string, headers ...string) int {
			return request(n.Admin(), http.MethodGet, path, remote, nil, headers...).Code
		}
		assert.Equal(t, http.StatusForbidden, status(r.hub, afar))
		assert.Equal(t, http.StatusForbidden, status(r.hub, near, "X-Forwarded-For", "192.0.2.1"))
		assert.Equal(t, http.StatusForbidden, status(r.hub, near, "Host", ".example.org"))
		assert.Equal(t, http.StatusForbidden, status(r.hub, near, "Sec-Fetch-Site", "cross-site"))
		assert.Equal(t, http.StatusUnauthorized, status(node, near, "Authorization", password))
		assert.Equal(t, http.StatusOK, status(node, afar, "Authorization", "Basic OnNlY3JldA=="))
	}
	metrics := request(node.Admin(), http.MethodGet, "/metrics", afar, nil, "Authorization", "Basic OnNlY3JldA==").Body.String()
	assert.Contains(t, metrics, "aether_node_players 1\n")
	assert.Contains(t, r.admin("metrics"), `aether_hub_calls_total{outcome="ok"} 1`)
	node.Drain()
	assert.Equal(t, http.StatusOK, request(node.Admin(), http.MethodGet, "/healthz", afar, nil).Code)
	assert.Equal(t, http.StatusServiceUnavailable, request(node.Admin(), http.MethodGet, "/readyz", afar, nil).Code)

	response, err := http.Get(r.hub.Status().AdminURL + "readyz")
	require.NoError(t, err)
	body, _ := io.ReadAll(response.Body)
	assert.NoError(t, response.Body.Close())
	assert.Equal(t, "ok\n", string(body))
}

func TestBadSettingsAreNamed(t *testing.T) {
	r := newRig(t, cluster.Config{})
	wire, setup := r.wire(), verbs{}.setup
	wire.set(true)
	kind := func(k cluster.Kind) cluster.Config { return cluster.Config{Kinds: map[string]cluster.Kind{"a": k}} }
	for want, config := range map[string]cluster.Config{
		"no Setup":            kind(cluster.Kind{}),
		"Kind.MaxPlayers":     kind(cluster.Kind{Setup: setup, Config: aether.Config{MaxClients: 4}}),
		"Config.TickRate":     kind(cluster.Kind{Setup: setup, Config: aether.Config{TickRate: 1000}}),
		"cannot name a kind":  {Kinds: map[string]cluster.Kind{"A b": {Setup: setup}}},
		"Lease":               {Lease: time.Millisecond},
		"another process":     {Dir: r.dir},
		"has no login":        {NATSAddr: "0.0.0.0:0"},
		"set HubAddr":         {NATSURL: r.hub.Status().NATSURL, HubAddr: strings.Trim(r.hub.Status().HubURL, "htp:/")},
		"AETHER_NATS_CREDS":   {NATSURL: strings.Replace(wire.url, "//", "//ann:hunter2@", 1)},
		"is not an origin":    {Origins: []string{"https://a/b"}},
		"matching pair of PE": {NATSURL: r.hub.Status().NATSURL, HubAddr: anyPort, CertPath: "none", KeyPath: "none"},
	} {
		config.BindAddr = anyPort
		if config.NATSAddr == "" {
			config.NATSAddr = anyPort
		}
		if config.Dir == "" {
			config.Dir = t.TempDir()
		}
		_, err := cluster.Start(config)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
