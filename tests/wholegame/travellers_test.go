package wholegame

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// Players across zones. A session joins, is ready and leaves once, keeps its rules and its messages, and sees no entity respawn.

// firstEdition is the room of editions[0].
const firstEdition = 100

// pressLasts is the ticks for which a late press still fires, less one send.
const pressLasts = 58

type travellers struct {
	// editions has each state that any player's rules have been in. A player is in the room of one, which has no entities,
	// and so says what a zone has brought back after a crash.
	editions []edition
	// sessions has each player's newest.
	sessions [maxPlayers + 1]*session
	// toGuest and toServer are the Lines and Shouts that each side says on every other tick.
	toGuest, toServer [maxPlayers + 1]speech
}

// Standing is a PerPlayer value, which names the edition too.
type Standing struct{ Edition uint32 }

type edition struct {
	*session
	player
}

type session struct {
	id            aether.ClientID
	edition       int
	readies, left int
	// moving says that it is between two zones, and crashed that a crash has taken it or may have.
	moving, crashed bool
	// adrift says that it has come back from a crash, and its client has not.
	adrift bool
	// away is what the game was last told, in any zone.
	away bool
	// home has had it, or it has been moving, since a tick.
	home  *zone
	since aether.Tick
}

// speech is what one side has said to another. All after the number from must be heard.
type speech struct {
	talk
	said, from uint32
}

// between reports whether a player is on the way from one zone to another.
func (m *match) between(id aether.ClientID) bool {
	return m.realm != nil && m.realm.sessions[id] != nil && (m.realm.sessions[id].moving || m.realm.sessions[id].home.closed)
}

// stayed reports whether a player has had one server, and so its resources, since a tick.
func (m *match) stayed(id aether.ClientID, in *node, since aether.Tick) bool {
	return m.realm == nil || !m.between(id) && m.homeOf(id) == in && m.realm.sessions[id].since <= since
}

func (z *realm) editionOf(c *aether.Client) int {
	for i := len(z.editions) - 1; i >= 0; i-- {
		if c.InRoom(uint32(firstEdition + i)) {
			return i
		}
	}
	panic(fmt.Sprintf("player %d has lost its rooms", c.ID()))
}

func (z *realm) sessionOf(c *aether.Client) *session { return z.editions[z.editionOf(c)].session }

func (z *realm) hasLeft(id aether.ClientID) bool {
	return slices.ContainsFunc(z.editions, func(e edition) bool { return e.id == id && (e.left > 0 || e.crashed) })
}

func (z *realm) guest(id aether.ClientID) *node {
	return z.nodes[slices.IndexFunc(z.nodes, func(n *node) bool { return n.id == id })]
}

// publish starts a new edition of a player's rules.
func (z *realm) publish(s *session) {
	p := z.truth.players[s.id]
	p.client.LeaveRoom(uint32(firstEdition + s.edition))
	s.edition, p.shown = len(z.editions), maps.Clone(p.shown)
	p.client.JoinRoom(uint32(firstEdition + s.edition))
	if err := p.home.standings.Set(p.client, Standing{uint32(s.edition)}); err != nil {
		panic(err)
	}
	z.editions = append(z.editions, edition{s, p})
	z.unhideAll(s.id)
}

func (z *realm) unhideAll(id aether.ClientID) {
	for _, r := range z.truth.records {
		if horizon := z.horizon(); len(r.rows) > 0 && (r.died == 0 || r.died >= horizon || r.rewound) {
			z.unhide(r, seatOf(id), horizon)
		}
		// Its own zone cannot say yet whether it is now hidden.
		if r.away || r.home.app.Tick() < z.newest {
			r.everHidden |= seatOf(id)
		}
	}
}

// noteRules ends a zone's tick.
func (run *zone) noteRules() {
	z := run.realm
	for c := range run.net.Clients() {
		s, p := z.sessions[c.ID()], &z.truth.players[c.ID()]
		if was := &z.editions[s.edition]; p.client == c && (p.rooms != was.rooms || !maps.Equal(p.shown, was.shown)) {
			z.publish(s)
		}
	}
}

