//go:build !js

package inspect

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDefaultIsLoopbackAndTheAppsCloseFreesThePort(t *testing.T) {
	m := play(t, faults{}, Config{}, 1)
	assert.NotEqual(t, m.Server.Game.URL(), m.Clients[0].Game.URL(), "the second inspector takes a free port")
	address, err := url.Parse(m.Server.Game.URL())
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1", address.Hostname())
	response, err := http.Get(address.String())
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)

	m.Server.App.Close()
	listener, err := net.Listen("tcp", address.Host)
	require.NoError(t, err)
	require.NoError(t, listener.Close())
}

func TestOnlyReadsUnderKnownHostNamesAreServed(t *testing.T) {
	in := New(nil, Config{Hosts: []string{"debug.example"}})
	for _, c := range []struct {
		method, host, path, site string
		want                     int
	}{
		{"GET", "localhost:4480", "/", "cross-site", http.StatusOK},
		{"GET", "[::1]:4480", "/debug/inspect/main.js", "", http.StatusOK},
		{"GET", "Debug.Example", "/", "", http.StatusOK},
		{"GET", "other.example:4480", "/state", "same-origin", http.StatusForbidden},
		{"GET", "localhost.other.example", "/", "", http.StatusForbidden},
		{"GET", "127.0.0.1.other.example", "/", "", http.StatusForbidden},
		{"GET", "", "/", "", http.StatusForbidden},
		{"GET", "localhost", "/state", "cross-site", http.StatusForbidden},
		{"POST", "localhost", "/state", "", http.StatusMethodNotAllowed},
		{"GET", "localhost", "/../serve.go", "", http.StatusNotFound},
		{"GET", "localhost", "/state?entity=ship", "", http.StatusBadRequest},
		{"GET", "localhost", "/state?firstEntity=-1", "", http.StatusBadRequest},
	} {
		r := httptest.NewRequest(c.method, c.path, nil)
		r.Host = c.host
		r.Header.Set("Sec-Fetch-Site", c.site)
		assert.Equal(t, c.want, request(in, r).Code, "%+v", c)
	}
}

// stalled is a browser that reads nothing until it is released.
type stalled struct {
	http.ResponseWriter
	writing, release chan struct{}
}

func (s stalled) Write(p []byte) (int, error) {
	close(s.writing)
	<-s.release
	return len(p), nil
}

func TestStalledBrowserDoesNotHoldTheTick(t *testing.T) {
	m := play(t, faults{}, unlisted, 1)
	browser := stalled{httptest.NewRecorder(), make(chan struct{}), make(chan struct{})}
	defer close(browser.release)
	go m.Server.Game.ServeHTTP(browser, stateRequest(""))
	for waiting := true; waiting; m.Step(1) {
		select {
		case <-browser.writing:
			waiting = false
		default:
		}
	}
	tick := m.Server.App.Tick()
	assert.Equal(t, tick+1, ask(t, m, m.Server, "").Tick)
}

func TestRequestsAreBoundedAndAFrameAnswersOne(t *testing.T) {
	m := play(t, faults{}, unlisted, 1)
	in := m.Server.Game.Inspector
	ctx, abandon := context.WithCancel(t.Context())
	enqueue(in, stateRequest("").WithContext(ctx))
	abandon()
	var waiting []<-chan *httptest.ResponseRecorder
	for range maxWaiting - 1 {
		waiting = append(waiting, enqueue(in, stateRequest("")))
	}
	assert.Contains(t, request(in, stateRequest("")).Body.String(), "Too many")
	m.Step(1)
	assert.Equal(t, http.StatusOK, (<-waiting[0]).Code)
	assert.Len(t, in.questions, maxWaiting-2)
	m.Server.App.Close()
	assert.Contains(t, (<-waiting[1]).Body.String(), "closed")
}

func TestStoppedGameIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Contains(t, request(New(nil, unlisted), stateRequest("")).Body.String(), "not running frames")
	})
}
