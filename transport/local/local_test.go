package local_test

import (
	"context"
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/transporttest"
)

func Example() {
	network := local.New()
	listener, _ := network.Listen(transport.ListenConfig{})
	client, _ := network.Dial(transport.DialConfig{Client: 7})
	server := listener.Accept(0)

	_ = client.Send(transport.ReliableOrdered, []byte("hello"))
	client.Flush()

	server.Poll(0)
	payload, mode, _ := server.Receive()
	fmt.Println(server.Info().Client, mode, string(payload))
	// Output: 7 ReliableOrdered hello
}

func TestConformance(t *testing.T) {
	transporttest.Run(t, transporttest.Subject{InProcess: true, New: func(*testing.T) (_, _ transport.Transport) {
		network := local.New()
		return network, network
	}})
}

func TestNamesPickAmongListeners(t *testing.T) {
	network := local.New()
	first := rig.New(t, true).Listen(network, transport.ListenConfig{Addr: "first"})
	first.Connect(network, transport.DialConfig{Addr: "anything"})
	second := rig.New(t, true).Listen(network, transport.ListenConfig{Addr: "second"})
	second.Connect(network, transport.DialConfig{Addr: "local://second"})
	assert.Equal(t, transport.CauseLost, first.Ended(first.Dial(network, transport.DialConfig{Addr: "anything"})).Cause)
	_, err := network.Listen(transport.ListenConfig{Addr: "first"})
	assert.ErrorContains(t, err, "in use")
}

func TestAuthenticatorMayChooseTheCauseOrPanic(t *testing.T) {
	network := local.New()
	r := rig.New(t, true).Listen(network, transport.ListenConfig{
		Logger: slog.New(slog.DiscardHandler),
		Authenticate: func(_ context.Context, c transport.Credentials) error {
			if c.Client == 1 {
				panic("secret detail")
			}
			return transport.Reason{Cause: transport.CauseFull, Text: "16 of 16"}
		},
	})
	reason := r.Ended(r.Dial(network, transport.DialConfig{Client: 1}))
	assert.Equal(t, transport.CauseRejected, reason.Cause)
	assert.NotContains(t, reason.Text, "secret")
	assert.Equal(t, transport.Reason{Cause: transport.CauseFull, Text: "16 of 16"}, r.Ended(r.Dial(network, transport.DialConfig{Client: 2})))
}

func frame(tb testing.TB, sizes ...int) func() {
	network := local.New()
	client, server := rig.New(tb, true).Listen(network, transport.ListenConfig{}).Connect(network, transport.DialConfig{})
	payload := make([]byte, transport.MaxMessage)
	return func() {
		for i, size := range sizes {
			if err := server.Send(transport.Mode(i%4), payload[:size]); err != nil {
				require.NoError(tb, err)
			}
		}
		server.Flush()
		client.Poll(0)
		for ok := true; ok; {
			_, _, ok = client.Receive()
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	step := frame(t, 1200, 30, 100_000, 5, 1200)
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		for range 1000 {
			step()
		}
	}))
}

func BenchmarkDatagram(b *testing.B) {
	for step := frame(b, transport.MaxDatagram); b.Loop(); {
		step()
	}
}
