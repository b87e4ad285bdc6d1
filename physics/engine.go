package physics

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// Engine is what the kit needs of a physics engine. B is the component that holds all of a body's motion, and S the one that says how it is built.
type Engine[B, S any] interface {
	// Err returns a mistake in the engine's settings, which stops the app's start.
	Err() error
	// Create builds a body. The kit builds it again if its shape changes.
	Create(shape S) (Collider[B], error)
	// Step moves some bodies on by a tick, and appends their contacts. A client steps past ticks again, with any
	// subset of the bodies. So the result may depend only on the step, and on what was kept from the tick before it.
	Step(*Step[B])
}

// Collider is the engine's side of one body.
type Collider[B any] interface {
	// Bounds covers the body from now until that many seconds on, at its present speed. The time may be negative.
	Bounds(body *B, seconds float64) Box
	// Activity says whether the body needs a step.
	Activity(body *B) Activity
	// Wake ends a body's sleep.
	Wake(body *B)
	// Destroy frees it.
	Destroy()
}

// Activity says whether a body moves.
type Activity uint8

// The activities.
const (
	// Awake bodies are stepped.
	Awake Activity = iota
	// Asleep bodies are stepped only while an awake one may touch them.
	Asleep
	// Fixed bodies stand still whatever hits them.
	Fixed
)

// Step is one tick's work for an engine.
type Step[B any] struct {
	Tick    aether.Tick
	Seconds float64
	// Members are in the order of their network IDs, which is the same on every side.
	Members []Member[B]
	// Pairs are the members that may touch, by index, with the lower first. They are sorted.
	Pairs [][2]int
	// Contacts is empty at first. The engine appends each contact once, as either of its bodies sees it.
	Contacts []Contact
}

// Member is a body that takes part in a step.
type Member[B any] struct {
	Entity   ecs.Entity
	Collider Collider[B]
	// Body is for the engine to read, and to write the result to.
	Body *B
	// Ghost marks an obstacle that this side does not simulate now. Its Body is an estimate for the end of the step, and what is written to it is dropped.
	Ghost bool
}

// Contact is a place where two bodies touch.
type Contact struct {
	Entity, Other ecs.Entity
	// Normal points from Entity to Other. Speed is how fast they were closing along it before the step.
	Point, Normal components.Vec3
	Speed         float64
	// Sensor says that they overlap and do not push each other. Point, Normal and Speed are then zero.
	Sensor bool
}
