package wholegame

import (
	"github.com/aethernet-go/aether"
)

// Rule 8: nothing hidden is sent.

func hiddenThroughout(id aether.ClientID, rows []row) bool {
	for i := range rows {
		if !rows[i].hidden.has(id) {
			return false
		}
	}
	return len(rows) > 0
}

// watchHidden checks that each state which reaches a guest was not hidden from it for all the time that it held.
func watchHidden(w watcher) {
	if !w.isGuest() {
		return
	}
	judge := func(r *record, stamp aether.Tick) {
		w.count()
		if row := r.at(stamp); row == nil || !row.hidden.has(w.id) || !hiddenThroughout(w.id, r.stamped(stamp)) {
			return
		}
		text := "a hidden entity is sent"
		if r.orphanedAt != 0 {
			text += " after its leader's death"
		}
		w.fail(text, "entity %d, as of tick %d", r.key, stamp)
	}
	w.eachSprite(func(s *sprite) {
		judge(s.record, s.stamp)
		if s.Cloak.Has && !s.Cloak.Value.For.has(w.id) {
			w.fail("a component that VisibleTo hides is sent", "%v", s)
		}
		if s.Secret != 0 && !w.m.truth.readers[s.Secret].has(w.id) {
			w.fail("an owner's component is sent to another", "%v", s)
		}
	})
	// A state may have arrived that render time has not reached, and never will.
	w.afterFrame.add(func(struct{}) {
		for _, r := range w.m.truth.living {
			if r.id == 0 || !r.everHidden.has(w.id) {
				continue
			}
			if stamp, tick := w.stamp.ConfirmedByID(r.id); tick != 0 {
				judge(r, aether.Tick(stamp.Tick))
			}
		}
	})
}

func watchWire(w watcher) {
	w.onPayload.add(func(payload []byte) {
		eachMark(payload, func(number uint16) {
			w.m.marks++
			if readers, guarded := w.m.truth.readers[number]; guarded && !readers.has(w.id) {
				w.fail("hidden bytes are on the wire", "text %d", number)
			}
		})
	})
}

func watchHiddenEffects(w watcher) {
	if !w.isGuest() {
		return
	}
	playedAt, own := map[Flash]aether.Tick{}, map[Flash]bool{}
	w.m.eachServer(func(s *node) { s.onPlay.add(func(p played) { playedAt[p.flash] = w.m.server.app.Tick() }) })
	w.onPlay.add(func(p played) { own[p.flash] = true })
	w.flashes.OnPlay(func(f Flash) {
		// Views are chosen at the snapshots before and after.
		source, tick, gap := w.m.truth.of(f.Source), playedAt[f], w.m.interval()
		if source != nil && !own[f] && hiddenThroughout(w.id, source.during(before(tick, gap+1), w.m.tick())) {
			w.fail("a hidden entity's effect is sent", "%+v, played at tick %d", f, tick)
		}
	})
}
