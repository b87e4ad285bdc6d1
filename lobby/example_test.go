package lobby_test

import (
	"errors"
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/lobby"
)

func Example() {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{ManualConnect: true})
	app.AddPlugin(net)
	rooms := lobby.New(net, lobby.Config{Hub: "http://127.0.0.1:4400"})
	app.AddPlugin(rooms)

	rooms.OnJoin(func(room lobby.Room) { fmt.Println("your friends can join with the code", room.ID) })
	rooms.OnError(func(err error) { fmt.Println("full:", errors.Is(err, lobby.ErrFull), err) })
	rooms.Join(lobby.Request{Kind: "duel", Private: true})
}

func ExampleLobby_List() {
	var rooms *lobby.Lobby // from lobby.New
	rooms.List(lobby.Request{Kind: "duel", Properties: map[string]string{"map": "crypt"}}, func(found []lobby.Room, err error) {
		if err == nil && len(found) > 0 {
			rooms.Join(lobby.Request{Room: found[0].ID})
		}
	})
}
