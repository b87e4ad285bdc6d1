package wholegame

import (
	"math"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"
	change "github.com/mlange-42/arche/ecs/event"
	"github.com/mlange-42/arche/listener"

	"github.com/aethernet-go/aether"
)

// The truth across zones. Each records the entities that it owns, and one that is on its way stands still.
// No entity has two owners or changes as it crosses, and a crash does to it only what the manual's table says.

// calmFor is the ticks between two updates of a ghost that no player is near.
const calmFor = 16

// journey is an entity's part in a realm.
type journey struct {
	// home is the zone that has it as the record's entity. While it is away, home has handed it over or has crashed.
	home *node
	away bool
	// stays lists where it has been.
	stays []stay
	// rewound says that a crash may take it back to an earlier state, and rewoundAt is when one last did.
	rewound   bool
	rewoundAt aether.Tick
	// hiddenAt is, by player, since when the rules have hidden it.
	hiddenAt [maxPlayers + 1]aether.Tick
	// steepest is its longest step in any zone. A ghost that was carried on too far, or has stood still, steps to where it should be.
	steepest float64
	// copies are its ghosts, as each zone had them at each tick.
	copies map[aether.Tick][]ghost
}

// stay is an entity's time in one run of a zone. until is its last tick there, or zero.
type stay struct {
	run         *zone
	from, until aether.Tick
}

type ghost struct {
	stamp aether.Tick
	body  Body
}

// find returns a server's entity for a record, which in a zone may be a ghost or none.
func (n *node) find(r *record) ecs.Entity {
	if r.home == nil || n.keeps(r) {
		return r.entity
	}
	if e := n.net.Entity(r.id); n.stamp.Get(e) != nil {
		return e
	}
	return ecs.Entity{}
}

// keeps reports whether a server owns an entity.
func (n *node) keeps(r *record) bool { return r.home == nil || r.home == n && !r.away }

// shaken reports whether a crash is taking an entity back in time, or just has. That suspends the rules about its past. It may be nil.
func (m *match) shaken(r *record) bool {
	return r != nil && (r.rewound || r.rewoundAt > before(m.tick(), m.ticks(1500*time.Millisecond)))
}

// ahead bounds how far a ghost's place is carried past where the entity was.
func (m *match) ahead(r *record) float64 {
	if m.realm == nil {
		return 0
	}
	return r.fastest * float64(max(6, 2*m.interval()))
}

func (run *zone) followEntities() {
	z := run.realm
	// An entity may arrive and die before any of the game's systems has seen it.
	deaths := listener.NewCallback(func(_ *ecs.World, e ecs.EntityEvent) {
		if r := z.truth.of(run.keyOf(e.Entity)); r != nil && !run.isGhost(e.Entity) && !run.closed {
			run.claim(r, e.Entity)
			run.bury(r)
		}
	}, change.EntityRemoved)
	run.world.SetListener(&deaths)
	run.app.AddFunc(aether.LateUpdate, func(*ecs.World) { run.noteWall() }, aether.After("aether.wall"), aether.Before("aether.capture"))
	run.afterFrame.add(func(struct{}) {
		for _, r := range z.truth.living {
			if run.keeps(r) && run.isGhost(r.entity) {
				r.away, r.stays[len(r.stays)-1].until = true, run.ranAt
			}
		}
	})
}

// noteWall amends the tick's truth for what a zone that is down has kept out.
func (run *zone) noteWall() {
	for _, r := range run.realm.truth.living {
		if at := run.body.Get(run.find(r)); run.keeps(r) && at != nil && !at.near(r.last().Body) {
			if !run.realm.troubled() && run.realm.now > time.Second {
				run.realm.fail("a zone that is up is a wall", "entity %d in %v", r.key, run.node)
			}
			r.last().Body, r.put.Has = *at, false
			r.last().stamp = run.ranAt
			run.stamp.Get(r.entity).Tick = uint32(run.ranAt)
		}
	}
}

// welcome finds the entities that have come to a zone.
func (run *zone) welcome() {
	run.stamp.Each(func(e ecs.Entity, stamp *Stamp) {
		if r := run.realm.truth.of(stamp.Key); r != nil && run.claim(r, e) {
			run.inspect(r)
		}
	})
}

// claim reports whether an entity that a zone owns is new to it.
func (run *zone) claim(r *record, e ecs.Entity) bool {
	z, now := run.realm, run.app.Tick()
	switch {
	case run.keeps(r) && r.entity == e:
		return false
	case r.died != 0 && !r.rewound:
		z.fail("a dead entity comes back", "entity %d, in %v", r.key, run.node)
	case r.died == 0 && !r.away:
		z.fail("an entity has two owners", "entity %d, in %v and %v", r.key, r.home, run.node)
	case run.net.ID(e) != r.id:
		z.fail("an entity changes its ID", "entity %d, in %v", r.key, run.node)
	}
	if r.died != 0 {
		at, _ := slices.BinarySearchFunc(z.truth.living, r.key, func(other *record, k key) int { return int(other.key - k) })
		r.died, z.truth.living = 0, slices.Insert(z.truth.living, at, r)
	}
	if r.rewound {
		r.rewoundAt, r.restyledAt, r.put.Has, r.inherited = now, now, false, 0
	}
	z.crossings++
	z.tell("entity %d is in %v", r.key, run.node)
	r.home, r.entity, r.away, r.stays = run.node, e, false, append(r.stays, stay{run: run, from: now})
	return true
}

