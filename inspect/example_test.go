//go:build !js

package inspect_test

import (
	"fmt"
	"net/http"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/inspect"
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
	net := aether.NewClient(aether.Config{CheckDeterminism: true})
	net.OnDivergence(func(d aether.Divergence) {
		fmt.Printf("tick %d: %s gave two results for %s\n", d.Tick, d.System, d.Field)
	})
}
