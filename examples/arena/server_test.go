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
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/examples/internal/wasm"
)

// running is a server that serves until it is stopped, or the test ends.
type running struct {
	*server
	stop func()
}

func start(t *testing.T, o options) *running {
	s, err := listen(t.Context(), o)
	require.NoError(t, err)
	s.start()
	r := &running{s, sync.OnceFunc(func() { assert.NoError(t, s.close()) })}
	t.Cleanup(r.stop)
	return r
}

// do calls code on the main room's goroutine, which stands still meanwhile.
func (r *running) do(call func()) {
	done := make(chan struct{})
	r.main.calls <- func() { defer close(done); call() }
	<-done
}

// suspend holds the main room still, as a debugger would, until resume is called or the test ends.
func (r *running) suspend(t *testing.T) (resume func()) {
	ctx, resume := context.WithCancel(t.Context())
	r.main.calls <- func() { <-ctx.Done() }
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
	second := options{cluster: start(t, options{}).node.Status().NATSURL, inspectorPort: tcp.Addr().(*net.TCPAddr).Port}
	assert.ErrorContains(t, serve(t.Context(), second, io.Discard), "choose another with -inspector-port")
}

func TestSessionHasTheFingerprintOfWebTransport(t *testing.T) {
	s := start(t, options{})
	session := s.session(httptest.NewRequest(http.MethodGet, "/session", nil))
	assert.Contains(t, s.node.Status().Addr, "https://"+session.Site+"#"+session.Fingerprint+",")
}

func TestServerEndsWithItsMainRoomAndLeavesNoFiles(t *testing.T) {
	s := start(t, options{})
	s.do(func() { s.main.game.App.Stop(nil) })
	require.ErrorIs(t, s.run(t.Context()), errMainEnded)
	require.DirExists(t, s.scratch)
	s.stop()
	assert.NoDirExists(t, s.scratch)
}

func TestTooManyBotsAreRefused(t *testing.T) {
	assert.ErrorContains(t, serve(t.Context(), options{bots: 33}, io.Discard), "use 0 to 32")
}

func TestMissingSourceOrGoSaysWhatIsNeeded(t *testing.T) {
	_, err := wasm.Build(t.Context(), clientPackage, "/no/such/directory", t.TempDir())
	require.ErrorContains(t, err, "inside a checkout")
	t.Setenv("PATH", t.TempDir())
	_, err = wasm.Build(t.Context(), clientPackage, ".")
	require.ErrorContains(t, err, "install Go")
}

func TestHeadlessClientJoinsOverQUIC(t *testing.T) {
	invite, _, _ := strings.Cut(start(t, options{bots: 2}).node.Status().Addr, ",")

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
