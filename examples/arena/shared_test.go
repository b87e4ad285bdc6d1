//go:build !js

package main

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/tests/slow"
)

// plainCompositing lays a page's panels over its canvas without the GPU, which here is a slow imitation.
const plainCompositing = "--disable-gpu-compositing"

// What the tests share, because each is slow to make.
var (
	sharedClient   = sync.OnceValues(func() (map[string][]byte, error) { return buildPage(context.Background()) })
	sharedBrowser  *browsertest.Browser
	sharedDogfight []byte
	atExit         []func()
)

// TestMain also lets a test run the command itself, in a process that it can interrupt.
func TestMain(m *testing.M) {
	if os.Getenv("ARENA_TEST_RUNS_MAIN") != "" {
		main()
		return
	}
	// A developer's own cluster is not for the tests to join.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AETHER_NATS_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
	for _, cleanUp := range slices.Backward(atExit) {
		cleanUp()
	}
}

func builtClient(t *testing.T) map[string][]byte {
	built, err := sharedClient()
	require.NoError(t, err)
	return built
}

// lasting is a test whose cleanups wait for the last test.
type lasting struct{ testing.TB }

func (lasting) Cleanup(f func()) { atExit = append(atExit, f) }

// chromium returns the shared browser. Its pages close with the test that opened them.
func chromium(t *testing.T) *browsertest.Browser {
	slow.Test(t)
	if sharedBrowser == nil {
		sharedBrowser = browsertest.Start(lasting{t}, browsertest.Options{FakeMicrophone: true, Flags: []string{lanName, plainCompositing}})
	}
	return sharedBrowser
}
