//go:build !js

package agones

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// object is JSON that no Go type of the package describes, so that a wrong tag there is not repeated here.
type object = map[string]any

// fake is a sidecar with the operations of Agones's sdk.swagger.json and beta.swagger.json that a node needs.
// Any other request fails the test.
type fake struct {
	t   *testing.T
	api openAPI

	mu       sync.Mutex
	down     bool
	address  string
	labels   object
	counters map[string]*[2]int64 // count and capacity
	states   []string
	pulses   int
	refused  int
}

func newFake(t *testing.T) *fake {
	f := &fake{t: t, api: loadOpenAPI(t), address: "127.0.0.1", labels: object{}, counters: map[string]*[2]int64{"rooms": {0, 2}, "players": {0, 100}}}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL)
	require.NoError(t, err)
	t.Setenv("AGONES_SDK_HTTP_PORT", address.Port())
	return f
}

func (f *fake) with(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	text, err := io.ReadAll(r.Body)
	if err != nil || f.down {
		f.refused++
		http.Error(w, `{"code": 14, "message": "not now"}`, http.StatusServiceUnavailable)
		return
	}
	var body object
	if r.Method != http.MethodGet {
		assert.Equal(f.t, "application/json", r.Header.Get("Content-Type"))
		assert.NoError(f.t, json.Unmarshal(text, &body), "%s needs a body", r.URL)
	}
	answer := f.answer(r.Method+" "+r.URL.Path, body)
	f.api.check(f.t, r, body, answer)
	_ = json.NewEncoder(w).Encode(answer)
}

func (f *fake) answer(operation string, body object) object {
	states := map[string]string{"POST /ready": "Ready", "POST /allocate": "Allocated", "POST /shutdown": "Shutdown"}
	name, counts := strings.CutPrefix(operation, "PATCH /v1beta1/counters/")
	assert.False(f.t, slices.Contains(f.states, "Shutdown"), "%s came after the shutdown", operation)
	switch {
	case operation == "GET /gameserver":
		return f.gameServer()
	case operation == "POST /health":
		f.pulses++
	case states[operation] != "":
		f.states = append(f.states, states[operation])
	case counts && f.counters[name] != nil:
		digits, _ := body["count"].(string)
		count, err := strconv.ParseInt(digits, 10, 64)
		assert.True(f.t, err == nil && count >= 0 && count <= f.counters[name][1], "%v is not a count in range", body)
		f.counters[name][0] = count
		answer := f.counter(name)
		answer["name"] = name
		return answer
	default:
		assert.Fail(f.t, "the sidecar would refuse this", operation)
	}
	assert.Empty(f.t, body)
	return object{}
}

func (f *fake) counter(name string) object {
	return object{"count": strconv.FormatInt(f.counters[name][0], 10), "capacity": strconv.FormatInt(f.counters[name][1], 10)}
}

func (f *fake) gameServer() object {
	counters := object{}
	for name := range f.counters {
		counters[name] = f.counter(name)
	}
	port := func(name string, number float64) object { return object{"name": name, "port": number} }
	return object{
		"object_meta": object{"name": "my-game-1", "generation": "1", "deletion_timestamp": "0", "labels": f.labels},
		"spec":        object{"health": object{"disabled": false, "period_seconds": 5.0}},
		"status": object{
			"state": append([]string{"Scheduled"}, f.states...)[len(f.states)], "address": f.address, "counters": counters,
			"ports": []any{port("metrics", 7001), port("game-tcp", 7777), port("game-udp", 7777)},
		},
	}
}
