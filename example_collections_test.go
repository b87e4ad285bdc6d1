package aether_test

import (
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

func ExampleReplicate_collections() {
	type Inventory struct {
		Counts map[string]uint16 `net:"owner,maxlen=500,min=0,max=999"`
	}
	play(func(_ *aether.App, net *aether.Plugin) {
		inventory := aether.Replicate[Inventory](net)
		net.OnJoin(func(player *aether.Client) {
			hero := player.Spawn()
			aether.Set(net, hero, Inventory{Counts: map[string]uint16{"rope": 1}})
			inventory.Get(hero).Counts["torch"] += 3
		})
		inventory.OnAdd(func(e ecs.Entity) { fmt.Println(inventory.Get(e).Counts) })
	})
	// Output: map[rope:1 torch:3]
}
