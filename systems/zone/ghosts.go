package zone

import (
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/world"
)

// linger is the ticks for which a ghost that has changed zones waits for the new one to show it, or up to maxLinger while a neighbour is behind.
const linger, maxLinger = 30, 300

// ghosts keeps the copies of other zones' entities up to date. It touches only those that have news, or are carried on.
type ghosts struct {
	*env
	// all are by the Holder of their tracks, from one.
	all    []copied
	vacant buffer.Free[uint32]
	// due are to be written, unbuilt lack their components, and ending have a track that has met its fate.
	due, unbuilt, ending []uint32
	guard                guard
	carrier              carrier
	watch                watch
	// shaken says that a ghost has gone in this tick, which may have moved what was attached to it.
	shaken bool
}

// copied is a ghost.
type copied struct {
	track  *border.Track
	form   *form
	member *member
	entity world.Entity
	// askedAt is when a player was last found near it.
	askedAt netid.Tick
	slot    store.Slot
	// eased says that its place is not its track's, and left that it stands still between updates. The others say that it is on those lists.
	eased, left, due, ending bool
}

func (g *copied) prefetch() { buffer.Prefetch(unsafe.Pointer(g), unsafe.Sizeof(*g)) }

func newGhosts(e *env) ghosts {
	return ghosts{env: e, all: make([]copied, 1), guard: newGuard(e), carrier: newCarrier(e), watch: watch{env: e}}
}

func (gs *ghosts) count() int { return len(gs.all) - 1 - len(gs.vacant) }

// hear takes the news of a zone's stream.
func (gs *ghosts) hear(news *border.News) {
	for i, t := range news.Changed {
		gs.all[news.Changed[min(i+2*ahead, len(news.Changed)-1)].Holder].prefetch()
		if g := &gs.all[t.Holder]; g.track == t {
			gs.note(g, news.Tick)
		} else {
			gs.border.Release(t)
		}
	}
	for _, t := range news.Ghosts {
		gs.claim(t, news.From)
	}
}

func (gs *ghosts) note(g *copied, tick netid.Tick) {
	if g.track.Fate != border.Present {
		if g.member.endedAt = tick; !g.ending {
			g.ending, gs.ending = true, append(gs.ending, g.track.Holder)
		}
	}
	gs.list(g)
}

func (gs *ghosts) list(g *copied) {
	if !g.due {
		g.due, gs.due = true, append(gs.due, g.track.Holder)
	}
}

// claim has a track that is new stand for its entity, unless a later one does.
func (gs *ghosts) claim(t *border.Track, zone int) {
	m := gs.members.find(t.ID)
	if m.state == owned || m.state == ghost && m.epoch > t.Epoch && gs.all[m.holder].track.Fate == border.Present && m.incarnation == gs.border.Incarnation(m.zone) {
		return
	}
	gs.follow(m, t, zone)
}

func (gs *ghosts) follow(m *member, t *border.Track, zone int) {
	if m.holder == 0 {
		var reused bool
		if m.holder, reused = gs.vacant.Take(); !reused {
			m.holder, gs.all = uint32(len(gs.all)), append(gs.all, copied{})
		}
		gs.unbuilt = append(gs.unbuilt, m.holder)
	}
	g := &gs.all[m.holder]
	if g.track != nil {
		gs.border.Release(g.track)
	}
	m.state, m.zone, m.epoch, m.incarnation = ghost, zone, t.Epoch, gs.border.Incarnation(zone)
	g.member, g.track, t.Holder, t.Changed = m, t, m.holder, border.Everything
	if g.slot != 0 {
		gs.watch.set(g.slot, m.holder) // so that its new zone is asked
	}
	gs.note(g, gs.world.App.Tick())
}

// release forgets a member's ghost, if it has one.
func (gs *ghosts) release(m *member) {
	if g := &gs.all[m.holder]; m.holder != 0 {
		gs.guard.forget(g)
		gs.seat(g, 0)
		gs.border.Release(g.track)
		*g = copied{due: g.due, ending: g.ending}
		gs.vacant.Put(m.holder)
		m.holder = 0
	}
}

// advance makes each ghost what its entity is likely to be at the end of a tick.
func (gs *ghosts) advance(tick netid.Tick) {
	gs.shaken = false
	gs.ending = slices.DeleteFunc(gs.ending, func(holder uint32) bool {
		g := &gs.all[holder]
		g.ending = g.track != nil && g.track.Fate != border.Present && !gs.end(g, tick)
		return !g.ending
	})
	for _, holder := range gs.unbuilt {
		if g := &gs.all[holder]; g.track != nil {
			gs.build(g)
		}
	}
	if gs.unbuilt = gs.unbuilt[:0]; !gs.guard.intact() {
		gs.mend()
	}
	again := gs.due[:0]
	for i, holder := range gs.due {
		if i+2*ahead < len(gs.due) {
			gs.all[gs.due[i+2*ahead]].prefetch()
			if next := &gs.all[gs.due[i+ahead]]; next.track != nil {
				next.track.Prefetch()
				gs.world.Memory.Prefetch(next.entity)
				gs.guard.prefetch(gs.due[i+ahead], next.form)
			}
		}
		g := &gs.all[holder]
		if g.due = g.track != nil && gs.show(g, tick); g.due {
			again = append(again, holder)
		}
	}
	gs.due = again
}

