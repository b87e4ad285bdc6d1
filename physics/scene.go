package physics

import (
	"fmt"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

const (
	// slack is for how many seconds of its motion a body's place in the grid is good.
	slack = 0.1
	// window is how many seconds lie between the ticks that a client replays or draws and the one that it is at, on all but the worst links.
	window = 0.4
	// skin is the part of the margin within which two bodies may touch in the next step.
	skin = 0.1
)

// body is the kit's record of an entity that has both components.
type body[B, S comparable] struct {
	entity ecs.Entity
	shape  S
	// collider is nil if the engine refused the shape.
	collider Collider[B]
	// place covers all that a step, replayed or not, may find of it. placed is the state that it was last checked for.
	place  place[*body[B, S]]
	placed B
	// serial orders the bodies that have no network ID, and surveyed is the last survey that found it.
	serial, surveyed uint64
	predicted        bool
	// rests says that it was asleep or fixed at that survey, and rested where.
	rests  bool
	rested Box

	turn[B]
	interest
}

// scene keeps a body for each entity that should have one, and knows where they are.
type scene[B, S comparable] struct {
	net    *aether.Plugin
	app    *aether.App
	engine Engine[B, S]
	bodies *aether.Component[B]
	shapes *aether.Component[S]
	margin float64

	predicted, disabled, relevance ecs.ID
	filter                         ecs.Mask
	// simulated matches the bodies that predicted code should move now.
	simulated ecs.Filter

	byIndex, all     []*body[B, S]
	fixed, movable   grid[*body[B, S]]
	serials, surveys uint64
	// awake are those that a server's last survey found so.
	awake []*body[B, S]
	// disturbed are the spaces in which a server has moved, made or removed something that others may rest on.
	disturbed []Box
	warned    map[string]bool
}

func newScene[B, S comparable](net *aether.Plugin, engine Engine[B, S], bodies *aether.Component[B], shapes *aether.Component[S], margin float64) *scene[B, S] {
	w := net.App().World()
	return &scene[B, S]{
		net: net, app: net.App(), engine: engine, bodies: bodies, shapes: shapes, margin: margin, warned: map[string]bool{},
		predicted: ecs.ComponentID[components.Predicted](w), disabled: ecs.ComponentID[components.Disabled](w),
		relevance: ecs.ComponentID[components.Relevance](w), filter: ecs.All(bodies.ID(), shapes.ID()), simulated: net.Filter(bodies.ID(), shapes.ID()),
	}
}

// of returns an entity's body, or nil.
func (s *scene[B, S]) of(e ecs.Entity) *body[B, S] {
	if i := int(e.ID()); i < len(s.byIndex) && s.byIndex[i] != nil && s.byIndex[i].entity == e {
		return s.byIndex[i]
	}
	return nil
}

// at returns the body of a query's entity, built for the shape that it has now, and its motion.
func (s *scene[B, S]) at(query *ecs.Query) (*body[B, S], *B) {
	e, shape := query.Entity(), (*S)(query.Get(s.shapes.ID()))
	b := s.of(e)
	if b == nil {
		s.serials++
		b = &body[B, S]{entity: e, serial: s.serials}
		b.place.value = b
		if missing := int(e.ID()) + 1 - len(s.byIndex); missing > 0 {
			s.byIndex = append(s.byIndex, make([]*body[B, S], missing)...)
		}
		s.byIndex[e.ID()], s.all = b, append(s.all, b)
		s.build(b, *shape)
	} else if b.shape != *shape && (b.shape == b.shape || *shape == *shape) { //nolint:staticcheck // a shape that holds NaN differs from itself
		s.build(b, *shape)
	}
	return b, (*B)(query.Get(s.bodies.ID()))
}

func (s *scene[B, S]) build(b *body[B, S], shape S) {
	s.dismantle(b)
	b.shape = shape
	if collider, err := s.engine.Create(shape); err == nil {
		b.collider = collider
	} else {
		s.warn("physics: a shape was refused, so its entities are not bodies", fmt.Errorf("shape %.200s: %w", fmt.Sprintf("%+v", shape), err))
	}
}

func (s *scene[B, S]) dismantle(b *body[B, S]) {
	if b.rests {
		s.disturbed, b.rests = append(s.disturbed, b.rested), false
	}
	b.place.remove()
	if b.collider != nil {
		b.collider.Destroy()
		b.collider = nil
	}
}

func (s *scene[B, S]) warn(text string, err error) {
	if !s.warned[text] {
		s.warned[text] = true
		s.net.Logger().Error(text, "error", err)
	}
}

// survey follows the world: it makes and removes bodies, and puts each in a grid. A server surveys before each step, and a client once a frame.
func (s *scene[B, S]) survey(w *ecs.World) {
	s.surveys++
	clear(s.awake)
	s.awake = s.awake[:0]
	serves, found := s.net.IsServer(), 0
	for query := w.Query(&s.filter); query.Next(); {
		b, state := s.at(&query)
		predicted := query.Has(s.predicted)
		if b.collider != nil && (b.place.in == nil || *state != b.placed || predicted != b.predicted) {
			b.predicted = predicted
			if s.locate(b, state); serves {
				s.noteRest(b, state)
			}
		}
		b.surveyed, found = s.surveys, found+1
		if serves && !b.rests && b.place.in != nil {
			s.awake = append(s.awake, b)
		}
	}
	if found == len(s.all) {
		return
	}
	s.all = slices.DeleteFunc(s.all, func(b *body[B, S]) bool {
		if b.surveyed == s.surveys {
			return false
		}
		if s.dismantle(b); s.of(b.entity) == b {
			s.byIndex[b.entity.ID()] = nil
		}
		return true
	})
}

func (s *scene[B, S]) locate(b *body[B, S], state *B) {
	from, to := 0.0, 2*s.app.Step().Seconds()
	if b.predicted {
		from = -window
	} else if !s.net.IsServer() {
		to = window
	}
	b.placed = *state
	needed := b.collider.Bounds(state, to)
	if from != 0 {
		needed = needed.union(b.collider.Bounds(state, from))
	}
	needed = needed.grown(skin * s.margin)
	switch activity := b.collider.Activity(state); {
	case !needed.sound():
		b.place.remove()
		s.warn("physics: a body is left out of the step", fmt.Errorf("entity %v is at %+v; keep its place and speed finite", b.entity, *state))
	case b.place.in != s.gridFor(activity) || !b.place.box.contains(&needed) || b.place.box.size() > 2*needed.size()+s.margin:
		s.put(b, activity, needed.union(b.collider.Bounds(state, to+slack)))
	}
}

func (s *scene[B, S]) gridFor(activity Activity) *grid[*body[B, S]] {
	if activity == Fixed {
		return &s.fixed
	}
	return &s.movable
}

func (s *scene[B, S]) put(b *body[B, S], activity Activity, box Box) {
	s.gridFor(activity).put(&b.place, box.grown(skin*s.margin))
}

// noteRest finds a resting body that the game has moved, and a fixed one that is new.
func (s *scene[B, S]) noteRest(b *body[B, S], state *B) {
	activity, was := b.collider.Activity(state), b.rests
	b.rests = activity != Awake && b.place.in != nil
	if !b.rests && !was {
		return
	}
	// Rounding moves it a little.
	box, near := b.collider.Bounds(state, 0), b.rested.grown(skin*skin*s.margin)
	if was && !near.contains(&box) {
		s.disturbed = append(s.disturbed, b.rested, box)
	} else if !was && activity == Fixed {
		s.disturbed = append(s.disturbed, box)
	}
	b.rested = box
}

// wake wakes the bodies in the spaces that were disturbed.
func (s *scene[B, S]) wake(found []*body[B, S]) []*body[B, S] {
	for _, box := range s.disturbed {
		if box = box.grown(skin * s.margin); !box.sound() {
			continue
		}
		found = s.movable.search(found[:0], &box)
		for _, b := range found {
			if state := s.bodies.Get(b.entity); b.collider.Activity(state) == Asleep {
				b.collider.Wake(state)
				b.rests, s.awake = false, append(s.awake, b)
			}
		}
	}
	s.disturbed = s.disturbed[:0]
	return found
}

// estimate writes a body as of the end of the tick that is being simulated, and reports whether it is there then.
func (s *scene[B, S]) estimate(b *body[B, S], state *B) (ok bool) {
	if s.shapes.Get(b.entity) == nil || s.app.World().Has(b.entity, s.disabled) {
		return false
	}
	*state, ok = s.bodies.At(b.entity)
	return ok
}

// everywhere reports whether the players of every instance have an entity of the open world.
func (s *scene[B, S]) everywhere(e ecs.Entity) bool {
	rules := (*components.Relevance)(s.app.World().Get(e, s.relevance))
	return rules != nil && rules.Always || s.net.ID(e) == 0
}

func (s *scene[B, S]) clear() {
	for _, b := range s.all {
		s.dismantle(b)
	}
	s.all, s.byIndex, s.awake, s.disturbed = nil, nil, nil, nil
}
