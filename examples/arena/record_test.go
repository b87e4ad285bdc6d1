//go:build !js

package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/tests/slow"
)

func command(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	c := exec.CommandContext(t.Context(), self, args...)
	c.Env = append(os.Environ(), "ARENA_TEST_RUNS_MAIN=1")
	return c
}

// recorded returns a match that is recorded for a time on a virtual clock.
func recorded[G any](t *testing.T, length time.Duration, setUp aethertest.Setup[G]) []byte {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: kindOfRoom(0, nil).Config}, setUp)
	var file bytes.Buffer
	recorder, err := record.Start(m.Server.Net, &file, record.Config{})
	require.NoError(t, err)
	m.Run(length)
	require.NoError(t, recorder.Close())
	return file.Bytes()
}

func TestCtrlCLeavesAWholeRecording(t *testing.T) {
	slow.Test(t) // the command compiles its page
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent Ctrl-C")
	}
	path := filepath.Join(t.TempDir(), "match.aerec")
	arena := command(t, "-port", "0", "-record", path)
	arena.Stderr = t.Output()
	printed, err := arena.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, arena.Start())
	lines := bufio.NewScanner(printed)
	var greeting strings.Builder
	for lines.Scan() && !strings.Contains(lines.Text(), "Only this machine") {
		greeting.WriteString(lines.Text())
	}
	assert.Regexp(t, `^[^:]*Play at http://.*inspector is at http://`, greeting.String(), "the game's URL comes first")
	var info record.Info
	require.Eventually(t, func() bool {
		_, info, err = readRecording(path)
		return err == nil
	}, time.Minute, 20*time.Millisecond)
	require.True(t, info.Cut, "it has no end while the match is on")

	require.NoError(t, arena.Process.Signal(os.Interrupt))
	farewell, err := io.ReadAll(printed)
	require.NoError(t, err)
	require.NoError(t, arena.Wait())
	assert.Contains(t, string(farewell), "-watch")
	_, info, err = readRecording(path)
	require.NoError(t, err)
	assert.False(t, info.Cut)
}

func TestRecordingNeverOverwritesAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "match.aerec")
	require.NoError(t, os.WriteFile(path, []byte("precious"), 0o600))
	require.ErrorContains(t, serve(t.Context(), options{record: path}, io.Discard), "give a new name")
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "precious", string(kept))
}

func TestMatchThatNeverStartsLeavesNoRecording(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	path := filepath.Join(t.TempDir(), "match.aerec")
	require.ErrorContains(t, serve(t.Context(), options{record: path}, io.Discard), "install Go")
	assert.NoFileExists(t, path)
}

func TestRecordAndWatchTogetherAreRefused(t *testing.T) {
	printed, err := command(t, "-record", filepath.Join(t.TempDir(), "a"), "-watch", "b").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(printed), "choose one")
}

func TestFileThatCannotBeWatchedSaysWhy(t *testing.T) {
	directory := t.TempDir()
	require.ErrorIs(t, watch(t.Context(), filepath.Join(directory, "missing"), options{}, io.Discard), os.ErrNotExist)
	require.ErrorContains(t, watch(t.Context(), directory, options{}, io.Discard), "not a file")

	damaged := recorded(t, 3*time.Second, setUp(t))
	damaged[len(damaged)-40] ^= 1 // in the last frames
	for why, content := range map[string][]byte{
		"not a recording": []byte("a shopping list"),
		"corrupt":         damaged,
		"cut short":       damaged[:50],
		"another game":    recorded(t, time.Second, func(*aether.App, *aether.Plugin) bool { return true }),
	} {
		path := filepath.Join(directory, "match.aerec")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		err := watch(t.Context(), path, options{}, io.Discard)
		require.ErrorContains(t, err, why)
		require.ErrorContains(t, err, "cannot watch "+path)
	}
}

func TestRecordingOver256MiBIsNotWatched(t *testing.T) {
	path := filepath.Join(t.TempDir(), "match.aerec")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, 256<<20+1))
	assert.ErrorContains(t, watch(t.Context(), path, options{}, io.Discard), "larger than the 256 MiB")
}
