package voice_test

import (
	"encoding/binary"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport/sim"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/internal/speech"
	"github.com/aethernet-go/aether/voice/opus"
)

var badLink = sim.Link{Latency: 50 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.05}

// call is what was measured of one speaker talking to one listener.
type call struct {
	// missing is the share of the frames sent that were neither received nor recovered.
	missing float64
	// Delays are from the microphone to the loudspeaker, found by comparing the two over each two seconds.
	meanDelay, worstDelay, worstBuffer time.Duration
	stats                              voice.Stats
}

func measureCall(t *testing.T, said []float32, up, down sim.Link) (c call) {
	slow.Test(t)
	audio := &countingCodec{}
	r := newRig(t, aethertest.Options{Clients: 2, Link: sim.Link{Seed: 7}}, voice.Config{Codec: audio})
	speaker, listener := r.Clients[0], r.Clients[1]
	speaker.Link.SetLink(up)
	listener.Link.SetLink(down)
	r.Run(time.Second)
	start := speaker.Game.captured
	speaker.Game.say(said)
	for len(speaker.Game.says) > 0 {
		r.Step(1)
		c.worstBuffer = max(c.worstBuffer, listener.Game.Stats().Delay)
	}
	r.Run(time.Second)

	c.stats = listener.Game.Stats()
	c.missing = 1 - float64(c.stats.Received+c.stats.Recovered)/float64(audio.encoded)
	span, spans := speech.Samples(2*time.Second), 0
	for from := 0; from+span <= len(said); from += span {
		lag, likeness := speech.Lag(said, listener.Game.left[start:], from, from+span, speech.Samples(400*time.Millisecond))
		require.Greater(t, likeness, 0.8, "what was heard is not what was said")
		delay := time.Duration(lag) * time.Second / voice.SampleRate
		c.meanDelay, c.worstDelay, spans = c.meanDelay+delay, max(c.worstDelay, delay), spans+1
	}
	c.meanDelay /= time.Duration(spans)
	t.Logf("%d frames, %.2f%% missing, mouth to ear %v on average and %v at worst, buffer at most %v, %d bytes a frame, %+v",
		audio.encoded, 100*c.missing, c.meanDelay, c.worstDelay, c.worstBuffer,
		r.Server.Game.RelayStats().Bytes/r.Server.Game.RelayStats().Forwarded, c.stats)
	return c
}

// countingCodec is Opus, and counts the frames that are encoded.
type countingCodec struct {
	opus.Codec
	encoded int
}

type countingEncoder struct {
	voice.Encoder
	count *int
}

func (c *countingCodec) NewEncoder(bitrate int) (voice.Encoder, error) {
	e, err := c.Codec.NewEncoder(bitrate)
	return countingEncoder{e, &c.encoded}, err
}

func (e countingEncoder) Encode(pcm []float32, packet []byte) (int, bool, error) {
	*e.count++
	return e.Encoder.Encode(pcm, packet)
}

func assertGoodCall(t *testing.T, c call) {
	assert.Less(t, c.missing, 0.01)
	assert.Less(t, c.worstDelay, 200*time.Millisecond)
	assert.Greater(t, c.meanDelay, badLink.Latency+20*time.Millisecond, "faster than the link allows")
	assert.Greater(t, c.stats.Recovered, c.stats.Received/40, "the link lost too little to prove anything")
}

func TestSpeechCrossesABadLinkWholeAndInTime(t *testing.T) {
	said := speech.Babble(1, 16*time.Second)
	t.Run("the speaker's link", func(t *testing.T) { assertGoodCall(t, measureCall(t, said, badLink, sim.Link{})) })
	t.Run("the listener's link", func(t *testing.T) { assertGoodCall(t, measureCall(t, said, sim.Link{}, badLink)) })
}

func TestSpokenEnglishCrossesABadLinkWholeAndInTime(t *testing.T) {
	assertGoodCall(t, measureCall(t, espeak(t), badLink, sim.Link{}))
}

func TestSpeechIsStillClearWhenBothPlayersHaveABadLink(t *testing.T) {
	c := measureCall(t, speech.Babble(2, 16*time.Second), badLink, badLink)
	assert.Less(t, c.missing, 0.025)
	assert.Less(t, c.worstDelay, 300*time.Millisecond)
}

func TestOnACleanLinkTheBufferAddsAtMost40ms(t *testing.T) {
	clean := sim.Link{Latency: 50 * time.Millisecond}
	c := measureCall(t, speech.Babble(3, 6*time.Second), clean, sim.Link{})
	assert.Zero(t, c.missing)
	assert.Zero(t, c.stats.Stalled)
	assert.Positive(t, c.worstBuffer)
	assert.LessOrEqual(t, c.worstBuffer, 40*time.Millisecond)
}

func espeak(t *testing.T) []float32 {
	if _, err := exec.LookPath("espeak-ng"); err != nil {
		t.Skip("this test needs espeak-ng on PATH; the others synthesize their speech")
	}
	const text = "Two of them are coming through the north gate, so fall back to the bridge. " +
		"I will cover the stairs while you take the flag. Is anybody still at the tower? " +
		"We have about forty seconds left, and they do not know where we are. Stay close, and keep quiet until I say go."
	wav, err := exec.Command("espeak-ng", "--stdout", text).Output()
	require.NoError(t, err)
	require.Greater(t, len(wav), 44)
	ratio, data := float64(binary.LittleEndian.Uint32(wav[24:]))/voice.SampleRate, wav[44:]
	at := func(i int) float64 { return float64(int16(binary.LittleEndian.Uint16(data[2*i:]))) / 32768 }
	pcm := make([]float32, int(float64(len(data)/2-1)/ratio))
	for i := range pcm {
		place := float64(i) * ratio
		whole := int(place)
		pcm[i] = float32(at(whole) + (at(whole+1)-at(whole))*(place-float64(whole)))
	}
	return pcm
}