// inspect holds an entity that has arrived to how it left, or after a crash to how it was handed over or stored.
func (run *zone) inspect(r *record) {
	z, got := run.realm, run.read(r.entity)
	differs := func(was *row) string {
		want := was.state
		// Mail, a client's write and its owner's leave may have come with it.
		want.Wear = got.Wear
		if want.Authority != 0 {
			want.Body = got.Body
		}
		if got.Owner == 0 && z.hasLeft(want.Owner) {
			want.Owner = 0
		}
		if got.Authority == 0 && z.hasLeft(want.Authority) {
			want.Authority = 0
		}
		want.Target.Value, want.Parent.Value = run.kept(want.Target.Value, got.Target.Value), run.kept(want.Parent.Value, got.Parent.Value)
		return got.differs(want)
	}
	field := differs(r.last())
	for _, s := range r.stays {
		for _, tick := range []aether.Tick{s.until, s.run.savedAt} {
			if was := r.at(tick); r.rewound && was != nil && differs(was) == "" {
				field = ""
			}
		}
	}
	if r.rewound = false; field != "" {
		z.fail(field+" changes on the way to a zone", "entity %d in %v\n\thas  %+v\n\twant %+v", r.key, run.node, got, r.last().state)
	}
}

// kept returns what a reference should read as in a zone. It has no key while its target is out of reach, or dead.
func (run *zone) kept(want, got key) key {
	if target := run.realm.truth.of(want); got == 0 && target != nil && (target.died != 0 || target.rewoundAt != 0 || run.find(target).IsZero()) {
		return 0
	}
	return want
}

func (run *zone) bury(r *record) {
	r.pad(run.app.Tick())
	r.died, r.rewound, r.stays[len(r.stays)-1].until = r.born+aether.Tick(len(r.rows)), false, 0
	t := &run.realm.truth
	t.living = slices.DeleteFunc(slices.Clone(t.living), func(other *record) bool { return other == r })
}

// pad has an entity stand still up to a tick.
func (r *record) pad(tick aether.Tick) {
	for r.at(tick-1) == nil && r.born < tick {
		r.rows = append(r.rows, *r.last())
	}
}

// record ends a zone's tick.
func (run *zone) record() {
	z, t, now := run.realm, &run.realm.truth, run.app.Tick()
	known := len(t.records)
	t.enrol()
	for _, r := range t.records[known:] {
		r.home, r.stays, r.copies = run.node, []stay{{run: run, from: now}}, map[aether.Tick][]ghost{}
	}
	horizon := z.horizon()
	for _, r := range t.living {
		if !run.keeps(r) {
			continue
		}
		next := row{state: run.read(r.entity), stamp: now}
		run.recall(r.entity, &next.state)
		if len(r.rows) > 0 {
			r.pad(now)
			fastest := r.fastest
			if r.follow(&next, now); r.rewoundAt == now {
				r.fastest, next.stamp = max(fastest, run.stride()), now
			}
		}
		t.judge(r, &next, z.interval())
		z.blur(r, &next, horizon)
		t.append(r, next)
	}
	for _, r := range t.records {
		e := run.find(r)
		if run.isGhost(e) {
			run.inspectGhost(r, e)
		}
		if at, was := run.body.Get(e), run.places[r]; at != nil {
			if run.places[r] = maybeOf(at); was.Has {
				r.steepest = max(r.steepest, math.Abs(at.X-was.Value.X))
			}
		}
	}
	run.noteRules()
}

// Memo is carried, and has the keys that an entity's references name, since what is out of reach has none.
type Memo struct{ Target, Parent key }

func (run *zone) recall(e ecs.Entity, s *state) {
	was := valueOf((*Memo)(run.world.Get(e, run.memo)))
	if s.Target.Value == 0 && run.isGhost(valueOf(run.target.Get(e)).Entity) {
		s.Target.Value = was.Target
	}
	if s.Parent.Has && s.Parent.Value == 0 && run.isGhost(run.leaderOf(e)) {
		s.Parent.Value = was.Parent
	}
	if now := (Memo{s.Target.Value, s.Parent.Value}); now != was {
		aether.Set(run.net, e, now)
	}
}

// blur allows for the time that a change of who may see an entity takes to reach the other zones.
func (z *realm) blur(r *record, next *row, horizon aether.Tick) {
	for id := aether.ClientID(1); id <= maxPlayers; id++ {
		since, seat := &r.hiddenAt[id], seatOf(id)
		switch {
		case !next.hidden.has(id):
			if *since != 0 {
				z.unhide(r, seat, horizon)
			}
			*since = 0
			continue
		case len(r.rows) == 0:
			*since = 1
		case *since == 0:
			*since = z.newest
		}
		if max(*since, z.truth.players[id].changedAt) >= horizon {
			next.hidden, next.unsure = next.hidden&^seat, next.unsure|seat
		}
	}
}

