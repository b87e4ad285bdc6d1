package aether_test

import (
	"fmt"
	"math"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// outsideEngine stands for a physics engine that keeps its own bodies.
type outsideEngine struct{ bodies map[ecs.Entity]Position }

func (en *outsideEngine) create(e ecs.Entity, at Position) { en.bodies[e] = at }
func (en *outsideEngine) move(e ecs.Entity, to Position)   { en.bodies[e] = to }

func (en *outsideEngine) free(e ecs.Entity, last Position) {
	delete(en.bodies, e)
	fmt.Println("freed at", last.X)
}

func ExampleComponent_Track() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	app.AddPlugin(net)
	defer app.Close()
	engine := &outsideEngine{map[ecs.Entity]Position{}}

	position := aether.Replicate[Position](net)
	position.Track(engine.create, engine.free)
	net.OnCorrect(func(e ecs.Entity, _ aether.Tick) {
		if at := position.Get(e); at != nil {
			engine.move(e, *at)
		}
	})

	crate := net.Spawn(position.ID())
	_ = app.Update(time.Second / 60)
	position.Get(crate).X = 3
	net.Despawn(crate)
	_ = app.Update(time.Second / 60)
	// Output: freed at 3
}

func ExamplePlugin_PredictLocally() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{})
	app.AddPlugin(net)
	position := aether.Replicate[Position](net)
	var me ecs.Entity
	net.OnOwnership(func(e ecs.Entity, _ bool) { me = e })
	near := func(e ecs.Entity, reach float64) bool {
		a, b := position.Get(me), position.Get(e)
		return a != nil && math.Hypot(a.X-b.X, a.Y-b.Y) < reach
	}

	app.AddFunc(aether.Update, func(world *ecs.World) {
		for query := world.Query(ecs.All(position.ID())); query.Next(); {
			net.PredictLocally(query.Entity(), near(query.Entity(), 5))
		}
	})
	net.AddPredictedFunc(func(world *ecs.World) {
		for query := world.Query(ecs.All(position.ID())); query.Next(); {
			if near(query.Entity(), 1.5) {
				net.Interact(me, query.Entity())
			}
		}
	})
}
