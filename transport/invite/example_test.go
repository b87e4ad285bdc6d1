//go:build !js

package invite_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite"
	"github.com/aethernet-go/aether/transport/invite/hub"
)

func Example() {
	server, err := hub.Start(hub.Config{Addr: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = server.Close() }()
	hubURL := server.URL()

	codes := invite.New(invite.Config{Hub: hubURL})
	host := aether.New(aether.RoleHost, aether.Config{BindAddr: "127.0.0.1:0", Transports: []transport.Transport{codes}})
	hostApp := start(host)
	defer hostApp.Close()
	playUntil(func() bool { return codes.Status().Code != "" }, hostApp)

	typed := codes.Status().Code
	guest := aether.NewClient(aether.Config{
		ServerAddr: invite.Address(typed),
		Transports: []transport.Transport{invite.New(invite.Config{Hub: hubURL})},
	})
	guestApp := start(guest)
	defer guestApp.Close()
	playUntil(func() bool { return guest.Synced() && !guest.Stats().Relayed }, hostApp, guestApp)
	fmt.Println("joined directly, with a code of", len(typed), "characters")
	// Output: joined directly, with a code of 6 characters
}

func start(net *aether.Plugin) *aether.App {
	world := ecs.NewWorld()
	app := aether.NewApp(&world)
	app.AddPlugin(net)
	return app
}

func playUntil(done func() bool, apps ...*aether.App) {
	const frame = 5 * time.Millisecond
	for frames := time.Tick(frame); !done(); <-frames {
		for _, app := range apps {
			if err := app.Update(frame); err != nil {
				log.Fatal(err)
			}
		}
	}
}
