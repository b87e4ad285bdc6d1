package migration

import (
	"time"

	"github.com/aethernet-go/aether/internal/title"
	"github.com/aethernet-go/aether/transport"
)

const (
	// beat is how often an heir is sent a copy, and each guest's vote.
	beat = 200 * time.Millisecond
	// hurried is the same for the votes of one who has lost the host, and for their answers.
	hurried = beat / 4
	// urgent is how often a summons is repeated.
	urgent = beat / 8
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

// holderOf returns the first of the listeners that has an invite code, or nil.
func holderOf(listeners []transport.Listener) title.Holder {
	for _, listener := range listeners {
		for {
			if holder, ok := listener.(title.Holder); ok {
				return holder
			}
			wrapper, ok := listener.(interface{ Unwrap() transport.Listener })
			if !ok {
				break
			}
			listener = wrapper.Unwrap()
		}
	}
	return nil
}
