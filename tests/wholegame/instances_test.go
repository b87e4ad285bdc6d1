package wholegame

import (
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// unknownPlace is the instance of an entity whose leader has died, which the truth does not follow.
const unknownPlace = ^uint32(0)

func (t *truth) instanceOf(p *player) uint32 {
	for room := range uint32(rooms) {
		if p.rooms[room] && t.apart[room] {
			return room
		}
	}
	return 0
}

func (t *truth) placeOf(e ecs.Entity) uint32 {
	for g, depth := t.game, 0; g.alive(e); e, depth = g.leaderOf(e), depth+1 {
		if depth > len(t.records)+maxProps {
			panic(fmt.Sprintf("entity %d leads itself", g.keyOf(e)))
		}
		if room := g.relevanceOf(e).Room; t.apart[room] {
			return room
		}
	}
	if e.IsZero() {
		return 0
	}
	return unknownPlace
}

// arrive takes a player who is in an instance out of the others.
func (t *truth) arrive(p *player, room uint32) {
	for other := range uint32(rooms) {
		if p.rooms[room] && t.apart[room] && t.apart[other] && other != room {
			p.rooms[other] = false
		}
	}
}

func (m *match) setInstance(room uint32, apart bool) {
	if err := m.server.net.SetInstance(room, apart); err != nil {
		panic(err)
	}
	m.truth.apart[room] = apart
	for i := range m.truth.players {
		m.truth.players[i].changedAt = m.server.app.Tick() + 1
		m.truth.arrive(&m.truth.players[i], room)
	}
}

func toggleInstance(m *move) string {
	room := uint32(1 + m.How%(rooms-1))
	m.setInstance(room, !m.truth.apart[room])
	return fmt.Sprintf("room %d is an instance: %v", room, m.truth.apart[room])
}

// travel moves a player and the player's pilot together.
func travel(m *move) string {
	pilot := m.pilotOf(m.who.id)
	if m.client == nil || pilot == nil || !m.server.keeps(pilot) {
		return ""
	}
	p, room := &m.truth.players[m.who.id], uint32(m.How%rooms)
	if p.changedAt = m.server.app.Tick(); room == 0 {
		p.rooms[m.truth.instanceOf(p)] = false
		m.client.LeaveRoom(m.client.Instance())
	} else {
		p.rooms[room] = true
		m.truth.arrive(p, room)
		m.client.JoinRoom(room)
	}
	rules := m.server.relevanceOf(pilot.entity)
	rules.Room = room
	aether.Set(m.server.net, pilot.entity, rules)
	return fmt.Sprintf("%v travels to room %d", m.who, room)
}

// watchInstances checks where the server has each player, entity and shot. The truth hides the rest by that.
func watchInstances(w watcher) {
	if w.isGuest() {
		return
	}
	t, firedIn := &w.m.truth, map[ecs.Entity]uint32{}
	w.beforeStep.add(func(e ecs.Entity) { firedIn[e] = t.placeOf(e) })
	w.onDeed.add(func(d deed) {
		if want := firedIn[d.by]; d.verb == fire && want != unknownPlace && w.relevanceOf(d.target).Room != want {
			w.fail("a shot is not in its maker's instance", "entity %d is in %d", w.keyOf(d.by), want)
		}
	})
	w.afterTick.add(func(struct{}) {
		for i := range t.players {
			if p := &t.players[i]; p.client != nil && w.m.homeOf(p.client.ID()) == w.node && p.client.Instance() != t.instanceOf(p) {
				w.fail("a player is in the wrong instance", "player %d is in %d", i, p.client.Instance())
			}
		}
		for _, r := range t.living {
			if want := r.last().instance; want != unknownPlace && w.keeps(r) && w.net.InstanceOf(r.entity) != want {
				w.fail("an entity is in the wrong instance", "entity %d should be in %d", r.key, want)
			}
		}
	})
}
