//go:build js

// Client is the arena in a browser. The page calls it once a frame with the
// player's controls, and draws the scene that comes back. web/types.d.ts
// describes that bridge from the other side.
package main

import (
	"encoding/json"
	"log"
	"syscall/js"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/flight"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
	"github.com/aethernet-go/aether/voice/opus"
	"github.com/aethernet-go/aether/voice/webaudio"
)

type client struct {
	*game.Game
	// links are the transports, each behind the network panel's bad link.
	links    []*sim.Transport
	settings settings
	// rooms is set in a match.
	rooms *lobby.Lobby
	site  site
	// events have happened since the last scene.
	events events
	// audio is set in a match, and replay while a recording plays.
	audio  *webaudio.Device
	replay *replay
}

type controls struct {
	flight.ShipInput
	game.Buttons
}

func main() {
	c := new(client)
	// Another node's WebSocket is as plain as the page's own.
	for _, t := range []transport.Transport{webtransport.New(webtransport.Config{}), websocket.New(websocket.Config{InsecureSkipVerify: true})} {
		c.links = append(c.links, sim.Wrap(viaSite{t, &c.site}, sim.Link{}))
	}
	recording := js.Global().Get("recording")
	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	net := aether.NewClient(aether.Config{ManualConnect: true, Transports: []transport.Transport{c.links[0], c.links[1]}})
	app.AddPlugin(net)
	var err error
	if c.Game, err = game.Setup(app, net, opus.Codec{}); err != nil {
		log.Fatal(err)
	}
	c.App.SetCatchUp(30) // for a slow screen
	c.collectEvents()

	bridge := js.Global().Get("Object").New()
	export(bridge, "level", func(struct{}) *game.Level { return c.Level })
	export(bridge, "frame", c.frame)
	if !recording.Truthy() {
		err = c.play(bridge)
	} else {
		c.replay, err = watch(c.Game, recording, bridge)
	}
	if err != nil {
		log.Fatal(err)
	}
	js.Global().Set("arena", bridge)
	select {}
}

// export gives the page a function that takes and returns JSON.
func export[In, Out any](bridge js.Value, name string, f func(In) Out) {
	bridge.Set(name, js.FuncOf(func(_ js.Value, args []js.Value) any {
		var in In
		if err := json.Unmarshal([]byte(args[0].String()), &in); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		out, err := json.Marshal(f(in))
		if err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		return string(out)
	}))
}

func (c *client) frame(in struct {
	Seconds  float64
	Controls controls
}) scene {
	c.Ships.Input.Set(in.Controls.ShipInput)
	c.Buttons.Set(in.Controls.Buttons)
	if err := c.App.Update(time.Duration(in.Seconds * float64(time.Second))); err != nil {
		log.Fatal(err)
	}
	return c.scene()
}
