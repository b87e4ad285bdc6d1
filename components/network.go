package components

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/netid"
)

// NetworkEntity makes an entity replicate. The plugin fills in the ID.
type NetworkEntity struct{ ID netid.ID }

// NetworkOwner says whose inputs drive an entity, and who gets its owner-only
// fields. The server moves ownership by writing Client; zero is the server.
type NetworkOwner struct {
	Client netid.ClientID
	// Persistent hands the entity to the server when its owner leaves. Otherwise it is despawned.
	Persistent bool `net:"-"`
}

// Authority lets a client write those of an entity's components that were
// registered as writable. The server takes it back by zeroing or removing it.
type Authority struct{ Client netid.ClientID }

// Relevance holds the rules for who sees an entity, on top of distance. Only the server has it.
type Relevance struct {
	// Always sends the entity at any distance. Critical sends it on every tick while it is in view.
	Always, Critical bool
	// OwnerOnly hides it from all but its owner.
	OwnerOnly bool
	// Room hides it from clients outside that room or team. Everyone is in room zero.
	Room uint32
	// Priority is the base of its priority when a budget is short. Zero means 1.
	Priority float32
	// With makes it appear and update together with another entity.
	With ecs.Entity
}

// Strategy is how a client shows an entity.
type Strategy uint8

// The strategies.
const (
	// Automatic predicts for the owner, if the game has predicted systems, and interpolates otherwise.
	Automatic Strategy = iota
	// Predict runs the predicted systems on it, ahead of the server.
	Predict
	// Interpolate draws it smoothly, a little in the past.
	Interpolate
	// Direct applies each state as it arrives.
	Direct
)

// String returns the strategy's name.
func (s Strategy) String() string {
	return [...]string{"automatic", "predicted", "interpolated", "direct", "unknown"}[min(s, Direct+1)]
}

// Strategies chooses how clients show an entity. Only the server has it, and may change it at any time.
type Strategies struct{ Owner, Others Strategy }

// PredictionGroup makes predicted entities with the same ID replay together, because they interact.
type PredictionGroup struct{ ID uint32 }

// Predicted marks what this client predicts. The plugin adds and removes it, like the tags below.
type Predicted struct{}

// Interpolated marks what this client interpolates.
type Interpolated struct{}

// Simulated marks, during a replay, the entities that are being replayed.
type Simulated struct{}

// Disabled marks an entity whose despawn this client has predicted. Do not draw it.
type Disabled struct{}

// Dormant marks an entity that is out of range and frozen.
type Dormant struct{}

// Ghost marks, in a zone, an entity that another zone owns. It is for reading only. One that is out of reach has no other component.
type Ghost struct{}
