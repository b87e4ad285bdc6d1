package wholegame

import (
	"maps"
	"math"
	"slices"

	"github.com/mlange-42/arche/ecs"
	change "github.com/mlange-42/arche/ecs/event"
	"github.com/mlange-42/arche/listener"

	"github.com/aethernet-go/aether"
)

// Rule 3: a replay starts from the world as it was at that tick, and leaves nothing behind.

// ownState is what only an entity's own step writes on a client.
func ownState(s state) state {
	return state{Body: s.Body, Drift: s.Drift, Pilot: s.Pilot, Fuse: s.Fuse, Shield: s.Shield, Bag: s.Bag, Hoard: s.Hoard}
}

// watchReplayStart checks that each replayed tick finds an entity as the tick before left it, here or on the server.
func watchReplayStart(w watcher) {
	if !w.isGuest() {
		return
	}
	type moment struct {
		entity ecs.Entity
		tick   aether.Tick
	}
	const historyTicks = 128
	var present aether.Tick
	left, resyncs := map[moment]state{}, uint64(0)
	w.afterStep.add(func(e ecs.Entity) {
		left[moment{e, w.app.Tick()}] = ownState(w.read(e))
		if odometer := w.odometer.Get(e); odometer != nil {
			odometer.Tick = w.app.Tick()
		} else {
			aether.Set(w.net, e, Odometer{w.app.Tick()})
		}
	})
	w.beforeStep.add(func(e ecs.Entity) {
		s, tick := w.screen.of(e), w.app.Tick()
		// There is no history from before a prediction began, or from before a jump of the clock.
		if !w.app.Replaying() || s == nil || s.style != predicted || s.scribbled || w.net.Stats().Resyncs != resyncs {
			return
		}
		// A state from before the history begins is put at its start.
		if _, confirmed := w.body.Confirmed(e); confirmed+historyTicks <= present {
			return
		}
		own, simulated := left[moment{e, tick - 1}]
		if !simulated {
			return
		}
		w.count()
		if was := valueOf(w.odometer.Get(e)).Tick; was >= tick {
			w.fail("a replay finds rollback state from later", "%v at tick %d has that of tick %d", s, tick, was)
		}
		got := ownState(w.read(e))
		if field := got.differs(own); field != "" {
			r := w.m.truth.of(w.keyOf(e))
			if r != nil && r.died != 0 && r.died < tick || w.m.shaken(r) {
				// A message that names a dead entity keeps it on the wire, in a state of an earlier tick.
				return
			}
			row := r.at(tick - 1)
			if row != nil && w.m.Far && math.Hypot(got.Body.X-row.Body.X, got.Body.Y-row.Body.Y) <= 2*w.m.grain() {
				// What a client predicts by its own choice comes as coarse as its distance makes it.
				got.Body = row.Body
			}
			if (row == nil || got.differs(ownState(row.state)) != "") && !r.wasGhost(tick-1, got, 2*w.m.grain()) && !w.stoodStill(e, got) {
				w.fail("a replay starts from a state that nobody had", "%v at tick %d\n\thas %+v\n\twas %+v\n\tserver %+v", s, tick, got, own, row)
			}
		}
	})
	forget := func(e ecs.Entity) { maps.DeleteFunc(left, func(m moment, _ state) bool { return m.entity == e }) }
	// Two zones may differ on an entity, and so end its prediction and begin another in one frame.
	ends := listener.NewCallback(func(_ *ecs.World, e ecs.EntityEvent) { forget(e.Entity) }, change.ComponentRemoved, w.predicted)
	if w.m.realm != nil {
		w.world.SetListener(&ends)
	}
	// A state from after the guest's own tick is put at that tick.
	w.app.AddFunc(aether.EarlyUpdate, func(*ecs.World) {
		for _, s := range w.screen.sprites {
			if _, confirmed := w.body.Confirmed(s.entity); confirmed > w.app.Tick() && w.has(s.entity, w.predicted) {
				left[moment{s.entity, w.app.Tick()}] = ownState(w.read(s.entity))
			}
		}
	})
	w.afterFrame.add(func(struct{}) {
		resyncs, present = w.net.Stats().Resyncs, w.app.Tick()
		for _, s := range w.screen.sprites {
			if s.style != predicted && w.has(s.entity, w.odometer.ID()) {
				w.remove(s.entity, w.odometer.ID())
				forget(s.entity)
			}
		}
	})
}

// done is a deed at a tick. It is replaced once a replay has run that tick without doing it again.
type done struct {
	deed
	tick     aether.Tick
	replaced bool
}

var deedNames = map[verb]string{fire: "a spawn", grab: "a despawn", poke: "a write to another entity", score: "a write to a resource"}

// watchDeeds checks what predicted code did outside the entity that is replayed.
func watchDeeds(w watcher) {
	if !w.isGuest() {
		return
	}
	var deeds []done
	w.onDeed.add(func(d deed) {
		deeds = slices.DeleteFunc(deeds, func(old done) bool { return old.verb == d.verb && old.target == d.target })
		deeds = append(deeds, done{deed: d, tick: w.app.Tick()})
	})
	w.beforeStep.add(func(e ecs.Entity) {
		for i := range deeds {
			if d, tick := &deeds[i], w.app.Tick(); w.app.Replaying() && d.by == e && d.tick >= tick {
				w.count()
				if w.stands(*d) {
					w.fail("a replay finds "+deedNames[d.verb]+" from later", "at tick %d, that of tick %d", tick, d.tick)
				}
				d.replaced = d.tick == tick
			}
		}
	})
	w.afterFrame.add(func(struct{}) {
		deeds = slices.DeleteFunc(deeds, func(d done) bool {
			if d.replaced && w.stands(d) {
				w.fail("a replay leaves "+deedNames[d.verb]+" behind", "that of tick %d", d.tick)
			}
			return d.replaced || !w.has(d.by, w.predicted)
		})
	})
}

// stands reports whether a deed shows in the world, and cannot have come from the server.
func (w watcher) stands(d done) bool {
	ahead := d.tick > w.m.tick()
	switch d.verb {
	case fire:
		return w.alive(d.target) && w.net.ID(d.target) == 0 && !w.has(d.target, w.disabled)
	case grab:
		// A shot's own fuse disables it too.
		r := w.m.truth.of(w.keyOf(d.target))
		return w.has(d.target, w.disabled) && w.fuse.Get(d.target) == nil && r != nil && r.died == 0
	case poke:
		// One that is predicted too is rewound only in the same group.
		return ahead && !w.has(d.target, w.predicted) && aether.Tick(valueOf(w.wear.Get(d.target)).At) == d.tick
	default:
		return ahead && aether.Tick(valueOf(w.score.Get()).At) == d.tick
	}
}
