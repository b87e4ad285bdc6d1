package voice

import "github.com/aethernet-go/aether"

// Frames lets a test send what the kit never would.
func (c *Chat) Frames() *aether.Messages[[]byte] { return c.frames }
