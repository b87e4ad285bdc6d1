package tests

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

// splice lets a test put payloads of its own on a client's connection, and keeps the real ones.
type splice struct {
	transport.Transport
	conn           transport.Conn
	injected       [][]byte
	sent, received [][]byte
}

type splicedConn struct {
	transport.Conn
	*splice
}

func (s *splice) Dial(config transport.DialConfig) (conn transport.Conn, err error) {
	s.conn, err = s.Transport.Dial(config)
	return splicedConn{s.conn, s}, err
}

func (c splicedConn) Send(mode transport.Mode, payload []byte) error {
	c.sent = append(c.sent, slices.Clone(payload))
	return c.Conn.Send(mode, payload)
}

func (c splicedConn) Receive() ([]byte, transport.Mode, bool) {
	if len(c.injected) > 0 {
		payload := c.injected[0]
		c.injected = c.injected[1:]
		return payload, transport.Unreliable, true
	}
	payload, mode, ok := c.Conn.Receive()
	if ok {
		c.received = append(c.received, slices.Clone(payload))
	}
	return payload, mode, ok
}

// busyMatch uses every kind of payload. Its first half has been played; rest plays the second.
func busyMatch(t testing.TB) (m *match, wire *splice, rest func()) {
	type Manifest struct {
		Escorts []ecs.Entity
		Turn    components.Quat
		Exact   float32
		Berths  map[string]ecs.Entity
	}
	m = aethertest.New(t, aethertest.Options{Link: sim.Link{}, Config: aether.Config{Logger: quiet, TickRate: 20, Workers: 1}},
		setup(walking, (&gun{life: 5}).add, func(_ *aether.App, net *aether.Plugin, g *game) {
			aether.Replicate[Manifest](net)
			aether.Join[Label](net).Set(Label{"name"})
			g.label.Writable(func(*aether.Client, ecs.Entity, *Label) bool { return true })
			net.OnError(func(err error) { t.Error(err) })
		}))
	wire = new(splice)
	server := m.Server
	client := m.Join(func(c *aether.Config) { wire.Transport, c.Transports = c.Transports[0], []transport.Transport{wire} })
	m.Sync()
	player := m.Player(client)
	hero, sign := player.Spawn(server.Game.position.ID(), server.Game.health.ID()), m.Spawn(server.Game.label.ID(), server.Game.childOf.ID())
	put(server, sign, components.Authority{Client: player.ID()})
	escorts, cells := []ecs.Entity{hero, sign}, make([]byte, 1500)
	m.Step(4)
	return m, wire, func() {
		client.Game.controls.Set(Controls{X: 1, Fire: true})
		_ = client.Game.chat.Send(Chat{Text: "up", About: m.On(client, hero)})
		_ = server.Game.chat.Broadcast(Chat{Text: "down", About: sign})
		if label := client.Game.label.Get(m.On(client, sign)); label != nil {
			label.Text = "mine"
		}
		server.Game.score.Set(Score{Red: 1})
		put(server, spawnAt(m, Position{X: 3}), Manifest{Escorts: escorts, Berths: map[string]ecs.Entity{"aft": hero, "fore": sign}})
		put(server, m.Spawn(), Terrain{cells})
		server.World.Relations().Set(sign, server.Game.childOf.ID(), m.Spawn())
		m.Step(8)
		_ = server.Net.SetPaused(true)
		m.Step(2)
		_ = server.Net.ChangeLevel("next")
		m.Step(3)
	}
}

// A script is payloads, each behind its length. An empty one ends a frame.
func script(payloads ...[]byte) (data []byte) {
	for _, payload := range payloads {
		data = append(binary.AppendUvarint(data, uint64(len(payload))), payload...)
	}
	return data
}

func perform(m *match, data []byte, inject func([]byte)) {
	for frames := 0; len(data) > 0 && frames < 20; {
		size, n := binary.Uvarint(data)
		data = data[max(n, 1):]
		if size = min(size, uint64(len(data))); size == 0 {
			m.Step(1)
			frames++
			continue
		}
		inject(slices.Clone(data[:size]))
		data = data[size:]
	}
	m.Step(1)
}

func addSeeds(f *testing.F, payloads func(*splice) *[][]byte) {
	_, wire, rest := busyMatch(f)
	opening := len(*payloads(wire))
	rest()
	for i, payload := range *payloads(wire) {
		if f.Add(script(payload)); i >= opening {
			f.Add(script((*payloads(wire))[opening : i+1]...))
		}
	}
}

// FuzzBadServer covers welcomes, snapshots, pieces, messages and effects, through to the world.
func FuzzBadServer(f *testing.F) {
	addSeeds(f, func(s *splice) *[][]byte { return &s.received })
	f.Fuzz(func(t *testing.T, data []byte) {
		m, wire, rest := busyMatch(t)
		perform(m, data, func(payload []byte) { wire.injected = append(wire.injected, payload) })
		rest()
		assert.False(t, m.Clients[0].World.IsLocked())
	})
}

// FuzzBadClient covers hellos, feedback, inputs, writes and messages. An honest client must not notice.
func FuzzBadClient(f *testing.F) {
	addSeeds(f, func(s *splice) *[][]byte { return &s.sent })
	f.Fuzz(func(t *testing.T, data []byte) {
		m, wire, rest := busyMatch(t)
		stranger, err := wire.Transport.Dial(transport.DialConfig{Addr: "match", Client: 9})
		require.NoError(t, err)
		stranger.Poll(0)
		honest := m.Join()
		perform(m, data, func(payload []byte) {
			for _, conn := range []transport.Conn{wire.conn, stranger} {
				_ = conn.Send(transport.ReliableOrdered, payload) // the server may have hung up
				conn.Flush()
				conn.Poll(m.Clients[0].App.Now())
			}
		})
		rest()
		m.Until(func() bool { return aethertest.Diff(m.Server.Net, honest.Net) == nil })
	})
}

func TestMalformedSnapshotChangesNothing(t *testing.T) {
	_, source, rest := busyMatch(t)
	opening := len(source.received)
	rest()
	at := slices.IndexFunc(source.received[opening:], func(p []byte) bool { return wire.Kind(p[0]) == wire.KindState })
	snapshot := source.received[opening+at]
	require.Greater(t, len(snapshot), 20)

	m, wire, _ := busyMatch(t)
	client := m.Clients[0]
	m.Server.Suspended = true
	m.Run(time.Second)
	describe := func() (values [][]aether.Value) {
		for _, e := range append(client.Entities(), ecs.Entity{}) {
			values = append(values, client.Net.Values(e))
		}
		return values
	}
	before := describe()
	for length := 7; length < len(snapshot); length++ {
		wire.injected = append(wire.injected, snapshot[:length])
	}
	wire.injected = append(wire.injected, append(slices.Clone(snapshot), 0))
	m.Step(2)
	assert.Equal(t, before, describe())
	assert.EqualValues(t, len(snapshot)-6, client.Net.Stats().Malformed)

	wire.injected = append(wire.injected, snapshot)
	m.Step(2)
	assert.NotEqual(t, before, describe(), "the whole one is sound")
}
