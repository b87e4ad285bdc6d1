package physics

import (
	"cmp"
	"math"
	"slices"

	"github.com/mlange-42/arche/ecs"
)

// turn is a body's part in one step.
type turn[B any] struct {
	// loaded is the step that the rest is of. state is in the world, or for a ghost its estimate, or nil if it is absent.
	loaded   uint64
	state    *B
	estimate B
	ghost    bool
	activity Activity
	// reach, once measured, covers it until the end of the next step.
	reach    Box
	measured bool
	// stepped says that it was a member of the last step, with that key and index. searched says that its pairs have been found.
	stepped, searched bool
	key               uint64
	index             int
	// contacts is where its own lie among the step's.
	contacts [2]int
}

// stepper hands the engine the bodies that move in a tick, and those that they may touch.
type stepper[B, S comparable] struct {
	scene  *scene[B, S]
	engine Engine[B, S]

	steps          uint64
	members, found []*body[B, S]
	pairs          [][2]*body[B, S]
	step           Step[B]
	contacts       []Contact
}

func (st *stepper[B, S]) run(w *ecs.World) {
	s := st.scene
	if !s.app.Replaying() {
		s.survey(w)
		st.found = s.wake(st.found)
	}
	st.begin(w)
	if len(st.members) == 0 {
		return
	}
	// A search adds the bodies that it finds, so that a push can run through a pile in one step.
	for i := 0; i < len(st.members); i++ {
		if b := st.members[i]; b.activity != Fixed && (!b.ghost || b.predicted && b.activity == Asleep) {
			st.search(b, true)
		}
	}
	// A ghost is held back by what it leans on, but brings in nothing else that moves.
	for _, b := range st.members {
		if b.activity != Fixed && !b.searched {
			st.search(b, false)
		}
	}
	st.arrange()
	st.engine.Step(&st.step)
	st.file()
	for _, b := range st.members {
		// The step wakes what it must. Any other move of a resting body is the game's.
		b.rests = b.rests && (b.activity == Fixed || b.collider.Activity(b.state) != Awake)
	}
}

// begin makes the awake bodies that this side simulates the first members of a step.
func (st *stepper[B, S]) begin(w *ecs.World) {
	s := st.scene
	for _, b := range st.members {
		b.stepped = false
	}
	clear(st.members)
	st.steps, st.members, st.pairs = st.steps+1, st.members[:0], st.pairs[:0]
	for query := w.Query(s.simulated); query.Next(); {
		b, state := s.at(&query)
		if b.collider == nil {
			continue
		}
		st.load(b, state, false)
		if b.activity != Awake && !s.app.Replaying() || !st.measure(b) {
			continue
		}
		// A replay may take it where it has not been.
		if !b.place.listed {
			b.predicted = true
			s.put(b, b.reach)
		} else if !b.place.box.contains(&b.reach) {
			s.put(b, b.place.box.union(b.reach))
		}
		if b.activity == Awake {
			st.admit(b)
		}
	}
}

func (st *stepper[B, S]) load(b *body[B, S], state *B, ghost bool) {
	b.loaded, b.state, b.ghost, b.measured, b.searched = st.steps, state, ghost, false, false
	if state != nil {
		b.activity = b.collider.Activity(state)
	}
}

// measure reports whether a body is anywhere in this step.
func (st *stepper[B, S]) measure(b *body[B, S]) bool {
	s := st.scene
	if b.loaded != st.steps && s.estimate(b, &b.estimate) {
		st.load(b, &b.estimate, true)
	} else if b.loaded != st.steps {
		st.load(b, nil, true)
	}
	if b.state != nil && !b.measured {
		step := s.app.Step().Seconds()
		if b.reach, b.measured = b.collider.Bounds(b.state, 2*step), true; b.ghost && b.activity == Awake {
			b.reach = b.reach.union(b.collider.Bounds(b.state, -step))
		}
		if b.reach = b.reach.grown(skin * s.margin); !b.reach.sound() {
			b.state = nil
		}
	}
	return b.state != nil
}

func (st *stepper[B, S]) admit(b *body[B, S]) {
	if !b.stepped {
		b.stepped, b.contacts, st.members = true, [2]int{}, append(st.members, b)
	}
}

// search pairs a body with those that it may touch. With spread, those that are not yet members become so.
func (st *stepper[B, S]) search(b *body[B, S], spread bool) {
	s := st.scene
	// A blow within the step may throw it at a wall that it was not heading for.
	wide := b.reach.grown(s.margin)
	b.searched, st.found = true, s.grid.search(st.found[:0], &wide)
	for _, other := range st.found {
		if other.stepped && other.searched {
			continue
		}
		fixed := other.collider.Activity(&other.placed) == Fixed
		if !fixed && (!spread && !other.stepped || !other.place.box.overlaps(&b.reach)) || !st.measure(other) {
			continue
		}
		if other.activity == Fixed && other.reach.overlaps(&wide) || other.reach.overlaps(&b.reach) {
			st.admit(other)
			st.pairs = append(st.pairs, [2]*body[B, S]{b, other})
			if spread && other.predicted && (other.activity != Fixed || !other.ghost && other.reach.overlaps(&b.reach)) {
				s.net.Interact(b.entity, other.entity)
			}
		}
	}
}

// arrange puts the members and the pairs in the order that every side gives them.
func (st *stepper[B, S]) arrange() {
	s, step := st.scene, &st.step
	for _, b := range st.members {
		// A predicted spawn will get a later ID than those that are here.
		b.key = cmp.Or(uint64(s.net.ID(b.entity)), math.MaxUint64)
	}
	slices.SortFunc(st.members, func(a, b *body[B, S]) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.serial, b.serial)) })
	*step = Step[B]{Tick: s.app.Tick(), Seconds: s.app.Step().Seconds(), Members: step.Members[:0], Pairs: step.Pairs[:0], Contacts: step.Contacts[:0]}
	for i, b := range st.members {
		b.index, step.Members = i, append(step.Members, Member[B]{b.entity, b.collider, b.state, b.ghost})
	}
	for _, pair := range st.pairs {
		step.Pairs = append(step.Pairs, [2]int{min(pair[0].index, pair[1].index), max(pair[0].index, pair[1].index)})
	}
	slices.SortFunc(step.Pairs, func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) })
}

// file lists each contact under both of its bodies.
func (st *stepper[B, S]) file() {
	each := func(visit func(*body[B, S], Contact)) {
		for _, c := range st.step.Contacts {
			if a, b := st.scene.of(c.Entity), st.scene.of(c.Other); a != nil && b != nil && a.stepped && b.stepped {
				visit(a, c)
				c.Entity, c.Other, c.Normal = c.Other, c.Entity, c.Normal.Scale(-1)
				visit(b, c)
			}
		}
	}
	each(func(b *body[B, S], _ Contact) { b.contacts[1]++ })
	total := 0
	for _, b := range st.members {
		b.contacts, total = [2]int{total, total}, total+b.contacts[1]
	}
	st.contacts = slices.Grow(st.contacts[:0], total)[:total]
	each(func(b *body[B, S], c Contact) {
		st.contacts[b.contacts[1]] = c
		b.contacts[1]++
	})
}

func (st *stepper[B, S]) contactsOf(e ecs.Entity) []Contact {
	if b := st.scene.of(e); b != nil && b.stepped {
		return st.contacts[b.contacts[0]:b.contacts[1]]
	}
	return nil
}