func (run *zone) followPlayers() {
	z := run.realm
	run.net.OnJoin(func(c *aether.Client) {
		id := c.ID()
		if old := z.sessions[id]; old != nil && !old.crashed && z.guest(id).net.State() == aether.Reconnecting {
			z.fail("OnJoin runs again for one session", "player %d, in %v", id, run.node)
		}
		z.tell("player %d joins %v", id, run.node)
		z.sessions[id], z.truth.players[id] = &session{id: id, home: run}, player{client: c, shown: map[key]bool{}, changedAt: z.newest + 1, home: run.node}
		z.publish(z.sessions[id])
	})
	run.net.OnReady(func(c *aether.Client) {
		s := z.sessionOf(c)
		if s.readies++; s.readies > 1 && !s.crashed {
			z.fail("OnReady runs twice", "player %d, in %v", s.id, run.node)
		}
		if s.adrift = false; s.crashed {
			z.excuseRequests(s.id)
		}
		z.toGuest[s.id].from, z.toServer[s.id].from = z.toGuest[s.id].said, z.toServer[s.id].said
	})
	run.net.OnLeave(func(c *aether.Client, reason aether.Reason) {
		s := z.sessionOf(c)
		if s.left++; s.left > 1 && !s.crashed {
			z.fail("OnLeave runs twice", "player %d, in %v", s.id, run.node)
		}
		if !run.closed {
			z.tell("player %d leaves %v: %v", s.id, run.node, reason)
		}
		if p := &z.truth.players[s.id]; p.client == c {
			*p = player{changedAt: z.newest + 1, home: run.node}
		}
	})
	run.net.OnAway(func(c *aether.Client) { z.sessionOf(c).away = true })
	run.net.OnResume(func(c *aether.Client) { z.sessionOf(c).away = false })
	run.net.Zone().OnDepart(func(c *aether.Client) {
		s := z.sessionOf(c)
		s.moving, s.since = true, run.app.Tick()
	})
	run.net.Zone().OnArrive(run.arrive)
}

func (run *zone) arrive(c *aether.Client) {
	z, at := run.realm, run.realm.editionOf(c)
	s := z.editions[at].session
	switch {
	case !s.moving && !s.home.closed:
		z.fail("a player is in two zones", "player %d, in %v and %v", s.id, s.home.node, run.node)
	case at != s.edition && !s.crashed:
		z.fail("a player's rooms go back", "player %d, in %v", s.id, run.node)
	case int(run.standings.Of(c).Edition) != at:
		z.fail("a player's value is not as old as the rooms", "player %d, in %v: %+v, and edition %d", s.id, run.node, run.standings.Of(c), at)
	}
	// A press that waits longer for its zone no longer counts.
	if s.moving && run.app.Tick() > s.since+pressLasts {
		z.guest(s.id).severed = true
	}
	z.moves++
	z.tell("player %d is in %v, and %v", s.id, run.node, c.State())
	s.adrift = !c.Ready()
	s.away = s.away || s.adrift
	if s.adrift && !s.crashed && z.crashes == 0 {
		z.fail("a session starts afresh with no crash", "player %d, in %v", s.id, run.node)
	}
	if s.moving, s.home, s.crashed = false, run, s.crashed || s.adrift; s != z.sessions[s.id] {
		return
	}
	p := &z.truth.players[s.id]
	if s.adrift {
		*p, s.edition = z.editions[at].player, at
		p.shown, p.changedAt = maps.Clone(p.shown), z.newest+1
		z.guest(s.id).breaks++
		z.unhideAll(s.id)
	}
	p.client, p.home, s.since = c, run.node, run.app.Tick()
}

// losePlayers follows a crash.
func (run *zone) losePlayers() {
	z := run.realm
	for _, e := range z.editions {
		if s := e.session; s.home == run || s.moving {
			s.crashed = true
			z.guest(s.id).breaks++
			z.excuseRequests(s.id)
		}
	}
}

// excuseRequests lets go of a player's open requests, since a crash loses the messages under way.
func (z *realm) excuseRequests(id aether.ClientID) {
	for _, e := range z.asked {
		e.excused = e.excused || e.by.id == id
	}
}

func (z *realm) registerTalk(n *node) {
	lines, shouts := aether.Message[Line](n.net, aether.ReliableOrdered), aether.Message[Shout](n.net, aether.ReliableUnordered)
	lines.OnServer(func(from *aether.Client, l Line) {
		z.toServer[from.ID()].lines = append(z.toServer[from.ID()].lines, l.N)
	})
	shouts.OnServer(func(from *aether.Client, l Shout) {
		z.toServer[from.ID()].shouts = append(z.toServer[from.ID()].shouts, l.N)
	})
	lines.OnClient(func(l Line) { z.toGuest[n.id].lines = append(z.toGuest[n.id].lines, l.N) })
	shouts.OnClient(func(l Shout) { z.toGuest[n.id].shouts = append(z.toGuest[n.id].shouts, l.N) })
	n.beforeTick.add(func(struct{}) {
		if z.quiet || n.app.Tick()%2 == 0 {
			return
		}
		if s := &z.toServer[n.id]; !n.net.IsServer() && lines.Send(Line{s.said + 1}) == nil && shouts.Send(Shout{s.said + 1}) == nil {
			s.said++
		}
		for c := range n.net.Clients() {
			if s := &z.toGuest[c.ID()]; z.truth.players[c.ID()].client == c && lines.SendTo(c, Line{s.said + 1}) == nil && shouts.SendTo(c, Shout{s.said + 1}) == nil {
				s.said++
			}
		}
	})
}

