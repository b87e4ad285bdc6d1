package aether

import (
	"unsafe"

	"github.com/aethernet-go/aether/systems"
)

// A Client is a peer and nothing more, so each converts to the other for free,
// and the peer's exported fields stay out of the API.

func clientOf(peer *systems.Peer) *Client { return (*Client)(unsafe.Pointer(peer)) }

func peerOf(client *Client) *systems.Peer { return (*systems.Peer)(unsafe.Pointer(client)) }
