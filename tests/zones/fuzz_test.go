package zones

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice"
)

// everything is a side of a game that uses all that crosses a border.
type everything struct {
	*game
	chat  *voice.Chat
	wheel *aether.Inputs[Wheel]
}

func playEverything(app *aether.App, net *aether.Plugin, start Position) everything {
	g := everything{game: (&journal{start: start}).setup(app, net, false), wheel: aether.Input[Wheel](net, aether.Shared())}
	aether.Replicate[Hunter](net)
	aether.Carry[Hunter](net, aether.Tag("Cache", "-"))
	g.chat = voice.New(net, voice.Config{Codec: buzz{}, Pose: func(e ecs.Entity) (pose components.Transform, ok bool) {
		if at := g.position.Get(e); at != nil {
			pose.Position, ok = components.Vec3{X: at.X, Y: at.Y}, true
		}
		return pose, ok
	}})
	app.AddPlugin(g.chat)
	return g
}

// buzz is a codec that says the same in every frame, and plays nothing.
type buzz struct{ voice.Decoder }

func (b buzz) NewEncoder(int) (voice.Encoder, error) { return b, nil }
func (b buzz) NewDecoder() (voice.Decoder, error)    { return b, nil }
func (buzz) Encode(_ []float32, packet []byte) (int, bool, error) {
	return copy(packet, "buzz"), false, nil
}

// crossing plays a second in which a player and a creature go from zone 0 to zone 1. It returns the packets that go that way,
// and checkpoints of both zones.
func crossing(t testing.TB) (packets [][]byte, checkpoints [2][]byte) {
	b := newBench(t)
	b.tap = func(from, _ int, packet []byte) {
		if from == 0 {
			packets = append(packets, packet)
		}
	}
	var zones [2]everything
	for number := range zones {
		z := b.add(twoZones(), number)
		zones[number] = playEverything(z.app, z.net, Position{-1, -30})
	}
	west := zones[0]
	app, net := b.join(0)
	client := playEverything(app, net, Position{})
	require.NoError(t, b.step(10))
	e, _ := west.creature(Position{1, -30}, Velocity{X: 5})
	west.label.Get(e).Bag = []int16{1, 2}
	aether.Set(west.net, e, Mind{[]string{"east"}})
	aether.Set(west.net, e, Hunter{Hunger: 1, Prey: e, Cubs: []Paw{{1, 2}}, Dens: map[string]Paw{"oak": {3, 4}}})
	torch, _ := west.creature(Position{-2, -30}, Velocity{})
	player := west.net.Client(1)
	aether.Set(west.net, west.net.Entity(net.ID(client.avatar)), components.Strategies{Others: components.Predict})
	player.JoinRoom(5)
	player.Show(torch)
	require.NoError(t, player.LookFrom(components.Vec3{Y: -30}))
	require.NoError(t, client.chat.Block(9, true))
	client.chat.Talk(true)
	client.steer.Set(Steer{X: 1})
	for tick := range 40 {
		client.wheel.Set(Wheel{Y: int8(tick / 8), Hop: tick%5 == 0, At: client.avatar})
		require.NoError(t, west.counts.AfterState().SendTo(player, Count{int32(tick)}))
		if tick%8 == 4 {
			require.NoError(t, client.chat.Capture(slices.Repeat([]float32{0.5}, voice.FrameSamples)))
			require.NoError(t, west.sparks.Play(torch, Spark{1}))
			require.NoError(t, west.hits.Send(e, Hit{torch}))
			require.NoError(t, west.hits.SendAll(Hit{}))
		}
		require.NoError(t, b.step(1))
	}
	require.NotNil(t, zones[1].net.Client(1))
	// One has kept letters, and the other a player with a session.
	b.zones[0].Close(true)
	b.zones[1].Close(true)
	return packets, [2][]byte{b.checkpoints[0], b.checkpoints[1]}
}

// soundly fails on a panic that a handler's guard has caught.
func soundly(t testing.TB, g everything) {
	for _, err := range g.errs {
		require.NotContains(t, err.Error(), "panic")
	}
}

// FuzzPacketsFromAZone puts one packet in the place of another of a real crossing. It reaches travelling players, their sessions,
// ghosts, hand-overs, effects, mail, relayed messages, shared inputs and voice.
func FuzzPacketsFromAZone(f *testing.F) {
	packets, _ := crossing(f)
	play := func(t testing.TB, batches ...[][]byte) (east, listener everything) {
		b := newBench(t)
		z := b.add(twoZones(), 1)
		east = playEverything(z.app, z.net, Position{5, -30})
		b.joined++
		app, net := b.join(1)
		listener = playEverything(app, net, Position{})
		require.NoError(t, b.step(5))
		// So that no packet waits for its tick.
		b.now += time.Second
		for _, batch := range batches {
			for _, packet := range batch {
				z.Receive(packet)
			}
			require.NoError(t, b.step(2))
		}
		z.Close(true)
		soundly(t, east)
		soundly(t, listener)

		// Whatever the zone took, it can start again from.
		z.app.Close()
		z = b.add(twoZones(), 1)
		playEverything(z.app, z.net, Position{})
		require.NoError(t, z.app.Start())
		return east, listener
	}
	east, listener := play(f, slices.Collect(slices.Chunk(packets, 8))...)
	require.EqualValues(f, 2, east.net.Zone().Stats().Arrivals)
	require.NotEmpty(f, listener.sparked)
	require.True(f, listener.chat.Speaking(1))

	for at, packet := range packets {
		f.Add(uint8(at), packet)
	}
	f.Fuzz(func(t *testing.T, index uint8, packet []byte) {
		at := int(index) % len(packets)
		play(t, packets[:at], [][]byte{packet}, packets[at+1:min(at+6, len(packets))])
	})
}

// FuzzCheckpoint starts a zone from bytes that have the right checksum, beside a neighbour whose checkpoint is sound.
func FuzzCheckpoint(f *testing.F) {
	_, stored := crossing(f)
	play := func(t testing.TB, number int, data []byte) (players int) {
		b := newBench(t)
		b.now += 2 * time.Second
		b.checkpoints[number], b.checkpoints[1-number] = binary.LittleEndian.AppendUint32(slices.Clone(data), crc32.ChecksumIEEE(data)), stored[1-number]
		var zones [2]everything
		for i := range zones {
			z := b.add(twoZones(), i)
			zones[i] = playEverything(z.app, z.net, Position{})
			if err := z.app.Start(); err != nil {
				require.ErrorContains(t, err, "cannot be loaded")
				return 0
			}
		}
		require.NoError(t, b.step(12))
		players = b.zones[1].Stats().Players
		for i, g := range zones {
			b.zones[i].Close(true)
			soundly(t, g)
		}
		return players
	}
	for number, data := range stored {
		data = data[:len(data)-crc32.Size]
		require.Equal(f, 1, play(f, number, data))
		f.Add(uint8(number), data)
	}
	f.Fuzz(func(t *testing.T, number uint8, data []byte) { play(t, int(number%2), data) })
}
