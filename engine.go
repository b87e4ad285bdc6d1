package aether

import (
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/world"
)

// OnCorrect calls f on a client whenever prediction has written over an entity's components, with its history or
// with the server's values. They are then as of the end of that tick, and a replay goes on from the next.
// It follows OnRollback's restore, so this is where an outside engine takes a correction.
func (p *Plugin) OnCorrect(f func(e ecs.Entity, tick Tick)) {
	listen(p, &p.hooks.Correct, f, f == nil)
}

// Track calls added when an entity gets this component, and removed with its last value when the entity loses it,
// despawns, or is there when the app closes. Both run on every role, for any entity of the world, after the system that made the change.
func (c *Component[T]) Track(added func(e ecs.Entity, value T), removed func(e ecs.Entity, last T)) {
	p := c.plugin
	if added == nil || removed == nil {
		p.types.Refuse(fmt.Errorf("aether: %s.Track needs both functions; pass added and removed", c.registered.Name))
		return
	}
	if !p.types.Open(c.registered.Name + ".Track") {
		return
	}
	if track := func() { world.Track(p.world, c.registered.ID, added, removed) }; p.world.App != nil {
		track()
	} else {
		p.pending = append(p.pending, track)
	}
}

// PredictLocally has a client predict an entity that the server has it interpolate, or stop that, from the next frame.
// Visual eases from one time to the other. The server is not told: it sends no more than before, and nothing while the
// entity rests. It sends no shared inputs for it either, and SeenBy still gives it as interpolated. On a server it does nothing.
func (p *Plugin) PredictLocally(e ecs.Entity, on bool) {
	if p.client != nil {
		p.client.Screen.PredictLocally(e, on)
	}
}

// Interact says, from predicted code, that two entities may affect each other in this tick or the next.
// A replay of either then takes in the other from this tick on, with no PredictionGroup. On a server it does nothing.
func (p *Plugin) Interact(a, b ecs.Entity) {
	if p.client != nil {
		p.client.Screen.Predictor.Interact(a, b)
	}
}
