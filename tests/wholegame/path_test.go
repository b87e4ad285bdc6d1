package wholegame

import (
	"fmt"
	"math"
	"time"

	"github.com/mlange-42/arche/ecs"
)

// Rule 4: what is drawn lies on a path that the entity took, and a teleport is never swept.

const extrapolation = 100 * time.Millisecond

func watchPaths(w watcher) {
	w.eachSprite(func(s *sprite) {
		if s.disabled {
			return
		}
		w.count()
		if !(math.Abs(s.visual.Y-float64(laneOf(s.visual.Y))*laneWidth) <= 2*w.m.grain()+quantum/100) {
			by := ""
			if s.Authority != 0 && s.style != driven {
				by = ", driven by another"
			}
			w.fail(fmt.Sprintf("a teleport is swept (%s%s)", s.style, by), "%v is drawn at %+v, and is at %+v", s, s.visual, s.Body)
			return
		}
		if s.record == nil || s.parting() || !s.remote() && s.style != served {
			return
		}
		low, high := w.reach(s)
		switch {
		case low > high:
			w.fail(fmt.Sprintf("drawn in a lane where it was not (%s)", s.style), "%v is drawn at %+v", s, s.visual)
		case !(low <= s.visual.X && s.visual.X <= high):
			w.fail(fmt.Sprintf("drawn off its path (%s)", s.style), "%v is drawn at %+v, outside %.3f to %.3f", s, s.visual, low, high)
		}
	})
}

// reach returns where on its lane an entity may be drawn: anywhere that it has been since the state that is shown.
func (w watcher) reach(s *sprite) (low, high float64) {
	from, to, slack := s.stamp, w.m.tick(), 2*w.m.grain()+s.easing
	low, high = math.Inf(1), math.Inf(-1)
	switch {
	case s.style == served:
		// A client's write may have come since the last tick.
		from, low, high = before(to, 2), s.Body.X, s.Body.X
		if from < s.record.born {
			// The truth has no row for where it was spawned, before its first step and a nudge.
			slack += 3 * w.stride()
		}
	case s.style == direct:
		to = from
	case !s.settled():
		from = 0
	}
	if s.style == interpolated {
		// Two quantized states give a speed that is off by up to a step a tick. The limit may be rounded up to a tick.
		slack += (max(s.record.fastest, s.record.steepest) + w.m.grain()) * float64(w.m.ticks(extrapolation)+1)
	}
	if s.style == interpolated && w.m.Far {
		// A curve swings out after a turn.
		slack += s.record.fastest * float64(slowestPace*w.m.interval()) / 4
	}
	slack += w.m.ahead(s.record)
	rows := s.record.during(from, to)
	for i := range rows {
		if at := rows[i].Body; math.Abs(at.Y-s.visual.Y) < 1 {
			low, high = min(low, at.X), max(high, at.X)
			if low-slack <= s.visual.X && s.visual.X <= high+slack {
				break
			}
		}
	}
	return low - slack, high + slack
}

// watchServerTeleports checks that a client with authority, which has made no teleport, takes none of the server's back.
func watchServerTeleports(w watcher) {
	if w.isGuest() {
		w.onTeleport.add(func(e ecs.Entity) {
			if r := w.m.truth.of(w.keyOf(e)); r != nil {
				r.jumpedByGuest = true
			}
		})
		return
	}
	w.onTeleport.add(func(e ecs.Entity) {
		if r := w.m.truth.of(w.keyOf(e)); r != nil {
			r.put = maybe[float64]{true, w.body.Get(e).Y}
		}
	})
	w.onInherit.add(func(struct{}) {
		for _, r := range w.m.truth.records {
			r.put.Has = false
		}
	})
	w.afterTick.add(func(struct{}) {
		for _, r := range w.m.truth.living {
			if y := r.put.Value; r.put.Has && w.keeps(r) && !r.jumpedByGuest && laneOf(r.last().Body.Y) != laneOf(y) {
				w.fail("a client's write undoes the server's teleport", "entity %d was put at Y %v, and is at %+v", r.key, y, r.last().Body)
			}
		}
	})
}
