package wholegame

import (
	"fmt"
	"math"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// Rule 1: at rest, a client's world equals the server's.

// awaitRest keeps a match going until a guest agrees with the server. The other rules need that wait too.
func awaitRest(w watcher) {
	if !w.isGuest() {
		return
	}
	w.rule = 1
	w.m.unrest = append(w.m.unrest, func() *fault {
		w.count()
		return w.disagreement()
	})
}

func (w watcher) disagreement() *fault {
	client, home := w.m.truth.players[w.id].client, w.m.homeOf(w.id)
	switch state := w.net.State(); {
	case state == aether.Disconnected && len(w.screen.sprites) > 0:
		return w.fault("entities outlast the session", "%v", w.screen.sprites[0])
	case state == aether.Disconnected:
		return nil
	case w.m.stopped:
		// One that was away when the server stopped goes on trying.
		if state == aether.Connected {
			return w.fault("a guest stays connected to a server that has stopped", "")
		}
		return nil
	case client == nil || state != aether.Connected || !w.net.Synced() || !client.Ready():
		return w.fault("a guest never syncs", "it is %v", state)
	}
	for _, s := range w.screen.sprites {
		switch {
		case s.record == nil || s.record.died != 0:
			return w.fault(fmt.Sprintf("a ghost stays (%s)", s.style), "%v", s)
		case s.record.last().hidden.has(w.id):
			return w.fault("a hidden entity stays", "%v", s)
		case s.disabled:
			return w.fault(fmt.Sprintf("a living entity stays Disabled (%s)", s.style), "%v", s)
		case w.screen.withKey(s.record.key) != s:
			return w.fault("an entity has a twin", "%v", s)
		}
	}
	unheeded := false
	for _, r := range w.m.truth.living {
		s := w.screen.withKey(r.key)
		switch {
		case (s == nil || s.dormant) && (w.mustSee(r) || client.Sees(home.find(r))):
			return w.fault("an entity in view is missing", "entity %d: %+v", r.key, client.Explain(home.find(r)))
		case s == nil || s.dormant:
			continue
		}
		want := r.last().sentTo(w.id)
		want.Target.Value, want.Parent.Value = w.held(want.Target.Value, s.Target.Value), w.held(want.Parent.Value, s.Parent.Value)
		// What its owner predicts gets no inputs while it rides on something in another zone.
		if s.style == predicted && want.Owner == w.id && !home.keeps(r) && r.last().leader != 0 {
			unheeded = true
			continue
		}
		if field := s.differs(want); field != "" {
			return w.fault(fmt.Sprintf("%s differs (%s)", field, s.style), "%v\n\thas  %+v\n\twant %+v", s, s.state, want)
		}
	}
	want, got := home.score.Get(), valueOf(w.score.Get())
	// An order to score that the server never gets is predicted again after each correction, so that write never rests.
	if !unheeded && (got.Goals != want.Goals || got.At != want.At) || got.Motto.Number != want.Motto.Number {
		return w.fault("a resource differs", "has %+v, want %+v", got, *want)
	}
	if leader := w.follow(got.Leader); leader != w.held(home.follow(want.Leader), leader) {
		return w.fault("a resource's reference differs", "it names %d", leader)
	}
	return nil
}

// held returns what a reference to an entity should read as here. One to a dormant entity may read either way.
func (w watcher) held(want, got key) key {
	if s := w.screen.withKey(want); s == nil || s.dormant && got == 0 {
		return 0
	}
	return want
}

// mustSee reports whether the manual leaves no doubt that an entity is in the guest's view.
func (w watcher) mustSee(r *record) bool {
	now := r.last()
	switch {
	case (now.hidden | now.unsure).has(w.id):
		return false
	case !w.m.Interest || (now.Owner == w.id || w.m.truth.players[w.id].shown[r.key]) && w.m.homeOf(w.id).keeps(r):
		return true
	}
	pilot := w.m.pilotOf(w.id)
	if pilot == nil || !pilot.away && !w.m.homeOf(w.id).keeps(pilot) || now.leader != 0 || pilot.last().leader != 0 || pilot.orphanedAt != 0 ||
		pilot.last().instance != w.m.truth.instanceOf(&w.m.truth.players[w.id]) {
		return false
	}
	from := pilot.last().Body
	return math.Hypot(now.Body.X-from.X, now.Body.Y-from.Y) < w.m.sight()-1 && w.inReach(now.Body)
}

// inReach reports whether a place is surely within the reach of the guest's home zone, beyond which a player sees nothing.
// A pilot is not always in that zone's cells: its player moves with the oldest entity that it owns.
func (w watcher) inReach(at Body) bool {
	zone := w.m.homeOf(w.id).net.Zone()
	if zone == nil {
		return true
	}
	for lane := range lanes {
		y := float64(lane) * laneWidth
		across := max(math.Abs(at.Y-y)-laneWidth/2, 0)
		for _, side := range []float64{-1, 1} {
			if math.Hypot(min(at.X*side, 0), across) < w.m.sight() && zone.Holds(components.Vec3{X: side, Y: y}) {
				return true
			}
		}
	}
	return false
}

// watchResources checks that a resource which the server never removes stays for the whole session.
func watchResources(w watcher) {
	had := false
	w.net.OnState(func(state aether.State, _ aether.Reason) { had = had && state != aether.Disconnected })
	w.afterFrame.add(func(struct{}) {
		has, state := w.score.Get() != nil, w.net.State()
		if had && !has && state == aether.Connected {
			w.fail("a resource goes missing", "in %q", w.net.Level())
		}
		had = has && state == aether.Connected
	})
}
