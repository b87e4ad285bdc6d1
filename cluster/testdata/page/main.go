//go:build js

// Command page joins a town through the hub that follows the # of its URL, walks into a dungeon, and reports in globalThis.report.
package main

import (
	"context"
	"fmt"
	"log"
	"syscall/js"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

type (
	Hero    struct{ Gold int32 }
	Gate    struct{ To string }
	Whisper struct{ Text string }
)

func main() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{ManualConnect: true,
		Transports: []transport.Transport{webtransport.New(webtransport.Config{}), websocket.New(websocket.Config{})}})
	app.AddPlugin(net)
	heroes, gates := aether.Replicate[Hero](net), aether.Message[Gate](net, aether.ReliableOrdered)
	aether.Message[Whisper](net, aether.ReliableOrdered)
	rooms := lobby.New(net, lobby.Config{Hub: js.Global().Get("location").Get("hash").String()[1:]})
	app.AddPlugin(rooms)
	rooms.OnError(func(err error) { js.Global().Set("report", err.Error()) })
	rooms.Join(lobby.Request{Kind: "town", Create: true})
	heroes.OnAdd(func(e ecs.Entity) {
		if room, _ := rooms.Room(); room.Kind == "town" {
			_ = gates.Send(Gate{To: room.ID})
		} else {
			js.Global().Set("report", fmt.Sprint(heroes.Get(e).Gold, " gold in a ", room.Kind, " over ", net.Stats().Transport))
		}
	})
	log.Print(app.Run(context.Background()))
}
