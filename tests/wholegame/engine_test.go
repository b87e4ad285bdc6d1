package wholegame

import (
	"fmt"
	"math"

	"github.com/mlange-42/arche/ecs"
)

// What a physics kit asks of the core: prediction by the client's own choice, islands, and callbacks on every role.

func predictLocally(m *move) string {
	s := m.who.screen.withKey(m.what.key)
	if s == nil || m.who.net.IsServer() {
		return ""
	}
	on := s.style != predicted
	m.who.net.PredictLocally(s.entity, on)
	return fmt.Sprintf("%v predicts %v locally: %v", m.who, s, on)
}

// formIslands has the bodies that are close interact, so that they join each other's replays on the way.
func formIslands(w watcher) {
	w.afterStep.add(func(e ecs.Entity) {
		for _, s := range w.screen.sprites {
			if at, other := w.body.Get(e), w.body.Get(s.entity); other != nil && math.Hypot(at.X-other.X, at.Y-other.Y) < 2 {
				w.net.Interact(e, s.entity)
			}
		}
	})
}

// watchTracking checks that Track keeps up with a component that both the server and predicted code add and remove.
func watchTracking(w watcher) {
	held := map[ecs.Entity]bool{}
	w.shield.Track(func(e ecs.Entity, _ Shield) {
		if held[e] {
			w.fail("Track adds twice", "%v", e)
		}
		held[e] = true
	}, func(e ecs.Entity, _ Shield) {
		if !held[e] {
			w.fail("Track removes what it never added", "%v", e)
		}
		delete(held, e)
	})
	w.afterFrame.add(func(struct{}) {
		if zone := w.net.Zone(); zone != nil && !zone.Up(zone.Number()) {
			return // it has loaded its checkpoint, and has yet to run a frame
		}
		w.count()
		query := w.world.Query(ecs.All(w.shield.ID()))
		if count := query.Count(); count != len(held) && !w.closed && !w.m.stopped {
			w.fail("Track is behind the world", "it has %d of %d", len(held), count)
		}
		query.Close()
	})
}
