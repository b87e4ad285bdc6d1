package physics

import (
	"cmp"
	"math"
	"slices"

	"github.com/mlange-42/arche/ecs"
)

// unnamed sorts a body that has no network ID after the others, as a predicted spawn usually is once it has one.
const unnamed = math.MaxUint64

// turn is a body's part in one step.
type turn[B any] struct {
	// loaded is the step that the rest is of. state is in the world, or for a ghost its estimate, or nil if it is absent.
	loaded   uint64
	state    *B
	estimate B
	ghost    bool
	activity Activity
	instance uint32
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
	order          []uint64
	step           Step[B]
	contacts       []Contact
}

func (st *stepper[B, S]) run(w *ecs.World) {
	for _, b := range st.members {
		b.stepped = false
	}
	clear(st.members)
	st.steps, st.members, st.pairs = st.steps+1, st.members[:0], st.pairs[:0]
	if st.scene.net.IsServer() {
		st.beginOnServer(w)
	} else {
		st.beginOnClient(w)
	}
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

// beginOnServer makes all that is awake the first members of a step.
func (st *stepper[B, S]) beginOnServer(w *ecs.World) {
	st.scene.survey(w)
	st.found = st.scene.wake(st.found)
	for _, b := range st.scene.awake {
		if st.measure(b) {
			st.admit(b)
		}
	}
}

// beginOnClient does so for what is predicted, or in a replay what missed.
func (st *stepper[B, S]) beginOnClient(w *ecs.World) {
	s := st.scene
	for query := w.Query(s.simulated); query.Next(); {
		b, state := s.at(&query)
		if b.collider == nil {
			continue
		}
		b.predicted = true
		if st.load(b, state, false); !st.measure(b) {
			continue
		}
		// A tick may take it where no survey has seen it.
		if b.place.in == nil {
			s.put(b, b.activity, b.reach)
		} else if !b.place.box.contains(&b.reach) {
			s.put(b, b.activity, b.place.box.union(b.reach))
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
	switch {
	case b.loaded == st.steps:
	case s.net.IsServer():
		st.load(b, s.bodies.Get(b.entity), false)
		b.instance = s.net.InstanceOf(b.entity)
	case s.estimate(b, &b.estimate):
		st.load(b, &b.estimate, true)
	default:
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
	b.searched, st.found = true, s.fixed.search(s.movable.search(st.found[:0], &b.reach), &wide)
	for _, other := range st.found {
		if other.stepped && other.searched || !spread && !other.stepped && other.place.in != &s.fixed || !st.measure(other) {
			continue
		}
		if other.instance != b.instance && (other.activity != Fixed || other.instance != 0 || !s.everywhere(other.entity)) {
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
		b.key = cmp.Or(uint64(s.net.ID(b.entity)), unnamed)
	}
	slices.SortFunc(st.members, func(a, b *body[B, S]) int {
		if a.key == b.key {
			return cmp.Compare(a.serial, b.serial)
		}
		return cmp.Compare(a.key, b.key)
	})
	*step = Step[B]{Tick: s.app.Tick(), Seconds: s.app.Step().Seconds(), Members: step.Members[:0], Pairs: step.Pairs[:0], Contacts: step.Contacts[:0]}
	for i, b := range st.members {
		b.index, step.Members = i, append(step.Members, Member[B]{b.entity, b.collider, b.state, b.ghost})
	}
	st.order = st.order[:0]
	for _, pair := range st.pairs {
		st.order = append(st.order, uint64(min(pair[0].index, pair[1].index))<<32|uint64(max(pair[0].index, pair[1].index)))
	}
	slices.Sort(st.order)
	for _, pair := range st.order {
		step.Pairs = append(step.Pairs, [2]int{int(pair >> 32), int(uint32(pair))})
	}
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
