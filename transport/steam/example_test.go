package steam_test

import (
	"context"
	"errors"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/steam"
)

func Example() {
	const mySteamID, hostSteamID = 76561197960265730, 76561197960265729
	over := []transport.Transport{steam.New(steam.Config{})}

	host := aether.NewHost(aether.Config{
		Transports: over,
		ClientID:   hostSteamID,
		Authenticate: func(_ context.Context, c transport.Credentials) error {
			if id, ok := steam.PeerID(c.RemoteAddr); !ok || aether.ClientID(id) != c.Client {
				return errors.New("join under your own Steam ID")
			}
			return nil
		},
	})
	guest := aether.NewClient(aether.Config{Transports: over, ClientID: mySteamID, ServerAddr: "steam://76561197960265729"})
	_, _ = host, guest
}
