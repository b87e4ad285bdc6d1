package aether

import (
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/systems/server"
)

// Joins is the handle on what a player sends when joining, such as a name and a loadout.
type Joins[T any] struct {
	plugin  *Plugin
	t       *schema.Type
	payload *T
}

// Join registers the type of the join payload. A game has at most one, of up to 16 KiB.
func Join[T any](p *Plugin, given ...Option) *Joins[T] {
	t, _ := compile[T](p, given, false)
	j := &Joins[T]{p, t, new(T)}
	p.types.RegisterJoin(t)
	p.player.Join = unsafe.Pointer(j.payload)
	return j
}

// Set gives the payload that the local player joins with.
func (j *Joins[T]) Set(payload T) {
	j.t.Clone(unsafe.Pointer(j.payload), unsafe.Pointer(&payload))
}

// Check lets the server refuse a player, who is told the error's text.
func (j *Joins[T]) Check(check func(*Client, T) error) {
	if j.plugin.events.Check = nil; check != nil {
		j.plugin.events.Check = func(p *server.Player) error { return check(clientOf(p), *(*T)(p.Joined)) }
	}
}

// Of returns the payload that a player joined with.
func (j *Joins[T]) Of(client *Client) (payload T) {
	if j.plugin.server == nil || !j.plugin.server.Has(playerOf(client)) {
		return payload
	}
	return *(*T)(client.player.Joined)
}
