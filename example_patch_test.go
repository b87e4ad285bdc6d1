package aether_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

func ExampleConfig_olderSchemas() {
	network := []transport.Transport{local.New()}
	var apps []*aether.App
	start := func(net *aether.Plugin) *aether.Plugin {
		world := ecs.NewWorld()
		apps = append(apps, aether.NewApp(&world))
		apps[len(apps)-1].AddPlugin(net)
		return net
	}

	// The patch has added Mana, and a message.
	type Hero struct{ Health, Mana int }
	type Bulletin struct{ Text string }
	net := start(aether.NewServer(aether.Config{
		Version: 14, OldestVersion: 12, OlderSchemas: true,
		Transports: network,
	}))
	aether.Replicate[Position](net, aether.Required())
	heroes, bulletins := aether.Replicate[Hero](net), aether.Message[Bulletin](net, aether.ReliableOrdered)
	net.OnJoin(func(player *aether.Client) {
		*heroes.Get(player.Spawn(heroes.ID())) = Hero{Health: 80, Mana: 30}
		fmt.Println("version", player.Version(), "joins:", bulletins.SendTo(player, Bulletin{"Spells are here"}))
	})

	for _, version := range []uint64{11, 13} {
		type Hero struct{ Health int }
		old := start(aether.NewClient(aether.Config{Version: version, Transports: network}))
		aether.Replicate[Position](old)
		heroes := aether.Replicate[Hero](old)
		old.OnSpawn(func(e ecs.Entity) { fmt.Printf("it sees %+v\n", *heroes.Get(e)) })
		old.OnState(func(state aether.State, reason aether.Reason) {
			if state == aether.Disconnected && reason.Cause == transport.CauseVersion {
				fmt.Println(reason.Text)
			}
		})
	}
	for range 30 {
		for _, app := range apps {
			if err := app.Update(time.Second / 60); err != nil {
				log.Fatal(err)
			}
		}
	}
	for _, app := range apps {
		app.Close()
	}
	// Output:
	// this client is version 11, and the server takes version 12 or later; update the game
	// version 13 joins: <nil>
	// it sees {Health:80}
}
