package wholegame

import (
	"time"

	"github.com/aethernet-go/aether"
)

// Rule 6: an effect shows once, and two different effects are never taken for one.

// effectShift is how far a correction may move an effect that still counts as the same one. Past some
// such distance nobody can tell it from a second effect with the same payload.
const effectShift = 500 * time.Millisecond

// showing is one effect on one screen.
type showing struct {
	flash Flash
	// first and last are the ticks at which this side or the server played it.
	first, last aether.Tick
	shown       int
	// due says that it must show, unless the side's count of breaks has moved on from breaks.
	due    bool
	breaks int
	// source is the entity that it came from on this side.
	source *sprite
	// server played it. If that is a zone which stops, the effect may not have crossed.
	server *node
	// walled says that the player's zone lost touch with that one before the effect showed.
	walled bool
}

func watchEffects(w watcher) {
	if w.id == 0 {
		return
	}
	var all []*showing
	byFlash := map[Flash]*showing{}
	note := func(f Flash, tick aether.Tick) *showing {
		s := byFlash[f]
		if s == nil {
			s = &showing{flash: f, first: tick, breaks: w.breaks, source: w.screen.withKey(f.Source)}
			byFlash[f], all = s, append(all, s)
		}
		s.first, s.last = min(s.first, tick), max(s.last, tick)
		return s
	}
	w.m.eachServer(func(server *node) {
		server.onPlay.add(func(p played) {
			s := note(p.flash, w.m.server.app.Tick())
			s.due, s.server = s.due || w.mustShow(p), server
		})
	})
	if z := w.m.realm; z != nil {
		// One from the tick of the guest's start may still be crossing, and no zone can tell that it came first.
		for _, p := range z.flashed {
			if p.last+1 >= z.newest {
				note(p.flash, p.last)
			}
		}
		w.afterFrame.add(func(struct{}) {
			home := z.truth.players[w.id].home
			for _, s := range all {
				if s.due && s.shown == 0 && home != nil && !home.closed && home != s.server {
					s.walled = s.walled || !home.net.Zone().Up(s.server.net.Zone().Number())
					// It is for those who see its source when it has crossed.
					if client, source := z.truth.players[w.id].client, z.truth.of(s.flash.Source); z.troubled() && client != nil && source != nil && source.died == 0 {
						s.due = client.Sees(home.find(source))
					}
				}
			}
		})
	}
	if w.isGuest() {
		w.onPlay.add(func(p played) { note(p.flash, w.app.Tick()) })
	}
	w.flashes.OnPlay(func(f Flash) {
		w.count()
		s := byFlash[f]
		if s == nil {
			w.fail("an effect shows that nobody played", "%+v", f)
			return
		}
		s.shown++
		// A new session, level or entity starts afresh.
		same := s.breaks == w.breaks && s.source == w.screen.withKey(f.Source)
		if s.shown > 1 && same && int(s.last-s.first) <= w.m.ticks(effectShift) {
			w.fail("an effect shows twice", "%+v, played from tick %d to %d", f, s.first, s.last)
		}
	})
	w.m.unrest = append(w.m.unrest, func() *fault {
		for _, s := range all {
			source := w.m.truth.of(s.flash.Source)
			// The manual lets a wall lose an effect. It does so if the source has died by the time that it is gone.
			if s.walled && source != nil && source.died != 0 {
				continue
			}
			if s.due && s.shown == 0 && s.breaks == w.breaks && (w.m.realm == nil || !s.server.closed) && (source == nil || !source.everHidden.has(w.id)) {
				return w.fault("an effect never shows", "%+v, played at tick %d", s.flash, s.last)
			}
		}
		return nil
	})
}

// mustShow reports whether the player is in the match, and has the source of an effect that the server plays now.
func (w watcher) mustShow(p played) bool {
	client := w.m.truth.players[w.id].client
	if client == nil || client.State() != aether.Connected || !client.Ready() || w.net.State() != aether.Connected || !w.net.Synced() {
		return false
	}
	home := w.m.homeOf(w.id)
	if p.by.IsZero() {
		return home == w.m.server && !w.m.between(w.id)
	}
	// Nothing crosses a wall.
	if zone := w.m.server.net.Zone(); zone != nil && !zone.Up(home.net.Zone().Number()) {
		return false
	}
	source := w.screen.withKey(p.flash.Source)
	return w.m.ruledAt != w.m.tick() && source != nil && (client.IsHost() || client.Sees(home.find(source.record)))
}
