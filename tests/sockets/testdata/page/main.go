//go:build js

// Command page plays the duel in a browser: start(ROLE, ADDRESS) joins, or hosts
// through a broker, with the stick pushed. A third argument is a hub, for invite codes. It reports in globalThis.report.
package main

import (
	"context"
	"log"
	"syscall/js"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/tests/sockets/duel"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite"
	"github.com/aethernet-go/aether/transport/webrtc"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

func main() {
	var side *duel.Side
	js.Global().Set("start", js.FuncOf(func(_ js.Value, args []js.Value) any {
		if side != nil {
			side.App.Stop(nil)
		}
		role, config := aether.RoleClient, aether.Config{ServerAddr: args[1].String(), ConnectTimeout: time.Minute, Transports: []transport.Transport{
			webtransport.New(webtransport.Config{}), websocket.New(websocket.Config{}), webrtc.New(webrtc.Config{}),
		}}
		if args[0].String() == "host" {
			role, config.Transports = aether.RoleHost, []transport.Transport{webrtc.New(webrtc.Config{BrokerURL: args[1].String()})}
		}
		if len(args) > 2 {
			config.Transports = []transport.Transport{invite.New(invite.Config{Hub: args[2].String(), InsecureSkipVerify: true})}
		}
		side = duel.New(role, config)
		report := js.Global().Get("Object").New()
		js.Global().Set("report", report)
		go play(side, report)
		return nil
	}))
	select {}
}

func play(side *duel.Side, report js.Value) {
	side.Stick.Set(duel.Stick{X: 1})
	connections := 0
	side.Net.OnState(func(state aether.State, _ aether.Reason) {
		report.Set("state", state.String())
		if state == aether.Connected {
			connections++
			report.Set("connections", connections)
			report.Set("millis", side.App.Now().Milliseconds())
			report.Set("transport", side.Net.Stats().Transport)
			report.Set("invite", side.Net.Addr())
			report.Set("id", float64(side.Net.ClientID()))
		}
	})
	side.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		if side.App.Tick()%20 == 0 && side.Net.Synced() {
			report.Set("relayed", side.Net.Stats().Relayed)
			report.Set("arrived", side.Arrived())
			report.Set("world", side.Describe(side.Net.Values))
		}
	})
	if err := side.App.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
}
