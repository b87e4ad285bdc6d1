//go:build !js

package webaudio_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/internal/speech"
	"github.com/aethernet-go/aether/voice/opus"
)

// Players stand along the X axis at their IDs.
const (
	firstPage, secondPage, nativePlayer = 1, 2, 3
	pageHertz, nativeHertz              = 600, 350
)

// match is a server, and a native player on QUIC who hums when told to.
type match struct {
	site, pageAddr string
	native         *voice.Chat
	// tones counts the native player's frames that held the page's tone on the left.
	tones atomic.Int32
}

func run(t *testing.T, role aether.Role, config aether.Config, setup func(*aether.App, *aether.Plugin, *voice.Chat)) {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.New(role, config)
	var settings voice.Config
	if net.HasPlayer() {
		settings.Codec = opus.Codec{}
	}
	chat, transform := voice.New(net, settings), aether.Replicate[components.Transform](net)
	net.OnJoin(func(c *aether.Client) { transform.Get(c.Spawn(transform.ID())).Position.X = float64(c.ID()) })
	app.AddPlugin(net)
	app.AddPlugin(chat)
	require.NoError(t, app.Start())
	setup(app, net, chat)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, app.Run(ctx)) })
	t.Cleanup(func() { stop(); running.Wait() })
}

func newMatch(t *testing.T) *match {
	browsertest.Find(t)
	m := &match{site: browsertest.ServeWasm(t, "./testdata/player")}
	var nativeAddr string
	transports := []transport.Transport{quic.New(quic.Config{}), websocket.New(websocket.Config{})}
	run(t, aether.RoleServer, aether.Config{BindAddr: "127.0.0.1:0", Transports: transports}, func(_ *aether.App, net *aether.Plugin, _ *voice.Chat) {
		nativeAddr, m.pageAddr = net.Addrs()[0], net.Addrs()[1]
	})
	run(t, aether.RoleClient, aether.Config{ServerAddr: nativeAddr, ClientID: nativePlayer}, func(app *aether.App, _ *aether.Plugin, chat *voice.Chat) {
		m.native = chat
		hum, played := speech.Tone(nativeHertz, 0.4, 20*time.Millisecond), 0
		out, left, right := make([]float32, 2*len(hum)), make([]float32, len(hum)), make([]float32, len(hum))
		app.AddFunc(aether.Update, func(*ecs.World) {
			for ; played < speech.Samples(app.Now()); played += len(hum) {
				assert.NoError(t, chat.Capture(hum))
				assert.NoError(t, chat.Mix(out))
				for i := range hum {
					left[i], right[i] = out[2*i], out[2*i+1]
				}
				if speech.Purity(left, pageHertz) > 0.8 && speech.Level(left) > max(0.1, 2*speech.Level(right)) {
					m.tones.Add(1)
				}
			}
		})
	})
	return m
}

// spy taps what a page sends to its loudspeakers, and keeps its audio context and its microphone.
const spy = `
	const connect = AudioNode.prototype.connect, ask = navigator.mediaDevices.getUserMedia;
	navigator.mediaDevices.getUserMedia = async (wish) => globalThis.stream = await ask.call(navigator.mediaDevices, wish);
	AudioNode.prototype.connect = function (to) {
		if (to instanceof AudioDestinationNode) {
			globalThis.context = this.context;
			const sides = new ChannelSplitterNode(this.context);
			connect.call(this, sides);
			globalThis.ears = [0, 1].map((side) => connect.call(sides, new AnalyserNode(this.context, {smoothingTimeConstant: 0}), side));
		}
		return connect.apply(this, arguments);
	};
	globalThis.hears = (hertz, side) => {
		const spectra = ears.map((ear) => { const s = new Float32Array(ear.frequencyBinCount); ear.getFloatFrequencyData(s); return s; });
		const near = spectra[side], peak = near.indexOf(Math.max(...near));
		return Math.abs(peak * 48000 / 2048 - hertz) < 24 && near[peak] > -35 && near[peak] > spectra[1 - side][peak] + 6;
	};
	globalThis.key = (type, target = document.body) => target.dispatchEvent(new KeyboardEvent(type, {code: "KeyV", bubbles: true}));`

