package webaudio_test

import (
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/opus"
	"github.com/aethernet-go/aether/voice/webaudio"
)

func ExampleStart() {
	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	net := aether.NewClient(aether.Config{Transports: []transport.Transport{websocket.New(websocket.Config{})}})
	app.AddPlugin(net)
	owners := ecs.ComponentID[components.NetworkOwner](&world)

	chat := voice.New(net, voice.Config{Codec: opus.Codec{}})
	app.AddPlugin(chat)
	audio := webaudio.Start(chat, webaudio.Config{TalkKey: "KeyV"})
	app.OnClose(audio.Close)

	app.AddFunc(aether.Update, func(world *ecs.World) {
		for query := world.Query(ecs.All(owners)); query.Next(); {
			if owner := (*components.NetworkOwner)(query.Get(owners)); chat.Speaking(owner.Client) {
				markSpeaker(query.Entity())
			}
		}
		if err := audio.Err(); err != nil {
			showNotice(err.Error())
		}
	})
}

func markSpeaker(e ecs.Entity) { fmt.Println(e, "is speaking") }
func showNotice(text string)   { fmt.Println(text) }
