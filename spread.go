package aether

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
)

// PlayerValues holds one value for each of a server's players.
type PlayerValues[T any] struct {
	plugin *Plugin
	t      *schema.Type
}

// PerPlayer registers a value that a server keeps for each player, from join to leave. It moves with the player
// to another zone or to a new host, and is in a zone's checkpoints. No client is sent it but an heir.
func PerPlayer[T any](p *Plugin, given ...Option) *PlayerValues[T] {
	t, _ := compile[T](p, given, false)
	if slices.ContainsFunc(p.zoned.PerPlayer, func(other *schema.Type) bool { return other.Name == t.Name }) {
		p.types.Refuse(fmt.Errorf("aether: %s is registered for players twice; keep one registration and share its handle", t.Name))
	} else if p.types.Open(t.Name) {
		p.zoned.PerPlayer = append(p.zoned.PerPlayer, t)
	}
	return &PlayerValues[T]{p, t}
}

// Of returns a player's value, which starts as zero. Change it only through Set.
func (v *PlayerValues[T]) Of(client *Client) (value T) {
	if s := v.plugin.server; s != nil && s.Has(playerOf(client)) {
		return *(*T)(client.player.Value(v.t))
	}
	return value
}

// Set replaces a player's value with a copy of another. It fails for a player who has left, or has moved to another zone.
func (v *PlayerValues[T]) Set(client *Client, value T) error {
	if client == nil || v.plugin.Client(client.ID()) != client {
		return fmt.Errorf("%w: the player is not on this server; set a value where Plugin.Client finds the player", ErrNotConnected)
	}
	own := v.t.New()
	v.t.Clone(own, unsafe.Pointer(&value))
	*(*T)(client.player.Value(v.t)) = *(*T)(own)
	client.player.Edits++
	return nil
}

// Spread passes an unreliable message of a player's on to the other zones that are within a distance of an entity, or have
// a ghost of it. With the zero entity it goes to every other zone. It arrives in the next tick, or is lost.
// On a server that is no zone it does nothing.
func (m *Messages[T]) Spread(from *Client, around ecs.Entity, distance float64, message T) error {
	switch p := m.plugin; {
	case p.server == nil:
		return m.notServing()
	case len(m.registered.OnSpread) == 0:
		return fmt.Errorf("aether: no zone would hear %s; call its OnSpread", m.registered.Name)
	case !p.server.Has(playerOf(from)):
		return fmt.Errorf("%w: the client is nil, or another server's", ErrNotConnected)
	case p.zone != nil:
		return p.zone.running.Spread(playerOf(from), around, distance, m.registered, m.hold(message))
	}
	return nil
}

// OnSpread calls f with each message that another zone has spread. For a player who is not here, from is a stand-in that has
// the ID, the rooms, the instance, the join payload and the PerPlayer values.
//
// From then on OnServer also gets such a message from a player who has just moved to another zone, and so none is lost on the way.
func (m *Messages[T]) OnSpread(f func(from *Client, message T)) {
	if m.registered.Mode.Reliable() {
		m.plugin.types.Refuse(errors.New("aether: a message that is spread may be lost, and " + m.registered.Name + " is reliable; register it as Unreliable, or use Mail"))
	}
	listen(m.plugin, &m.registered.OnSpread, func(from, value unsafe.Pointer) { f((*Client)(from), *(*T)(value)) }, f == nil)
}
