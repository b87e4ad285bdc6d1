//go:build !js

package webrtc

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/gate"
)

func TestDescriptionOver16KiBIsRefused(t *testing.T) {
	sdp := sample().String()
	sdp += strings.Repeat(" ", 16<<10-len(sdp))
	_, err := parseDescription(sdp)
	require.NoError(t, err)
	_, err = parseDescription(sdp + " ")
	assert.ErrorContains(t, err, "over 16384 bytes")
}

func TestBrokerByDefaultTakes1024OfEachAnd64FromOneAddress(t *testing.T) {
	for pattern, want := range map[string]int{"127.0.0.1:%d": 1024, "198.51.100.1:%d": 64} {
		broker, err := NewBroker(BrokerConfig{})
		require.NoError(t, err)
		for method, gate := range map[string]*gate.Gate{http.MethodGet: broker.hosts, http.MethodPost: broker.joins} {
			for n := range want {
				_, err := gate.Enter(fmt.Sprintf(pattern, n))
				require.NoError(t, err)
			}
			request, response := httptest.NewRequest(method, "/", nil), httptest.NewRecorder()
			request.RemoteAddr = fmt.Sprintf(pattern, want)
			broker.ServeHTTP(response, request)
			assert.Equal(t, http.StatusTooManyRequests, response.Code, "%s from %s", method, request.RemoteAddr)
		}
		require.NoError(t, broker.Close())
	}
}

// pipes is a listener with no sockets, so that a broker can run on a virtual clock.
type pipes chan net.Conn

func (pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error { close(p); return nil }

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p <- far
	return near, nil
}

// withRoom gives a test a host that reads and never answers. join is a guest's offer to it, and returns the reply.
func withRoom(t *testing.T, test func(t *testing.T, host *websocket.Conn, join func() string)) {
	synctest.Test(t, func(t *testing.T) {
		broker, err := NewBroker(BrokerConfig{})
		require.NoError(t, err)
		network, server := make(pipes), &http.Server{Handler: broker}
		go func() { _ = server.Serve(network) }()
		defer func() { _, _ = broker.Close(), server.Close() }()
		client := &http.Client{Transport: &http.Transport{DialContext: network.dial}}
		host, _, err := websocket.Dial(t.Context(), "ws://localhost", &websocket.DialOptions{HTTPClient: client})
		require.NoError(t, err)
		defer func() { _ = host.CloseNow() }()
		go func() {
			for err := error(nil); err == nil; {
				_, _, err = host.Read(t.Context())
			}
		}()
		require.NoError(t, writeNote(t.Context(), host, note{Key: "key"}))
		test(t, host, func() string {
			synctest.Wait()
			response := httptest.NewRecorder()
			broker.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/?room="+roomID("key"), strings.NewReader(sample().String())))
			return response.Body.String()
		})
	})
}

func TestSilentHostCostsAGuestTenSecondsAndLosesItsRoomAfter45(t *testing.T) {
	withRoom(t, func(t *testing.T, _ *websocket.Conn, join func() string) {
		start := time.Now()
		assert.Contains(t, join(), "the host did not answer")
		assert.Equal(t, 10*time.Second, time.Since(start))
		time.Sleep(34 * time.Second)
		assert.Contains(t, join(), "the host did not answer")
		assert.Equal(t, 45*time.Second, time.Since(start), "a guest that waits is told as the room closes")
		assert.Contains(t, join(), "no host has that room")
	})
}

func TestHostThatSendsANoteOver32KiBLosesItsRoom(t *testing.T) {
	for size, want := range map[int]string{32 << 10: "the host did not answer", 32<<10 + 2: "no host has that room"} {
		withRoom(t, func(t *testing.T, host *websocket.Conn, join func() string) {
			_ = host.Write(t.Context(), websocket.MessageText, []byte(strings.Repeat(" ", size-2)+"{}")) // The broker may hang up first.
			time.Sleep(10 * time.Second)
			assert.Contains(t, join(), want)
		})
	}
}
