//go:build !js

package opus_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/browsertest"
)

// webCodecs runs Chromium's own Opus, which is libopus. Packets cross as base64.
const webCodecs = `
	const format = {codec: "opus", sampleRate: 48000, numberOfChannels: 1};
	globalThis.decode = async (packets) => {
		const pcm = [], decoder = new AudioDecoder({error: console.error, output(audio) {
			const samples = new Float32Array(audio.numberOfFrames);
			audio.copyTo(samples, {planeIndex: 0, format: "f32-planar"});
			pcm.push(...samples);
			audio.close();
		}});
		decoder.configure(format);
		packets.forEach((text, i) => decoder.decode(new EncodedAudioChunk({
			type: "key", timestamp: i * 20000, data: Uint8Array.from(atob(text), (c) => c.charCodeAt(0))})));
		await decoder.flush();
		return pcm;
	};
	globalThis.encode = async (pcm, opus) => {
		const packets = [], encoder = new AudioEncoder({error: console.error, output(chunk) {
			const bytes = new Uint8Array(chunk.byteLength);
			chunk.copyTo(bytes);
			packets.push(btoa(String.fromCharCode(...bytes)));
		}});
		encoder.configure({...format, bitrate: 24000, opus: {frameDuration: 20000, ...opus}});
		encoder.encode(new AudioData({...format, format: "f32", numberOfFrames: pcm.length, timestamp: 0, data: new Float32Array(pcm)}));
		await encoder.flush();
		return packets;
	};`

func toJSON[T []float32 | [][]byte](t *testing.T, value T) []byte {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return text
}

func TestChromiumsOpusAndOursUnderstandEachOther(t *testing.T) {
	site := browsertest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<!doctype html>") }))
	page := browsertest.Start(t, browsertest.Options{}).Open(t, site)
	page.Run(webCodecs)
	theirs := func(opus string) [][]byte {
		return browsertest.Eval[[][]byte](page, fmt.Sprintf("encode(%s, %s)", toJSON(t, said), opus))
	}
	ours, _ := encode(t, said, 24_000)
	for name, packets := range map[string][][]byte{
		"our packets":               ours,
		"Chromium's speech packets": theirs(`{application: "voip", signal: "voice", useinbandfec: true, packetlossperc: 15}`),
		"Chromium's music packets":  theirs(`{application: "lowdelay"}`),
	} {
		byChromium, byUs := browsertest.Eval[[]float32](page, fmt.Sprintf("decode(%s)", toJSON(t, packets))), decode(t, packets)
		require.Len(t, byChromium, len(byUs), name)
		t.Logf("%s: the decoders agree to %.0f dB", name, fidelity(byChromium, byUs))
		assert.Greater(t, fidelity(byChromium, byUs), 50.0, name)
		assertSoundsLikeWhatWasSaid(t, byChromium)
	}
	assert.Empty(t, page.Errors())
}
