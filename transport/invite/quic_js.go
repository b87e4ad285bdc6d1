package invite

import (
	"context"

	"github.com/coder/websocket"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

// dialOptions leaves certificates to the browser.
func dialOptions(address.Address, string, bool) (*websocket.DialOptions, error) { return nil, nil }

func (h remoteHub) join(ctx context.Context, code string, cfg transport.DialConfig) (transport.Conn, error) {
	udp, pairing, err := h.call(ctx, protocol.Call{Code: code})
	if err != nil {
		return nil, err
	}
	return h.dialWebRTC(udp, pairing, remaining(ctx, cfg))
}

// quicHost does nothing in a page, which has no socket.
type quicHost struct{}

func listenQUIC(transport.ListenConfig) (*quicHost, error) { return &quicHost{}, nil }

func (*quicHost) ways() protocol.Ways    { return protocol.Ways{} }
func (*quicHost) accept() transport.Conn { return nil }
func (*quicHost) Close() error           { return nil }

func (*quicHost) pairer(context.Context, address.Address) (func(protocol.Pairing), error) {
	return func(protocol.Pairing) {}, nil
}
