package conduit

import (
	"bytes"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
)

func TestClaimedLengthCostsNoMemoryUntilItArrives(t *testing.T) {
	frames := frameReader{stream: strings.NewReader("\x00\x00\x10\x00\x03x")}
	_, _, err := frames.next()
	require.Error(t, err)
	assert.LessOrEqual(t, cap(frames.body), MaxWrite)
}

// FuzzFrames gives each frame to a connection, and then again as a datagram.
func FuzzFrames(f *testing.F) {
	f.Add([]byte(frame(kindOrdered, "a") + frame(kindSequenced, "\x01\x00\x00\x00b") + frame(kindClose, "\x06bye\xff")))
	f.Add([]byte(frame(kindPing, strings.Repeat("p", pingSize)) + frame(kindPong, strings.Repeat("\x00", pingSize))))
	f.Add([]byte("\x00\x00\x10\x00\x03"))
	f.Fuzz(func(t *testing.T, wire []byte) {
		c := newConn(transport.Info{}, time.Hour)
		c.state, c.accepted, c.main.window.written = transport.Connected, true, 1<<20
		c.main.started = true // There is no stream to write to.
		c.setTimer(time.Hour, func() {})
		defer c.end(Shutdown())
		c.handleDatagram(wire)

		var again []byte
		for frames := (frameReader{stream: bytes.NewReader(wire)}); ; {
			kind, body, err := frames.next()
			if err != nil {
				break
			}
			again = appendFrame(again, kind, body)
			c.handleFrame(&c.main, kind, body)
			c.handleDatagram(append([]byte{kind}, body...))
			c.Poll(0)
			for _, mode, ok := c.Receive(); ok; _, mode, ok = c.Receive() {
				require.LessOrEqual(t, mode, transport.ReliableOrdered)
			}
			require.True(t, c.main.window.size >= minWindow && c.main.window.size <= maxWindow && c.main.window.acknowledged <= c.main.window.written)
		}
		require.True(t, bytes.HasPrefix(wire, again))
		require.True(t, utf8.ValidString(c.Reason().Text) && len(c.Reason().Text) <= transport.MaxReasonText)
	})
}