// end reports whether the ghost is gone.
func (gs *ghosts) end(g *copied, tick netid.Tick) bool {
	switch t, m := g.track, g.member; {
	case t.Fate == border.Died:
		gs.release(m)
		gs.members.drop(m)
		gs.server.Forget(m.id)
		if gs.shaken = true; gs.world.Alive(m.entity) {
			gs.world.Destroy(m.entity)
		}
	case t.Fate == border.Far || tick > m.endedAt+maxLinger && !gs.stranded(g) ||
		tick > m.endedAt+linger && gs.border.AllHeard() > m.endedAt+linger+2*netid.Tick(gs.store.Interval):
		gs.release(m)
		gs.members.strip(m)
	default:
		return false
	}
	return true
}

// Behind reports whether an entity is a ghost that may have died by a tick, unknown to this zone.
func (gs *ghosts) Behind(id netid.ID, tick netid.Tick) bool {
	m := gs.members.byID[id]
	return m != nil && m.holder != 0 && (gs.all[m.holder].track.Fate != border.Present || gs.border.HeardUntil(m.zone) < tick)
}

// stranded reports whether a ghost has gone to a zone that is down, which will show it again once it is up.
func (gs *ghosts) stranded(g *copied) bool {
	at, placed := gs.scene.Position(g.slot)
	zone := gs.config.Map.Owner(gs.config.Map.Index(gs.plane(at)))
	return !gs.border.Up(g.member.zone) || placed && zone != gs.config.Number && !gs.border.Up(zone)
}

// mend finds the ghosts that the game has changed, and has them written again.
func (gs *ghosts) mend() {
	for i := range gs.all {
		if g := &gs.all[i]; g.track != nil && gs.guard.changed(g, gs.shaken) {
			gs.build(g)
			gs.list(g)
		}
	}
}

// build gives a ghost its entity and components.
func (gs *ghosts) build(g *copied) {
	gs.guard.forget(g)
	m := gs.members.find(g.member.id)
	g.entity, g.form, g.track.Changed = m.entity, gs.bodies.formOf(g.track.Layout), border.Everything
	gs.bodies.restructure(m.entity, g.form)
	gs.world.Toggle(m.entity, gs.members.tag, true)
	if gs.seat(g, 0); gs.server.Adopt(m.entity, m.id) {
		gs.seat(g, gs.store.Slot(m.id))
	}
	gs.guard.remember(g)
}

// seat gives a ghost a slot, or none. Another may have its old one, if the game has despawned it.
func (gs *ghosts) seat(g *copied, slot store.Slot) {
	if g.slot != 0 && gs.watch.holders[g.slot] == g.track.Holder {
		gs.watch.set(g.slot, 0)
	}
	if g.slot = slot; slot != 0 {
		gs.watch.set(slot, g.track.Holder)
	}
}

// show writes a ghost, and reports whether it must be written again in the next tick.
func (gs *ghosts) show(g *copied, tick netid.Tick) bool {
	t := g.track
	if g.form.Layout != t.Layout {
		gs.build(g)
	}
	changed := t.Changed
	if g.eased {
		changed |= border.PartBit(g.form.located)
	}
	if changed == 0 {
		return false
	}
	body, eased := gs.carrier.carry(g, changed, tick)
	if g.slot != 0 && (g.left || eased != g.eased) {
		gs.scene.Leap(g.slot) // its step may be that of several ticks
	}
	if g.eased, t.Changed = eased, 0; g.form.plain && gs.carrier.straight != nil {
		gs.writePlain(g, body.Lanes, changed)
	} else {
		gs.bodies.write(g.entity, g.form, body, changed)
		gs.carrier.blend(g, changed, tick)
		gs.guard.update(g, changed)
	}
	g.left = t.Calm && tick >= g.askedAt+wantedFor
	return g.eased && !g.left
}

// writePlain is bodies.write and guard.update in one, for a plain form.
func (gs *ghosts) writePlain(g *copied, lanes []int64, parts uint64) {
	for i, c := range g.form.components {
		if part := &g.form.Parts[i]; parts&border.PartBit(i) != 0 {
			value := gs.world.GetUnchecked(g.entity, c.ID)
			c.Unpack(value, lanes[part.Lane:part.End], schema.FineBits, nil)
			gs.guard.set(part.Type, g.track.Holder, checksum(g.entity, part.Type, value, c.Size))
		}
	}
}

// ask has the ghosts that are near a player sent on every send.
func (gs *ghosts) ask(tick, before netid.Tick) {
	for _, holder := range gs.watch.look(tick, before) {
		g := &gs.all[holder]
		if g.askedAt = tick; g.track.Fate == border.Present {
			gs.border.Want(g.member.zone, g.track.Key)
		}
		gs.list(g)
	}
}
