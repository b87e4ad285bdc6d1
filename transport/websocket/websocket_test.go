//go:build !js

package websocket_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	ws "github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/transporttest"
	"github.com/aethernet-go/aether/transport/websocket"
)

// The game's own HTTP server serves the page and the socket.
func Example() {
	sockets := websocket.New(websocket.Config{MountedAt: "wss://game.example.com/play"})
	mux := http.NewServeMux()
	mux.Handle("/play", sockets)

	listener, err := sockets.Listen(transport.ListenConfig{})
	if err != nil {
		panic(err)
	}
	defer func() { _ = listener.Close() }()
	fmt.Println(listener.Addr())
	// Output: wss://game.example.com:443/play
}

func plain() *websocket.Transport { return websocket.New(websocket.Config{}) }

func parse(t *testing.T, addr string) address.Address {
	a, err := address.Parse(addr, "ws", "wss")
	require.NoError(t, err)
	return a
}

func TestConformanceOnItsOwnPortWithTLS(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, transporttest.Subject{New: func(*testing.T) (_, _ transport.Transport) {
		return websocket.New(websocket.Config{SelfSigned: true}), plain()
	}})
}

func TestConformanceAsAHandler(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, transporttest.Subject{New: func(t *testing.T) (_, _ transport.Transport) {
		mux := http.NewServeMux()
		web := httptest.NewServer(mux)
		t.Cleanup(web.Close)
		server := websocket.New(websocket.Config{MountedAt: "ws://" + web.Listener.Addr().String() + "/play"})
		mux.Handle("/play", server)
		return server, plain()
	}})
}

func TestOriginsAreChecked(t *testing.T) {
	r := rig.New(t, false).Listen(websocket.New(websocket.Config{Origins: []string{"https://example.com"}}), transport.ListenConfig{})
	for page, want := range map[string]int{"https://example.com": http.StatusSwitchingProtocols, "https://example.org": http.StatusForbidden} {
		socket, response, err := ws.Dial(t.Context(), r.Addr, &ws.DialOptions{HTTPHeader: http.Header{"Origin": {page}}})
		if err == nil {
			require.NoError(t, socket.CloseNow())
		}
		require.NotNil(t, response)
		assert.Equal(t, want, response.StatusCode, page)
	}
	_, err := websocket.New(websocket.Config{Origins: []string{"https://example.com/"}}).Listen(transport.ListenConfig{Addr: "127.0.0.1:0"})
	assert.ErrorContains(t, err, "no path")
}

func TestBareLoopbackAddressReachesAZeroConfig(t *testing.T) {
	r := rig.New(t, false).Listen(plain(), transport.ListenConfig{MaxPerAddress: 1})
	r.Connect(plain(), transport.DialConfig{Addr: parse(t, r.Addr).HostPort()})
	assert.Equal(t, transport.CauseFull, r.Ended(r.Dial(plain(), transport.DialConfig{})).Cause)
	_, err := plain().Listen(transport.ListenConfig{Addr: parse(t, r.Addr).HostPort()})
	assert.ErrorContains(t, err, "the port is in use")
}

func TestSocketThatSendsNoRequestIsDropped(t *testing.T) {
	t.Parallel()
	r := rig.New(t, false).Listen(plain(), transport.ListenConfig{HandshakeTimeout: 200 * time.Millisecond})
	socket, err := net.Dial("tcp", parse(t, r.Addr).HostPort())
	require.NoError(t, err)
	defer func() { _ = socket.Close() }()
	require.NoError(t, socket.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(socket)
	assert.NoError(t, err, "the server hangs up before our deadline")
}

// narrow forwards one TCP connection, and lets 2 kB through to the client for each token.
func narrow(t *testing.T, target string, tokens <-chan struct{}) string {
	front, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	back, err := net.Dial("tcp", target)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = front.Close(), back.Close() })
	go func() {
		client, err := front.Accept()
		if err != nil {
			return
		}
		defer func() { _ = client.Close() }()
		go func() { _, _ = io.Copy(back, client) }()
		for buffer := make([]byte, 2000); ; {
			select {
			case <-tokens:
			case <-t.Context().Done():
				return
			}
			n, err := back.Read(buffer)
			if _, writeErr := client.Write(buffer[:n]); err != nil || writeErr != nil {
				return
			}
		}
	}()
	return "ws://" + front.Addr().String()
}

func TestSlowLinkDropsStaleStateAndKeepsReliableMessages(t *testing.T) {
	t.Parallel()
	r := rig.New(t, false).Listen(plain(), transport.ListenConfig{})
	tokens := make(chan struct{}, 8)
	for range cap(tokens) {
		tokens <- struct{}{} // for the handshake
	}
	client, server := r.Connect(plain(), transport.DialConfig{Addr: narrow(t, parse(t, r.Addr).HostPort(), tokens)})
	const steps = 1000
	for n := range steps {
		for range 8 { // four times what the link carries
			require.NoError(t, server.Send(transport.Unreliable, rig.Payload(n, 1000)))
		}
		require.NoError(t, server.Send(transport.ReliableOrdered, rig.Payload(n, 4)))
		select {
		case tokens <- struct{}{}:
		default:
		}
		r.Step()
	}
	states := client.Numbers(transport.Unreliable)
	assert.Greater(t, states[len(states)-1], steps/2, "queued, the newest would be from step %d at best", steps/4)
	assert.Positive(t, server.Stats().Dropped)
	close(tokens)
	r.Until("every reliable message arrives", func() bool { return len(client.Numbers(transport.ReliableOrdered)) == steps })
}
