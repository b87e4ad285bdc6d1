package transporttest

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
)

// doorman is an authenticator that holds clients with the token "slow".
type doorman struct {
	waiting atomic.Int32
	release chan struct{}
}

func newDoorman() *doorman { return &doorman{release: make(chan struct{})} }

func (d *doorman) authenticate(ctx context.Context, c transport.Credentials) error {
	if string(c.Token) != "slow" {
		return nil
	}
	d.waiting.Add(1)
	defer d.waiting.Add(-1)
	select {
	case <-d.release:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (d *doorman) hold(f *fixture) *rig.Peer {
	before := d.waiting.Load()
	client := f.Dial(f.client, transport.DialConfig{Client: 2, Token: []byte("slow")})
	f.Until("the authenticator runs", func() bool { return d.waiting.Load() > before })
	return client
}

func slowAuthenticator(f *fixture) {
	door := newDoorman()
	f.listen(transport.ListenConfig{Authenticate: door.authenticate})
	slow := door.hold(f)
	client, server := f.connect()
	f.Deliver(client, server, transport.ReliableOrdered, []byte("not held up"))
	assert.Equal(f.t, transport.Handshaking, slow.State)
	assert.Len(f.t, f.Accepted, 1)
	close(door.release)
	f.Until("the slow client connects", func() bool { return slow.State == transport.Connected && len(f.Accepted) == 2 })
}

func stalledHandshake(f *fixture) {
	door := newDoorman()
	f.listen(transport.ListenConfig{Authenticate: door.authenticate, HandshakeTimeout: shortTimeout})
	// On a busy machine the server may give up before it has a way to say so. The client then times out by itself, which proves nothing.
	const ownTimeout = 15 * time.Second
	var reason transport.Reason
	for try, told := 0, false; !told; try++ {
		require.Less(f.t, try, 5, "the server never ended the handshake")
		start := f.Now
		reason = f.Ended(f.Dial(f.client, transport.DialConfig{Client: 2, Token: []byte("slow"), ConnectTimeout: ownTimeout}))
		told = f.Now-start < ownTimeout-time.Second
	}
	assert.True(f.t, reason.Cause.Retryable(), "the reason is %v", reason)
	f.Until("the authenticator's context ends", func() bool { return door.waiting.Load() == 0 })
	assert.Empty(f.t, f.Accepted)
}

func pendingLimit(f *fixture) {
	door := newDoorman()
	f.listen(transport.ListenConfig{Authenticate: door.authenticate, MaxPending: 2})
	door.hold(f)
	door.hold(f)
	expectNoRoom(f)
	close(door.release)
	f.Until("the waiting clients connect", func() bool { return len(f.Accepted) == 2 })
	expectRoom(f)
}

func connectionLimit(roomForTwo transport.ListenConfig) func(*fixture) {
	return func(f *fixture) {
		f.listen(roomForTwo)
		f.connect()
		client, server := f.connect()
		expectNoRoom(f)
		client.Close(transport.Reason{Cause: transport.CauseLeft})
		_ = f.Ended(server)
		expectRoom(f)
	}
}

// expectNoRoom allows silence as well as a reason, since answering may cost a server too much.
func expectNoRoom(f *fixture) {
	before := len(f.Accepted)
	reason := f.Ended(f.Dial(f.client, transport.DialConfig{Client: 3, ConnectTimeout: shortTimeout}))
	assert.True(f.t, reason.Cause == transport.CauseFull || reason.Cause.Retryable(), "the reason is %v", reason)
	assert.Len(f.t, f.Accepted, before)
}

// expectRoom tries again, since a place is freed in the background.
func expectRoom(f *fixture) {
	client := f.Dial(f.client, transport.DialConfig{Client: 4})
	f.Until("there is room again", func() bool {
		if client.State == transport.Disconnected {
			client = f.Dial(f.client, transport.DialConfig{Client: 4})
		}
		return client.State == transport.Connected
	})
}
