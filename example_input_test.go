package aether_test

import (
	"fmt"
	"log"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

// playAsHost is play with a host, who is player 1, and its guest, who is player 2.
func playAsHost(setup func(app *aether.App, net *aether.Plugin)) {
	network := []transport.Transport{local.New()}
	playOn(setup, aether.NewHost(aether.Config{Transports: network, ClientID: 1}), aether.NewClient(aether.Config{Transports: network, ClientID: 2}))
}

func ExampleShared() {
	playAsHost(func(app *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		controls := aether.Input[Controls](net, aether.Shared())
		if err := net.SetInputDelay(2, 4); err != nil {
			log.Fatal(err)
		}
		net.OnJoin(func(player *aether.Client) {
			car := player.Spawn(position.ID())
			aether.Set(net, car, components.Strategies{Others: components.Predict})
		})
		net.AddPredictedFunc(func(*ecs.World) {
			position.Each(func(e ecs.Entity, p *Position) { p.X += controls.For(e).X })
		})

		if net.IsServer() {
			controls.Set(Controls{X: 1})
			return
		}
		app.OnClose(func() {
			position.Each(func(e ecs.Entity, _ *Position) {
				if !net.Owns(e) {
					fmt.Println("the host steers", controls.For(e).X)
				}
			})
		})
	})
	// Output: the host steers 1
}

func ExampleInputs_Guess() {
	net := aether.NewClient(aether.Config{})
	controls := aether.Input[Controls](net, aether.Shared())
	controls.Guess(func(input *Controls, age int) {
		// A stick that was last heard of 10 ticks ago has probably been let go.
		input.X *= max(0, 1-float64(age)/10)
	})
}

func ExamplePlugin_SetInputDelay() {
	play(func(app *aether.App, net *aether.Plugin) {
		controls := aether.Input[Controls](net)
		if err := net.SetInputDelay(3, 3); err != nil {
			log.Fatal(err)
		}
		controls.Sample(func(input *Controls) { input.Fire = app.Tick() == 30 })
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			for player := range net.Clients() {
				if controls.Of(player).Fire {
					fmt.Println("fired in tick", app.Tick())
				}
			}
		})
	})
	// Output: fired in tick 33
}
