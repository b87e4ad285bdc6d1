package aether_test

import (
	"fmt"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

func ExampleMigrate() {
	type Ball struct{ Kicks int }
	var setup func(app *aether.App, net *aether.Plugin)
	setup = func(app *aether.App, net *aether.Plugin) {
		balls := aether.Replicate[Ball](net)
		var ball ecs.Entity
		if net.IsServer() {
			ball = net.Spawn(balls.ID())
			app.AddFunc(aether.FixedUpdate, func(*ecs.World) { balls.Get(ball).Kicks++ })
		}
		aether.Migrate(net, aether.Migration{
			Setup: setup,
			// The old host's ball has replaced the one that setup made.
			OnInherit: func() {
				balls.Each(func(e ecs.Entity, _ *Ball) { ball = e })
				fmt.Println("kicks so far:", balls.Get(ball).Kicks)
			},
		})
	}

	network := local.New()
	var apps []*aether.App
	for _, role := range []aether.Role{aether.RoleHost, aether.RoleClient} {
		world := ecs.NewWorld()
		app, net := aether.NewApp(&world), aether.New(role, aether.Config{Transports: []transport.Transport{network}, BindAddr: "match", ServerAddr: "match"})
		app.AddPlugin(net)
		setup(app, net)
		defer app.Close()
		apps = append(apps, app)
	}
	play := func(apps ...*aether.App) {
		for range 60 {
			for _, app := range apps {
				if err := app.Update(time.Second / 60); err != nil {
					fmt.Println(err)
				}
			}
		}
	}
	play(apps...)
	apps[0].Close()
	play(apps[1])
	// Output: kicks so far: 60
}
