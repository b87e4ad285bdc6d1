//go:build !js

package aether

import (
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
)

func defaultTransports() ([]transport.Transport, error) {
	return []transport.Transport{quic.New(quic.Config{})}, nil
}
