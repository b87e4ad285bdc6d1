package aether_test

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

func ExampleRequest() {
	type (
		Roll   struct{ Sides int }
		Result struct{ Pips int }
	)
	random := rand.New(rand.NewPCG(1, 2))
	play(func(_ *aether.App, net *aether.Plugin) {
		roll := aether.Request[Roll, Result](net)
		roll.OnServer(func(from *aether.Client, request Roll, reply func(Result, error)) {
			if request.Sides < 2 {
				reply(Result{}, errors.New("a die needs two sides"))
				return
			}
			reply(Result{Pips: 1 + random.IntN(request.Sides)}, nil)
		})
		net.OnSynced(func() {
			err := roll.Send(Roll{Sides: 1}, 5*time.Second, func(result Result, err error) {
				fmt.Println(result.Pips, err)
			})
			if err != nil {
				log.Print(err)
			}
		})
	})
	// Output: 0 a die needs two sides
}

func ExampleMessages_AfterState() {
	type (
		Score struct{ Red, Blue int }
		Goal  struct{}
	)
	play(func(_ *aether.App, net *aether.Plugin) {
		score := aether.ReplicateResource[Score](net)
		goals := aether.Message[Goal](net, aether.ReliableOrdered).AfterState()
		goals.OnClient(func(Goal) { fmt.Println("goal! it is now", *score.Get()) })
		net.OnJoin(func(*aether.Client) {
			score.Set(Score{Red: 1})
			if err := goals.Broadcast(Goal{}); err != nil {
				log.Print(err)
			}
		})
	})
	// Output: goal! it is now {1 0}
}

func ExampleComponent_OnChange() {
	type Health struct{ Points int }
	play(func(app *aether.App, net *aether.Plugin) {
		health := aether.Replicate[Health](net)
		health.OnChange(func(e ecs.Entity, was, now Health) {
			fmt.Println("hit for", was.Points-now.Points)
		})
		if net.IsServer() {
			ogre := net.Spawn()
			aether.Set(net, ogre, Health{Points: 100})
			app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
				if app.Tick() == 30 {
					health.Get(ogre).Points -= 15
				}
			})
		}
	})
	// Output: hit for 15
}

func ExamplePlugin_Unregistered() {
	type Mana struct{ Points int }
	play(func(_ *aether.App, net *aether.Plugin) {
		net.OnJoin(func(player *aether.Client) {
			hero := player.Spawn()
			aether.Set(net, hero, Mana{Points: 10})
			fmt.Println("never sent:", net.Unregistered(hero))
		})
	})
	// Output: never sent: [Mana]
}
