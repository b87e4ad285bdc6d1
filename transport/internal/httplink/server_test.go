//go:build !js

package httplink

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
)

func start(t *testing.T) (dial func() net.Conn) {
	cfg, err := transport.ListenConfig{Addr: "127.0.0.1:0", MaxPending: 1, HandshakeTimeout: time.Hour}.WithDefaults()
	require.NoError(t, err)
	server, err := Listen(cfg, nil, http.NotFoundHandler())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return func() net.Conn {
		socket, err := net.Dial("tcp", server.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { _ = socket.Close() })
		require.NoError(t, socket.SetDeadline(time.Now().Add(time.Minute)))
		return socket
	}
}

func ask(socket net.Conn, header string) string {
	_, _ = io.WriteString(socket, "GET / HTTP/1.1\r\nHost: h\r\nX: "+header+"\r\n\r\n")
	reply, _ := io.ReadAll(socket)
	return string(reply)
}

func TestSocketsThatSendNoRequestAreBounded(t *testing.T) {
	dial := start(t)
	var last net.Conn
	for range 1 + spareSockets {
		last = dial()
	}
	assert.Empty(t, ask(dial(), ""))
	assert.Contains(t, ask(last, ""), "404")
}

func TestHeadersAreBounded(t *testing.T) {
	const rest = len("GET / HTTP/1.1\r\nHost: h\r\nX: \r\n\r\n")
	dial := start(t)
	assert.Contains(t, ask(dial(), strings.Repeat("x", 16<<10-rest)), "404")
	assert.Contains(t, ask(dial(), strings.Repeat("x", 16<<10-rest+1)), "431")
}
