package predict

import (
	"bytes"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

const (
	historyTicks = input.History
	// Two more slots serve the determinism check.
	beforeSlot, rehearsedSlot = historyTicks, historyTicks + 1
	trackSlots                = historyTicks + 2
)

func slotOf(tick netid.Tick) int { return int(tick % historyTicks) }

// track is the history of one component of one entity, or of one resource.
type track struct {
	*registry.Component
	values  unsafe.Pointer
	series  schema.Series
	present [trackSlots]bool
	// targets are those of a relation.
	targets []world.Entity
	// latest is the slot that was last given a value.
	latest int
}

func newTrack(c *registry.Component) *track {
	t := &track{Component: c, values: c.NewArray(trackSlots), series: schema.NewSeries(c.Type)}
	if c.Relation {
		t.targets = make([]world.Entity, trackSlots)
	}
	return t
}

func (t *track) target(slot int) world.Entity {
	if t.Relation {
		return t.targets[slot]
	}
	return world.Entity{}
}

func (t *track) at(slot int) unsafe.Pointer { return unsafe.Add(t.values, uintptr(slot)*t.Size) }

func (t *track) save(slot int, value unsafe.Pointer) {
	t.present[slot] = value != nil
	if value != nil {
		t.series.Clone(t.at(slot), value)
		t.latest = slot
	}
}

// prediction is a predicted entity's history, from first to last.
type prediction struct {
	*apply.Mirror
	tracks      []*track
	tracked     arche.Mask
	first, last netid.Tick
	// landed is the tick of the last confirmed state that followed a teleport.
	landed netid.Tick
	// confirmed is the newest tick that the server has spoken of, and agreed the newest up to which the history is known to be right.
	confirmed, agreed netid.Tick
	announced         looks
	stopped           bool
	// rested is the tick up to which silence has stood for a confirmed state, or zero.
	rested   netid.Tick
	partners []partner

	// from is the tick after which a replay simulates the entity. With adopt, it takes the newest confirmed state at adoptAt.
	from, adoptAt                 netid.Tick
	missed, adopt, joined, unborn bool
}

// looks is all that the game's callbacks depend on.
type looks struct {
	mask  arche.Mask
	owned bool
}

func (p *prediction) covers(tick netid.Tick) bool {
	return p.last != 0 && tick >= p.first && tick <= p.last && p.last-tick < historyTicks
}

func (p *prediction) track(c *registry.Component) *track {
	for _, t := range p.tracks {
		if t.Component == c {
			return t
		}
	}
	return nil
}

// recall writes the last value that a component had.
func (p *prediction) recall(c *registry.Component, value unsafe.Pointer) (target world.Entity) {
	if t := p.track(c); t != nil {
		c.Copy(value, t.at(t.latest))
		target = t.target(t.latest)
	}
	return target
}

// record puts an entity on the server's grid, and saves it as it stands after a tick.
func (pr *Predictor) record(p *prediction, tick netid.Tick) {
	if p.last == 0 || tick < p.first || tick > p.last+1 {
		p.first, p.last = tick, tick
	}
	p.last = max(p.last, tick)
	pr.save(p, slotOf(tick), true)
}

func (pr *Predictor) save(p *prediction, slot int, round bool) {
	mask := pr.world.Mask(p.Entity)
	mask = mask.And(&pr.rewoundMask)
	if !p.tracked.Contains(&mask) {
		for _, c := range pr.rewound {
			if mask.Get(c.ID) && !p.tracked.Get(c.ID) {
				p.tracks = append(p.tracks, newTrack(c))
			}
		}
		p.tracked = p.tracked.Or(&mask)
	}
	for _, t := range p.tracks {
		value := pr.world.GetUnchecked(p.Entity, t.ID)
		if round && value != nil {
			t.Round(value)
			pr.settle(p, t, value)
		}
		t.save(slot, value)
		if t.Relation {
			t.targets[slot] = pr.world.Target(p.Entity, t.Component)
		}
		if t.Relation && round && value != nil {
			// A target that has died equals none, so no correction would clear it.
			pr.world.Relate(p.Entity, t.Component, t.targets[slot])
		}
	}
}

// settle makes the pointers and references of a value in the world sound.
func (pr *Predictor) settle(p *prediction, t *track, value unsafe.Pointer) {
	if t.HasRefs {
		pr.world.ForgetDead(t.Type, value)
	}
	pr.world.Keep(p.Entity, t.ID, t.Type, value)
}

// restore puts an entity back as it was saved, with the components that it had then.
func (pr *Predictor) restore(p *prediction, slot int) {
	var want arche.Mask
	for _, t := range p.tracks {
		want.Set(t.ID, t.present[slot])
	}
	pr.mirrors.Exchange(p.Entity, want, pr.rewoundMask)
	for _, t := range p.tracks {
		if value := pr.world.GetUnchecked(p.Entity, t.ID); t.present[slot] {
			t.Clone(value, t.at(slot))
			pr.settle(p, t, value)
			pr.world.Relate(p.Entity, t.Component, t.target(slot))
		}
	}
}

// shared is the history of what belongs to no one entity, and is never sent.
type shared struct {
	world     *world.World
	hooks     *Hooks
	resources []*track
	ticks     [trackSlots]netid.Tick
}

func (s *shared) exists() bool { return len(s.resources)+len(s.hooks.Save) > 0 }

func (s *shared) save(slot int, tick netid.Tick) {
	s.ticks[slot] = tick
	s.saveResources(slot)
	world.Emit(s.hooks.Save, tick)
}

func (s *shared) saveResources(slot int) {
	for _, t := range s.resources {
		t.save(slot, s.world.Value(world.Entity{}, t.Component))
	}
}

func (s *shared) restore(slot int, tick netid.Tick) {
	if s.ticks[slot] != tick {
		return
	}
	for _, t := range s.resources {
		if value := s.world.Value(world.Entity{}, t.Component); value != nil && t.present[slot] {
			t.Clone(value, t.at(slot))
		}
	}
	world.Emit(s.hooks.Restore, tick)
}

// changedSince reports whether a replicated value differs from the one that was saved.
func (pr *Predictor) changedSince(p *prediction, slot int) bool {
	return slices.ContainsFunc(p.tracks, func(t *track) bool {
		value := pr.world.GetUnchecked(p.Entity, t.ID)
		return !t.Local && value != nil && t.present[slot] && (pr.world.Target(p.Entity, t.Component) != pr.world.Living(t.target(slot)) ||
			!bytes.Equal(bytesAt(value, t.Size), bytesAt(t.at(slot), t.Size)) && t.Difference(value, t.at(slot)) != "")
	})
}