// unhide lets a player be sent the states of an entity that a ghost may still have.
func (z *realm) unhide(r *record, seat seats, horizon aether.Tick) {
	rows := r.during(min(horizon, r.born+aether.Tick(len(r.rows))-1), math.MaxUint32-1)
	for i := range rows {
		rows[i].hidden, rows[i].unsure = rows[i].hidden&^seat, rows[i].unsure|rows[i].hidden&seat
		z.truth.publish(r, &rows[i])
	}
}

// inspectGhost holds a ghost to the entity as it was at the tick of its stamp.
func (run *zone) inspectGhost(r *record, e ecs.Entity) {
	z, now := run.realm, run.app.Tick()
	copied := ghost{aether.Tick(run.stamp.Get(e).Tick), *run.body.Get(e)}
	r.copies[now] = append(r.copies[now], copied)
	was := r.at(copied.stamp)
	if was == nil || (now+aether.Tick(r.key))%4 != 0 {
		return
	}
	got, want := run.read(e), was.state
	ahead := z.ahead(r)
	if z.Calm {
		ahead += 2 * calmFor * r.fastest
	}
	if math.Abs(got.Body.X-want.Body.X) <= ahead+quantum {
		want.Body.X = got.Body.X
	}
	// A client's write is rounded, and the ghost carries that step on too.
	if want.Authority != 0 && math.Abs(got.Body.Y-want.Body.Y) < laneWidth/16 {
		want.Body.Y = got.Body.Y
	}
	want.Target.Value, want.Parent.Value = run.kept(want.Target.Value, got.Target.Value), run.kept(want.Parent.Value, got.Parent.Value)
	if field := got.differs(want); field != "" {
		z.fail("a ghost's "+field+" differs", "entity %d in %v, as of tick %d\n\thas  %+v\n\twant %+v", r.key, run.node, copied.stamp, got, want)
	}
}

// loseEntities follows a crash. What the zone had, or had seen die, since its checkpoint may come back as it was.
func (run *zone) loseEntities() {
	for _, r := range run.realm.truth.records {
		last := &r.stays[len(r.stays)-1]
		switch {
		case r.died != 0:
			r.rewound = r.rewound || last.run == run && r.died > run.savedAt
		case last.run == run || r.away:
			// One that is on its way may be on its way here.
			r.rewound, r.away = true, true
		}
	}
}

// mayBeLost reports whether every zone that an entity was in has crashed before storing it.
func (r *record) mayBeLost() bool {
	return !slices.ContainsFunc(r.stays, func(s stay) bool { return !s.run.closed || s.run.savedAt >= s.from })
}

// unsettled is unrest until every zone runs, and has all that is its own.
func (z *realm) unsettled() *fault {
	if z.troubled() {
		return z.fault("a zone never runs", "")
	}
	for _, r := range slices.Clone(z.truth.living) {
		switch owner := r.last().Owner; {
		case r.away && r.mayBeLost():
			r.died = r.born + aether.Tick(len(r.rows))
			z.truth.living = slices.DeleteFunc(z.truth.living, func(other *record) bool { return other == r })
		case r.away:
			return z.fault("an entity is lost", "entity %d, last in %v", r.key, r.home)
		case owner != 0 && z.truth.players[owner].client == nil:
			return z.fault("an entity keeps an owner who has left", "entity %d, in %v", r.key, r.home)
		}
	}
	for _, run := range z.zones {
		for _, r := range z.truth.records {
			if r.died != 0 && !run.net.Entity(r.id).IsZero() {
				return z.fault("the ghost of a dead entity stays", "entity %d, in %v", r.key, run.node)
			}
		}
	}
	return nil
}

// wasGhost reports whether some zone's ghost was in a state at a tick. The record may be nil.
func (r *record) wasGhost(tick aether.Tick, got state, grain float64) bool {
	return r != nil && slices.ContainsFunc(r.copies[tick], func(g ghost) bool {
		want := ownState(valueOf(r.at(g.stamp)).state)
		want.Body = got.Body
		return got == want && math.Hypot(got.Body.X-g.body.X, got.Body.Y-g.body.Y) <= grain
	})
}

// wasIn reports whether a server owned an entity at a tick, or last did. A reply follows that server's changes, and not those of its ghosts.
func (r *record) wasIn(server *node, tick aether.Tick) bool {
	return r.home == nil || slices.ContainsFunc(r.stays, func(s stay) bool { return s.run.node == server && s.from <= tick && (s.until == 0 || tick <= s.until) })
}

// stoodStill reports whether a guest has an entity as it last heard of it, while zones are out of touch. Silence stands for that state.
func (w watcher) stoodStill(e ecs.Entity, got state) bool {
	r := w.m.truth.of(w.keyOf(e))
	if w.m.realm == nil || !w.m.realm.troubled() || r == nil {
		return false
	}
	_, heard := w.body.Confirmed(e)
	return r.wasGhost(heard, got, 2*w.m.grain()) || r.at(heard) != nil && got.differs(ownState(r.at(heard).state)) == ""
}
