//go:build !js

package agones_test

import (
	"context"
	"log"

	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/cluster/agones"
)

func ExampleRun() {
	setup := func(*cluster.Room) error { return nil }
	config := cluster.Config{Kinds: map[string]cluster.Kind{"match": {Setup: setup}}}
	if err := agones.Run(context.Background(), config, nil); err != nil {
		log.Fatal(err)
	}
}
