package bench

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
	"github.com/aethernet-go/aether/components"
)

// audit compares what client 0 has received with what the scene held at the same tick.
type audit struct {
	*Rig
	trails map[aether.NetworkID]*trail
	// ages counts changed entities by how many steps their oldest change had been on its way.
	ages               []int
	distance, rotation float64
}

// trail is an entity's true states, from the one that the client has on.
type trail struct {
	slot   int
	states []stamped
}

type stamped struct {
	tick aether.Tick
	workload.Body
}

// note follows a step.
func (a *audit) note(timed bool) {
	bodies, tick := a.Server.Scene.Bodies(), a.Server.App.Tick()
	for _, slot := range a.Server.Changed {
		id := a.Server.Net.ID(a.Server.Entities[slot])
		if !a.sees(slot) {
			delete(a.trails, id)
			continue
		}
		if a.trails[id] == nil {
			a.trails[id] = &trail{slot: slot}
		}
		a.trails[id].states = append(a.trails[id].states, stamped{tick, bodies[slot]})
	}
	for id, t := range a.trails {
		if a.Server.Net.Entity(id).IsZero() || !a.sees(t.slot) {
			delete(a.trails, id)
			continue
		}
		got, confirmed := a.Client.Transform.ConfirmedByID(id)
		have := -1
		for have+1 < len(t.states) && t.states[have+1].tick <= confirmed {
			have++
		}
		if have >= 0 {
			a.compare(got, t.states[have].Body)
		}
		if timed && t.states[len(t.states)-1].tick == tick {
			age := 0
			if have+1 < len(t.states) {
				age = int(tick-t.states[have+1].tick) + 1
			}
			a.ages = append(a.ages, make([]int, max(0, age+1-len(a.ages)))...)
			a.ages[age]++
		}
		t.states = slices.Delete(t.states, 0, max(have, 0))
	}
}

// sees reports whether client 0 should have a body. A player's view is not the scene's to know.
func (a *audit) sees(slot int) bool {
	if a.spec.Played {
		return a.Server.Net.Client(1).Sees(a.Server.Entities[slot])
	}
	return a.spec.Sees(a.Server.Scene.Bodies(), 0, slot)
}

func (a *audit) compare(got components.Transform, want workload.Body) {
	d := got.Position.Sub(want.Position)
	a.distance = max(a.distance, math.Abs(d.X), math.Abs(d.Y), math.Abs(d.Z))
	if a.spec.HasRotation {
		a.rotation = max(a.rotation, got.Rotation.Angle(want.Rotation)*180/math.Pi)
	}
}

// age returns the age in steps that a fraction of the changed entities were within.
func (a *audit) age(fraction float64) int {
	total, within := 0, 0
	for _, count := range a.ages {
		total += count
	}
	for age, count := range a.ages {
		if within += count; float64(within) >= fraction*float64(total) {
			return age
		}
	}
	return 0
}

// drain steps the resting scene until client 0 has just what the scene says that it sees, and returns how many entities that is.
func (a *audit) drain() (int, error) {
	if a.spec.Played {
		if err := a.Server.Net.SetPaused(true); err != nil {
			return 0, err
		}
	}
	err := errors.New("no step was run")
	for step := 0; err != nil && step < 10*a.spec.StepsPerSecond; step++ {
		if err := a.Idle(); err != nil {
			return 0, err
		}
		if step%8 == 0 {
			err = aethertest.Diff(a.Server.Net, a.Client.Net)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("client 0 does not agree with the server at the end: %w", err)
	}
	bodies, visible := a.Server.Scene.Bodies(), 0
	for slot, e := range a.Server.Entities {
		if e.IsZero() || !a.sees(slot) {
			continue
		}
		got := a.Client.Transform.Get(a.Client.Net.Entity(a.Server.Net.ID(e)))
		if visible++; got == nil {
			return 0, fmt.Errorf("client 0 lacks the entity in slot %d at the end", slot)
		}
		a.compare(*got, bodies[slot])
	}
	query := a.Client.World.Query(ecs.All(a.Client.Transform.ID()))
	defer query.Close()
	if query.Count() != visible && !a.options.Buckets && !a.spec.Played {
		return 0, fmt.Errorf("client 0 has %d entities at the end and should see %d", query.Count(), visible)
	}
	return query.Count(), nil
}

// updates counts the changed entities in view in the last step, over all clients. Among players it counts all in view.
func (r *Rig) updates() (count int) {
	if r.spec.Played {
		for client := range r.Server.Net.Clients() {
			count += client.Stats().Visible
		}
		return count
	}
	if r.spec.ViewRadius == 0 {
		return len(r.Server.Changed) * r.spec.Clients
	}
	bodies, strips := r.Server.Scene.Bodies(), map[int][]int{}
	strip := func(slot int) int { return int(math.Floor(bodies[slot].Position.X / r.spec.ViewRadius)) }
	for _, slot := range r.Server.Changed {
		strips[strip(slot)] = append(strips[strip(slot)], slot)
	}
	for client := range r.spec.Clients {
		for offset := -1; offset <= 1; offset++ {
			for _, slot := range strips[strip(workload.ViewSlot(client))+offset] {
				if r.spec.Sees(bodies, client, slot) {
					count++
				}
			}
		}
	}
	return count
}
