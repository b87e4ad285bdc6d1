package flight

import "github.com/aethernet-go/aether/components"

// Model is a way of moving, over its input, Sync and Aux types. Code that
// predicts needs nothing else, so one model can replace another.
type Model[Input, Sync, Aux any] interface {
	// Step returns the state dt seconds later. It depends on its arguments
	// alone. A nil world is empty space.
	Step(input Input, sync Sync, aux Aux, world Collider, dt float64) Sync
	// Sample returns input with the environment that field has at the body,
	// in place of whatever it held. A client calls it as it makes an input, the
	// server before it steps, and a replay never. A nil field is a vacuum.
	Sample(input Input, sync Sync, field Field) Input
	// Transform returns where the body is.
	Transform(sync Sync) components.Transform
	// Check returns an error that names a value Step cannot work with.
	Check(aux Aux) error
}

var (
	_ Model[ShipInput, ShipSync, ShipAux]       = Ship{}
	_ Model[WalkerInput, WalkerSync, WalkerAux] = Walker{}
)
