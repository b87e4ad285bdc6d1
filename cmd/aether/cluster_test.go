//go:build !js

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cmd/aether/internal/fleet"
	"github.com/aethernet-go/aether/tests/slow"
)

// TestMain makes the tests' binary the tool itself when it is given a command, so that no test need build one.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && (os.Args[1] == "load" || os.Args[1] == "hub") {
		main()
		return
	}
	os.Exit(m.Run())
}

func runTool(args string) ([]byte, error) {
	var out bytes.Buffer
	command := rootCommand()
	command.SetOut(&out)
	command.SetArgs(strings.Fields(args))
	err := command.Execute()
	return out.Bytes(), err
}

func TestClusterOfRealProcessesOutlivesANodeAndTheLeader(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	out, err := runTool("load --nodes 2 --rooms 4 --clients 8 --duration 6s --lease 5s --kill --json")
	require.NoError(t, err, string(out))
	var result fleet.Result
	require.NoError(t, json.Unmarshal(out, &result))
	assert.Zero(t, result.Lost+result.Duplicated+result.Overfilled)
	assert.Positive(t, result.Transfers)
	assert.Positive(t, result.Recovery)
}

func TestClusterFlagsThatCannotWorkAreNamed(t *testing.T) {
	for args, want := range map[string]string{"load --kill": "needs --nodes", "load --nodes 1 --kill": "--nodes 2",
		"load --nodes 0": "1 to 32", "load --nodes 2 --churn 1": "one server", "hub --audience a": "--key"} {
		_, err := runTool(args)
		assert.ErrorContains(t, err, want)
	}
}

func TestHubTakesOnlyTokensAndStopsOnSIGTERM(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no SIGTERM")
	}
	dir := t.TempDir()
	keys := filepath.Join(dir, "game")
	_, err := runTool("token keygen --out " + keys)
	require.NoError(t, err)
	token, err := runTool("token sign --client 7 --key " + keys + ".key")
	require.NoError(t, err)

	const anyPort = "127.0.0.1:0"
	hub := exec.CommandContext(t.Context(), os.Args[0], "hub", "--dir", dir, "--addr", anyPort, "--admin", anyPort, "--nats-addr", anyPort, "--key", keys+".pub")
	hub.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "AETHER_") })
	output, err := hub.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, hub.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	join := func(client int) string {
		body, _ := json.Marshal(map[string]any{"client": client, "kind": "match", "token": bytes.TrimSpace(token)})
		response, err := http.Post(strings.TrimSpace(line[strings.Index(line, "http"):])+"join", "application/json", bytes.NewReader(body))
		require.NoError(t, err)
		defer func() { _ = response.Body.Close() }()
		body, _ = io.ReadAll(response.Body)
		return string(body)
	}
	assert.Contains(t, join(8), "another client ID")
	assert.Contains(t, join(7), "no game server is running")
	require.NoError(t, hub.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, hub.Wait())
}
