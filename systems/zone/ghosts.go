package zone

import (
	"slices"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
)

// linger is the ticks for which a ghost that has changed zones waits for the new one to show it, or up to maxLinger while a neighbour is behind.
const linger, maxLinger = 30, 300

// ghosts keeps the copies of other zones' entities up to date. It touches only those that have news, or are carried on.
type ghosts struct {
	*env
	// all are by the Holder of their tracks, from one. bySlot has those too.
	all    []copied
	vacant buffer.Free[uint32]
	bySlot []uint32
	// due are to be written, unbuilt lack their components, and ending have a track that has met its fate.
	due, unbuilt, ending []uint32
	guard                guard
	carrier              carrier
	// shaken says that a ghost has gone in this tick, which may have moved what was attached to it.
	shaken bool
	slots  []store.Slot
	points []interest.Point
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

func newGhosts(e *env) ghosts {
	return ghosts{env: e, all: make([]copied, 1), guard: newGuard(e), carrier: newCarrier(e)}
}

func (gs *ghosts) count() int { return len(gs.all) - 1 - len(gs.vacant) }

// hear takes the news of a zone's stream.
func (gs *ghosts) hear(news *border.News) {
	for _, t := range news.Changed {
		if g := &gs.all[t.Holder]; g.track == t {
			gs.note(g, news.Tick)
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
	m.state, m.zone, m.epoch, m.incarnation = ghost, zone, t.Epoch, gs.border.Incarnation(zone)
	g.member, g.track, t.Holder, t.Changed = m, t, m.holder, border.Everything
	// So that the next look asks its new zone.
	g.askedAt = min(g.askedAt, gs.world.App.Tick()-min(gs.world.App.Tick(), askEvery))
	gs.note(g, gs.world.App.Tick())
}

// release forgets a member's ghost, if it has one.
func (gs *ghosts) release(m *member) {
	if g := &gs.all[m.holder]; m.holder != 0 {
		gs.guard.forget(g)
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
	gs.due = slices.DeleteFunc(gs.due, func(holder uint32) bool {
		g := &gs.all[holder]
		g.due = g.track != nil && gs.show(g, tick)
		return !g.due
	})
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
	if g.slot = 0; gs.server.Adopt(m.entity, m.id) {
		g.slot = gs.store.Slot(m.id)
		gs.bySlot = buffer.Grow(gs.bySlot, int(g.slot)+1)
		gs.bySlot[g.slot] = m.holder
	}
	gs.guard.remember(g)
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
	g.eased, t.Changed = gs.carrier.write(g, changed, tick), 0
	gs.guard.update(g, changed)
	keen := !t.Calm || tick < g.askedAt+wantedFor
	if g.left && g.slot != 0 {
		gs.scene.Leap(g.slot)
	}
	g.left = !keen
	return g.eased && keen
}

// watch asks for the ghosts that are near a player, or will be before it looks again.
func (gs *ghosts) watch(tick netid.Tick) {
	for _, list := range [...][]*server.Player{gs.server.Players(), gs.server.Visitors()} {
		for _, p := range list {
			gs.slots = gs.around(gs.slots[:0], p)
			for _, slot := range gs.slots {
				if int(slot) < len(gs.bySlot) && gs.bySlot[slot] != 0 {
					gs.ask(&gs.all[gs.bySlot[slot]], slot, tick)
				}
			}
		}
	}
}

func (gs *ghosts) around(slots []store.Slot, p *server.Player) []store.Slot {
	low := gs.world.Types.Ranges.Low
	if gs.points = append(gs.points[:0], p.View.Viewpoints...); len(gs.points) == 0 {
		// It has yet to start looking.
		gs.capture.Eyes(p.ID, func(id netid.ID) bool {
			if at, placed := gs.scene.Position(gs.store.Slot(id)); placed {
				gs.points = append(gs.points, at)
			}
			return false
		})
	}
	if !p.View.Due(gs.points, border.CalmFor, low/16) {
		return slots
	}
	// Sorted, so that a run repeats.
	slots = p.View.Excepted(slots)
	slices.Sort(slots)
	for _, at := range gs.points {
		if !gs.config.Map.Inner(gs.plane(at)) {
			// The rest is for how far the player moves before the next look, and the ghost before and after its last update.
			slots = p.View.Within(slots, at, low*(1+3.0/16))
		}
	}
	return slots
}

func (gs *ghosts) ask(g *copied, slot store.Slot, tick netid.Tick) {
	if g.slot == slot && tick >= g.askedAt+askEvery {
		if g.askedAt = tick; g.track.Fate == border.Present {
			gs.border.Want(g.member.zone, g.track.Key)
		}
		gs.list(g)
	}
}
