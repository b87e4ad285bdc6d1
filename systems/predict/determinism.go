package predict

import (
	"fmt"
	"slices"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/world"
)

// Divergence is a predicted system that gave two results from the same state.
type Divergence struct {
	Tick   netid.Tick
	System string
	// Entity is zero for a resource.
	Entity world.Entity
	Field  string
}

// runTwice rehearses a system, rewinds, runs it in earnest, and reports where the two differ.
func (pr *Predictor) runTwice(name string, system ecs.System) {
	tick := pr.world.App.Tick()
	cast := slices.DeleteFunc(slices.Clone(pr.predicted), func(p *prediction) bool { return !pr.live(p) })
	each := func(visit func(*prediction)) {
		for _, p := range cast {
			if pr.live(p) && !pr.world.IsLocked() {
				visit(p)
			}
		}
	}
	each(func(p *prediction) {
		// Restoring forgets dead references, and both runs must start alike.
		pr.save(p, beforeSlot, false)
		pr.restore(p, beforeSlot)
	})
	pr.shared.save(beforeSlot, tick)

	pr.rehearsing = true
	ecs.Rehearse(pr.world.App, system)
	pr.rehearsing = false
	each(func(p *prediction) {
		pr.save(p, rehearsedSlot, false)
		pr.restore(p, beforeSlot)
	})
	pr.shared.saveResources(rehearsedSlot)
	kept := len(pr.journal.entries)
	pr.journal.close(tick)
	pr.journal.truncate(kept)
	pr.journal.open()
	pr.shared.restore(beforeSlot, tick)

	system.Update(pr.world.World)
	ecs.Settle(pr.world.App)
	each(func(p *prediction) {
		pr.save(p, beforeSlot, false)
		pr.diverge(name, p.Entity, p.tracks)
	})
	pr.shared.saveResources(beforeSlot)
	pr.diverge(name, world.Entity{}, pr.shared.resources)
}

func (pr *Predictor) diverge(system string, e world.Entity, tracks []*track) {
	for _, t := range tracks {
		field := ""
		if t.present[beforeSlot] != t.present[rehearsedSlot] || t.target(beforeSlot) != t.target(rehearsedSlot) {
			field = t.Name
		} else if t.present[beforeSlot] {
			field = t.Difference(t.at(beforeSlot), t.at(rehearsedSlot))
		}
		if field != "" {
			pr.world.Log.ReportOnce(system+" "+field, fmt.Errorf("aether: system %s gave two results for %s from the same state; it reads something that is not rolled back, so register that with Rollback", system, field))
			world.Emit(pr.hooks.Divergence, Divergence{pr.world.App.Tick(), system, e, field})
		}
	}
}
