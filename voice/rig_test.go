package voice_test

import (
	"encoding/binary"
	"errors"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/internal/speech"
)

// game is one side of a match, with a virtual microphone and loudspeakers.
type game struct {
	*voice.Chat
	transform *aether.Component[components.Transform]
	// says is what the microphone has yet to pick up. left and right are all that was played.
	says        []float32
	left, right []float32
	captured    int
	// ownEngine leaves the playing to the test.
	ownEngine bool
}

type node = aethertest.Node[*game]

type rig struct {
	*aethertest.Match[*game]
	bodies map[aether.ClientID]ecs.Entity
}

// newRig gives every player a body at the origin. Without a codec in config the players get plainCodec.
func newRig(t testing.TB, options aethertest.Options, config voice.Config, more ...func(*aether.Plugin, *game)) *rig {
	r := &rig{bodies: map[aether.ClientID]ecs.Entity{}}
	r.Match = aethertest.New(t, options, func(app *aether.App, net *aether.Plugin) *game {
		g := newGame(t, app, net, config)
		net.OnJoin(func(player *aether.Client) { r.bodies[player.ID()] = player.Spawn(g.transform.ID()) })
		for _, setup := range more {
			setup(net, g)
		}
		return g
	})
	return r
}

func newGame(t testing.TB, app *aether.App, net *aether.Plugin, config voice.Config) *game {
	if !net.HasPlayer() {
		config.Codec = nil
	} else if config.Codec == nil {
		config.Codec = plainCodec{}
	}
	g := &game{Chat: voice.New(net, config), transform: aether.Replicate[components.Transform](net)}
	if net.HasPlayer() {
		app.AddFunc(aether.Update, func(*ecs.World) { g.runDevice(t, app) })
	}
	app.AddPlugin(g.Chat)
	return g
}

// runDevice works in blocks of 5 ms. It captures those that have ended, and mixes those that start before the next tick.
func (g *game) runDevice(t testing.TB, app *aether.App) {
	const block = 240
	for ; g.captured+block <= speech.Samples(app.Now()); g.captured += block {
		var in [block]float32
		g.says = g.says[copy(in[:], g.says):]
		require.NoError(t, g.Capture(in[:]))
	}
	for len(g.left) < speech.Samples(app.Now()+app.Step()) {
		var out [2 * block]float32
		if !g.ownEngine {
			require.NoError(t, g.Mix(out[:]))
		}
		for i := range block {
			g.left, g.right = append(g.left, out[2*i]), append(g.right, out[2*i+1])
		}
	}
}

func (g *game) say(pcm []float32) {
	g.Talk(true)
	g.says = pcm
}

// levels returns how loud each ear has been in the last 200 ms.
func (g *game) levels() (left, right float64) {
	from := len(g.left) - speech.Samples(200*time.Millisecond)
	return speech.Level(g.left[from:]), speech.Level(g.right[from:])
}

func (g *game) level() float64 {
	left, right := g.levels()
	return left + right
}

func (r *rig) pose(n *node) *components.Transform {
	return r.Server.Game.transform.Get(r.bodies[id(n)])
}

// line stands the clients along the X axis.
func (r *rig) line(xs ...float64) {
	for i, x := range xs {
		r.pose(r.Clients[i]).Position.X = x
	}
	r.Run(300 * time.Millisecond)
}

// talk has players hum for half a second, and leaves them humming.
func (r *rig) talk(speakers ...*node) {
	for _, n := range speakers {
		n.Game.say(hum)
	}
	r.Run(500 * time.Millisecond)
}

// heardBy returns the numbers of the clients whose voices reach a listener.
func (r *rig) heardBy(listener *node) (heard []int) {
	for i, n := range r.Clients {
		if n != listener && listener.Game.Speaking(id(n)) {
			heard = append(heard, i)
		}
	}
	return heard
}

// voices plays a listener's audio for a while as a game's own engine would, and returns the last of each speaker.
func (r *rig) voices(t *testing.T, listener *node) map[aether.ClientID]voice.Speaker {
	listener.Game.ownEngine = true
	defer func() { listener.Game.ownEngine = false }()
	speakers := map[aether.ClientID]voice.Speaker{}
	for range 20 {
		r.Step(1)
		require.NoError(t, listener.Game.Voices(voice.SampleRate/60, func(s voice.Speaker, pcm []float32) {
			if speech.Level(pcm) > 0.1 {
				speakers[s.ID] = s
			}
		}))
	}
	return speakers
}

func id(n *node) aether.ClientID { return n.Net.ClientID() }

var hum = speech.Tone(200, 0.4, 10*time.Second)

// plainCodec keeps every 32nd sample, in as many bytes as Opus takes, for tests in which the codec plays no part.
type plainCodec struct{}

const plainStride, plainSize = 32, 2 * voice.FrameSamples / 32

func (c plainCodec) NewEncoder(int) (voice.Encoder, error) { return c, nil }
func (c plainCodec) NewDecoder() (voice.Decoder, error)    { return c, nil }
func (plainCodec) Recover([]byte, []float32) bool          { return false }
func (plainCodec) Conceal(pcm []float32)                   { clear(pcm) }

func (plainCodec) Encode(pcm []float32, packet []byte) (int, bool, error) {
	for i := range plainSize / 2 {
		binary.LittleEndian.PutUint16(packet[2*i:], uint16(int16(pcm[i*plainStride]*32767)))
	}
	return plainSize, true, nil
}

func (plainCodec) Decode(packet []byte, pcm []float32) error {
	if len(packet) != plainSize {
		return errors.New("wrong size")
	}
	for i := range pcm {
		pcm[i] = float32(int16(binary.LittleEndian.Uint16(packet[i/plainStride*2:]))) / 32767
	}
	return nil
}
