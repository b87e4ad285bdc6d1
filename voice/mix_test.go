package voice_test

import (
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/internal/speech"
	"github.com/aethernet-go/aether/voice/internal/wire"
	"github.com/aethernet-go/aether/voice/opus"
)

func TestASpeakerOnTheLeftIsLouderOnTheLeft(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{Codec: opus.Codec{}})
	listener := r.Clients[0]
	r.line(0, -3)
	r.talk(r.Clients[1])
	left, right := listener.Game.levels()
	assert.Greater(t, left, 4*right)
	assert.Positive(t, right)

	r.pose(listener).Rotation = components.AxisAngle(components.Vec3{Y: 1}, math.Pi)
	r.Run(500 * time.Millisecond)
	left, right = listener.Game.levels()
	assert.Greater(t, right, 4*left, "the listener has turned around")

	listener.Game.SetListener(&components.Transform{Position: components.Vec3{X: -3, Z: 2}})
	r.Run(300 * time.Millisecond)
	left, right = listener.Game.levels()
	assert.InEpsilon(t, left, right, 0.01, "the camera faces the speaker")
}

func TestAVoiceFadesWithDistanceToNothingAtTheServersRange(t *testing.T) {
	t.Setenv("AETHER_VOICE_RANGE", "100")
	r := newRig(t, aethertest.Options{}, voice.Config{})
	t.Setenv("AETHER_VOICE_RANGE", "5")
	listener, speaker := r.Join(), r.Join()
	r.Sync()
	r.talk(speaker)
	level := func(x float64) float64 {
		r.line(0, x)
		r.Step(6)
		return listener.Game.level()
	}
	full := level(10)
	assert.InEpsilon(t, full, level(5), 0.02)
	assert.InEpsilon(t, full/2, level(20), 0.02)
	assert.InEpsilon(t, full/4, level(40), 0.02)
	assert.Less(t, level(99), full/100)
}

func TestSixPlayersShoutingAtOnceDoNotClip(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 7}, voice.Config{})
	r.line(0, -1, -1, -1, -1, -1, -1)
	for _, n := range r.Clients[1:] {
		n.Game.say(speech.Tone(100, 1, time.Second))
	}
	r.Run(time.Second)
	left := r.Clients[0].Game.left
	assert.InDelta(t, 0.95, max(slices.Max(left), -slices.Min(left)), 1e-4)
	assert.Greater(t, speech.Purity(left[len(left)-9600:], 100), 0.98, "a clipped wave would be nearly square, at 0.87")
}

func TestAGameWithItsOwnEngineGetsEachSpeakerApart(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 3}, voice.Config{})
	r.line(0, 25, -7.125)
	r.talk(r.Clients[1:]...)
	assert.Equal(t, map[aether.ClientID]voice.Speaker{
		2: {ID: 2, Located: true, Position: components.Vec3{X: 25}},
		3: {ID: 3, Located: true, Position: components.Vec3{X: -7.125}},
	}, r.voices(t, r.Clients[0]))
}

func TestPushToTalkSendsOnlySoundWhileHeld(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{})
	me, listener := r.Clients[0].Game, r.Clients[1].Game
	me.Talk(true)
	r.Run(time.Second)
	assert.Zero(t, me.Stats().Sent, "silence")
	me.Talk(false)
	me.says = hum
	r.Run(time.Second)
	assert.Zero(t, me.Stats().Sent, "the key is up")
	assert.False(t, me.Speaking(1))

	me.Talk(true)
	r.Run(500 * time.Millisecond)
	assert.True(t, me.Speaking(1))
	assert.True(t, listener.Speaking(1))
	me.Talk(false)
	r.Run(500 * time.Millisecond)
	assert.InDelta(t, 26, me.Stats().Sent, 1)
	assert.Equal(t, me.Stats().Sent-1, listener.Stats().Received)
	assert.False(t, me.Speaking(1))
	assert.False(t, listener.Speaking(1))
	assert.Zero(t, listener.level())
}

func TestVoiceActivationSendsSpeechAndNotTheRoomsNoise(t *testing.T) {
	t.Setenv("AETHER_VOICE_MODE", "voice-activation")
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{})
	me := r.Clients[0].Game
	noise := speech.Tone(50, 0.003, time.Second)
	me.says = slices.Concat(noise, hum[:voice.SampleRate], noise, noise)
	r.Run(900 * time.Millisecond)
	assert.Zero(t, me.Stats().Sent)
	r.Run(time.Second)
	assert.Greater(t, r.Clients[1].Game.level(), 0.3)
	r.Run(2 * time.Second)
	assert.InDelta(t, 50+15+1, me.Stats().Sent, 1, "the speech, 300 ms after it, and the end")

	require.NoError(t, me.SetMode(voice.PushToTalk))
	me.says = hum
	r.Run(500 * time.Millisecond)
	assert.False(t, me.Speaking(1))
}

func TestABrokenMicrophoneDoesNotPoisonTheMix(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{Codec: opus.Codec{}})
	broken := slices.Repeat([]float32{float32(math.NaN()), float32(math.Inf(1)), -1e30}, 2000)
	r.Clients[0].Game.say(slices.Concat(broken, hum))
	r.Run(time.Second)
	assert.InDelta(t, 0.4, r.Clients[1].Game.level(), 0.08)
}

func TestAHitchOnEitherSideLeavesNoLastingDelay(t *testing.T) {
	for _, who := range []int{0, 1} {
		r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{})
		r.talk(r.Clients[0])
		r.Clients[who].Suspended = true
		r.Run(2 * time.Second)
		r.Clients[who].Suspended = false
		r.Run(6 * time.Second)
		assert.Greater(t, r.Clients[1].Game.level(), 0.3)
		assert.LessOrEqual(t, r.Clients[1].Game.Stats().Delay, 60*time.Millisecond)
		if who == 0 {
			assert.InDelta(t, 25+16+300, r.Clients[0].Game.Stats().Sent, 3, "only 16 frames wait out a hitch")
		}
	}
}

func TestAPlayerKeepsAtMost64Speakers(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 1}, voice.Config{})
	for sender := range aether.ClientID(100) {
		frame := wire.Frame{Sender: 100 + sender, Audio: make([]byte, plainSize)}
		require.NoError(t, r.Server.Game.Frames().Broadcast(frame.Append(nil)))
	}
	r.Step(2)
	for sender := range aether.ClientID(100) {
		assert.Equal(t, sender >= 36, r.Clients[0].Game.Speaking(100+sender))
	}
}

func TestADeviceMayRunOnItsOwnGoroutine(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{})
	var devices sync.WaitGroup
	pace := make(chan struct{})
	for _, n := range r.Clients {
		devices.Go(func() {
			out := make([]float32, 2*480)
			for range pace {
				n.Game.Talk(true)
				n.Game.SetListener(nil)
				assert.NoError(t, n.Game.Capture(hum[:480]))
				assert.NoError(t, n.Game.Mix(out))
				n.Game.Speaking(1)
				n.Game.Stats()
			}
		})
	}
	for range 120 {
		pace <- struct{}{}
		r.Step(1)
	}
	close(pace)
	devices.Wait()
	assert.Positive(t, r.Clients[0].Game.Stats().Received+r.Clients[1].Game.Stats().Received)
}
