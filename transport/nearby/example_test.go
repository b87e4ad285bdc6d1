package nearby_test

import (
	"fmt"
	"log"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/transport/nearby"
)

func ExampleAnnounce() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.New(aether.RoleHost, aether.Config{})
	app.AddPlugin(net)
	if err := app.Start(); err != nil {
		log.Fatal(err)
	}
	announcement, err := nearby.Announce("football", "Sunday league", net.Addrs())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = announcement.Close() }()
}

func ExampleBrowse() {
	list, err := nearby.Browse("football")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = list.Close() }()
	// On each frame of the menu:
	for _, game := range list.Games() {
		fmt.Println(game.Name, game.Addr)
	}
}
