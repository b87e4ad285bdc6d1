//go:build !js

package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/transport"
)

// start runs a server until the test ends, and returns a way to call code on its goroutine.
func start(t *testing.T, s *server) (onServer func(func())) {
	calls, ended := make(chan func()), make(chan error)
	s.game.App.AddFunc(aether.Update, func(*ecs.World) {
		select {
		case call := <-calls:
			call()
		default:
		}
	})
	go func() { ended <- s.run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
	return func(call func()) {
		done := make(chan struct{})
		calls <- func() { defer close(done); call() }
		<-done
	}
}

// setUp makes each side of a match on a virtual clock.
func setUp(t *testing.T) aethertest.Setup[*game.Game] {
	return func(app *aether.App, net *aether.Plugin) *game.Game {
		g, err := game.Setup(app, net, nil)
		require.NoError(t, err)
		g.Hello.Set(game.Hello{Name: "Ada"})
		return g
	}
}

func TestBusyPortSaysWhatToDo(t *testing.T) {
	tcp, err := net.Listen("tcp4", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = tcp.Close() }()
	udp, err := net.ListenPacket("udp4", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = udp.Close() }()

	for _, port := range []int{tcp.Addr().(*net.TCPAddr).Port, udp.LocalAddr().(*net.UDPAddr).Port} {
		assert.ErrorContains(t, serve(t.Context(), options{port: port}, io.Discard), "choose another with -port")
	}
}

func TestTooManyBotsAreRefused(t *testing.T) {
	assert.ErrorContains(t, serve(t.Context(), options{bots: 33}, io.Discard), "use 0 to 32")
}

func TestPlayer33IsRefusedAsFull(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 32, Config: matchConfig()}, setUp(t))
	m.Sync()
	late := m.Join()
	m.Until(func() bool { return late.Net.Reason().Cause == transport.CauseFull })
	for _, client := range m.Clients[:32] {
		assert.Equal(t, aether.Connected, client.Net.State())
	}
}

func TestMissingSourceOrGoSaysWhatIsNeeded(t *testing.T) {
	_, err := buildClient(t.Context(), "/no/such/directory", t.TempDir())
	require.ErrorContains(t, err, "inside a checkout")
	t.Setenv("PATH", t.TempDir())
	_, err = buildClient(t.Context(), ".")
	require.ErrorContains(t, err, "install Go")
}

func TestHeadlessClientJoinsOverQUIC(t *testing.T) {
	s, err := listen(options{bots: 2})
	require.NoError(t, err)
	invite := s.game.Net.Addr()
	start(t, s)

	ctx, leave := context.WithTimeout(t.Context(), time.Minute)
	defer leave()
	printed, out := io.Pipe()
	go func() { _ = out.CloseWithError(flyHeadless(ctx, invite, "Hal", out)) }()
	var lines []string
	scanner := bufio.NewScanner(printed)
	for scanner.Scan() {
		if lines = append(lines, scanner.Text()); strings.HasPrefix(scanner.Text(), "over ") {
			leave()
		}
	}
	require.NoError(t, scanner.Err())
	assert.Contains(t, lines, `"Hal joined"`)
	assert.Contains(t, strings.Join(lines, "\n"), "over quic: RTT")
}
