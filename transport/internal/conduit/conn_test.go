package conduit

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
)

func TestMalformedFrameEndsOnlyItsOwnConnection(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		other, conn := s.join()
		for _, bad := range []string{"\x00\x00\x00\x00", "\xff\xff\xff\xff", frame(9, ""), frame(kindPing, "short"), frame(kindSequenced, "ab"), frame(kindClose, "")} {
			p, _ := s.join()
			p.say(bad)
			assert.Equal(t, transport.CauseProtocol, p.reason().Cause, "%q", bad)
		}
		other.say(frame(kindOrdered, "unharmed"))
		assert.Equal(t, []string{"unharmed"}, received(conn))
	})
}

func TestFloodOfEmptyMessagesIsPushedBackAndLosesNone(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		p, conn := s.join()
		const sent, held = 150_000, transport.MaxQueuedBytes / 16
		go func() { _, _ = io.WriteString(p, strings.Repeat(frame(kindOrdered, ""), sent)) }()
		assert.Equal(t, held, len(received(conn)))
		assert.Equal(t, sent-held, len(received(conn)))
	})
}

func TestFloodOfPingsQueuesOneAnswer(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		p, _ := s.join()
		ping := frame(kindPing, strings.Repeat("p", pingSize))
		p.say(strings.Repeat(ping, 10_000))
		require.NoError(t, p.SetReadDeadline(time.Now().Add(time.Second)))
		answers, _ := io.ReadAll(p)
		assert.Equal(t, 1, strings.Count(string(answers), frame(kindPong, ping[5:])))
	})
}

func TestPeerThatTalksButNeverReadsIsDroppedAfterTheIdleTimeout(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		p, conn := s.join()
		start := time.Now()
		for ; conn.Poll(0) == transport.Connected; time.Sleep(time.Second) {
			require.Less(t, time.Since(start), 40*time.Second)
			p.say(frame(kindPong, strings.Repeat("p", pingSize)))
		}
		assert.Greater(t, time.Since(start), 30*time.Second)
		assert.Equal(t, transport.Reason{Cause: transport.CauseTimeout, Text: "the receiver has read nothing for 30s"}, p.reason())
	})
}

func TestSlowReaderIsKept(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		p, conn := s.join()
		require.NoError(t, conn.Send(transport.ReliableOrdered, make([]byte, transport.MaxMessage)))
		conn.Flush()
		for range 200 {
			time.Sleep(time.Second)
			p.up <- nil
			_, err := io.ReadFull(p, make([]byte, 1000))
			require.NoError(t, err)
		}
		assert.Equal(t, transport.Connected, conn.Poll(0))
	})
}

func TestStateThatWaitedForABlockedLinkIsDropped(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		p, conn := s.join()
		const steps, step = 100, 50 * time.Millisecond
		for n := range byte(steps) {
			require.NoError(t, conn.Send(transport.Unreliable, []byte{n}))
			conn.Flush()
			time.Sleep(step)
		}
		<-p.down // The link held this one already.
		assert.GreaterOrEqual(t, int((<-p.down)[1]), steps-int(2*(shelfLife+step)/step))
		assert.Positive(t, conn.Stats().Dropped)
	})
}

func TestDatagramGoesByStreamWhenThePathNarrows(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		p, conn := s.join()
		synctest.Wait()
		p.limit.Store(1001)
		payload := strings.Repeat("x", conn.MaxDatagram())
		require.NoError(t, conn.Send(transport.Unreliable, []byte(payload)))
		conn.Flush()
		require.NoError(t, p.SetReadDeadline(time.Now().Add(time.Second)))
		stream, _ := io.ReadAll(p)
		assert.Contains(t, string(stream), frame(kindUnreliable, payload))
		assert.Equal(t, 1000, conn.MaxDatagram())
	})
}
