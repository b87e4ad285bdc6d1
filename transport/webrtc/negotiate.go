package webrtc

import (
	"context"
	"time"
)

// gatherTimeout is how long a slow STUN or TURN server may delay a join.
const gatherTimeout = 2 * time.Second

// role is the type of a session description.
type role string

const (
	offer  role = "offer"
	answer role = "answer"
)

const (
	noRoute       = "no route was found between the peers, or it failed; if both are behind NATs, set ICEServers"
	channelClosed = "the data channel closed"
	extraChannel  = "the peer opened a data channel of its own"
	noLoopback    = "the host offers WebRTC only on loopback, which some browsers, such as Firefox, do not use; " +
		"set its UDPAddr to 0.0.0.0:0 or another address of the machine, or list a WebSocket address too"
)

// describe returns our side with its candidates, so that signalling takes one exchange.
func (p *peer) describe(ctx context.Context, r role) (description, error) {
	gathered, err := p.gather(ctx, r)
	if err != nil {
		return description{}, err
	}
	select {
	case <-gathered:
	case <-time.After(gatherTimeout):
	case <-ctx.Done():
		return description{}, ctx.Err()
	}
	return parseDescription(p.localSDP())
}
