package webrtc

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

func (l *link) held() (cost int) {
	for _, message := range l.messages {
		cost += len(message) + messageCost
	}
	return cost
}

func TestPeerThatIgnoresItsCreditIsDroppedWithinTheWindow(t *testing.T) {
	for _, size := range []int{2, maxMessage} {
		l := newLink()
		for range streamWindow/messageCost + 1 {
			l.onMessage(streamChannel, make([]byte, size))
			l.onMessage(datagramChannel, make([]byte, size))
		}
		assert.Equal(t, transport.CauseProtocol, conduit.Explain(l.err).Cause)
		assert.LessOrEqual(t, l.held(), streamWindow)
		assert.LessOrEqual(t, len(l.datagrams), transport.MaxQueuedDatagrams)
	}
}

func TestCreditForWhatWasNeverSentIsAViolation(t *testing.T) {
	l := newLink()
	l.onMessage(streamChannel, []byte{kindCredit, 1, 0, 0, 0})
	assert.Equal(t, transport.CauseProtocol, conduit.Explain(l.err).Cause)
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte{kindData, 1}, uint16(3000))
	f.Add([]byte{kindCredit, 9, 0, 0, 0}, uint16(2))
	f.Add([]byte{kindClose, 0, 0xff}, uint16(1))
	f.Fuzz(func(t *testing.T, message []byte, times uint16) {
		l := newLink()
		l.credit = 0
		for range times {
			l.onMessage(streamChannel, message)
		}
		require.Equal(t, streamWindow, l.held()+l.allowance)
		require.GreaterOrEqual(t, l.allowance, 0)
		require.True(t, l.credit >= 0 && l.credit <= streamWindow)
	})
}
