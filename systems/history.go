package systems

import (
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/netid"
)

const (
	// historyTicks is how far back a client can rewind.
	historyTicks = 128
	// Two more slots serve the determinism check.
	beforeSlot, rehearsedSlot = historyTicks, historyTicks + 1
	trackSlots                = historyTicks + 2
)

func slotOf(tick netid.Tick) int { return int(tick % historyTicks) }

// track is the history of one component of one entity, or of one resource.
type track struct {
	*Component
	values  unsafe.Pointer
	present [trackSlots]bool
	// held keeps alive what a restored value points to, which arche hides from the collector.
	held unsafe.Pointer
}

func newTrack(component *Component) *track {
	return &track{Component: component, values: component.NewArray(trackSlots), held: component.New()}
}

func (t *track) at(slot int) unsafe.Pointer { return unsafe.Add(t.values, uintptr(slot)*t.Size) }

func (t *track) save(slot int, value unsafe.Pointer) {
	if t.present[slot] = value != nil; value != nil {
		t.Clone(t.at(slot), value)
	}
}

func (t *track) load(slot int, value unsafe.Pointer) {
	if t.HasPointers {
		t.Clone(t.held, t.at(slot))
		t.Copy(value, t.held)
	} else {
		t.Copy(value, t.at(slot))
	}
}

// prediction is a predicted entity's history, from first to last.
type prediction struct {
	tracks      []*track
	tracked     arche.Mask
	first, last netid.Tick
	confirmed   netid.Tick
	index       int

	// from is the tick after which a replay simulates the entity. With adopt, it starts from the newest confirmed state.
	from                  netid.Tick
	missed, adopt, joined bool
}

func (p *prediction) covers(tick netid.Tick) bool {
	return p.last != 0 && tick >= p.first && tick <= p.last && p.last-tick < historyTicks
}

func (p *prediction) track(component *Component) *track {
	for _, t := range p.tracks {
		if t.Component == component {
			return t
		}
	}
	return nil
}

// record puts an entity on the server's grid, and saves it as it stands after a tick.
func (pr *predictor) record(m *mirror, tick netid.Tick) {
	p := m.prediction
	if p.last == 0 || tick < p.first || tick > p.last+1 {
		p.first, p.last = tick, tick
	}
	p.last = max(p.last, tick)
	pr.save(m, slotOf(tick), true)
}

func (pr *predictor) save(m *mirror, slot int, round bool) {
	p, mask := m.prediction, pr.World.Mask(m.entity)
	if mask = mask.And(&pr.rewoundMask); !p.tracked.Contains(&mask) {
		for _, component := range pr.rewound {
			if mask.Get(component.ID) && !p.tracked.Get(component.ID) {
				p.tracks = append(p.tracks, newTrack(component))
			}
		}
		p.tracked = p.tracked.Or(&mask)
	}
	for _, t := range p.tracks {
		value := pr.World.GetUnchecked(m.entity, t.ID)
		if round && value != nil {
			t.Round(value)
		}
		t.save(slot, value)
	}
}

// restore puts an entity back as it was saved, with the components that it had then.
func (pr *predictor) restore(m *mirror, slot int) {
	var want arche.Mask
	for _, t := range m.prediction.tracks {
		want.Set(t.ID, t.present[slot])
	}
	pr.mirrors.exchange(m.entity, want, m.prediction.tracked)
	for _, t := range m.prediction.tracks {
		if t.present[slot] {
			t.load(slot, pr.World.GetUnchecked(m.entity, t.ID))
		}
	}
}

// RollbackHook saves and restores state that lives outside the world.
type RollbackHook struct{ Save, Restore func(netid.Tick) }

// shared is the history of what belongs to no one entity.
type shared struct {
	resources []*track
	ticks     [trackSlots]netid.Tick
}

func (pr *predictor) sharesState() bool { return len(pr.shared.resources)+len(pr.Hooks) > 0 }

func (pr *predictor) forgetShared() { clear(pr.shared.ticks[:]) }

func (pr *predictor) saveShared(slot int, tick netid.Tick) {
	pr.shared.ticks[slot] = tick
	for _, t := range pr.shared.resources {
		t.save(slot, pr.resource(t.Component))
	}
	for _, hook := range pr.Hooks {
		hook.Save(tick)
	}
}

func (pr *predictor) restoreShared(slot int, tick netid.Tick) {
	if pr.shared.ticks[slot] != tick {
		return
	}
	for _, t := range pr.shared.resources {
		if value := pr.resource(t.Component); value != nil && t.present[slot] {
			t.load(slot, value)
		}
	}
	for _, hook := range pr.Hooks {
		hook.Restore(tick)
	}
}
