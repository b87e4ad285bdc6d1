//go:build linux && cgo

package device_test

import (
	"encoding/binary"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/device"
	"github.com/aethernet-go/aether/voice/internal/speech"
	"github.com/aethernet-go/aether/voice/opus"
)

const patience, glance = 30 * time.Second, 20 * time.Millisecond

// pulse is a PulseAudio server on a socket of the test's own. What is played into its null sink
// "mouth" is the default microphone, and its null sink "ear" is the default loudspeakers.
type pulse struct {
	t      *testing.T
	socket string
	stop   func()
}

func startPulse(t *testing.T) *pulse {
	slow.Test(t)
	if _, err := exec.LookPath("pulseaudio"); err != nil {
		t.Skip("this test needs pulseaudio and pulseaudio-utils")
	}
	// A socket's path must be short.
	home, err := os.MkdirTemp("", "pulse")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	p := &pulse{t: t, socket: filepath.Join(home, "socket")}
	for _, name := range []string{"HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	t.Setenv("PULSE_SERVER", "unix:"+p.socket)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
	t.Setenv("DISPLAY", "")
	p.start()
	return p
}

func (p *pulse) start() {
	script := p.socket + ".pa"
	require.NoError(p.t, os.WriteFile(script, []byte(`
load-module module-null-sink sink_name=mouth rate=48000 norewinds=1 sink_properties=device.description=Mouth
load-module module-null-sink sink_name=ear rate=44100 norewinds=1 sink_properties=device.description=Ear
set-default-source mouth.monitor
set-default-sink ear
load-module module-native-protocol-unix auth-anonymous=1 socket=`+p.socket+"\n"), 0o600))
	p.stop = p.run(exec.Command("pulseaudio", "-n", "--file="+script, "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm",
		"--realtime=no", "--high-priority=no"))
	require.Eventually(p.t, func() bool { return exec.Command("pactl", "info").Run() == nil }, patience, glance)
}

func (p *pulse) run(command *exec.Cmd) (stop func()) {
	require.NoError(p.t, command.Start())
	stop = func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	p.t.Cleanup(stop)
	return stop
}

var format = []string{"--raw", "--format=float32le", "--rate=48000", "--channels=1", "--latency-msec=50"}

// hum plays a tone into the microphone.
func (p *pulse) hum(hertz float64) {
	player := exec.Command("pacat", append(format, "--playback", "--device=mouth")...)
	in, err := player.StdinPipe()
	require.NoError(p.t, err)
	p.run(player)
	go func() {
		for second := speech.Tone(hertz, 0.3, time.Second); binary.Write(in, binary.LittleEndian, second) == nil; {
		}
	}()
}

// listen gives what comes out of the loudspeakers, a tenth of a second at a time.
func (p *pulse) listen() <-chan []float32 {
	recorder := exec.Command("pacat", append(format, "--record", "--device=ear.monitor")...)
	out, err := recorder.StdoutPipe()
	require.NoError(p.t, err)
	p.run(recorder)
	heard := make(chan []float32, 1000)
	go func(out io.Reader) {
		for pcm := make([]float32, 4800); binary.Read(out, binary.LittleEndian, pcm) == nil && len(heard) < cap(heard); pcm = make([]float32, 4800) {
			heard <- pcm
		}
	}(out)
	return heard
}

func newMatch(t *testing.T) *aethertest.Match[*voice.Chat] {
	return aethertest.New(t, aethertest.Options{Clients: 1, Host: true}, func(app *aether.App, net *aether.Plugin) *voice.Chat {
		transform, chat := aether.Replicate[components.Transform](net), voice.New(net, voice.Config{Codec: opus.Codec{}})
		net.OnJoin(func(player *aether.Client) { player.Spawn(transform.ID()) })
		app.AddPlugin(chat)
		return chat
	})
}

// hear plays in real time, since a sound server has no other, until a stretch of the output passes a check.
func hear(t *testing.T, m *aethertest.Match[*voice.Chat], output <-chan []float32, what string, check func([]float32) bool) {
	frames := time.NewTicker(m.Server.App.Step())
	defer frames.Stop()
	for last, deadline := time.Now(), time.After(patience); ; {
		select {
		case now := <-frames.C:
			m.Frame(now.Sub(last))
			last = now
		case pcm := <-output:
			if check(pcm) {
				return
			}
		case <-deadline:
			require.FailNow(t, "the loudspeakers never gave "+what)
		}
	}
}

func tone(hertz float64) func([]float32) bool {
	return func(pcm []float32) bool { return speech.Level(pcm) > 0.05 && speech.Purity(pcm, hertz) > 0.8 }
}

func silence(pcm []float32) bool { return speech.Level(pcm) < 0.001 }

func TestAVoiceGoesFromOneDesktopsMicrophoneToAnothersLoudspeakersAndOutlastsTheSoundServer(t *testing.T) {
	p, m := startPulse(t), newMatch(t)
	speaker, listener := device.Start(m.Clients[0].Game, device.Config{}), device.Start(m.Server.Game, device.Config{Loudspeakers: "EAR"})
	defer speaker.Close()
	defer listener.Close()
	p.hum(440)
	output := p.listen()
	m.Clients[0].Game.Talk(true)
	hear(t, m, output, "silence", silence)
	assert.Zero(t, m.Clients[0].Game.Stats().Sent, "the microphone was never opened")

	speaker.OpenMicrophone()
	hear(t, m, output, "the tone", tone(440))
	require.True(t, speaker.MicrophoneOpen())
	require.NoError(t, speaker.Err())
	require.NoError(t, listener.Err())

	p.stop()
	require.Eventually(t, func() bool { return listener.Err() != nil && !speaker.MicrophoneOpen() }, patience, glance)
	assert.ErrorContains(t, listener.Err(), "the others cannot be heard")
	p.start()
	p.hum(660)
	output = p.listen()
	hear(t, m, output, "the tone after a restart", tone(660))

	speaker.CloseMicrophone()
	hear(t, m, output, "silence after the microphone was closed", silence)
}

func TestAMicrophoneThatIsNotThereIsNamedBesideThoseThatAre(t *testing.T) {
	startPulse(t)
	audio := device.Start(newMatch(t).Server.Game, device.Config{Microphone: "headset"})
	defer audio.Close()
	audio.OpenMicrophone()
	require.Eventually(t, func() bool { return audio.Err() != nil }, patience, glance)
	assert.ErrorContains(t, audio.Err(), `the microphone does not work: no device is called "headset"`)
	assert.ErrorContains(t, audio.Err(), "Monitor of Mouth")
	audio.CloseMicrophone()
	require.Eventually(t, func() bool { return audio.Err() == nil }, patience, glance)
}
