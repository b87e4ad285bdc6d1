package migration

import (
	"context"
	"time"

	"github.com/aethernet-go/aether/transport"
)

const (
	// beat is how often an heir is sent a copy, and each guest's vote.
	beat = 200 * time.Millisecond
	// lately is how long ago a peer may have been heard, and still count as being there.
	lately = 1500 * time.Millisecond
)

// Config holds the settings, with defaults filled in.
type Config struct {
	Heirs int
	// Timeout is the host's silence after which the first heir takes over.
	Timeout    time.Duration
	Transports []transport.Transport
	// Listen is for an heir. Dial is the player's own, in which the game may change the token.
	Listen transport.ListenConfig
	Dial   *transport.DialConfig
}

// hub is a transport whose address a hub grants to one host at a time, as transport/invite's is.
type hub interface {
	Schemes() []string
	Title() transport.Title
	Inherit(context.Context, transport.Title) error
	Epoch(ctx context.Context, addr string) (uint64, error)
	Superseded() bool
}

// hub returns the first such transport, or nil.
func (c *Config) hub() hub {
	for _, t := range c.Transports {
		if h, ok := t.(hub); ok {
			return h
		}
	}
	return nil
}
