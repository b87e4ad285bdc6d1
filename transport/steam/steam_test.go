//go:build (linux || darwin) && (amd64 || arm64)

package steam_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/steam"
	"github.com/aethernet-go/aether/transport/transporttest"
)

// libraryVariable may name a build of GameNetworkingSockets.
const libraryVariable = "AETHER_TEST_STEAM_LIBRARY"

// user is the Steam ID of the stand-in's user.
const user = 76561197960265729

// standIn builds testdata/standin.c, and returns the library's path.
func standIn(t *testing.T, flags ...string) string {
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("it needs a C compiler, cc")
	}
	path := filepath.Join(t.TempDir(), "standin.so")
	output, err := exec.CommandContext(t.Context(), "cc", append(flags, "-shared", "-fPIC", "-pthread", "-o", path, "testdata/standin.c")...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

// TestConformance runs on GameNetworkingSockets where the variable names it, and otherwise on the stand-in.
func TestConformance(t *testing.T) {
	t.Parallel()
	library := os.Getenv(libraryVariable)
	sockets := library != ""
	if !sockets {
		library = standIn(t)
	}
	transporttest.Run(t, transporttest.Subject{UDP: sockets, New: func(*testing.T) (server, client transport.Transport) {
		return steam.New(steam.Config{Library: library, Addr: "127.0.0.1:0"}), steam.New(steam.Config{Library: library})
	}})
}

func TestConformanceBySteamID(t *testing.T) {
	slow.Test(t)
	t.Parallel()
	library := standIn(t, "-DSTEAMWORKS")
	var ports atomic.Uint32
	transporttest.Run(t, transporttest.Subject{New: func(*testing.T) (server, client transport.Transport) {
		return steam.New(steam.Config{Library: library, VirtualPort: uint16(ports.Add(1))}), steam.New(steam.Config{Library: library})
	}})
}

// claim connects, and returns what the authenticator was given.
func claim(t *testing.T, config steam.Config) (*rig.Rig, transport.Credentials) {
	claims, over := make(chan transport.Credentials, 1), steam.New(config)
	r := rig.New(t, false).Listen(over, transport.ListenConfig{Authenticate: func(_ context.Context, c transport.Credentials) error {
		claims <- c
		return nil
	}})
	client, _ := r.Connect(over, transport.DialConfig{Client: 1})
	assert.Equal(t, 7*time.Millisecond, client.Stats().RTT)
	return r, <-claims
}

func TestAuthenticatorGetsTheSteamIDThatSteamVouchesFor(t *testing.T) {
	t.Parallel()
	library := standIn(t, "-DSTEAMWORKS")
	for addr, config := range map[string]steam.Config{
		"^steam://76561197960265729$":   {},
		"^steam://76561197960265729:3$": {VirtualPort: 3},
		`^steam://127.0.0.1:\d+$`:       {Addr: "127.0.0.1:0"},
	} {
		config.Library = library
		r, credentials := claim(t, config)
		assert.Regexp(t, addr, r.Addr)
		id, ok := steam.PeerID(credentials.RemoteAddr)
		assert.True(t, ok)
		assert.EqualValues(t, user, id)
	}
	_, err := steam.New(steam.Config{Library: library, VirtualPort: 3}).Listen(transport.ListenConfig{})
	assert.ErrorContains(t, err, "VirtualPort")
}

func TestOneSteamIDHasOnlySoManyConnections(t *testing.T) {
	t.Parallel()
	over := steam.New(steam.Config{Library: standIn(t, "-DSTEAMWORKS")})
	r := rig.New(t, false).Listen(over, transport.ListenConfig{MaxPerAddress: 1})
	r.Connect(over, transport.DialConfig{})
	assert.Equal(t, transport.CauseFull, r.Ended(r.Dial(over, transport.DialConfig{})).Cause)
}

func TestWithoutSteamNobodyIsVouchedFor(t *testing.T) {
	t.Parallel()
	library := standIn(t)
	r, credentials := claim(t, steam.Config{Library: library, Addr: "127.0.0.1:0"})
	_, ok := steam.PeerID(credentials.RemoteAddr)
	assert.False(t, ok, "the peer only claims its ID")

	// The stand-in has no sockets, and finds a listener by its port alone.
	far := transport.DialConfig{Client: 2, Addr: strings.Replace(r.Addr, "127.0.0.1", "192.0.2.1", 1)}
	over := steam.New(steam.Config{Library: library})
	assert.Equal(t, transport.CauseUntrusted, r.Ended(r.Dial(over, far)).Cause)
	r.Connect(steam.New(steam.Config{Library: library, InsecureSkipVerify: true}), far)

	_, err := over.Listen(transport.ListenConfig{})
	require.ErrorContains(t, err, "steam.Config.Addr")
	_, err = over.Dial(transport.DialConfig{Addr: "steam://76561197960265729"})
	require.ErrorContains(t, err, "no Steam ID")
}

func TestMistakesSayWhatToDo(t *testing.T) {
	t.Parallel()
	for advice, config := range map[string]steam.Config{
		"cannot load the Steam library /nowhere/steam.so": {Library: "/nowhere/steam.so"},
		"ship it beside the executable":                   {},
		"Steam is not running":                            {Library: standIn(t, "-DSTEAMWORKS", "-DNOT_RUNNING")},
		"has no SteamAPI_InitFlat":                        {Library: standIn(t, "-DSTEAMWORKS", "-DSteamAPI_InitFlat=other")},
		"SendRate":                                        {SendRate: -1},
	} {
		_, err := steam.New(config).Listen(transport.ListenConfig{})
		require.ErrorContains(t, err, advice)
		_, err = steam.New(config).Dial(transport.DialConfig{Addr: "steam://76561197960265729"})
		require.ErrorContains(t, err, advice)
	}
	for addr, advice := range map[string]string{
		"steam://12345":                   "64-bit Steam ID",
		"steam://76561197960265729:70000": "virtual port",
		"steam://localhost":               "needs a port",
		"steam://localhost:1#sha256=" + strings.Repeat("0", 64): "fingerprint",
	} {
		_, err := steam.New(steam.Config{}).Dial(transport.DialConfig{Addr: addr})
		require.ErrorContains(t, err, advice)
	}
}
