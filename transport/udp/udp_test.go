//go:build !js

package udp_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/certs/certstest"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/transporttest"
	"github.com/aethernet-go/aether/transport/udp"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, transporttest.Subject{UDP: true, New: func(*testing.T) (server, client transport.Transport) {
		return udp.New(udp.Config{}), udp.New(udp.Config{})
	}})
}

func TestClientJoinsAndTalksAtThirtyPercentLoss(t *testing.T) {
	t.Parallel()
	over := udp.New(udp.Config{})
	r := rig.New(t, false).Listen(over, transport.ListenConfig{HandshakeTimeout: time.Minute})
	relay, err := udprelay.New(r.Addr, udprelay.Config{Latency: time.Millisecond, Jitter: 2 * time.Millisecond, Loss: 0.3, Duplicate: 0.1, Seed: 2})
	require.NoError(t, err)
	defer func() { require.NoError(t, relay.Close()) }()
	client, server := r.Connect(over, transport.DialConfig{Addr: relay.Addr(), Client: 1, ConnectTimeout: time.Minute})
	r.Deliver(server, client, transport.ReliableOrdered, rig.Payload(1, 100_000))
	assert.Positive(t, server.Stats().PacketsLost)
	assert.GreaterOrEqual(t, server.Stats().RTT, time.Millisecond)
}

func TestRSACertificateOfSeveralPacketsIsTrustedByName(t *testing.T) {
	t.Parallel()
	over, ca := udp.New(udp.Config{}), certstest.New(t, certstest.Spec{})
	pair := certstest.New(t, certstest.Spec{Issuer: ca, RSA: true, Names: slices.Repeat([]string{"localhost"}, 300)})
	r := rig.New(t, false).Listen(over, transport.ListenConfig{CertPath: pair.CertPath, KeyPath: pair.KeyPath})
	require.Regexp(t, `^udp://localhost:\d+$`, r.Addr)
	r.Connect(over, transport.DialConfig{CertPath: ca.CertPath})
}

func TestFullServerSaysSo(t *testing.T) {
	over := udp.New(udp.Config{})
	r := rig.New(t, false).Listen(over, transport.ListenConfig{MaxPerAddress: 1})
	r.Connect(over, transport.DialConfig{})
	assert.Equal(t, transport.CauseFull, r.Ended(r.Dial(over, transport.DialConfig{})).Cause)
}

func TestBusyPortAndWrongSchemeSayWhatToDo(t *testing.T) {
	r := rig.New(t, false).Listen(udp.New(udp.Config{}), transport.ListenConfig{})
	taken, _, _ := strings.Cut(strings.TrimPrefix(r.Addr, "udp://"), "#")
	_, err := udp.New(udp.Config{Addr: taken}).Listen(transport.ListenConfig{})
	assert.ErrorContains(t, err, "in use")
	_, err = udp.New(udp.Config{}).Dial(transport.DialConfig{Addr: "quic://" + taken})
	assert.ErrorContains(t, err, "udp://host:port")
}
