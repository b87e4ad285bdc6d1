//go:build !js

package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/examples/internal/wasm"
	"github.com/aethernet-go/aether/transport"
)

// running is a server on a goroutine of its own.
type running struct {
	*server
	calls chan func()
	stop  func()
}

// start runs a server until it is stopped, or the test ends.
func start(t *testing.T, s *server) *running {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	r := &running{s, make(chan func()), sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-ended)
	})}
	s.game.App.AddFunc(aether.Update, func(*ecs.World) {
		select {
		case call := <-r.calls:
			call()
		default:
		}
	})
	go func() { ended <- s.run(ctx) }()
	t.Cleanup(r.stop)
	return r
}

// do calls code on the server's goroutine, which stands still meanwhile.
func (r *running) do(call func()) {
	done := make(chan struct{})
	r.calls <- func() { defer close(done); call() }
	<-done
}

// suspend holds the server still, as a debugger would, until resume is called or the test ends.
func (r *running) suspend(t *testing.T) (resume func()) {
	ctx, resume := context.WithCancel(t.Context())
	r.calls <- func() { <-ctx.Done() }
	return resume
}

// setUp makes each side of a match on a virtual clock.
func setUp(t *testing.T) aethertest.Setup[*game.Game] {
	return func(app *aether.App, net *aether.Plugin) *game.Game {
		g, err := game.Setup(app, net, nil)
		require.NoError(t, err)
		if net.ClientID() == 1 {
			g.Hello.Set(game.Hello{Name: "Ada"})
		}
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
	assert.ErrorContains(t, serve(t.Context(), options{inspectorPort: tcp.Addr().(*net.TCPAddr).Port}, io.Discard), "choose another with -inspector-port")
}

func TestNewPagesGetTheNewFingerprintAfter13Days(t *testing.T) {
	s, err := listen(options{})
	require.NoError(t, err)
	defer s.close()
	request, today := httptest.NewRequest(http.MethodGet, "/session", nil), time.Now()
	old := s.session(request).Fingerprint
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(today.AddDate(0, 0, 13)))
		for range s.game.App.TickRate() {
			require.NoError(t, s.game.App.Update(s.game.App.Step()))
		}
	})
	assert.NotEqual(t, old, s.session(request).Fingerprint)
	assert.Contains(t, s.game.Net.Addrs()[1], "#"+s.session(request).Fingerprint)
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
	_, err := wasm.Build(t.Context(), clientPackage, "/no/such/directory", t.TempDir())
	require.ErrorContains(t, err, "inside a checkout")
	t.Setenv("PATH", t.TempDir())
	_, err = wasm.Build(t.Context(), clientPackage, ".")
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
