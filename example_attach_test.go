package aether_test

import (
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

type ChildOf struct{ ecs.Relation }

func ExampleAttach() {
	play(func(_ *aether.App, net *aether.Plugin) {
		transform, childOf := aether.Replicate[components.Transform](net), aether.Replicate[ChildOf](net)
		places := aether.Attach(transform, childOf, components.Transform.ToWorld, components.Transform.ToLocal)
		if !net.IsServer() {
			childOf.OnAdd(func(rider ecs.Entity) {
				at, _ := places.Visual(rider)
				fmt.Println("on deck at", transform.Get(rider).Position.X, "and drawn at", at.Position.X)
			})
			return
		}
		ship, rider := net.Spawn(transform.ID()), net.Spawn(transform.ID())
		transform.Get(ship).Position.X, transform.Get(rider).Position.X = 100, 101
		if err := places.SetParent(rider, ship); err != nil {
			fmt.Println(err)
		}
	})
	// Output: on deck at 1 and drawn at 101
}