// unheard is unrest until each side has had the other's last words, and each session that is over has had its OnLeave.
func (z *realm) unheard() *fault {
	for _, e := range z.editions {
		s, n := e.session, z.guest(e.id)
		switch {
		case s != z.sessions[s.id] && s.left == 0 && !s.crashed:
			return z.fault("a session outlasts the next", "player %d", s.id)
		case s.moving && !s.crashed:
			return z.fault("a player is lost", "player %d", s.id)
		case s != z.sessions[s.id]:
		case n.net.State() == aether.Disconnected && !n.kicked && !n.parted && !s.crashed:
			return z.fault("a session ends for no reason", "player %d: %v", s.id, n.net.Reason())
		}
	}
	for id, s := range z.sessions {
		if s == nil {
			continue
		}
		playing := z.guest(s.id).net.State() == aether.Connected
		for i, said := range []*speech{&z.toGuest[id], &z.toServer[id]} {
			way := []string{"to a guest", "to a zone"}[i]
			for _, numbers := range [][]uint32{said.lines, slices.Sorted(slices.Values(said.shouts))} {
				first, _ := slices.BinarySearch(numbers, said.from+1)
				switch {
				case !slices.IsSorted(numbers) || len(slices.Compact(slices.Clone(numbers))) != len(numbers):
					return z.fault("a message "+way+" is doubled or out of order", "player %d: %v", id, numbers)
				case playing && len(numbers)-first != int(said.said-said.from):
					return z.fault("a message "+way+" is lost", "player %d, from %d to %d: %v", id, said.from, said.said, numbers)
				}
			}
		}
	}
	return nil
}

// watchRespawns checks that a guest keeps each entity that it has had to see all along.
func watchRespawns(w watcher) {
	if w.m.realm == nil || !w.isGuest() {
		return
	}
	doubtedAt, breaks := map[*record]aether.Tick{}, map[ecs.Entity]int{}
	doubt := func(struct{}) {
		for _, r := range w.m.truth.living {
			root := r
			for root.last().leader != 0 && root.orphanedAt == 0 && !(root.last().hidden | root.last().unsure).has(w.id) {
				root = w.m.truth.of(root.last().leader)
			}
			if root.died != 0 || root.rewound || r.rewound || root.orphanedAt != 0 || !w.mustSee(root) || w.outrunsGhost(root) || w.m.truth.players[w.id].changedAt >= w.m.realm.horizon() {
				doubtedAt[r] = w.m.tick()
			}
		}
	}
	w.afterFrame.add(doubt)
	spawnedAt := map[ecs.Entity]aether.Tick{}
	w.net.OnSpawn(func(e ecs.Entity) { breaks[e], spawnedAt[e] = w.breaks, w.m.tick() })
	w.net.OnDespawn(func(e ecs.Entity) {
		r := w.m.truth.of(w.keyOf(e))
		if r == nil || r.died != 0 || w.closed || w.breaks != breaks[e] || w.net.State() == aether.Disconnected {
			return
		}
		doubt(struct{}{})
		if w.count(); max(doubtedAt[r], r.rewoundAt) < before(spawnedAt[e], w.m.ticks(time.Second)) {
			w.fail("an entity in view is despawned", "entity %d, of %v, with the player in %v", r.key, r.home, w.m.homeOf(w.id))
		}
	})
}

// outrunsGhost reports whether the guest's pilot has just jumped out of sight of where an entity's ghost still is.
// A ghost is a send old, so two that jump at once in different zones are apart for that long.
func (w watcher) outrunsGhost(r *record) bool {
	pilot := w.m.pilotOf(w.id)
	if pilot == nil || pilot.home == r.home {
		return false
	}
	from, rows := pilot.last().Body, r.rows[max(len(r.rows)-1-w.m.interval()-w.m.ticks(w.m.Route), 0):]
	return slices.ContainsFunc(rows, func(was row) bool { return math.Hypot(was.Body.X-from.X, was.Body.Y-from.Y) > w.m.sight() })
}

// park follows a zone's stop. Its entities and players wait in its checkpoint.
func (run *zone) park() {
	z := run.realm
	for _, r := range z.truth.living {
		r.away = r.away || r.home == run.node
	}
	for _, e := range z.editions {
		if s := e.session; s.home == run || s.moving {
			// One who is loading a level comes back as after a crash.
			s.crashed = s.crashed || s.readies == 0 || s.adrift
			z.guest(s.id).breaks++
		}
	}
	// The game would have to store those that it has yet to answer.
	for _, e := range z.asked {
		e.excused = e.excused || e.servedBy == run.node && e.from == nil
	}
}
