package aether_test

import (
	"fmt"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

func ExampleMail() {
	type (
		Vitals struct{ Health int32 }
		Damage struct{ Amount int32 }
		Plans  struct{ Route []int32 }
	)
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	app.AddPlugin(net)
	defer app.Close()
	vitals := aether.Replicate[Vitals](net)

	aether.Carry[Plans](net)

	damage := aether.Mail[Damage](net)
	damage.OnReceive(func(to ecs.Entity, hit Damage) { vitals.Get(to).Health -= hit.Amount })

	_ = app.Update(time.Second / 60)
	target := net.Spawn(vitals.ID())
	err := damage.Send(target, Damage{Amount: 10})
	fmt.Println(vitals.Get(target).Health, err)
	// Output: -10 <nil>
}

func ExamplePerPlayer() {
	type (
		Standing struct{ Gagged bool }
		Shout    struct{ Text string }
	)
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	app.AddPlugin(net)
	defer app.Close()

	standing := aether.PerPlayer[Standing](net)
	shouts := aether.Message[Shout](net, aether.Unreliable)

	hear := func(from *aether.Client, shout Shout) {
		if !standing.Of(from).Gagged {
			_ = shouts.Broadcast(shout)
		}
	}
	shouts.OnSpread(hear)
	shouts.OnServer(func(from *aether.Client, shout Shout) {
		hear(from, shout)
		_ = shouts.Spread(from, ecs.Entity{}, 0, shout)
	})

	shouts.OnClient(func(shout Shout) {
		fmt.Println(shout.Text, standing.Set(net.Client(net.ClientID()), Standing{Gagged: true}))
	})
	for range 9 {
		_ = app.Update(time.Second / 30)
		if net.Synced() && app.Tick()%6 == 0 {
			_ = shouts.Send(Shout{"hello"})
		}
	}
	// Output: hello <nil>
}
