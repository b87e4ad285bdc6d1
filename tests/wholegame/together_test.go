package wholegame

import (
	"fmt"

	"github.com/aethernet-go/aether"
)

// Rule 5: the changes of one entity or group in one tick show together.

// watchWholeStates compares an entity with the server's at the tick of its stamp.
func watchWholeStates(w watcher) {
	if !w.isGuest() {
		return
	}
	w.eachSprite(func(s *sprite) {
		row := s.record.at(s.stamp)
		if row == nil || s.scribbled || s.parting() {
			return
		}
		w.count()
		want, got := row.sentTo(w.id), s.state
		// The body is rule 4's, and this side's pilots may have worn the entity.
		want.Body, want.Wear.Value = got.Body, got.Wear.Value
		want.Target.Value, want.Parent.Value = w.named(want.Target.Value, got.Target.Value), w.named(want.Parent.Value, got.Parent.Value)
		if s.style == predicted {
			// Only components with NoPredict are of the stamp's tick.
			want = state{Label: want.Label, Badge: want.Badge}
			got = state{Label: got.Label, Badge: got.Badge}
		}
		if field := got.differs(want); field != "" {
			w.fail(fmt.Sprintf("%s is of another tick (%s)", field, s.style), "%v\n\thas  %+v\n\twant %+v", s, got, want)
		}
	})
}

// named returns what a reference should read as. It may be none if its target is absent, or may have been out of view.
func (w watcher) named(want, got key) key {
	if got != 0 || want == 0 {
		return want
	}
	if s := w.screen.withKey(want); s == nil || w.m.Interest || s.record.everHidden.has(w.id) || s.record.died != 0 {
		return 0
	}
	return want
}

// watchGroups checks that there was a tick at which an entity and its leader were both as they are shown.
func watchGroups(w watcher) {
	if !w.isGuest() {
		return
	}
	w.eachSprite(func(s *sprite) {
		row := s.record.at(s.stamp)
		if row == nil || row.leader == 0 {
			return
		}
		leader := w.screen.withKey(row.leader)
		if leader == nil || leader.style != s.style || !w.inStep(s) || !w.inStep(leader) {
			return
		}
		first, last := min(s.stamp, leader.stamp), max(s.stamp, leader.stamp)
		// An entity's own delay changes gradually, so one that joined a group later may be drawn at another time.
		from := first
		if (w.m.paced() || w.m.short) && s.style == interpolated {
			from = 0
			if s.since != leader.since || s.record.born != leader.record.born {
				return
			}
		}
		if s.record.at(first) == nil || s.record.at(last) == nil {
			return
		}
		for _, r := range s.record.during(from, w.m.tick()) {
			if r.leader != row.leader {
				return
			}
		}
		w.count()
		if ends := min(s.until(), leader.until()); ends <= last {
			w.fail(fmt.Sprintf("a group is torn (%s)", s.style), "%v goes with %v, but one of them changed at tick %d", s, leader, ends)
		}
	})
}

// inStep reports whether nothing but its group decides which of an entity's states is shown.
func (w watcher) inStep(s *sprite) bool {
	return s.remote() && s.settled() && !s.dormant && !s.record.everHidden.has(w.id) && s.record.died == 0 &&
		s.record.restyledAt <= s.since && (!w.m.Interest || s.Owner != w.id && !w.m.truth.players[w.id].shown[s.record.key])
}

// until returns the first tick at which the server's entity was no longer as it is shown.
func (s *sprite) until() aether.Tick { return s.stamp + aether.Tick(len(s.record.stamped(s.stamp))) }
