package transporttest

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
)

// shortTimeout is long enough to survive a loaded machine's pauses.
const shortTimeout = 1500 * time.Millisecond

func handshakeCarriesClaim(f *fixture) {
	const id, tick = netid.ClientID(1<<63 + 7), netid.Tick(1<<40 + 3)
	claims := make(chan transport.Credentials, 1)
	f.listen(transport.ListenConfig{
		Tick:         func() netid.Tick { return tick },
		Authenticate: func(_ context.Context, c transport.Credentials) error { claims <- c; return nil },
	})
	token := rig.Payload(9, transport.MaxToken)
	client, server := f.Connect(f.client, transport.DialConfig{Client: id, Token: token})
	claim := <-claims
	assert.Equal(f.t, id, claim.Client)
	assert.Equal(f.t, token, claim.Token)
	assert.NotEmpty(f.t, claim.RemoteAddr)
	for _, end := range []*rig.Peer{client, server} {
		assert.Equal(f.t, id, end.Info().Client)
		assert.Equal(f.t, tick, end.Info().ServerTick)
		assert.NotEmpty(f.t, end.Info().Transport)
		assert.Equal(f.t, transport.CauseNone, end.Reason().Cause)
	}
	scheme, _, _ := strings.Cut(f.Listener.Addr(), "://")
	assert.Contains(f.t, f.client.Schemes(), scheme)
}

func refusedClientLearnsWhy(f *fixture) {
	f.listen(transport.ListenConfig{Authenticate: func(context.Context, transport.Credentials) error { return errors.New("wrong password") }})
	client := f.Dial(f.client, transport.DialConfig{Client: 1})
	f.Until("the client is refused", func() bool {
		require.ErrorIs(f.t, client.Send(transport.ReliableOrdered, []byte("early")), transport.ErrNotConnected)
		return client.State == transport.Disconnected
	})
	assert.Equal(f.t, transport.Reason{Cause: transport.CauseRejected, Text: "wrong password"}, client.Reason())
	assert.Empty(f.t, f.Accepted)
}

func reasonFollowsData(f *fixture) {
	check := func(closer, peer *rig.Peer, reason transport.Reason) {
		for n := range 20 {
			mode := [...]transport.Mode{transport.ReliableOrdered, transport.ReliableUnordered}[min(n/5, 1)]
			require.NoError(f.t, closer.Send(mode, rig.Payload(n, 1000)))
		}
		closer.Close(reason)
		closer.Close(transport.Reason{Cause: transport.CauseProtocol, Text: "the first reason stands"})
		require.ErrorIs(f.t, closer.Send(transport.ReliableOrdered, nil), transport.ErrNotConnected)
		got := f.Ended(peer)
		assert.Len(f.t, peer.Got, 20)
		assert.Equal(f.t, reason.Cause, got.Cause)
		assert.Equal(f.t, reason.Cause, closer.Reason().Cause)
		assert.True(f.t, utf8.ValidString(got.Text) && strings.HasPrefix(reason.Text, got.Text), "the text is %q", got.Text)
		assert.InDelta(f.t, min(len(reason.Text), transport.MaxReasonText-2), len(got.Text), 2)
		require.ErrorIs(f.t, peer.Send(transport.Unreliable, nil), transport.ErrNotConnected)
		if !f.lossy { // There, the last packet may be lost, and the closer lingers.
			_ = f.Ended(closer)
		}
	}
	client, server := f.connect()
	check(server, client, transport.Reason{Cause: transport.CauseKicked, Text: strings.Repeat("€", transport.MaxReasonText)})
	client, server = f.connect()
	check(client, server, transport.Reason{Cause: transport.CauseLeft, Text: "back to the menu"})
}

func quietConnectionLives(f *fixture) {
	f.listen(transport.ListenConfig{IdleTimeout: shortTimeout})
	client, server := f.Connect(f.client, transport.DialConfig{Client: 1, IdleTimeout: shortTimeout})
	f.Run(shortTimeout * 4 / 3)
	f.Deliver(client, server, transport.ReliableOrdered, []byte("still here"))
}

func silenceTimesOut(f *fixture) {
	f.listen(transport.ListenConfig{IdleTimeout: shortTimeout})
	client, server := f.Connect(f.client, transport.DialConfig{Client: 1, IdleTimeout: shortTimeout})
	f.relay.Block(true)
	assert.Equal(f.t, transport.CauseTimeout, f.Ended(client).Cause)
	assert.Equal(f.t, transport.CauseTimeout, f.Ended(server).Cause)
}

func listenerCloseTellsClients(f *fixture) {
	first, server := f.connect()
	second, kicked := f.connect()
	require.NoError(f.t, server.Send(transport.ReliableOrdered, []byte("last words")))
	kicked.Close(transport.Reason{Cause: transport.CauseKicked})
	require.NoError(f.t, f.Listener.Close())
	assert.Equal(f.t, transport.CauseShutdown, f.Ended(first).Cause)
	assert.Len(f.t, first.Got, 1)
	assert.Equal(f.t, transport.CauseKicked, f.Ended(second).Cause)
	_ = f.Ended(server)
	assert.Nil(f.t, f.Listener.Accept(f.Now))
}

func dialToNobody(f *fixture) {
	f.listen(transport.ListenConfig{})
	require.NoError(f.t, f.Listener.Close())
	reason := f.Ended(f.Dial(f.client, transport.DialConfig{Client: 1, ConnectTimeout: 300 * time.Millisecond}))
	assert.Contains(f.t, []transport.Cause{transport.CauseLost, transport.CauseTimeout}, reason.Cause, reason.Text)
	assert.Contains(f.t, reason.Text, "check")
}

func badSettings(f *fixture) {
	_, err := f.server.Listen(transport.ListenConfig{Addr: "127.0.0.1:0", MaxPending: -1})
	require.ErrorContains(f.t, err, "MaxPending")
	f.listen(transport.ListenConfig{})
	_, err = f.client.Dial(transport.DialConfig{Addr: f.Addr, Token: make([]byte, transport.MaxToken+1)})
	require.ErrorContains(f.t, err, "token")
}
