package wholegame

import (
	"math"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// truth is what the server's world held at the end of each tick, and who might see it by the
// rules of docs/interest.md. It is read from arche, and asks the library nothing about them.
type truth struct {
	game *game
	// records is by key, from 1.
	records []*record
	living  []*record
	players [maxPlayers + 1]player
	// readers are the players who might have been sent each of the server's texts.
	readers map[uint16]seats
	// apart says which rooms are instances.
	apart [rooms]bool
	// zoned says that game is one zone of several, whose tick is being recorded.
	zoned bool
}

// player is what the server's game has told the library about one player.
type player struct {
	client *aether.Client
	rooms  [rooms]bool
	// shown is true for Show and false for Hide.
	shown map[key]bool
	// changedAt is the last tick at which any of that changed.
	changedAt aether.Tick
	// home is the zone that has client.
	home *node
}

// record is one entity's life.
type record struct {
	key    key
	entity ecs.Entity
	id     aether.NetworkID
	// died is the first tick without it, or zero.
	born, died aether.Tick
	rows       []row
	// fastest is its longest move in one tick.
	fastest float64
	// restyledAt is the last change of its owner, authority or strategies.
	restyledAt aether.Tick
	everHidden seats
	// jumpedByGuest says that a guest has teleported it in its own world.
	jumpedByGuest bool
	// orphanedAt is when its leader died, and inherited the players from whom that leader had hidden it.
	orphanedAt aether.Tick
	inherited  seats
	// put is the Y to which a server last teleported it.
	put maybe[float64]
	journey
}

type row struct {
	state
	stamp aether.Tick
	// leader is the entity that it is grouped with, by a relation or by Relevance.With.
	leader   key
	instance uint32
	// hidden must not be sent it. unsure are the players for whom the manual leaves that open.
	hidden, unsure seats
	// excused see it though they may not see its leader. The manual leaves open whether they see what it leads.
	excused seats
}

func (t *truth) of(k key) *record {
	if k < 1 || int(k) > len(t.records) {
		return nil
	}
	return t.records[k-1]
}

// at returns the row of a tick, or nil if the entity did not live then.
func (r *record) at(tick aether.Tick) *row {
	if r == nil || tick < r.born || int(tick-r.born) >= len(r.rows) {
		return nil
	}
	return &r.rows[tick-r.born]
}

func (r *record) last() *row { return &r.rows[len(r.rows)-1] }

// during returns the rows from one tick to another, with both.
func (r *record) during(from, to aether.Tick) []row {
	end := r.born + aether.Tick(len(r.rows))
	from = min(max(from, r.born), end)
	return r.rows[from-r.born : max(min(to+1, end), from)-r.born]
}

// stamped returns the rows for which the entity had a stamp.
func (r *record) stamped(stamp aether.Tick) []row {
	rows := r.during(stamp, math.MaxUint32)
	count, _ := slices.BinarySearchFunc(rows, stamp+1, func(r row, next aether.Tick) int { return int(r.stamp) - int(next) })
	return rows[:count]
}

func before(tick aether.Tick, ticks int) aether.Tick { return tick - min(tick, aether.Tick(ticks)) }

// record ends a tick of the server, whose snapshots are an interval of ticks apart.
func (t *truth) record(interval int) {
	g, now := t.game, t.game.app.Tick()
	t.enrol()
	t.living = slices.DeleteFunc(t.living, func(r *record) bool {
		if !g.alive(r.entity) {
			r.died = now
		}
		return r.died != 0
	})
	// A leader is older than those that it leads, so its row is there first.
	for _, r := range t.living {
		next := row{state: g.read(r.entity), stamp: now}
		if len(r.rows) > 0 {
			r.follow(&next, now)
		}
		t.judge(r, &next, interval)
		t.append(r, next)
	}
}

// enrol gives each new entity a record.
func (t *truth) enrol() {
	g, now := t.game, t.game.app.Tick()
	filter := ecs.All(g.stamp.ID())
	for query := g.world.Query(&filter); query.Next(); {
		if stamp := g.stamp.Get(query.Entity()); stamp.Key == 0 {
			stamp.Key = key(len(t.records) + 1)
			r := &record{key: stamp.Key, entity: query.Entity(), born: now, restyledAt: now}
			t.records, t.living = append(t.records, r), append(t.living, r)
		}
	}
}

func (t *truth) append(r *record, next row) {
	r.rows = append(r.rows, next)
	t.game.stamp.Get(r.entity).Tick = uint32(next.stamp)
	if r.id == 0 {
		r.id = t.game.net.ID(r.entity)
	}
	t.publish(r, &next)
}

// publish notes who might be sent a row.
func (t *truth) publish(r *record, row *row) {
	r.everHidden |= row.hidden | row.unsure
	if row.Label != 0 {
		t.readers[row.Label] |= ^row.hidden
	}
	if row.Secret != 0 {
		t.readers[row.Secret] |= seatOf(row.Owner) &^ row.hidden
	}
}

func (r *record) follow(next *row, now aether.Tick) {
	last := r.last()
	if next.state == last.state {
		next.stamp = last.stamp
	}
	if next.Owner != last.Owner || next.Authority != last.Authority {
		r.restyledAt = now
	}
	r.fastest = max(r.fastest, math.Abs(next.Body.X-last.Body.X))
}

// leaderOf returns the entity that another is grouped with. It may be dead.
func (g *game) leaderOf(e ecs.Entity) ecs.Entity {
	if g.world.Has(e, g.childOf.ID()) {
		return g.world.Relations().Get(e, g.childOf.ID())
	}
	return g.relevanceOf(e).With
}

// judge decides who may see an entity, but for distance.
func (t *truth) judge(r *record, next *row, interval int) {
	g, now := t.game, t.game.app.Tick()
	leader, rules := g.leaderOf(r.entity), g.relevanceOf(r.entity)
	next.leader, next.instance = g.keyOf(leader), t.placeOf(r.entity)
	var led row
	switch {
	case next.leader != 0:
		led, r.orphanedAt = *t.of(next.leader).last(), 0
		led.unsure |= led.excused
	case leader.IsZero() && (!t.zoned || r.orphanedAt == 0 || r.inherited == 0):
		// The library may remember a dead leader until the game gives the entity another.
		if r.orphanedAt != 0 {
			led.unsure, r.inherited = ^seats(0), 0
		}
	default:
		if r.orphanedAt == 0 {
			r.orphanedAt, r.inherited = now, t.bequest(r, interval)
		}
		led.hidden, led.unsure = r.inherited, ^r.inherited
	}
	for id := aether.ClientID(1); id <= maxPlayers; id++ {
		p, seat := &t.players[id], seatOf(id)
		shown, told := p.shown[r.key]
		switch {
		case told && !shown:
			next.hidden |= seat
		case next.Owner == id || shown:
			next.excused |= (led.hidden | led.unsure) & seat
		case rules.OwnerOnly || rules.Room != 0 && !p.rooms[rules.Room]:
			next.hidden |= seat
		case t.instanceOf(p) != 0 && !t.apart[rules.Room] && leader.IsZero() && r.orphanedAt == 0:
			next.hidden |= seat
		case r.orphanedAt != 0 && (p.changedAt >= r.orphanedAt || t.apart[rules.Room] || valueOf(r.at(r.orphanedAt-1)).instance != 0 && t.instanceOf(p) != 0):
			// The player might see the leader by now, if it lived, or the orphan may be in the player's instance.
			next.unsure |= seat
		default:
			next.hidden |= led.hidden & seat
			next.unsure |= led.unsure & seat
		}
	}
}

// bequest returns the players from whom an entity's leader hid it, for long enough before its death that a snapshot saw that.
func (t *truth) bequest(r *record, interval int) seats {
	hidden, now := ^seats(0), t.game.app.Tick()
	for tick := before(now, interval+1); tick < now; tick++ {
		own := r.at(tick)
		if own == nil || own.leader == 0 || t.of(own.leader).died != now {
			return 0
		}
		hidden &= own.hidden & valueOf(t.of(own.leader).at(tick)).hidden
	}
	return hidden
}
