package aether

import (
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/input"
)

// Inputs carries one type of input from players to the server, a value for each tick.
type Inputs[T any] struct {
	plugin     *Plugin
	registered *input.Input[T]
}

// Input registers a type of input. A bool tagged `net:"press"` is a button
// press: it is true for exactly one tick, whatever the frame rate and the loss.
func Input[T any](p *Plugin, given ...Option) *Inputs[T] {
	t, o := compileAny[T](p, given, false)
	return &Inputs[T]{p, input.Register[T](p.inputs, t, o.shared)}
}

// Set gives the local player's input for every entity that the player owns. It holds until the next Set, but for presses.
func (in *Inputs[T]) Set(input T) { in.registered.Set(ecs.Entity{}, input) }

// SetFor gives one entity an input of its own. The server ignores and counts it if the player is not the owner.
func (in *Inputs[T]) SetFor(e ecs.Entity, input T) {
	if !e.IsZero() {
		in.registered.Set(e, input)
	}
}

// Sample calls f for the local player's input at the start of each tick, in place of Set.
func (in *Inputs[T]) Sample(f func(*T)) { in.registered.Sample = f }

// For returns the input that drives an entity in the tick that is being simulated or replayed. It is zero if nobody's does.
// A client has another player's input only if the type is Shared and it predicts the entity.
func (in *Inputs[T]) For(e ecs.Entity) T {
	in.plugin.attached("Inputs.For")
	return in.registered.For(e)
}

// Of returns, on a server, what a player gave to Set for this tick. It serves a player with no entity.
func (in *Inputs[T]) Of(client *Client) T {
	if client == nil || in.plugin.Client(client.ID()) != client {
		return *new(T)
	}
	return in.registered.Of(client.ID())
}

// Check lets the server look at or change each input that a player has given, before it is used.
// A Shared input is checked once more before others get it.
func (in *Inputs[T]) Check(check func(from *Client, input *T)) {
	if in.registered.Check = nil; check != nil {
		in.registered.Check = func(id ClientID, value *T) { check(in.plugin.Client(id), value) }
	}
}

// Prepare completes an entity's input on both sides, once per tick and never in
// a replay. It can fill fields tagged `net:"-"` with samples of the world, so
// that a replay need not repeat them and the server need not trust them.
func (in *Inputs[T]) Prepare(prepare func(e ecs.Entity, input *T)) { in.registered.Prepare = prepare }

// Guess lets a client change its guess at a Shared input that has not come yet. guess is given the newest input, without
// its presses, and how many ticks old that is. It must depend on nothing else.
func (in *Inputs[T]) Guess(guess func(input *T, age int)) {
	if !in.registered.Shared() {
		in.plugin.types.Refuse(fmt.Errorf("aether: %s has a Guess, and other players never get it; register it with aether.Shared", in.registered.Name()))
	}
	in.registered.Guess = guess
}

// SetInputDelay makes the local player's inputs take effect some ticks after they are given, so that less is predicted
// and corrected. The delay follows the round trip from least to most, which is at most 32. It can be changed at any time.
func (p *Plugin) SetInputDelay(least, most int) error { return p.inputs.Delay.Limit(least, most) }

// InputDelay returns by how many ticks the local player's inputs are delayed now.
func (p *Plugin) InputDelay() int { return p.inputs.Delay.Ticks() }
