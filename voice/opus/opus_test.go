package opus_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/internal/speech"
	"github.com/aethernet-go/aether/voice/internal/wire"
	"github.com/aethernet-go/aether/voice/opus"
)

var said = speech.Babble(1, 2*time.Second)

func encode(t testing.TB, pcm []float32, bitrate int) (packets [][]byte, correcting []bool) {
	encoder, err := opus.Codec{}.NewEncoder(bitrate)
	require.NoError(t, err)
	for frame := range slices.Chunk(pcm, voice.FrameSamples) {
		packet := make([]byte, wire.MaxPacket)
		size, corrects, err := encoder.Encode(frame, packet)
		require.NoError(t, err)
		packets, correcting = append(packets, packet[:size]), append(correcting, corrects)
	}
	return packets, correcting
}

func newDecoder(t testing.TB) voice.Decoder {
	decoder, err := opus.Codec{}.NewDecoder()
	require.NoError(t, err)
	return decoder
}

func decode(t testing.TB, packets [][]byte) []float32 {
	decoder, pcm := newDecoder(t), make([]float32, len(packets)*voice.FrameSamples)
	for i, packet := range packets {
		require.NoError(t, decoder.Decode(packet, pcm[i*voice.FrameSamples:][:voice.FrameSamples]))
	}
	return pcm
}

// fidelity is the ratio of signal to difference, in dB.
func fidelity(want, got []float32) float64 {
	difference := slices.Clone(want)
	for i := range difference {
		difference[i] -= got[i]
	}
	return 20 * math.Log10(speech.Level(want)/speech.Level(difference))
}

func assertSoundsLikeWhatWasSaid(t *testing.T, heard []float32) {
	_, likeness := speech.Lag(said, heard, 0, len(said)-2*voice.FrameSamples, voice.FrameSamples)
	assert.Greater(t, likeness, 0.95)
	assert.InEpsilon(t, speech.Level(said), speech.Level(heard), 0.25)
}

func TestSpeechSurvivesAtEveryBitrateAndFitsASendersLimit(t *testing.T) {
	for _, bitrate := range []int{20_000, 24_000, 48_000} {
		packets, correcting := encode(t, said, bitrate)
		assertSoundsLikeWhatWasSaid(t, decode(t, packets))
		bytes := 0
		for i, packet := range packets {
			if bytes += len(packet); i > 0 && !correcting[i] {
				bytes += len(packets[i-1])
			}
		}
		t.Logf("%d bits a second take %d bytes a second with their copies", bitrate, bytes/2)
		assert.Less(t, bytes/2, 11_000)
	}
}

func TestCorrectionIsCloserToALostFrameThanConcealment(t *testing.T) {
	packets, correcting := encode(t, said, 24_000)
	whole := decode(t, packets)
	var want, corrected, madeUp []float32
	correcter, concealer, pcm := newDecoder(t), newDecoder(t), make([]float32, voice.FrameSamples)
	for i, packet := range packets[:len(packets)-1] {
		if i%7 != 6 || !correcting[i+1] {
			require.NoError(t, correcter.Decode(packet, pcm))
			require.NoError(t, concealer.Decode(packet, pcm))
			continue
		}
		want = append(want, whole[i*len(pcm):][:len(pcm)]...)
		require.True(t, correcter.Recover(packets[i+1], pcm))
		corrected = append(corrected, pcm...)
		concealer.Conceal(pcm)
		madeUp = append(madeUp, pcm...)
	}
	t.Logf("%.1f dB corrected and %.1f dB concealed", fidelity(want, corrected), fidelity(want, madeUp))
	assert.Greater(t, fidelity(want, corrected), fidelity(want, madeUp)+3)
	assert.Greater(t, speech.Level(madeUp), speech.Level(want)/4)
	assert.False(t, correcter.Recover(packets[0], pcm), "the first packet has nothing to correct")
}

func TestAPacketOfAnotherLengthIsRefused(t *testing.T) {
	const silk10ms, silk60ms = 0 << 3, 3 << 3
	for _, packet := range [][]byte{{}, {silk10ms, 1, 2}, {silk60ms, 1, 2}} {
		assert.Error(t, newDecoder(t).Decode(packet, make([]float32, voice.FrameSamples)))
	}
}

func FuzzDecoder(f *testing.F) {
	packets, _ := encode(f, said[:10*voice.FrameSamples], 24_000)
	for i := range 9 {
		f.Add(packets[i], packets[i+1])
	}
	f.Add([]byte{0xfc, 1, 2, 3}, []byte{0x7b, 0x41, 0xff})
	f.Fuzz(func(t *testing.T, first, second []byte) {
		decoder, pcm := newDecoder(t), make([]float32, voice.FrameSamples)
		_ = decoder.Decode(first, pcm)
		decoder.Recover(second, pcm)
		_ = decoder.Decode(second, pcm)
		decoder.Conceal(pcm)
		require.NoError(t, decoder.Decode(packets[5], pcm), "a bad packet broke the decoder for good")
	})
}

func BenchmarkFrame(b *testing.B) {
	packets, _ := encode(b, said, 24_000)
	b.Run("encode", func(b *testing.B) {
		encoder, err := opus.Codec{}.NewEncoder(24_000)
		require.NoError(b, err)
		packet := make([]byte, wire.MaxPacket)
		for i := 0; b.Loop(); i++ {
			_, _, err = encoder.Encode(said[i%len(packets)*voice.FrameSamples:][:voice.FrameSamples], packet)
		}
		require.NoError(b, err)
	})
	b.Run("decode", func(b *testing.B) {
		decoder, pcm := newDecoder(b), make([]float32, voice.FrameSamples)
		var err error
		for i := 0; b.Loop(); i++ {
			err = decoder.Decode(packets[i%len(packets)], pcm)
		}
		require.NoError(b, err)
	})
}
