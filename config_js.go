package aether

import (
	"errors"

	"github.com/aethernet-go/aether/transport"
)

func defaultTransports() ([]transport.Transport, error) {
	return nil, errors.New("aether: a browser has no default transport; put webtransport, websocket or webrtc in Config.Transports")
}
