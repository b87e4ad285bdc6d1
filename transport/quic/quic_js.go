package quic

import (
	"context"
	"errors"

	"github.com/aethernet-go/aether/transport"
)

var errBrowser = errors.New("aether: a browser has no raw QUIC; pass in the webtransport or websocket transport")

type sockets struct{}

func newSockets(Config) sockets { return sockets{} }

// Listen fails in a browser.
func (*Transport) Listen(transport.ListenConfig) (transport.Listener, error) { return nil, errBrowser }

// Dial fails in a browser.
func (*Transport) Dial(transport.DialConfig) (transport.Conn, error) { return nil, errBrowser }

// Migrate fails in a browser.
func (*Transport) Migrate(context.Context) error { return errBrowser }
