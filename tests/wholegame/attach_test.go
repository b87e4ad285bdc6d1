package wholegame

import (
	"fmt"
	"math"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// Spot is a second place, relative to the parent in an Attached match. Nothing ever moves it in
// the world, so whatever happens to parents, every screen must show it at Home.
type Spot struct {
	X    float64 `net:"step=0.001"`
	Home int8
}

type attachments struct {
	spot   *aether.Component[Spot]
	places *aether.Attachments[Spot]
	// onBoard is called for a pilot whose parent predicted code changes.
	onBoard hook[ecs.Entity]
}

func (g *game) registerAttachments(s settings) {
	if g.spot = replicate[Spot](g, "Spot"); s.Attached {
		g.places = aether.Attach(g.spot, g.childOf,
			func(parent, s Spot) Spot { return Spot{s.X + parent.X, s.Home} },
			func(parent, s Spot) Spot { return Spot{s.X - parent.X, s.Home} })
	}
}

// adopt makes an entity the child of another, or with the zero entity takes its relation away.
func (g *game) adopt(e, parent ecs.Entity) {
	if g.places != nil {
		if err := g.places.SetParent(e, parent); err != nil {
			panic(err)
		}
	}
	if parent.IsZero() {
		g.remove(e, g.childOf.ID())
	} else if g.places == nil {
		g.world.Add(e, g.childOf.ID())
		g.world.Relations().Set(e, g.childOf.ID(), parent)
	}
}

// board attaches a pilot to an older entity, and otherwise detaches it. A client cannot know of With, and so can be wrong.
func (g *game) board(e, to ecs.Entity) {
	if g.places == nil || !g.relevanceOf(e).With.IsZero() {
		return
	}
	if g.keyOf(to) == 0 || g.keyOf(to) >= g.keyOf(e) {
		to = ecs.Entity{}
	}
	if g.places.SetParent(e, to) == nil {
		g.onBoard.call(e)
	}
}

func noteBoardings(w watcher) {
	w.onBoard.add(func(e ecs.Entity) {
		if r := w.m.truth.of(w.keyOf(e)); r != nil && !w.isGuest() {
			r.inherited, w.m.ruledAt = 0, w.app.Tick()
		}
	})
}

// seesParents reports whether a player has never been kept from anything that was ever above an entity.
func (t *truth) seesParents(r *record, id aether.ClientID) bool {
	var leader key
	for i := range r.rows {
		row := &r.rows[i]
		if row.excused.has(id) || row.leader != leader && row.leader != 0 && !t.seesParents(t.of(row.leader), id) {
			return false
		}
		leader = row.leader
	}
	return !r.everHidden.has(id)
}

func (s Spot) atHome() bool { return math.Abs(s.X-float64(s.Home)) < 5*quantum }

func watchSpots(w watcher) {
	if w.places == nil {
		return
	}
	w.app.AddFunc(aether.Update, func(*ecs.World) {
		for _, s := range w.screen.sprites {
			at, ok := w.places.Visual(s.entity)
			// A message keeps the dead entity that it names, but not its parent.
			if w.count(); ok && !at.atHome() && !s.disabled && s.record != nil && !s.parting() && (!w.isGuest() || w.m.truth.seesParents(s.record, w.id)) {
				w.fail(fmt.Sprintf("an attached place moves (%s)", s.style), "%v is drawn at %+v, and has %+v and parent %v", s, at, w.spot.Get(s.entity), s.Parent)
			}
		}
	})
}
