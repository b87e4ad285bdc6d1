package device_test

import (
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/device"
	"github.com/aethernet-go/aether/voice/opus"
)

func ExampleStart() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{})
	app.AddPlugin(net)
	chat := voice.New(net, voice.Config{Codec: opus.Codec{}})
	app.AddPlugin(chat)

	audio := device.Start(chat, device.Config{})
	app.OnClose(audio.Close)
	audio.OpenMicrophone()
	app.AddFunc(aether.Update, func(*ecs.World) {
		chat.Talk(talkKeyIsDown())
		if err := audio.Err(); err != nil {
			showNotice(err.Error())
		}
	})
}

func talkKeyIsDown() bool    { return false }
func showNotice(text string) { fmt.Println(text) }
