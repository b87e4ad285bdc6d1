package device_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/device"
)

func TestAChatThatCannotPlayIsNamedAndOpensNothing(t *testing.T) {
	for want, chat := range map[string]*voice.Chat{
		"the chat is nil":  nil,
		"no codec":         voice.New(aether.NewClient(aether.Config{}), voice.Config{}),
		"dedicated server": voice.New(aether.NewServer(aether.Config{}), voice.Config{}),
	} {
		audio := device.Start(chat, device.Config{})
		audio.OpenMicrophone()
		assert.ErrorContains(t, audio.Err(), want)
		assert.False(t, audio.MicrophoneOpen())
		audio.Close()
		audio.Close()
	}
}
