//go:build !js

package cluster_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/lobby"
)

type (
	Hero    struct{ Gold int32 }
	Gate    struct{ To string }
	Whisper struct{ Text string }
)

// register is the part of the game that servers and clients share.
func register(net *aether.Plugin) (*aether.Component[Hero], *aether.Messages[Gate], *aether.Messages[Whisper]) {
	return aether.Replicate[Hero](net), aether.Message[Gate](net, aether.ReliableOrdered), aether.Message[Whisper](net, aether.ReliableOrdered)
}

func setup(room *cluster.Room) error {
	heroes, gates, whispers := register(room.Net)
	room.Net.OnJoin(func(player *aether.Client) {
		if room.Character(player).IsZero() {
			_ = room.SetCharacter(player, player.Spawn(heroes.ID()))
		}
		heroes.Get(room.Character(player)).Gold += 10
	})
	gates.OnServer(func(player *aether.Client, gate Gate) {
		room.Transfer(player, lobby.Request{Kind: "dungeon", Properties: map[string]string{"map": gate.To}}, nil)
	})
	cluster.OnMessage(room, func(to *aether.Client, whisper Whisper) {
		_ = whispers.SendTo(to, whisper)
	})
	return nil
}

func kinds() map[string]cluster.Kind {
	return map[string]cluster.Kind{
		"town":    {Setup: setup, MaxPlayers: 200, Characters: true, Lasting: true},
		"dungeon": {Setup: setup, MaxPlayers: 4, Characters: true},
	}
}

func ExampleRun() {
	err := cluster.Run(context.Background(), cluster.Config{Kinds: kinds(), HubAddr: "127.0.0.1:4400", AdminAddr: "127.0.0.1:4401"})
	if err != nil {
		log.Fatal(err)
	}
}

// A player joins a town, and walks with their character into a dungeon.
func Example() {
	dir, _ := os.MkdirTemp("", "aether")
	defer func() { _ = os.RemoveAll(dir) }()
	const anyPort = "127.0.0.1:0"
	node, err := cluster.Start(cluster.Config{Kinds: kinds(), Dir: dir, NATSAddr: anyPort, BindAddr: anyPort, HubAddr: anyPort, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = node.Close() }()
	hubURL := node.Status().HubURL

	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{ManualConnect: true})
	app.AddPlugin(net)
	heroes, gates, _ := register(net)
	rooms := lobby.New(net, lobby.Config{Hub: hubURL})
	app.AddPlugin(rooms)
	rooms.OnJoin(func(room lobby.Room) { fmt.Println("in a", room.Kind) })
	rooms.OnError(func(err error) { app.Stop(err) })
	rooms.Join(lobby.Request{Kind: "town"})

	heroes.OnAdd(func(e ecs.Entity) {
		fmt.Println("gold:", heroes.Get(e).Gold)
		if room, _ := rooms.Room(); room.Kind == "town" {
			_ = gates.Send(Gate{To: "crypt"})
		} else {
			app.Stop(nil)
		}
	})
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if err := app.Run(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// in a town
	// gold: 10
	// in a dungeon
	// gold: 20
}

func ExampleSend() {
	_ = cluster.Kind{Setup: func(room *cluster.Room) error {
		room.Net.OnJoin(func(player *aether.Client) {
			friend := player.ID() + 1
			cluster.Send(room, cluster.Address{Player: friend}, Whisper{"your friend is online"}, nil)
			room.Locate(friend, func(id string, err error) { fmt.Println(id, err) })
		})
		return nil
	}}
}

func ExampleNode_Open() {
	ctx := context.Background()
	node, err := cluster.Start(cluster.Config{Kinds: kinds()})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := node.Open(ctx, lobby.Request{Kind: "town", Room: "riverside"}); err != nil {
		log.Print(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/hub/", node.Hub())
	go func() { log.Print(http.ListenAndServe("127.0.0.1:8080", mux)) }()
	if err := node.Run(ctx); err != nil {
		log.Fatal(err)
	}
}

func ExampleConfig_choose() {
	_ = cluster.Config{
		Choose: func(_ aether.ClientID, _ lobby.Request, rooms iter.Seq[lobby.Room]) (string, error) {
			for room := range rooms {
				if room.Properties["phase"] != "ending" {
					return room.ID, nil
				}
			}
			return "", nil
		},
	}
}
