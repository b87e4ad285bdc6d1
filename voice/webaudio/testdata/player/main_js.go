// Player is a game with nothing but voice, and a handle on it for the test in globalThis.game.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"strconv"
	"syscall/js"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/opus"
	"github.com/aethernet-go/aether/voice/webaudio"
)

func main() {
	id, err := strconv.ParseUint(os.Args[2], 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	// The test first taps the page's audio.
	begin := make(chan struct{})
	js.Global().Set("begin", js.FuncOf(func(js.Value, []js.Value) any { close(begin); return nil }))
	<-begin

	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	net := aether.NewClient(aether.Config{
		ServerAddr: os.Args[1], ClientID: aether.ClientID(id), Transports: []transport.Transport{websocket.New(websocket.Config{})},
	})
	chat := voice.New(net, voice.Config{Codec: opus.Codec{}})
	aether.Replicate[components.Transform](net)
	app.AddPlugin(net)
	app.AddPlugin(chat)
	audio := webaudio.Start(chat, webaudio.Config{TalkKey: "KeyV", Unprocessed: true})

	owners := ecs.ComponentID[components.NetworkOwner](&world)
	app.AddFunc(aether.Update, func(*ecs.World) {
		speaking, problem := []any{}, ""
		for query := world.Query(ecs.All(owners)); query.Next(); {
			if owner := (*components.NetworkOwner)(query.Get(owners)); chat.Speaking(owner.Client) {
				speaking = append(speaking, uint64(owner.Client))
			}
		}
		if err := audio.Err(); err != nil {
			problem = err.Error()
		}
		js.Global().Set("game", map[string]any{
			"synced": net.Synced(), "speaking": speaking, "open": audio.MicrophoneOpen(), "problem": problem,
			"refused": errors.Is(audio.Err(), webaudio.ErrRefused), "tick": uint64(app.Tick()),
		})
		if js.Global().Get("closeAudio").Truthy() {
			audio.Close()
		}
	})
	log.Fatal(app.Run(context.Background()))
}
