package conduit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
)

func TestMessageBeforeTheReplyGetsTheClientRefused(t *testing.T) {
	withServer(t, transport.ListenConfig{Authenticate: takesASecond}, func(t *testing.T, s server) {
		together, apart := s.begin(hello+frame(kindOrdered, "early")), s.begin(hello)
		apart.say(frame(kindOrdered, "early"))
		assert.Equal(t, transport.StatusRejected, together.reply())
		assert.Equal(t, transport.StatusRejected, apart.reply())
		assert.Equal(t, spokeEarly(), together.reason())
		assert.Equal(t, spokeEarly(), apart.reason())
		assert.Nil(t, s.Accept(0))
	})
}

func TestDatagramBeforeTheReplyIsNeverSeen(t *testing.T) {
	withServer(t, transport.ListenConfig{Authenticate: takesASecond}, func(t *testing.T, s server) {
		p := s.begin("")
		p.up <- []byte("\x00before the hello")
		p.say(hello)
		p.up <- []byte("\x00during the check")
		require.Equal(t, transport.StatusOK, p.reply())
		p.up <- []byte("\x00after")
		p.say("")
		assert.Equal(t, []string{"after"}, received(s.Accept(0)))
	})
}

func TestStalledHandshakesHoldTheirPlacesOnlyUntilTheTimeout(t *testing.T) {
	withServer(t, transport.ListenConfig{}, func(t *testing.T, s server) {
		player, conn := s.join()
		start := time.Now()
		var stalled []*peer
		for n := range 256 {
			stalled = append(stalled, s.begin(hello[:n%len(hello)]))
		}
		_, err := s.arrive()
		require.Equal(t, transport.CauseFull, Explain(err).Cause)
		player.say(frame(kindOrdered, "unharmed"))
		assert.Equal(t, []string{"unharmed"}, received(conn))

		time.Sleep(9 * time.Second)
		stalled[0].say(hello[:1]) // A trickle buys no time.
		for _, p := range stalled {
			require.Equal(t, transport.CauseTimeout, p.reason().Cause)
		}
		assert.Equal(t, 10*time.Second, time.Since(start))
		s.join()
	})
}
