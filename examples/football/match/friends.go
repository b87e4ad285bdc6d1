package match

import (
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/invite"
	"github.com/aethernet-go/aether/transport/nearby"
)

// title keeps other games out of the list of nearby ones.
const title = "football"

// Nearby starts to list the matches on this network.
func Nearby() (*nearby.List, error) { return nearby.Browse(title) }

// Announce lists a host's match on this network, until the match is closed.
func (m *Match) Announce(name string) (err error) {
	m.announcement, err = nearby.Announce(title, name, m.Invites())
	return err
}

// Code returns the match's invite code, or why a host has none. Both are empty without a hub, and until that has answered.
func (m *Match) Code() (string, error) {
	if m.codes == nil {
		return "", nil
	}
	status := m.codes.Status()
	if !m.Net.IsServer() && m.succession.Server() == nil {
		return status.Code, nil // a guest may have joined by address
	}
	return status.Code, status.Err
}

func codesAmong(transports []transport.Transport) *invite.Transport {
	for _, t := range transports {
		if codes, ok := t.(*invite.Transport); ok {
			return codes
		}
	}
	return nil
}
