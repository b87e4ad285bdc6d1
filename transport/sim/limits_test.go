package sim_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestDatagramsPast16384InFlightAreLost(t *testing.T) {
	s := connect(t, sim.Link{Latency: 50 * ms})
	for range 16384 + 10 {
		require.NoError(t, s.client.Send(transport.Unreliable, nil))
	}
	assert.EqualValues(t, 10, s.client.Stats().PacketsLost)
}

func TestLatencyAndJitterAreAtMostAnHour(t *testing.T) {
	assert.NoError(t, sim.Link{Latency: time.Hour, Jitter: time.Hour}.Validate())
	assert.ErrorContains(t, sim.Link{Latency: time.Hour + 1}.Validate(), "from 0 to an hour")
	assert.ErrorContains(t, sim.Link{Jitter: time.Hour + 1}.Validate(), "from 0 to an hour")
}
