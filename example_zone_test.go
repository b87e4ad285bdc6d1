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
