package workload

import (
	"fmt"
	"strings"

	"github.com/aethernet-go/aether/components"
)

// Scene is a set of bodies in motion. The same scene always moves the same way.
type Scene interface {
	Spec() Spec
	// Bodies returns the bodies by slot. It is the same slice on every call:
	// Step updates it in place, and the caller must not write to it.
	Bodies() []Body
	// Step advances one step. It allocates nothing.
	Step()
}

// Spec says how to run a scene.
type Spec struct {
	Name           string
	StepsPerSecond int
	WarmUpSteps    int
	TimedSteps     int
	Clients        int
	// ViewRadius is how far a client sees from its ViewSlot on the ground
	// plane, x and z. At 0 it sees everything.
	ViewRadius  float64
	HasHealth   bool
	HasRotation bool
	// Played says that each client is a player, who looks from an entity of its own.
	Played bool
}

// Body is the entity in one slot.
type Body struct {
	Position components.Vec3
	Rotation components.Quat
	// Health is from 0 to 100.
	Health uint8
	// Alive is false while the slot has no entity.
	Alive bool
	// Generation changes when the slot gets a new entity.
	Generation uint32
}

const slotsPerClient = 100

// ViewSlot returns the slot that a client looks from, in a scene with a view
// radius. Its entity is never replaced.
func ViewSlot(client int) int { return slotsPerClient * client }

// Sees reports whether a client sees the body in a slot.
func (s Spec) Sees(bodies []Body, client, slot int) bool {
	if !bodies[slot].Alive || s.ViewRadius == 0 {
		return bodies[slot].Alive
	}
	d := bodies[slot].Position.Sub(bodies[ViewSlot(client)].Position)
	return d.X*d.X+d.Z*d.Z <= s.ViewRadius*s.ViewRadius
}

// Names returns the names that New knows.
func Names() []string {
	return []string{"room", "siege", "world", "world-resting", "match", "bob", "sway", "wander"}
}

// New returns the named scene before its first step. "world-resting" is "world"
// plus ten times its 80,000 resting entities, out of every view.
func New(name string) (Scene, error) {
	world := swarmPlan{entities: 100_000, clients: 1000, movingPercent: 20, side: 3200, radius: 100, churn: 20}
	switch name {
	case "room":
		return newSwarm(name, swarmPlan{entities: 1000, clients: 32, movingPercent: 100, side: 300, churn: 1}), nil
	case "siege":
		return Siege(10_000), nil
	case "world":
		return newSwarm(name, world), nil
	case "world-resting":
		world.outOfView = 800_000
		return newSwarm(name, world), nil
	case "match":
		s := newSwarm(name, swarmPlan{entities: 1000, clients: 100, movingPercent: 30, side: 560, churn: 1})
		s.spec.Played, s.spec.WarmUpSteps = true, 90
		return s, nil
	case "bob":
		return newBob(), nil
	case "sway":
		return newSway(), nil
	case "wander":
		return newWander(), nil
	}
	return nil, fmt.Errorf("unknown workload %q; choose one of %s", name, strings.Join(Names(), ", "))
}

// Siege returns the siege scene's field with any number of entities.
func Siege(entities int) Scene {
	return newSwarm("siege", swarmPlan{entities: entities, clients: 100, movingPercent: 100, side: 560, radius: 100, churn: entities / 1000})
}

// stage is the part that all scenes share.
type stage struct {
	spec   Spec
	bodies []Body
}

func (s *stage) Spec() Spec     { return s.spec }
func (s *stage) Bodies() []Body { return s.bodies }
