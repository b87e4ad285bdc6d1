package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

// Generic types that nest give a test hundreds of distinct ones.
type (
	even[T any] struct{ N uint8 }
	odd[T any]  struct{ N uint8 }
)

// registration adds a component, which may be conditional, and a resource.
type registration func(net *aether.Plugin, name string, conditional bool)

func types1[T any]() []registration {
	return []registration{func(net *aether.Plugin, name string, conditional bool) {
		if c := aether.Replicate[T](net, aether.Name("C"+name)); conditional {
			c.VisibleTo(func(*aether.Client, ecs.Entity) bool { return true })
		}
		aether.ReplicateResource[odd[[1]T]](net, aether.Name("R"+name))
	}}
}
func types2[T any]() []registration   { return append(types1[even[T]](), types1[odd[T]]()...) }
func types4[T any]() []registration   { return append(types2[even[T]](), types2[odd[T]]()...) }
func types8[T any]() []registration   { return append(types4[even[T]](), types4[odd[T]]()...) }
func types16[T any]() []registration  { return append(types8[even[T]](), types8[odd[T]]()...) }
func types32[T any]() []registration  { return append(types16[even[T]](), types16[odd[T]]()...) }
func types64[T any]() []registration  { return append(types32[even[T]](), types32[odd[T]]()...) }
func types128[T any]() []registration { return append(types64[even[T]](), types64[odd[T]]()...) }

func TestTooManyTypesAreRefusedAtTheStart(t *testing.T) {
	register := func(pairs, conditional int) error {
		net := aether.NewSinglePlayer(aether.Config{})
		for i, add := range types128[int]()[:pairs] {
			add(net, fmt.Sprint(i), i < conditional)
		}
		_, err := start(t, net)
		return err
	}
	assert.NoError(t, register(125, 24))
	assert.ErrorContains(t, register(126, 0), "257 types are replicated and the limit is 256", "five are the library's")
	assert.ErrorContains(t, register(25, 25), "25 components have VisibleTo and the limit is 24")
}

func TestSeventeenthViewpointIsRefused(t *testing.T) {
	m, _, client := duo(t, sim.Link{}, located(aether.Interest{}))
	player := m.Player(client)
	require.NoError(t, player.LookFrom(make([]components.Vec3, 16)...))
	assert.ErrorContains(t, player.Follow(spawnAt(m, Position{})), "the limit is 16")
	assert.ErrorContains(t, player.LookFrom(make([]components.Vec3, 17)...), "the limit is 16")
}

func TestEffectsOfOneSendAreBounded(t *testing.T) {
	type Spark struct{ N uint8 }
	var sparks *aether.Effects[Spark]
	m := aethertest.New(t, aethertest.Options{}, setup(func(_ *aether.App, net *aether.Plugin, _ *game) { sparks = aether.Effect[Spark](net) }))
	for range 4096 {
		require.NoError(t, sparks.Play(ecs.Entity{}, Spark{}))
	}
	assert.ErrorIs(t, sparks.Play(ecs.Entity{}, Spark{}), aether.ErrQueueFull)
	m.Step(1)
	assert.NoError(t, sparks.Play(ecs.Entity{}, Spark{}))
}

func TestHostsOwnMessagesAreBoundedInAFrame(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Host: true}, setup())
	host, essay := m.Server.Game, Chat{Text: strings.Repeat("x", 500_000)}
	for range 8 {
		require.NoError(t, host.chat.Send(essay))
		require.NoError(t, host.chat.Broadcast(essay))
	}
	assert.ErrorIs(t, host.chat.Send(essay), aether.ErrQueueFull)
	assert.ErrorIs(t, host.chat.Broadcast(essay), aether.ErrQueueFull)
	m.Step(2)
	assert.Len(t, host.told, 8)
	assert.Len(t, host.heard, 8)
}

func TestEntityOverFourMiBIsCountedAndOthersStillArrive(t *testing.T) {
	type Atlas struct{ Pages [9][]byte }
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Logger: quiet}},
		setup(func(_ *aether.App, net *aether.Plugin, _ *game) { aether.Replicate[Atlas](net) }))
	client, noise := m.Clients[0], make([]byte, 500_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var atlas Atlas
	for i := range atlas.Pages {
		atlas.Pages[i] = noise
	}
	huge, small := m.Spawn(), spawnAt(m, Position{})
	put(m.Server, huge, atlas)
	m.Run(200 * time.Millisecond)
	assert.Positive(t, m.Player(client).Stats().Oversized)
	assert.True(t, m.On(client, huge).IsZero())
	assert.False(t, m.On(client, small).IsZero())

	late := m.Join()
	m.Sync()
	assert.False(t, m.On(late, small).IsZero(), "a joiner does not wait for it")
}

// listenSpy keeps the config that a server listens with.
type listenSpy struct {
	transport.Transport
	config transport.ListenConfig
}

func (s *listenSpy) Listen(config transport.ListenConfig) (transport.Listener, error) {
	s.config = config
	return s.Transport.Listen(config)
}

func TestTransportsMakeRoomForMaxClients(t *testing.T) {
	spy := &listenSpy{Transport: local.New()}
	_, err := start(t, aether.NewServer(aether.Config{MaxClients: 10000, Transports: []transport.Transport{spy}, Logger: quiet}))
	require.NoError(t, err)
	assert.Greater(t, spy.config.MaxConnections, 10000)
}

func TestMoreChangesThanHistoryHoldsAtOnceAllArrive(t *testing.T) {
	slow.Test(t)
	type Panel struct{ Lamps [4000]bool }
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: aether.Config{Budget: aether.Unlimited}},
		func(_ *aether.App, net *aether.Plugin) *aether.Component[Panel] { return aether.Replicate[Panel](net) })
	for range 540 {
		m.Spawn(m.Server.Game.ID())
	}
	m.Step(20)
	m.Server.Game.Each(func(_ ecs.Entity, p *Panel) { p.Lamps[7] = true })
	m.Converge()
	assert.True(t, m.Clients[0].Game.Get(m.Clients[0].Entities()[539]).Lamps[7])
}
