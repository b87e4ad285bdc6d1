package voice

import "github.com/aethernet-go/aether"

// Frames lets a test send what the kit never would.
func (c *Chat) Frames() *aether.Messages[[]byte] { return c.frames }

// Relay runs the server's whole path for one frame from each speaker, as one tick does.
func (c *Chat) Relay(speakers []*aether.Client, frame []byte) {
	for _, speaker := range speakers {
		c.relay.admit(speaker, frame)
	}
	c.relay.forward(nil)
}
