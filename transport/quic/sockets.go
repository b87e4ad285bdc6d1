//go:build !js

package quic

import (
	"sync"

	"github.com/aethernet-go/aether/transport/internal/quiclink"
	"github.com/aethernet-go/aether/transport/internal/quicport"
)

// listening is embedded under this name, so that package webtransport can share it and a game cannot see it.
type listening = quicport.Pool

// sockets is what a Transport has open.
type sockets struct {
	listening
	mu      sync.Mutex
	clients map[*quiclink.Client]struct{}
}

func newSockets(cfg Config) sockets {
	return sockets{listening: quicport.NewPool(quicport.Settings{
		Addr: cfg.Addr, PublicHost: cfg.PublicHost, DisableDatagrams: cfg.DisableDatagrams, ListenPacket: cfg.ListenPacket,
	})}
}
