//go:build !js

package quic_test

import (
	"context"
	"io"
	"testing"
	"time"

	quicgo "github.com/quic-go/quic-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
)

const rawHello = "AETH\x01\x07\x00\x00\x00\x00\x00\x00\x00\x02\x00ok"

func sendRaw(t *testing.T, r *rig.Rig, bytes string) (*quicgo.Conn, *quicgo.Stream) {
	conn, err := dialRaw(t, r.Addr, "aether")
	require.NoError(t, err)
	stream, err := conn.OpenStream()
	require.NoError(t, err)
	require.NoError(t, stream.SetDeadline(time.Now().Add(time.Minute)))
	_, err = io.WriteString(stream, bytes)
	require.NoError(t, err)
	return conn, stream
}

func readReply(t *testing.T, stream io.Reader) string {
	reply := make([]byte, 14)
	_, err := io.ReadFull(stream, reply)
	require.NoError(t, err)
	return string(reply)
}

func TestAnotherImplementationCanShakeHands(t *testing.T) {
	r := listen(t, transport.ListenConfig{Tick: func() netid.Tick { return 0x0102 }})
	for hello, want := range map[string]string{
		rawHello:   "AETH\x01\x00\x02\x01\x00\x00\x00\x00\x00\x00",
		"GET /":    "AETH\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00",
		"AETH\x02": "AETH\x01\x02\x00\x00\x00\x00\x00\x00\x00\x00",
	} {
		_, stream := sendRaw(t, r, hello)
		assert.Equal(t, want, readReply(t, stream), "%q", hello)
	}
}

func TestDatagramsBeforeTheReplyAreNeverSeen(t *testing.T) {
	t.Parallel()
	admit := make(chan struct{})
	r := listen(t, transport.ListenConfig{Authenticate: func(context.Context, transport.Credentials) error { <-admit; return nil }})
	conn, stream := sendRaw(t, r, rawHello)
	require.NoError(t, conn.SendDatagram([]byte("\x00early")))
	// Nothing tells of a datagram's arrival. Steps are counted, since one stall of the machine would use up a length of time.
	for range 300 {
		r.Step()
	}
	close(admit)
	readReply(t, stream)
	require.NoError(t, conn.SendDatagram([]byte("\x00late")))
	r.Until("a datagram arrives", func() bool { return len(r.Accepted) > 0 && len(r.Accepted[0].Got) > 0 })
	assert.Equal(t, "late", string(r.Accepted[0].Got[0].Payload))
}

func TestClientThatStallsInItsHelloIsDroppedAndSparesOthers(t *testing.T) {
	t.Parallel()
	r := listen(t, transport.ListenConfig{HandshakeTimeout: 1500 * time.Millisecond})
	stalled, _ := sendRaw(t, r, rawHello[:9])
	r.Connect(plain(), transport.DialConfig{})
	r.Until("the server hangs up", func() bool { return stalled.Context().Err() != nil })
	assert.ErrorContains(t, context.Cause(stalled.Context()), "the handshake took longer")
	assert.Len(t, r.Accepted, 1)
}
