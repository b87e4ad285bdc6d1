//go:build !js

package inspect_test

import (
	"errors"
	"fmt"
	"log"
	"log/slog"
	"math"
	"net/http"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/inspect"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

func Example() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	defer app.Close()
	app.AddPlugin(net)
	app.AddPlugin(inspect.New(net, inspect.Config{}))
	fmt.Println(app.Start())
	// Output: <nil>
}

func ExampleInspector_ServeHTTP() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	defer app.Close()
	app.AddPlugin(net)

	mux := http.NewServeMux()
	inspector := inspect.New(net, inspect.Config{NoListen: true})
	app.AddPlugin(inspector)
	mux.Handle("/inspect/", inspector)
	fmt.Println(app.Start())
	// Output: <nil>
}

func Example_determinism() {
	type Height struct{ Y float64 }
	start := func(net *aether.Plugin) *aether.App {
		world := ecs.NewWorld()
		app := aether.NewApp(&world)
		app.AddPlugin(net)
		height := aether.Replicate[Height](net)
		net.OnJoin(func(player *aether.Client) { player.Spawn(height.ID()) })
		phase := 0.0 // the fault: a rollback does not restore it
		net.AddPredictedFunc(func(*ecs.World) {
			phase++
			height.Each(func(_ ecs.Entity, h *Height) { h.Y = math.Sin(phase) })
		}, aether.Named("bob"))
		if err := app.Start(); err != nil {
			log.Fatal(err)
		}
		return app
	}
	config := aether.Config{Transports: []transport.Transport{local.New()}, Logger: slog.New(slog.DiscardHandler)}
	serverNet := aether.NewServer(config)
	server := start(serverNet)
	defer server.Close()
	config.ServerAddr = serverNet.Addr()

	config.CheckDeterminism = true
	net := aether.NewClient(config)
	unsound := map[string]string{}
	net.OnDivergence(func(d aether.Divergence) { unsound[d.Field] = d.System })

	client := start(net)
	defer client.Close()
	for range 60 {
		if err := errors.Join(server.Update(server.Step()), client.Update(client.Step())); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(unsound)
	// Output: map[Height.Y:bob]
}
