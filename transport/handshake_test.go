package transport_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
)

const (
	wireHello = "AETH\x01\x08\x07\x06\x05\x04\x03\x02\x01\x02\x00ok"
	wireReply = "AETH\x01\x01\x02\x01\x00\x00\x00\x00\x00\x00"
)

func TestHandshakeKeepsItsBytes(t *testing.T) {
	hello, err := transport.Hello{Client: 0x0102030405060708, Token: []byte("ok")}.AppendBinary(nil)
	require.NoError(t, err)
	assert.Equal(t, wireHello, string(hello))
	reply, err := transport.Reply{Status: transport.StatusRejected, Tick: 0x0102}.AppendBinary(nil)
	require.NoError(t, err)
	assert.Equal(t, wireReply, string(reply))
}

func TestBadHelloSaysWhy(t *testing.T) {
	for wire, want := range map[string]string{
		"GET /":                     "protocol violation: the client does not speak Aether",
		"AETH\x02":                  "version mismatch: the client speaks protocol version 2",
		wireHello[:13] + "\x01\x10": "the token has 4097 bytes",
	} {
		_, err := transport.ReadHello(strings.NewReader(wire))
		assert.ErrorContains(t, err, want)
	}
}

// FuzzHandshake checks that a parser takes exactly the bytes that its result writes.
func FuzzHandshake(f *testing.F) {
	f.Add([]byte(wireHello + "more"))
	f.Add([]byte(wireReply))
	f.Add([]byte(wireHello[:13] + "\xff\xff"))
	f.Fuzz(func(t *testing.T, wire []byte) {
		stream := bytes.NewReader(wire)
		if hello, err := transport.ReadHello(stream); err == nil {
			again, err := hello.AppendBinary(nil)
			require.NoError(t, err)
			require.Equal(t, wire[:len(wire)-stream.Len()], again)
		}
		stream.Reset(wire)
		if reply, err := transport.ReadReply(stream); err == nil {
			again, _ := reply.AppendBinary(nil)
			require.Equal(t, wire[:len(wire)-stream.Len()], again)
			require.LessOrEqual(t, reply.Status, transport.StatusVersionMismatch)
		}
	})
}
