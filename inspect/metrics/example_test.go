package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/mlange-42/arche/ecs"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/inspect/metrics"
)

func Example() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	defer app.Close()
	app.AddPlugin(net)
	mux := http.NewServeMux()

	collector, registry := metrics.New(net), prometheus.NewRegistry()
	app.AddPlugin(collector)
	registry.MustRegister(collector)
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))

	if err := app.Update(3 * app.Step()); err != nil {
		fmt.Println(err)
	}
	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(response.Body.String()) {
		if strings.HasPrefix(line, "aether_ticks_total") {
			fmt.Print(line)
		}
	}
	// Output: aether_ticks_total 3
}
