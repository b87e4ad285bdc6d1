package conduit

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
)

func TestDialThatGetsNoAnswerTimesOutAfterTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, err := Dial("test", transport.DialConfig{}, func(ctx context.Context) (Link, error) {
			<-ctx.Done()
			return Link{}, ctx.Err()
		})
		require.NoError(t, err)
		time.Sleep(10*time.Second - time.Millisecond)
		assert.Equal(t, transport.Connecting, conn.Poll(0))
		time.Sleep(2 * time.Millisecond)
		assert.Equal(t, transport.Disconnected, conn.Poll(0))
		assert.Equal(t, transport.CauseTimeout, conn.Reason().Cause)
	})
}

func TestPeerThatReadsButSendsNothingIsDroppedAfterTheIdleTimeout(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		p, conn := s.join()
		go func() { _, _ = io.Copy(io.Discard, p) }()
		time.Sleep(30 * time.Second)
		assert.Equal(t, transport.Connected, conn.Poll(0))
		time.Sleep(8 * time.Second) // It is checked four times in a timeout.
		require.Equal(t, transport.Disconnected, conn.Poll(0))
		assert.Equal(t, transport.Reason{Cause: transport.CauseTimeout, Text: "nothing arrived for 30s"}, conn.Reason())
	})
}

func TestReceiverTakesAMessageOfOneMiBAndNoMore(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		p, conn := s.join()
		largest := strings.Repeat("x", 1<<20)
		p.say(frame(kindOrdered, largest))
		assert.Equal(t, 1, len(received(conn)))
		p.say(frame(kindOrdered, largest+"x"))
		assert.Equal(t, transport.CauseProtocol, p.reason().Cause)
	})
}

func TestSenderQueuesTwoMiBAndCountsAnEmptyMessageAsSixteenBytes(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		for size, fit := range map[int]int{0: 2 << 20 / 16, 1 << 10: 2 << 10} {
			_, conn := s.join()
			synctest.Wait()
			payload, taken := make([]byte, size), 0
			for taken <= fit && conn.Send(transport.ReliableOrdered, payload) == nil {
				taken++
			}
			assert.Equal(t, fit, taken)
			assert.ErrorIs(t, conn.Send(transport.ReliableOrdered, payload), transport.ErrQueueFull)
		}
	})
}

func TestStreamShedsStateOnceItQueuesForOver100ms(t *testing.T) {
	const shortest, underWay = 40 * time.Millisecond, 100 << 10
	for queued, sheds := range map[time.Duration]bool{100 * time.Millisecond: false, 101 * time.Millisecond: true} {
		c := newConn(transport.Info{}, time.Hour)
		c.state, c.main.window.shortest = transport.Connected, shortest
		c.main.window.wrote(underWay)
		ping := c.main.window.ping(0)
		c.main.window.acknowledge(ping[:], shortest+queued)
		c.main.window.wrote(underWay)

		require.NoError(t, c.queue(transport.Unreliable, []byte("state")))
		require.NoError(t, c.queue(transport.ReliableOrdered, []byte("message")))
		batch := string(c.nextBatch(&c.main, nil))
		assert.Contains(t, batch, "message")
		assert.Equal(t, !sheds, strings.Contains(batch, "state"), queued)
	}
}
