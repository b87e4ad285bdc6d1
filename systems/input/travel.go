package input

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// Pressed reports whether presses of a player's still wait for their ticks.
func (s *Set) Pressed(client netid.ClientID) bool {
	return slices.ContainsFunc(s.kinds, func(k kind) bool { return k.pressed(client) })
}

func (in *Input[T]) pressed(client netid.ClientID) bool {
	from := in.players[client]
	return from != nil && slices.ContainsFunc(from.latest, func(l latched[T]) bool {
		return slices.ContainsFunc(l.waiting, func(presses uint8) bool { return presses > 0 })
	})
}

// Prime gives a player who comes from another server the input that was last taken there, to repeat if the next is late. Its presses are spent.
func (s *Set) Prime(from *Remote, frame *wire.InputFrame) {
	s.read(from, frame)
	for _, k := range s.kinds {
		k.activate(from.Client, frame.Tick, false)
	}
}
