//go:build !js

package metrics_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/slow"
)

// program returns a command of Debian's prometheus package. Without it the test skips, or fails when CI=true.
func program(t *testing.T, name string, args ...string) *exec.Cmd {
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("this test needs %s on PATH", name)
	}
	return exec.CommandContext(t.Context(), name, args...)
}

func expose(t *testing.T, collector prometheus.Collector) *httptest.Server {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector)
	server := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	t.Cleanup(server.Close)
	return server
}

func TestPromtoolFindsNoFault(t *testing.T) {
	m := play(t, 1)
	for _, collector := range []prometheus.Collector{play(t, 0).Server.Game, m.Server.Game, m.Clients[0].Game} {
		check := program(t, "promtool", "check", "metrics")
		response, err := http.Get(expose(t, collector).URL)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, response.StatusCode)
		check.Stdin = response.Body
		printed, err := check.CombinedOutput()
		assert.NoError(t, err, "%s", printed)
		require.NoError(t, response.Body.Close())
	}
}

// startPrometheus has a real Prometheus scrape a target, and returns its URL.
func startPrometheus(t *testing.T, target *httptest.Server) string {
	directory := t.TempDir()
	config := fmt.Sprintf("scrape_configs: [{job_name: game, scrape_interval: 200ms, static_configs: [{targets: [%q]}]}]", target.Listener.Addr())
	require.NoError(t, os.WriteFile(filepath.Join(directory, "config.yml"), []byte(config), 0o600))
	server := program(t, "prometheus", "--config.file=config.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
	server.Dir = directory
	log, err := server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The test's context has killed it.
	listening, last := regexp.MustCompile(`Listening on.* address=(\S+)`), ""
	for lines := bufio.NewScanner(log); lines.Scan(); last = lines.Text() {
		if found := listening.FindStringSubmatch(lines.Text()); found != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return "http://" + found[1]
		}
	}
	require.FailNow(t, "Prometheus did not start", last)
	return ""
}

// fires reports whether an alert on an expression would.
func fires(t *testing.T, server, expression string) bool {
	response, err := http.PostForm(server+"/api/v1/query", url.Values{"query": {expression}})
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		Data struct{ Result []json.RawMessage }
	}
	// It answers in plain text until it is ready.
	return json.NewDecoder(response.Body).Decode(&answer) == nil && len(answer.Data.Result) > 0
}

func TestPrometheusScrapesARunningServerAndItsAlertsFire(t *testing.T) {
	slow.Test(t) // Prometheus takes over 5 s to find a target.
	m := play(t, 0)
	server := startPrometheus(t, expose(t, m.Server.Game))
	await := func(expression string) {
		t.Helper()
		deadline := time.Now().Add(time.Minute)
		for frames := time.Tick(100 * time.Millisecond); !fires(t, server, expression); <-frames {
			require.True(t, time.Now().Before(deadline), "%s never held", expression)
			m.Run(time.Second)
		}
	}
	const someoneWasKicked = `increase(aether_leaves_total{cause="kicked"}[1m]) > 0`
	await(`sum(aether_players) == 0`)
	client := m.Join()
	await(`sum(aether_players) == 1 and on() rate(aether_state_bytes_total[1m]) > 0`)
	assert.False(t, fires(t, server, someoneWasKicked))
	m.Player(client).Kick("")
	await(someoneWasKicked)
	await(`min_over_time(up[1m]) == 1`)
}