func (m *match) open(t *testing.T, browser *browsertest.Browser, id int) *browsertest.Page {
	page := browser.Open(t, m.site+"/?"+url.Values{"arg": {m.pageAddr, fmt.Sprint(id)}}.Encode())
	page.Wait(`globalThis.begin`)
	page.Run(spy + "begin()")
	page.Wait(`game.synced && context.state === "running"`)
	return page
}

func toneFile(t *testing.T) string {
	tone := speech.Tone(pageHertz, 0.4, 5*time.Second)
	wav := binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(36+2*len(tone)))
	wav = append(wav, "WAVEfmt "...)
	for _, word := range []uint32{16, 1<<16 | 1, voice.SampleRate, 2 * voice.SampleRate, 16<<16 | 2} { // mono, 16 bits
		wav = binary.LittleEndian.AppendUint32(wav, word)
	}
	wav = binary.LittleEndian.AppendUint32(append(wav, "data"...), uint32(2*len(tone)))
	for _, sample := range tone {
		wav = binary.LittleEndian.AppendUint16(wav, uint16(int16(sample*32767)))
	}
	path := filepath.Join(t.TempDir(), "tone.wav")
	require.NoError(t, os.WriteFile(path, wav, 0o600))
	return path
}

func TestInChromium(t *testing.T) {
	slow.Test(t)
	m := newMatch(t)

	t.Run("one page's tone is heard by a second page and by a native client", func(t *testing.T) {
		browser := browsertest.Start(t, browsertest.Options{MicrophoneWAV: toneFile(t)})
		speaker, listener := m.open(t, browser, firstPage), m.open(t, browser, secondPage)

		speaker.Run(`key("keydown", document.body.appendChild(document.createElement("input"))); globalThis.then = game.tick`)
		speaker.Wait(`game.tick > then + 20`)
		assert.False(t, browsertest.Eval[bool](speaker, `game.open || "stream" in globalThis`), "typing a V opened the microphone")
		assert.Zero(t, m.tones.Load())

		speaker.Run(`key("keydown")`)
		listener.Wait(fmt.Sprintf(`hears(%d, 0) && game.speaking.join() === "1"`, pageHertz))
		speaker.Wait(`game.open && game.speaking.join() === "1"`)
		require.Eventually(t, func() bool { return m.tones.Load() >= 50 }, time.Minute, 20*time.Millisecond)
		t.Logf("the native player: %+v", m.native.Stats())

		speaker.Run(`key("keyup")`)
		listener.Wait(fmt.Sprintf(`!hears(%d, 0) && game.speaking.length === 0`, pageHertz))
		speaker.Run(`key("keydown")`)
		listener.Wait(`game.speaking.length === 1`)
		speaker.Run(`dispatchEvent(new Event("blur"))`)
		listener.Wait(`game.speaking.length === 0`)

		speaker.Run(`stream.getTracks()[0].stop()`)
		speaker.Wait(`!game.open && game.problem.includes("unplugged")`)
		speaker.Run(`key("keydown")`)
		speaker.Wait(`game.open && game.problem === ""`)
		speaker.Run(`globalThis.closeAudio = true`)
		speaker.Wait(`context.state === "closed" && !stream.active && !game.open`)
		assert.Empty(t, append(speaker.Errors(), listener.Errors()...))
	})

	t.Run("a refused microphone says why and the player still hears", func(t *testing.T) {
		browser := browsertest.Start(t, browsertest.Options{Flags: []string{"--use-fake-device-for-media-stream", "--deny-permission-prompts"}})
		page := m.open(t, browser, 4)
		page.Run(`key("keydown")`)
		page.Wait(`game.refused && !game.open`)
		assert.Contains(t, browsertest.Eval[string](page, `game.problem`), "allow it in the browser's settings")
		m.native.Talk(true)
		page.Wait(fmt.Sprintf(`hears(%d, 0) && game.speaking.join() === "3"`, nativeHertz))
		assert.Empty(t, page.Errors())
	})
}
