package transporttest

import (
	"errors"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
)

func fullQueue(f *fixture) {
	deaf, server := f.connect()
	other, serverOfOther := f.connect()
	deaf.Deaf = true
	const size, ceiling = 60_000, 16 * transport.MaxQueuedBytes // room for the system's own buffers
	var want []int
	// The queue is full for good once it has taken nothing for a while.
	for taken := f.Now; f.Now-taken < 200*time.Millisecond; f.Step() {
		for {
			err := server.Send(transport.ReliableOrdered, rig.Payload(len(want), size))
			if err != nil {
				require.ErrorIs(f.t, err, transport.ErrQueueFull)
				break
			}
			want, taken = append(want, len(want)), f.Now
			require.Less(f.t, len(want)*size, ceiling, "nothing pushes back on the sender")
		}
	}
	f.Deliver(serverOfOther, other, transport.Unreliable, []byte("on time"))
	deaf.Deaf = false
	f.Until("all that was accepted arrives", func() bool { return len(deaf.Got) >= len(want) })
	assert.Equal(f.t, want, deaf.Numbers(transport.ReliableOrdered))
	f.Deliver(server, deaf, transport.ReliableOrdered, []byte("room again"))
}

func unreadDatagramsStayBounded(f *fixture) {
	client, server := f.connect()
	client.Deaf = true
	n := 0
	f.Until("the oldest are dropped", func() bool {
		for range 16 {
			n++
			require.NoError(f.t, server.Send(transport.Unreliable, rig.Payload(n, 8)))
		}
		return n > 4*transport.MaxQueuedDatagrams && client.Stats().Dropped+server.Stats().Dropped > 0
	})
	client.Deaf = false
	f.Step()
	require.NotEmpty(f.t, client.Got)
	assert.LessOrEqual(f.t, len(client.Got), transport.MaxQueuedDatagrams)
}

// fill sends until the reliable queue is full or the connection has ended.
func fill(f *fixture, sender *rig.Peer, payload []byte) {
	for {
		if err := sender.Send(transport.ReliableOrdered, payload); err != nil {
			require.True(f.t, errors.Is(err, transport.ErrQueueFull) || errors.Is(err, transport.ErrNotConnected), "the error is %v", err)
			return
		}
	}
}

func flood(f *fixture) {
	flooder, server := f.connect()
	other, serverOfOther := f.connect()
	payload, total := make([]byte, 1000), 0
	f.Until("the flood has run a while", func() bool {
		fill(f, flooder, payload)
		for range 2 * transport.MaxQueuedDatagrams {
			require.NoError(f.t, flooder.Send(transport.Unreliable, payload[:8]))
		}
		require.LessOrEqual(f.t, len(server.Got), transport.MaxQueuedBytes/len(payload)+transport.MaxQueuedDatagrams, "in one frame")
		total, server.Got = total+len(server.Numbers(transport.ReliableOrdered)), nil
		return total*len(payload) > transport.MaxQueuedBytes/2
	})
	f.Deliver(other, serverOfOther, transport.Unreliable, []byte("input"))
	f.Deliver(serverOfOther, other, transport.ReliableOrdered, []byte("state"))
	// Otherwise the rest of the flood would be delivered before the goodbye.
	server.Close(transport.Reason{Cause: transport.CauseKicked})
}

func deafClientIsDropped(f *fixture) {
	f.listen(transport.ListenConfig{IdleTimeout: shortTimeout})
	deaf, server := f.Connect(f.client, transport.DialConfig{Client: 1, IdleTimeout: shortTimeout})
	other, serverOfOther := f.Connect(f.client, transport.DialConfig{Client: 2, IdleTimeout: shortTimeout})
	deaf.Deaf = true
	payload := make([]byte, 60_000)
	f.Until("the server drops it", func() bool {
		fill(f, server, payload)
		return server.State == transport.Disconnected
	})
	assert.Equal(f.t, transport.CauseTimeout, server.Reason().Cause)
	assert.NotEmpty(f.t, server.Reason().Text)
	f.Deliver(serverOfOther, other, transport.ReliableOrdered, []byte("unharmed"))
	deaf.Deaf = false
	reason := f.Ended(deaf)
	assert.True(f.t, reason.Cause.Retryable(), "the reason is %v", reason)
}
