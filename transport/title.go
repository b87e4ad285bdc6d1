package transport

import "errors"

// Title is the right to an address that a hub grants to one host at a time, such as an invite code.
// Whoever has it can take the address over, so give it only to an heir.
type Title struct {
	Secret string
	Epoch  uint64
}

// ErrSuperseded says that the hub has granted the address to another host, for the same epoch or a later one.
var ErrSuperseded = errors.New("aether: another host has taken over the invite code; join it as a guest")
