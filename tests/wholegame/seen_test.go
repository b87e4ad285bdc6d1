package wholegame

import (
	"fmt"
	"math"
	"time"

	"github.com/aethernet-go/aether"
)

// Rule 7: SeenBy is what the player's screen showed, when the client had the states on both sides.

const (
	maxRewind = time.Second
	// slowestPace is the most snapshots from one update of an entity in view to the next.
	slowestPace = 8
)

// glimpse is an entity as a player saw it when making an input.
type glimpse struct {
	sprite
	// current is in the world at the input's tick. It may be a state later than the last frame drew.
	current Body
	render  aether.Tick
	// zone is the one whose states the screen showed.
	zone int
}

func watchSeenBy(w watcher) {
	if w.id == 0 {
		return
	}
	glimpses := map[aether.Tick][]glimpse{}
	var sampled, stamped aether.Tick
	// Only on an even link is it sure that each state came before it was needed.
	even := func() bool {
		return !w.isGuest() || w.m.Budget <= 0 && w.m.now-max(w.upsetAt, w.m.homeOf(w.id).upsetAt) > maxRewind
	}
	w.beforeTick.add(func(struct{}) {
		// While a delay shrinks, the tick has its input already.
		taken := w.inputTick() <= stamped && w.app.Tick() > sampled
		if sampled = w.app.Tick(); taken {
			return
		}
		stamped = w.inputTick()
		// A host is given the current value where snapshots are rarer than ticks.
		if !w.aiming() || !even() || !w.isGuest() && w.m.interval() > 1 && w.net.InputDelay() > 0 {
			return
		}
		var seen []glimpse
		for _, s := range w.screen.sprites {
			// The delay of an entity that has just gone to a slower pace is too short for a while, so it waits at its newest state.
			// One that has changed since its newest state was drawn without the state on the other side.
			next := s.record.at(aether.Tick(max(w.net.Stats().RenderTick, 0)) + 1)
			if s.style == interpolated && s.newest == s.stamp && (w.m.Interest || next != nil && next.stamp != s.stamp) {
				continue
			}
			// A host's own entities are judged at the input's tick, as a guest's predicted ones are.
			if s.record != nil && w.alive(s.entity) && (s.style == served && (!s.owned || w.net.InputDelay() == 0) || s.remote() && s.settled() && !s.dormant) {
				seen = append(seen, glimpse{*s, *w.body.Get(s.entity), aether.Tick(max(w.net.Stats().RenderTick, 0)), w.screen.zone})
			}
		}
		glimpses[w.inputTick()] = seen
	})
	unseenAt := map[*record]aether.Tick{}
	judge := func(server *node) {
		tick, client := server.app.Tick(), w.m.truth.players[w.id].client
		if server != w.m.homeOf(w.id) || w.m.between(w.id) {
			return
		}
		for _, r := range w.m.truth.living {
			if w.isGuest() && client != nil && !client.Sees(server.find(r)) {
				unseenAt[r] = tick
			}
		}
		if client == nil || len(glimpses[tick]) == 0 || server.pads.Of(client).Aim != uint16(tick) || !client.Ready() {
			return
		}
		if pilot := w.m.pilotOf(w.id); pilot != nil && server.keeps(pilot) {
			for _, g := range glimpses[tick] {
				// One that has left the view and come back is sent afresh.
				if unseenAt[g.record] < g.stamp {
					w.judgeShot(client, pilot, g)
				}
			}
		}
	}
	w.m.eachServer(func(server *node) { server.beforeTick.add(func(struct{}) { judge(server) }) })
}

func (w watcher) judgeShot(client *aether.Client, pilot *record, g glimpse) {
	server, r := w.m.server, g.record
	now, gap := server.app.Tick(), w.m.interval()
	if w.m.Interest {
		gap *= slowestPace
	}
	target := server.find(r)
	if !server.alive(target) {
		return
	}
	// What a host has come to own since its delayed input is given as it is now.
	if !w.isGuest() && r.restyledAt > g.since && w.net.InputDelay() > 0 {
		return
	}
	if w.isGuest() {
		drawn := before(g.render, gap)
		if int(now-drawn) >= w.m.ticks(maxRewind) || !client.Sees(target) || r.restyledAt > g.since || r.everHidden.has(w.id) {
			return
		}
		if _, ok := server.cloak.SeenBy(pilot.entity, target); ok && !g.Cloak.Has && !cloakedFor(w.id, r.during(0, now)) {
			w.fail("SeenBy gives a component that was hidden", "%v", &g.sprite)
		}
		// A claimed time is rounded, and may fall on the other side of a jump.
		for _, row := range r.during(before(g.stamp, 1), max(g.stamp, g.render)+aether.Tick(gap)+1) {
			if laneOf(row.Body.Y) != laneOf(g.Body.Y) {
				return
			}
		}
	}
	w.count()
	// An interpolated entity is judged to a fraction of a tick, and one that moves by steps to a tick.
	slack := max(r.fastest, r.steepest) + 2*w.m.grain()
	if g.style == interpolated {
		slack, g.current = max(r.fastest, r.steepest)/4+2*w.m.grain(), g.Body
	}
	// An input that crosses with its player is judged by the new zone's copies, and the screen showed the old one's.
	if zone := server.net.Zone(); zone != nil && zone.Number() != g.zone {
		if slack += w.m.ahead(r); w.m.realm.troubled() {
			return
		}
	}
	// One that is drawn with a delay of its own keeps that, while it eases to the one which the new zone assumes.
	if w.screen.turnedAt > before(now, w.m.ticks(2*time.Second)) && g.stamp+aether.Tick(w.m.interval()) < g.render {
		slack += r.fastest * float64(gap)
	}
	if at, ok := server.spot.SeenBy(pilot.entity, target); ok && w.m.Attached && !at.atHome() {
		w.fail("SeenBy is not the place in the world", "%v gives %+v", &g.sprite, at)
	}
	got, ok := server.body.SeenBy(pilot.entity, target)
	near := func(b Body) bool { return math.Abs(got.X-b.X) <= slack && math.Abs(got.Y-b.Y) <= w.m.grain() }
	switch {
	case !ok:
		w.fail(fmt.Sprintf("SeenBy misses an entity on screen (%s)", g.style), "%v", &g.sprite)
	case !near(g.Body) && !near(g.current):
		w.fail(fmt.Sprintf("SeenBy is not what was on screen (%s)", g.style), "%v was at %+v with render tick %d, and SeenBy gives %+v", &g.sprite, g.Body, g.render, got)
	}
}

func cloakedFor(id aether.ClientID, rows []row) bool {
	for i := range rows {
		if rows[i].Cloak.Value.For.has(id) {
			return true
		}
	}
	return false
}
