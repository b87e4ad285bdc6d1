package voice_test

import (
	"log/slog"
	"math"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/voice"
)

func start(t *testing.T, config voice.Config) (*voice.Chat, error) {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	t.Cleanup(app.Close)
	chat := voice.New(net, config)
	app.AddPlugin(net)
	app.AddPlugin(chat)
	return chat, app.Start()
}

func TestABadVariableIsNamed(t *testing.T) {
	for _, setting := range []string{
		"RANGE=far", "RANGE=-1", "RANGE=NaN", "RANGE=0", "NEAR=31", "MAX_SPEAKERS=33", "MAX_SPEAKERS=2.5", "BUDGET=10", "BUDGET=1e99",
		"MODE=open", "THRESHOLD_DB=45", "BITRATE=24", "MAX_DELAY_MS=0.3", "MAX_DELAY_MS=300ms",
	} {
		t.Run(setting, func(t *testing.T) {
			name, value, _ := strings.Cut("AETHER_VOICE_"+setting, "=")
			t.Setenv(name, value)
			_, err := start(t, voice.Config{})
			require.ErrorContains(t, err, name+`="`+value+`": it must be`)
			assert.Equal(t, 1, strings.Count(err.Error(), "it must be"))
		})
	}
}

func TestEveryBadFieldIsNamed(t *testing.T) {
	chat, err := start(t, voice.Config{Range: math.Inf(1), Near: -1, MaxSpeakers: -1, Budget: 1, Mode: 9, Threshold: 3, Bitrate: 1, MaxDelay: time.Hour})
	for _, field := range []string{"Config.Range", "Config.Near", "Config.MaxSpeakers", "Config.Budget", "Mode 9", "Config.Threshold", "Config.Bitrate", "Config.MaxDelay"} {
		assert.ErrorContains(t, err, field)
	}
	assert.Equal(t, chat.Err(), chat.Capture(hum))
}

func TestCodeWinsOverAVariable(t *testing.T) {
	t.Setenv("AETHER_VOICE_RANGE", "far")
	_, err := start(t, voice.Config{Range: 10})
	assert.NoError(t, err)
}

func TestAMisspeltVariableIsLogged(t *testing.T) {
	t.Setenv("AETHER_VOICE_RADIUS", "10")
	var log strings.Builder
	voice.New(aether.NewSinglePlayer(aether.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))}), voice.Config{})
	assert.Contains(t, log.String(), "variable=AETHER_VOICE_RADIUS")
}

func TestMisuseSaysWhatToDo(t *testing.T) {
	chat, err := start(t, voice.Config{})
	require.NoError(t, err)
	assert.ErrorIs(t, chat.Capture(hum), voice.ErrNoCodec)
	assert.ErrorIs(t, chat.Mix(nil), voice.ErrNoCodec)

	chat, err = start(t, voice.Config{Codec: plainCodec{}})
	require.NoError(t, err)
	assert.ErrorContains(t, chat.Mix(make([]float32, 3)), "even number")
	assert.ErrorContains(t, chat.Voices(961, nil), "up to 960")
	assert.ErrorContains(t, chat.Voices(960, nil), "no function")
	assert.ErrorContains(t, chat.SetMode(0), "use PushToTalk")

	world := ecs.NewWorld()
	app, server := aether.NewApp(&world), voice.New(aether.NewServer(aether.Config{}), voice.Config{})
	app.AddPlugin(server)
	assert.ErrorContains(t, app.Start(), "add it first")
	assert.ErrorContains(t, server.Mute(1, true), "dedicated server")
	assert.ErrorContains(t, server.Capture(hum), "dedicated server")
}

func TestAServerLinksNoCodec(t *testing.T) {
	if runtime.GOOS == "js" {
		t.Skip("this test runs the go command")
	}
	deps, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.Contains(t, string(deps), "aether/voice")
	assert.NotContains(t, string(deps), "opus")
}
