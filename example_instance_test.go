package aether_test

import (
	"fmt"
	"log"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

func ExamplePlugin_SetInstance() {
	const dungeon = 12
	play(func(_ *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		net.OnJoin(func(player *aether.Client) {
			hero, townsman := player.Spawn(position.ID()), net.Spawn(position.ID())
			position.Get(hero).X, position.Get(townsman).X = 1, 2
			if err := net.SetInstance(dungeon, true); err != nil {
				log.Fatal(err)
			}
			player.JoinRoom(dungeon)
			aether.Set(net, hero, components.Relevance{Room: dungeon})
			fmt.Println("instances:", player.Instance(), net.InstanceOf(hero), net.InstanceOf(townsman))
		})
		net.OnSpawn(func(e ecs.Entity) { fmt.Println("in view:", position.Get(e).X) })
	})
	// Output:
	// instances: 12 12 0
	// in view: 1
}

func ExampleInterest_keepViewpoint() {
	play(func(app *aether.App, net *aether.Plugin) {
		position := aether.Replicate[Position](net)
		position.Locate(aether.Interest{KeepViewpoint: true}, func(p *Position) components.Vec3 { return components.Vec3(*p) })
		var hero ecs.Entity
		net.OnJoin(func(player *aether.Client) { hero = player.Spawn(position.ID()) })
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			if net.IsServer() && app.Tick() == 30 {
				net.Despawn(hero)
				position.Get(net.Spawn(position.ID())).X = 3
			}
		})
		net.OnSpawn(func(e ecs.Entity) { fmt.Println("in view:", position.Get(e).X) })
	})
	// Output:
	// in view: 0
	// in view: 3
}
