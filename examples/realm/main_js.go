package main

import (
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"syscall/js"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

// main gives the page two functions: step runs a frame and returns what to draw, and kill crashes a zone.
func main() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{ManualConnect: true,
		Transports: []transport.Transport{webtransport.New(webtransport.Config{}), websocket.New(websocket.Config{})}})
	app.AddPlugin(net)
	g, rooms := newGame(app, net), lobby.New(net, lobby.Config{Hub: "/hub/"})
	app.AddPlugin(rooms)
	rooms.OnError(func(error) { rooms.Join(lobby.Request{Kind: "realm"}) })
	rooms.Join(lobby.Request{Kind: "realm"})

	var dots []byte
	js.Global().Set("step", js.FuncOf(func(_ js.Value, args []js.Value) any {
		g.walks.Set(Walk{int8(args[1].Int()), int8(args[2].Int())})
		if err := app.Update(time.Duration(args[0].Float() * float64(time.Millisecond))); err != nil {
			log.Fatal(err)
		}
		var me Body
		dots = dots[:0]
		for query := world.Query(ecs.All(g.bodies.ID(), g.colours.ID())); query.Next(); {
			body, _ := g.bodies.Visual(query.Entity())
			if net.Owns(query.Entity()) {
				me = body
			}
			for _, v := range [...]float64{body.X, body.Y, float64(g.colours.Get(query.Entity()).Zone)} {
				dots = binary.LittleEndian.AppendUint32(dots, math.Float32bits(float32(v)))
			}
		}
		bytes := js.Global().Get("Uint8Array").New(len(dots))
		js.CopyBytesToJS(bytes, dots)
		home, _ := net.HomeZone()
		return map[string]any{"dots": bytes.Get("buffer"), "x": me.X, "y": me.Y, "status": fmt.Sprintf("%v, zone %d", net.State(), home)}
	}))
	js.Global().Set("kill", js.FuncOf(func(_ js.Value, args []js.Value) any { return g.kills.Send(Kill{uint8(args[0].Int())}) == nil }))
	select {}
}
