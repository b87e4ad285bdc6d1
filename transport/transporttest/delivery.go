package transporttest

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
)

func everyModeTravels(f *fixture) {
	client, server := f.connect()
	for _, way := range [][2]*rig.Peer{{client, server}, {server, client}} {
		full := way[0].MaxDatagram()
		require.GreaterOrEqual(f.t, full, transport.MinDatagram)
		require.LessOrEqual(f.t, full, transport.MaxDatagram)
		for mode := range transport.ReliableOrdered + 1 {
			for _, size := range []int{0, 1, full} {
				f.Deliver(way[0], way[1], mode, rig.Payload(size, size))
			}
		}
		assert.Positive(f.t, way[0].Stats().BytesSent)
		assert.Positive(f.t, way[1].Stats().BytesReceived)
	}
}

func reliableArriveOnce(f *fixture) {
	client, server := f.connect()
	const count = 200
	size := func(n int) int { return 4 + n*n%1500 }
	var want []int
	for n := range count {
		payload := rig.Payload(n, size(n))
		require.NoError(f.t, server.Send(transport.ReliableOrdered, payload))
		require.NoError(f.t, client.Send(transport.ReliableUnordered, payload))
		clear(payload) // Send has made its copy.
		if want = append(want, n); n%8 == 0 {
			f.Step()
		}
	}
	f.Until("all arrive", func() bool { return len(client.Got) >= count && len(server.Got) >= count })
	f.Run(50 * time.Millisecond)
	assert.Equal(f.t, want, client.Numbers(transport.ReliableOrdered))
	assert.ElementsMatch(f.t, want, server.Numbers(transport.ReliableUnordered))
	for _, m := range slices.Concat(client.Got, server.Got) {
		require.True(f.t, bytes.Equal(rig.Payload(m.Number(), size(m.Number())), m.Payload), "payload %d changed", m.Number())
	}
}

func sequencedNeverGoBack(f *fixture) {
	client, server := f.connect()
	n := 0
	f.Until("enough arrive", func() bool {
		for range 3 {
			size := 20
			if n++; n%25 == 0 {
				size = 2000 // by stream, so on another path than its neighbours
			}
			require.NoError(f.t, server.Send(transport.UnreliableSequenced, rig.Payload(n, size)))
		}
		return len(client.Got) >= 150
	})
	assert.IsIncreasing(f.t, client.Numbers(transport.UnreliableSequenced))
}

func largerThanDatagramArrives(f *fixture) {
	client, server := f.connect()
	f.Deliver(server, client, transport.Unreliable, rig.Payload(1, server.MaxDatagram()+1))
	f.Deliver(client, server, transport.UnreliableSequenced, rig.Payload(2, 5000))
	f.Deliver(server, client, transport.ReliableOrdered, rig.Payload(3, 100_000))
}

func largestMessage(f *fixture) {
	client, server := f.connect()
	for mode := range transport.ReliableOrdered + 1 {
		require.ErrorIs(f.t, client.Send(mode, make([]byte, transport.MaxMessage+1)), transport.ErrTooLarge)
	}
	require.Error(f.t, client.Send(transport.ReliableOrdered+1, nil), "an unknown mode")
	f.Deliver(client, server, transport.ReliableOrdered, rig.Payload(1, transport.MaxMessage))
	assert.Len(f.t, server.Got, 1)
}

func sendInParallel(f *fixture) {
	var clients, servers []*rig.Peer
	for range 3 {
		client, server := f.connect()
		clients, servers = append(clients, client), append(servers, server)
	}
	var senders sync.WaitGroup
	for i, server := range servers {
		senders.Go(func() {
			for range 50 {
				assert.NoError(f.t, server.Send(transport.ReliableOrdered, rig.Payload(i, 100)))
				server.Flush()
			}
		})
	}
	senders.Wait()
	for i, client := range clients {
		f.Until("all arrive", func() bool { return len(client.Got) >= 50 })
		assert.Equal(f.t, slices.Repeat([]int{i}, 50), client.Numbers(transport.ReliableOrdered))
	}
}
