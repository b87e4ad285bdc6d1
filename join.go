package aether

import (
	"unsafe"

	"github.com/aethernet-go/aether/systems"
)

// Joins is the handle on what a player sends when joining, such as a name and a loadout.
type Joins[T any] struct {
	plugin     *Plugin
	registered *systems.Join
}

// Join registers the type of the join payload. A game has at most one, of up to 16 KiB.
func Join[T any](p *Plugin, given ...Option) *Joins[T] {
	t, _ := compile[T](p, given, false)
	return &Joins[T]{p, p.core.RegisterJoin(t)}
}

// Set gives the payload that the local player joins with.
func (j *Joins[T]) Set(payload T) {
	j.registered.Type.Clone(j.registered.Value, unsafe.Pointer(&payload))
}

// Check lets the server refuse a player, who is told the error's text.
func (j *Joins[T]) Check(check func(*Client, T) error) {
	if j.registered.Check = nil; check != nil {
		j.registered.Check = func(p *systems.Peer) error { return check(clientOf(p), *(*T)(p.Joined)) }
	}
}

// Of returns the payload that a player joined with.
func (j *Joins[T]) Of(client *Client) (payload T) {
	if client == nil || client.peer.Server != j.plugin.core.Server {
		return payload
	}
	return *(*T)(client.peer.Joined)
}
